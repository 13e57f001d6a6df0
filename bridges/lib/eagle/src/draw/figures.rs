//! Everything on a board as outlines and lines in the board's own coordinates, with what the design rules add.

use std::collections::BTreeMap;

use adom_assembly::Point;

use super::lettering;
use crate::Element;
use crate::board::{Board, OUTLINE, Placed, vias};
use crate::geometry::{Pose, flattened, ring, rounded_box};
use crate::layers::{BOTTOM, TOP, length, opposite, parameter};

pub const PADS: u16 = 17;
pub const VIAS: u16 = 18;
const STOP: u16 = 29;
const CREAM: u16 = 31;
const DRILLS: u16 = 44;
const HOLES: u16 = 45;

#[derive(Clone, Default)]
pub struct Figure<'a> {
    pub rings: Vec<Vec<Point>>,
    pub is_filled: bool,
    /// Of the line along it.
    pub width: f64,
    pub net: &'a str,
    /// For a pad that a pour reaches by spokes: where it is, and how far they go.
    pub thermal: Option<(Pose, f64)>,
    /// For a via: the layers that it passes.
    pub span: Option<Vec<u16>>,
}

/// A pour whose fill the file does not hold.
pub struct Pour<'a> {
    pub layer: u16,
    pub polygon: &'a Element,
    pub area: Figure<'a>,
}

#[derive(Default)]
pub struct Figures<'a> {
    pub by_layer: BTreeMap<u16, Vec<Figure<'a>>>,
    pub drills: Vec<Figure<'a>>,
    pub pours: Vec<Pour<'a>>,
    pub cutouts: Vec<(u16, Figure<'a>)>,
}

/// What holds a polygon's corners. Fusion keeps them as drawn, and again as straight pieces.
pub fn outline_of(polygon: &Element) -> &Element {
    let is_corners = |list: &&Element| {
        !list.children.is_empty() && list.children.iter().all(|child| child.name == "vertex")
    };
    ["polygonoutlineobjects", "polygonoutlinesegments"]
        .map(|name| polygon.get(name))
        .into_iter()
        .find(is_corners)
        .unwrap_or(polygon)
}

/// Its outline, and then its holes.
pub fn rings_of(polygon: &Element) -> Vec<Vec<Point>> {
    [outline_of(polygon)]
        .into_iter()
        .chain(polygon.list("polygonholelist"))
        .map(ring)
        .collect()
}

fn circle(diameter: f64) -> Vec<Point> {
    flattened([diameter / 2.0, 0.0], [-diameter / 2.0, 0.0], 180.0)
        .chain(flattened([-diameter / 2.0, 0.0], [diameter / 2.0, 0.0], 180.0))
        .collect()
}

fn filled<'a>(pose: Pose, outline: Vec<Point>) -> Figure<'a> {
    Figure {
        rings: vec![outline.into_iter().map(|point| pose.place(point)).collect()],
        is_filled: true,
        ..Figure::default()
    }
}

struct Gatherer<'a, 'b> {
    board: &'b Board<'a>,
    figures: Figures<'a>,
}

impl<'a> Figures<'a> {
    pub fn of(board: &Board<'a>) -> Self {
        let mut all = Gatherer { board, figures: Self::default() };
        board
            .body
            .list("plain")
            .iter()
            .for_each(|item| all.drawing(item, Pose::default(), ""));
        board.elements.iter().for_each(|placed| all.element(placed));
        for signal in board.signals() {
            signal
                .children
                .iter()
                .for_each(|item| all.drawing(item, Pose::default(), signal.word("name")));
            vias(signal).for_each(|(via, at, _)| all.via(via, at, signal.word("name")));
        }
        all.figures
    }

    pub fn on(&self, layer: u16) -> impl Iterator<Item = &Figure<'a>> + Clone {
        self.by_layer.get(&layer).into_iter().flatten()
    }
}

