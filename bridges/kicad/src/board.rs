//! A `.kicad_pcb`. Millimetres, with y downwards, as the editor shows them.

use std::collections::{BTreeMap, HashMap};
use std::path::Path;

use adom_assembly::{Bounds, Point, Side, natural_order, rounded};
use adom_bridge_sdk::{Code, Error, Result, text};
use schemars::JsonSchema;
use serde::Serialize;

use crate::sexpr::{self, Node};

#[derive(Default)]
pub struct Board {
    pub title: String,
    pub thickness: Option<f64>,
    /// From top to bottom.
    pub copper: Vec<String>,
    /// Each layer's own name, and the one that the designer gave it.
    pub layers: Vec<(String, String)>,
    pub stackup: Vec<Stratum>,
    /// The drill/place origin.
    pub origin: Point,
    pub outline: Bounds,
    pub parts: Vec<Part>,
    pub tracks: Vec<Track>,
    pub vias: Vec<Via>,
    pub zones: Vec<Zone>,
    /// Its parts' 3D models, as they name them.
    pub models: std::collections::BTreeSet<String>,
    /// Some zone, perhaps a teardrop, is to be filled. KiCad never refills one that is inside a footprint.
    pub has_pours: bool,
    /// The text variables that the file itself defines: its title block's, and its copies of the project's.
    pub variables: BTreeMap<String, String>,
}

#[derive(Clone, Serialize, JsonSchema)]
pub struct Stratum {
    name: String,
    #[serde(rename = "type")]
    kind: String,
    thickness: f64,
    #[serde(skip_serializing_if = "String::is_empty")]
    material: String,
}

#[derive(Clone, Default)]
pub struct Part {
    pub id: String,
    /// Where its footprint starts in the board's text. Unlike an id, every part has one of its own.
    pub offset: usize,
    /// The ids of the sheets that lead to its symbol, and the symbol's.
    pub symbol_path: String,
    pub reference: String,
    pub value: String,
    pub footprint: String,
    pub at: Point,
    pub rotation: f64,
    pub side: Side,
    /// Such as smd, dnp and exclude_from_bom.
    pub attributes: Vec<String>,
    pub fields: BTreeMap<String, String>,
    pub pads: Vec<Pad>,
    pub bounds: Bounds,
    /// Of its drawings and texts.
    pub other_ids: Vec<String>,
    /// Its 3D models that are not hidden.
    pub models: Vec<String>,
}

#[derive(Clone, Serialize, JsonSchema)]
pub struct Pad {
    #[serde(skip)]
    pub id: String,
    pub pad: String,
    pub x: f64,
    pub y: f64,
    #[serde(skip_serializing_if = "String::is_empty")]
    pub net: String,
    size: Point,
    #[serde(skip_serializing_if = "Option::is_none")]
    drill: Option<f64>,
    /// A lead is soldered to it: it is no bare hole or paste opening.
    #[serde(skip)]
    pub is_contact: bool,
    #[serde(skip)]
    pub in_footprint: Point,
}

#[derive(Clone, Serialize, JsonSchema)]
pub struct Track {
    pub id: String,
    pub net: String,
    layer: String,
    width: f64,
    start: Point,
    /// Only an arc has it.
    #[serde(skip_serializing_if = "Option::is_none")]
    mid: Option<Point>,
    end: Point,
}

#[derive(Clone, Serialize, JsonSchema)]
pub struct Via {
    pub id: String,
    pub net: String,
    x: f64,
    y: f64,
    diameter: f64,
    drill: f64,
}

#[derive(Clone, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Zone {
    pub id: String,
    pub net: String,
    layers: Vec<String>,
    pub filled: bool,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub rule_area: bool,
}

/// A point of a footprint, on the board.
pub fn placed([x, y]: Point, at: Point, degrees: f64) -> Point {
    let (sin, cos) = degrees.to_radians().sin_cos();
    [at[0] + x * cos + y * sin, at[1] - x * sin + y * cos]
}

fn words(list: Node) -> Vec<String> {
    list.items().map(|item| item.text().into_owned()).collect()
}

fn add_drawing(bounds: &mut Bounds, drawing: Node, place: &dyn Fn(Point) -> Point) {
    let point = |head| drawing.get(head).point();
    match (point("center"), point("start"), point("mid"), point("end")) {
        (Some(center), _, _, Some(end)) => {
            bounds.add_circle(place(center), (end[0] - center[0]).hypot(end[1] - center[1]))
        }
        (_, Some(start), Some(mid), Some(end)) => {
            bounds.add_arc(place(start), place(mid), place(end))
        }
        (_, Some(a), _, Some(b)) if drawing.head().ends_with("rect") => {
            [a, b, [a[0], b[1]], [b[0], a[1]]]
                .into_iter()
                .for_each(|corner| bounds.add(place(corner)))
        }
        (_, Some(start), _, Some(end)) => {
            [start, end].into_iter().for_each(|point| bounds.add(place(point)))
        }
        _ => {
            let corners = drawing.get("pts");
            corners.each("arc").for_each(|arc| add_drawing(bounds, arc, place));
            let points: Vec<_> = corners.each("xy").filter_map(Node::point).map(place).collect();
            match points[..] {
                [a, b, c, d] if drawing.head().ends_with("curve") => (0..=64).for_each(|step| {
                    let (t, u) = (f64::from(step) / 64.0, 1.0 - f64::from(step) / 64.0);
                    bounds.add([0, 1].map(|axis| {
                        u * u * (u * a[axis] + 3.0 * t * b[axis])
                            + t * t * (3.0 * u * c[axis] + t * d[axis])
                    }));
                }),
                _ => points.into_iter().for_each(|point| bounds.add(point)),
            }
        }
    }
}

