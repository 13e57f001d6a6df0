//! Turning the drawings, texts and parts of a board into figures.
//!
//! A [`Figure`] is a filled shape or a line. A [`Pose`] is a position with an orientation, and
//! `parent` is the pose of whatever holds an item. For the board itself, that is `Pose::default()`.

use adom_assembly::Point;

use super::figure::{Cutout, Figure, Figures, Pour};
use super::{lettering, pads};
use crate::board::{Board, PlacedPart, vias_of};
use crate::geometry::{Pose, circle, flatten_arc, rounded_box};
use crate::layers::numbers::{OUTLINE, opposite};
use crate::polygon;
use crate::xml::Element;

/// The net of a figure that is not part of a signal.
const NO_NET: &str = "";

/// Returns the figures of everything on `board`.
pub fn figures_of<'a>(board: &Board<'a>) -> Figures<'a> {
    let mut collector = Collector { board, figures: Figures::default() };
    for item in board.body.list("plain") {
        collector.add_item(item, Pose::default(), NO_NET);
    }
    for part in &board.elements {
        collector.add_package(part);
        collector.add_labels(part);
    }
    for signal in board.signals() {
        let net = signal.attr("name");
        for item in &signal.children {
            collector.add_item(item, Pose::default(), net);
        }
        for via in vias_of(signal) {
            pads::add_via(&mut collector.figures, board, via, net);
        }
    }
    collector.figures
}

struct Collector<'a, 'board> {
    board: &'board Board<'a>,
    figures: Figures<'a>,
}

impl<'a> Collector<'a, '_> {
    /// Returns the layer that an item is drawn on, when what holds it has the pose `parent`.
    fn layer_of(&self, item: &Element, parent: Pose) -> u16 {
        let layer = self.board.copper.layer_of(item);
        if parent.is_mirrored { opposite(layer) } else { layer }
    }

    fn add_package(&mut self, part: &PlacedPart<'a>) {
        // A "smashed" part has movable labels of its own, so its package's labels are not drawn.
        let is_smashed = part.element.attr("smashed") == "yes";

        for item in &part.package.children {
            match item.name.as_str() {
                "pad" | "smd" => {
                    let layer = self.layer_of(item, part.pose);
                    pads::add_pad(&mut self.figures, self.board, part, item, layer);
                }
                "text" => match placeholder_text(item, part) {
                    Some(_) if is_smashed => {}
                    Some(label) => self.add_text(item, label, part.pose),
                    None => self.add_text(item, &item.text, part.pose),
                },
                _ => self.add_item(item, part.pose, NO_NET),
            }
        }
    }

    /// Adds the part's attributes that have a position, which is in the board's coordinates.
    fn add_labels(&mut self, part: &PlacedPart<'a>) {
        let attributes = part.element.children_named("attribute");
        for label in attributes.filter(|attribute| attribute.find_attr("x").is_some()) {
            let name = label.attr("name");
            let value = attribute_text(part, name).unwrap_or_default();
            match label.attr("display") {
                "off" => {}
                "name" => self.add_text(label, name, Pose::default()),
                "both" => self.add_text(label, &format!("{name} = {value}"), Pose::default()),
                _ => self.add_text(label, value, Pose::default()),
            }
        }
    }

    /// Adds `text`, with the position, size and layer that `item` gives.
    fn add_text(&mut self, item: &Element, text: &str, parent: Pose) {
        let layer = self.layer_of(item, parent);
        let pose = parent.compose(Pose::of(item));
        self.figures.add(layer, lettering::text_figure(item, text, pose));
    }

    /// Adds any item that is not a pad or a via. One that has no shape is ignored.
    fn add_item(&mut self, item: &'a Element, parent: Pose, net: &'a str) {
        let layer = self.layer_of(item, parent);
        match item.name.as_str() {
            "wire" | "dimension" | "frame" => {
                let contours = vec![parent.place_all(line_points(item))];
                let width = item.number("width");
                self.figures
                    .add(layer, Figure { contours, width, net, ..Figure::default() });
            }
            "circle" => self.figures.add(layer, circle_figure(item, parent, layer)),
            "rectangle" => self.figures.add(layer, rectangle_figure(item, parent)),
            "text" => self.add_text(item, &item.text, parent),
            "hole" => pads::add_hole(&mut self.figures, self.board, item, parent),
            "polygon" => self.add_eagle_polygon(item, parent, net),
            "polygonpour" => self.add_fusion_pour(item, parent, net),
            "polygonshape" => self.figures.add(layer, polygon_figure(item, parent, net)),
            "polygoncutout" => {
                let area = polygon_figure(item, parent, net);
                self.figures.cutouts.push(Cutout { layer, area });
            }
            _ => {}
        }
    }

    /// Adds EAGLE's `polygon`, which may be a cutout, a copper pour or a plain shape.
    fn add_eagle_polygon(&mut self, polygon: &'a Element, parent: Pose, net: &'a str) {
        let layer = self.layer_of(polygon, parent);
        let mut area = polygon_figure(polygon, parent, net);
        area.width = polygon.number("width");

        if polygon.attr("pour") == "cutout" {
            self.figures.cutouts.push(Cutout { layer, area });
        } else if net == NO_NET {
            self.figures.add(layer, area);
        } else {
            self.figures.pours.push(Pour { layer, polygon, area });
        }
    }

    /// Fusion usually stores a pour's fill, which is then drawn as it is.
    fn add_fusion_pour(&mut self, polygon: &'a Element, parent: Pose, net: &'a str) {
        let layer = self.layer_of(polygon, parent);
        let stored_fill = polygon.list("polygonfilldetails");
        if stored_fill.is_empty() {
            let area = polygon_figure(polygon, parent, net);
            self.figures.pours.push(Pour { layer, polygon, area });
        }
        for piece in stored_fill {
            self.figures.add(layer, polygon_figure(piece, parent, net));
        }
    }
}