impl<'a> Gatherer<'a, '_> {
    fn add(&mut self, layer: u16, figure: Figure<'a>) {
        self.figures.by_layer.entry(layer).or_default().push(figure);
    }

    fn layer(&self, item: &Element, pose: Pose) -> u16 {
        let layer = self.board.copper.layer_of(item);
        if pose.is_mirrored { opposite(layer) } else { layer }
    }

    fn rule(&self, name: &str) -> f64 {
        length(parameter(self.board.rules(), name))
    }

    /// The rules give rings and mask openings as a share of a size, between a least and a most.
    fn share(&self, size: f64, [ratio, limit]: [&str; 2], name: &str) -> f64 {
        (size * self.rule(&format!("{ratio}{name}")))
            .min(self.rule(&format!("{limit}Max{name}")))
            .max(self.rule(&format!("{limit}Min{name}")))
    }

    fn drawing(&mut self, item: &'a Element, pose: Pose, net: &'a str) {
        let (layer, width) = (self.layer(item, pose), item.number("width"));
        let placed =
            |points: Vec<Point>| Vec::from_iter(points.into_iter().map(|point| pose.place(point)));
        let line = |points| Figure { rings: vec![placed(points)], width, net, ..Figure::default() };
        let shape = |polygon| Figure {
            rings: rings_of(polygon).into_iter().map(placed).collect(),
            is_filled: true,
            net,
            ..Figure::default()
        };
        let ([x1, y1], [x2, y2]) = (item.point("x1", "y1"), item.point("x2", "y2"));
        match item.name.as_str() {
            "wire" => {
                self.add(layer, line(flattened([x1, y1], [x2, y2], item.number("curve")).collect()))
            }
            "dimension" => self.add(layer, line(vec![[x1, y1], [x2, y2]])),
            "frame" => {
                self.add(layer, line(vec![[x1, y1], [x2, y1], [x2, y2], [x1, y2], [x1, y1]]))
            }
            "circle" => self.add(
                layer,
                Figure {
                    is_filled: width == 0.0 && layer != OUTLINE,
                    width,
                    ..filled(pose.then(Pose::of(item)), circle(2.0 * item.number("radius")))
                },
            ),
            "rectangle" => {
                let middle =
                    Pose { at: [f64::midpoint(x1, x2), f64::midpoint(y1, y2)], ..Pose::of(item) };
                self.add(
                    layer,
                    filled(pose.then(middle), rounded_box((x2 - x1).abs(), (y2 - y1).abs(), 0.0)),
                );
            }
            "text" => self.text(item, &item.text, pose),
            "hole" => {
                let hole = self.drill(pose.then(Pose::of(item)), item.number("drill"), HOLES);
                self.add(OUTLINE, Figure { is_filled: false, ..hole.clone() });
                let opening = Figure {
                    width: 2.0 * self.share(item.number("drill"), ["mv", "ml"], "StopFrame"),
                    ..hole
                };
                [STOP, opposite(STOP)]
                    .into_iter()
                    .for_each(|layer| self.add(layer, opening.clone()));
            }
            "polygoncutout" => self.figures.cutouts.push((layer, shape(item))),
            "polygon" if item.word("pour") == "cutout" => {
                self.figures.cutouts.push((layer, Figure { width, ..shape(item) }))
            }
            "polygonpour" if !item.list("polygonfilldetails").is_empty() => item
                .list("polygonfilldetails")
                .iter()
                .for_each(|piece| self.add(layer, shape(piece))),
            "polygonpour" => {
                self.figures
                    .pours
                    .push(Pour { layer, polygon: item, area: shape(item) })
            }
            "polygon" if !net.is_empty() => self.figures.pours.push(Pour {
                layer,
                polygon: item,
                area: Figure { width, ..shape(item) },
            }),
            "polygon" => self.add(layer, Figure { width, ..shape(item) }),
            "polygonshape" => self.add(layer, shape(item)),
            _ => {}
        }
    }

    fn text(&mut self, item: &Element, words: &str, within: Pose) {
        let layer = self.layer(item, within);
        self.add(layer, lettering::figure(item, words, within.then(Pose::of(item))));
    }

    fn drill(&mut self, pose: Pose, diameter: f64, layer: u16) -> Figure<'a> {
        let hole = filled(pose, circle(diameter));
        self.figures.drills.push(hole.clone());
        self.add(layer, hole.clone());
        hole
    }

    fn element(&mut self, placed: &Placed<'a>) {
        let element = placed.element;
        let meaning = |name: &str| match name.to_uppercase().as_str() {
            "NAME" => Some(placed.name()),
            "VALUE" => Some(element.word("value")),
            name => element
                .each("attribute")
                .find(|each| each.word("name").eq_ignore_ascii_case(name))?
                .given("value"),
        };
        for item in &placed.package.children {
            match (item.name.as_str(), item.text.strip_prefix('>').and_then(meaning)) {
                ("pad" | "smd", _) => self.pad(item, placed),
                // The element has its own copies of these, to move about.
                ("text", Some(_)) if element.word("smashed") == "yes" => {}
                ("text", Some(words)) => self.text(item, words, placed.pose),
                _ => self.drawing(item, placed.pose, ""),
            }
        }
        for label in element.each("attribute").filter(|label| label.given("x").is_some()) {
            let (name, value) =
                (label.word("name"), meaning(label.word("name")).unwrap_or_default());
            match label.word("display") {
                "off" => {}
                "name" => self.text(label, name, Pose::default()),
                "both" => self.text(label, &format!("{name} = {value}"), Pose::default()),
                _ => self.text(label, value, Pose::default()),
            }
        }
    }

    /// A pad's or a via's copper.
    fn annulus(&self, item: &Element, rule: &str) -> (Vec<Point>, f64) {
        let drill = item.number("drill");
        let size = item
            .number("diameter")
            .max(drill + 2.0 * self.share(drill, ["rv", "rl"], rule));
        let long = |rule| {
            size * (1.0
                + Some(self.rule(rule))
                    .filter(|percent| *percent > 0.0)
                    .unwrap_or(100.0)
                    / 100.0)
        };
        let outline = match item.word("shape") {
            "square" => rounded_box(size, size, 0.0),
            "octagon" => (0..8)
                .map(|side| {
                    Pose { angle: 45.0 * f64::from(side), ..Pose::default() }
                        .place([size / 2.0, size * 0.2071])
                })
                .collect(),
            "long" => rounded_box(long("psElongationLong"), size, size),
            "offset" => rounded_box(long("psElongationOffset"), size, size)
                .into_iter()
                .map(|[x, y]| [x + (long("psElongationOffset") - size) / 2.0, y])
                .collect(),
            _ => circle(size),
        };
        (outline, size)
    }

    fn pad(&mut self, pad: &'a Element, placed: &Placed<'a>) {
        let (pose, is_smd, [dx, dy]) =
            (placed.pose.then(Pose::of(pad)), pad.name == "smd", pad.point("dx", "dy"));
        let land = |shrink: f64| {
            rounded_box(
                dx - 2.0 * shrink,
                dy - 2.0 * shrink,
                dx.min(dy) * pad.number("roundness") / 200.0 - shrink,
            )
        };
        let (outline, size) = if is_smd {
            (land(0.0), dx.min(dy))
        } else {
            self.annulus(pad, "PadTop")
        };
        let reach = outline.iter().map(|[x, y]| x.abs().max(y.abs())).fold(0.0, f64::max);
        let thermal = (pad.word("thermals") != "no").then_some((pose, reach));
        let copper =
            Figure { net: self.board.net_of(placed, pad), thermal, ..filled(pose, outline) };
        let (layer, opening) = (
            self.layer(pad, placed.pose),
            Figure {
                width: 2.0 * self.share(size, ["mv", "ml"], "StopFrame"),
                ..copper.clone()
            },
        );
        let on_its_side = |top| if layer == BOTTOM { opposite(top) } else { top };
        if pad.word("stop") != "no" && pad.word("solderMask") != "off" {
            [TOP, BOTTOM]
                .into_iter()
                .zip([STOP, opposite(STOP)])
                .filter(|(side, _)| !is_smd || *side == layer)
                .for_each(|(_, mask)| self.add(mask, opening.clone()));
        }
        if is_smd && pad.word("cream") != "no" && pad.word("solderPaste") != "off" {
            self.add(
                on_its_side(CREAM),
                filled(pose, land(self.share(size, ["mv", "ml"], "CreamFrame"))),
            );
        }
        if !is_smd {
            self.drill(pose, pad.number("drill"), DRILLS);
        }
        self.add(if is_smd { layer } else { PADS }, copper);
    }

    fn via(&mut self, via: &Element, at: Point, net: &'a str) {
        let (pose, (outline, size), span) = (
            Pose { at, ..Pose::default() },
            self.annulus(via, "ViaOuter"),
            self.board.copper.span(via.word("extent")),
        );
        let copper = Figure { net, span: Some(span.clone()), ..filled(pose, outline) };
        let is_open = via.given("solderMask").map_or(
            via.word("alwaysstop") == "yes" || via.number("drill") > self.rule("mlViaStopLimit"),
            |mask| mask != "off",
        );
        for (_, mask) in [TOP, BOTTOM]
            .into_iter()
            .zip([STOP, opposite(STOP)])
            .filter(|(side, _)| is_open && span.contains(side))
        {
            self.add(
                mask,
                Figure {
                    width: 2.0 * self.share(size, ["mv", "ml"], "StopFrame"),
                    ..copper.clone()
                },
            );
        }
        self.drill(pose, via.number("drill"), DRILLS);
        self.add(VIAS, copper);
    }
}