/// Up to KiCad 9 an item gives its net's number, and from 10 its name.
#[derive(Default)]
struct Nets(HashMap<String, String>);

impl Nets {
    fn of(&self, item: Node) -> String {
        let last = item.get("net").items().last().unwrap_or_default();
        let numbered = self.0.get(last.0).filter(|_| item.get("net").items().count() == 1);
        numbered.cloned().unwrap_or_else(|| {
            if last.0 == "0" {
                String::new()
            } else {
                last.text().replace("{slash}", "/")
            }
        })
    }
}

impl Board {
    pub fn read(path: &Path) -> Result<Self> {
        Self::parse(&Self::text(path)?, path)
    }

    /// Some builds of KiCad left a bracket out of teardrop settings, and later ones overlook that.
    pub fn text(path: &Path) -> Result<String> {
        let text = sexpr::read(path)?;
        Ok(if text.contains(")filter_ratio ") {
            text.replace(")filter_ratio ", ")(filter_ratio ")
        } else {
            text
        })
    }

    pub fn parse(text: &str, path: &Path) -> Result<Self> {
        let (mut board, mut nets) = (Self::default(), Nets::default());
        for item in sexpr::parse(text, &["kicad_pcb"], path)?.items() {
            let (id, number) =
                (|| item.uuid().into_owned(), |head| item.get(head).number(0).unwrap_or_default());
            let point = |head| item.get(head).point().unwrap_or_default();
            match item.head() {
                "title_block" => board.read_title_block(item),
                "property" => {
                    drop(board.variables.insert(item.word(0).into(), item.word(1).into()))
                }
                "general" => board.thickness = item.get("thickness").number(0),
                "layers" => {
                    board.layers = item
                        .items()
                        .map(|layer| (layer.word(0).into(), layer.word(2).into()))
                        .collect()
                }
                "setup" => board.read_setup(item),
                "net" => drop(
                    nets.0
                        .insert(item.word(0).into(), item.word(1).replace("{slash}", "/")),
                ),
                "footprint" | "module" => board.read_part(item, item.span_in(text).start, &nets),
                "segment" | "arc" => board.tracks.push(Track {
                    id: id(),
                    net: nets.of(item),
                    layer: item.value("layer").into(),
                    width: number("width"),
                    start: point("start"),
                    mid: item.get("mid").point(),
                    end: point("end"),
                }),
                "via" => {
                    let [x, y] = point("at");
                    board.vias.push(Via {
                        id: id(),
                        net: nets.of(item),
                        x,
                        y,
                        diameter: number("size"),
                        drill: number("drill"),
                    });
                }
                "zone" => board.read_zone(item, &nets),
                head if head.starts_with("gr_")
                    && !head.contains("text")
                    && item.value("layer") == "Edge.Cuts" =>
                {
                    add_drawing(&mut board.outline, item, &|point| point)
                }
                _ => {}
            }
        }
        board.copper = board
            .layers
            .iter()
            .map(|(name, _)| name.clone())
            .filter(|name| name.ends_with(".Cu"))
            .collect();
        board
            .copper
            .sort_by(|a, b| (a == "B.Cu").cmp(&(b == "B.Cu")).then_with(|| natural_order(a, b)));
        board.parts.sort_by(|a, b| natural_order(&a.reference, &b.reference));
        Ok(board)
    }

    fn read_title_block(&mut self, block: Node) {
        self.title = block.value("title").into();
        for (head, name) in [
            ("title", "TITLE"),
            ("date", "ISSUE_DATE"),
            ("rev", "REVISION"),
            ("company", "COMPANY"),
        ] {
            self.variables.insert(name.into(), block.value(head).into());
        }
        for comment in block.each("comment") {
            self.variables
                .insert(format!("COMMENT{}", comment.word(0)), comment.word(1).into());
        }
    }

    fn read_setup(&mut self, setup: Node) {
        self.origin = setup.get("aux_axis_origin").point().unwrap_or_default();
        let stratum = |layer: Node| {
            // A dielectric may have sublayers, each with a thickness.
            let thickness = layer
                .each("thickness")
                .filter_map(|each| each.number(0))
                .reduce(|a, b| a + b)
                .map(rounded)?;
            Some(Stratum {
                name: layer.word(0).into(),
                kind: layer.value("type").into(),
                thickness,
                material: layer.value("material").into(),
            })
        };
        self.stackup = setup.get("stackup").each("layer").filter_map(stratum).collect();
    }