/// Returns what `part` shows in place of a text such as `>NAME` in its package.
fn placeholder_text<'a>(item: &Element, part: &PlacedPart<'a>) -> Option<&'a str> {
    let name = item.text.strip_prefix('>')?;
    attribute_text(part, name)
}

/// Returns the text of a part's attribute. Its name and its value count as attributes.
fn attribute_text<'a>(part: &PlacedPart<'a>, name: &str) -> Option<&'a str> {
    match name.to_uppercase().as_str() {
        "NAME" => Some(part.name()),
        "VALUE" => Some(part.element.attr("value")),
        name => {
            let mut attributes = part.element.children_named("attribute");
            let attribute = attributes.find(|own| own.attr("name").eq_ignore_ascii_case(name))?;
            attribute.find_attr("value")
        }
    }
}

/// Returns the points along a `wire`, a `frame` or a `dimension`.
fn line_points(item: &Element) -> Vec<Point> {
    let start = item.point("x1", "y1");
    let end = item.point("x2", "y2");
    match item.name.as_str() {
        "wire" => flatten_arc(start, end, item.number("curve")).collect(),
        "frame" => vec![start, [end[0], start[1]], end, [start[0], end[1]], start],
        _ => vec![start, end],
    }
}

fn circle_figure<'a>(item: &Element, parent: Pose, layer: u16) -> Figure<'a> {
    let outline = circle(2.0 * item.number("radius"));
    let mut figure = Figure::filled(parent.compose(Pose::of(item)), outline);
    figure.width = item.number("width");
    // A width of 0 makes a disc, except on the outline layer, where it is the line of a cut.
    figure.is_filled = figure.width == 0.0 && layer != OUTLINE;
    figure
}

fn rectangle_figure<'a>(item: &Element, parent: Pose) -> Figure<'a> {
    let [x1, y1] = item.point("x1", "y1");
    let [x2, y2] = item.point("x2", "y2");
    let corner_radius = 0.0;
    let outline = rounded_box((x2 - x1).abs(), (y2 - y1).abs(), corner_radius);

    // A rectangle turns about its middle.
    let middle = [f64::midpoint(x1, x2), f64::midpoint(y1, y2)];
    let pose = Pose { at: middle, ..Pose::of(item) };
    Figure::filled(parent.compose(pose), outline)
}

fn polygon_figure<'a>(item: &Element, parent: Pose, net: &'a str) -> Figure<'a> {
    let contours = polygon::contours(item)
        .into_iter()
        .map(|points| parent.place_all(points));
    Figure {
        contours: contours.collect(),
        is_filled: true,
        net,
        ..Figure::default()
    }
}