    fn read_zone(&mut self, zone: Node, nets: &Nets) {
        let mut read = Zone {
            id: zone.uuid().into(),
            net: nets.of(zone),
            layers: Vec::new(),
            filled: false,
            rule_area: false,
        };
        for item in zone.items() {
            match item.head() {
                "layer" | "layers" => read.layers = words(item),
                "keepout" => read.rule_area = true,
                "fill" => read.filled = item.has("yes"),
                "attr" if item.find("teardrop").is_some() => {
                    self.has_pours = true;
                    return;
                }
                "polygon" => break,
                _ => {}
            }
        }
        self.has_pours |= !read.rule_area;
        self.zones.push(read);
    }

    fn read_part(&mut self, footprint: Node, offset: usize, nets: &Nets) {
        let place = footprint.get("at");
        let (at, rotation) =
            (place.point().unwrap_or_default(), place.number(2).unwrap_or_default());
        let mut part = Part {
            footprint: footprint.word(0).into(),
            offset,
            at,
            rotation,
            ..Part::default()
        };
        let on_board = |point| placed(point, at, rotation);
        for item in footprint.items() {
            match item.head() {
                "uuid" | "tstamp" => part.id = item.word(0).into(),
                "layer" if item.word(0) == "B.Cu" => part.side = Side::Bottom,
                "path" => part.symbol_path = item.word(0).into(),
                "model" => {
                    self.models.insert(item.word(0).into());
                    if !item.has("hide") {
                        part.models.push(item.word(0).into());
                    }
                }
                "attr" => part.attributes = words(item),
                "property" | "fp_text" => {
                    part.other_ids.push(item.uuid().into());
                    match (&*item.word(0), item.word(1).into_owned()) {
                        ("Reference" | "reference", text) => part.reference = text,
                        ("Value" | "value", text) => part.value = text,
                        (name, text)
                            if item.head() == "property"
                                && !text.is_empty()
                                && !name.starts_with("ki_") =>
                        {
                            part.fields.insert(name.into(), text);
                        }
                        _ => {}
                    }
                }
                "pad" => {
                    let (in_footprint, size) = (
                        item.get("at").point().unwrap_or_default(),
                        item.get("size").point().unwrap_or_default(),
                    );
                    let [x, y] = on_board(in_footprint).map(rounded);
                    part.bounds.add_circle([x, y], size[0].max(size[1]) / 2.0);
                    let has_copper =
                        item.get("layers").items().any(|layer| layer.text().ends_with(".Cu"));
                    part.pads.push(Pad {
                        id: item.uuid().into(),
                        pad: item.word(0).into(),
                        x,
                        y,
                        net: nets.of(item),
                        size,
                        drill: (0..2).find_map(|index| item.get("drill").number(index)),
                        is_contact: has_copper && item.word(1) != "np_thru_hole",
                        in_footprint,
                    });
                }
                head if head.starts_with("fp_") => {
                    part.other_ids.push(item.uuid().into());
                    add_drawing(&mut part.bounds, item, &on_board);
                    if item.value("layer") == "Edge.Cuts" {
                        add_drawing(&mut self.outline, item, &on_board);
                    }
                }
                _ => {}
            }
        }
        part.bounds.add(at);
        self.parts.push(part);
    }

    /// Its own name, given that or the designer's, in any letter case.
    pub fn layer(&self, given: &str) -> Result<&str> {
        let fits =
            |name: &str| name.to_lowercase() == given.trim().to_lowercase() && !name.is_empty();
        let found = self
            .layers
            .iter()
            .find(|(own, _)| fits(own))
            .or_else(|| self.layers.iter().find(|(_, shown)| fits(shown)));
        found.map(|(own, _)| own.as_str()).ok_or_else(|| {
            let names = Vec::from_iter(self.layers.iter().map(|(own, _)| own));
            Error::invalid(format!("The board has no layer {given:?}.")).with("layers", names)
        })
    }

    pub fn part(&self, reference: &str) -> Result<&Part> {
        let named: Vec<_> = self
            .parts
            .iter()
            .filter(|part| part.reference.eq_ignore_ascii_case(reference) || part.id == reference)
            .collect();
        match named[..] {
            [part] => Ok(part),
            [] => {
                Err(no_such_part(reference, self.parts.iter().map(|part| part.reference.as_str())))
            }
            _ => Err(Error::invalid(format!(
                "{} parts are called {reference}; give one's id.",
                named.len()
            ))
            .with("ids", Vec::from_iter(named.iter().take(20).map(|part| &part.id)))),
        }
    }
}

pub fn no_such_part<'a>(reference: &str, known: impl Iterator<Item = &'a str>) -> Error {
    let error = Error::new(Code::NOT_FOUND, format!("There is no part {reference:?}."));
    error.with("nearest", text::nearest(reference, known))
}

impl Part {
    /// Without its library's.
    pub fn footprint_name(&self) -> &str {
        self.footprint
            .split_once(':')
            .map_or(&self.footprint, |(_, name)| name)
    }

    pub fn has_contacts(&self) -> bool {
        self.pads.iter().any(|pad| pad.is_contact)
    }

    pub fn is(&self, attribute: &str) -> bool {
        self.attributes.iter().any(|own| own == attribute)
    }
}
