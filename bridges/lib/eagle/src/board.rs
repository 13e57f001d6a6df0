//! A board's parts, pads, vias and outline.
//!
//! EAGLE calls a part on a board an `element`, its footprint a `package`, and a net a `signal`.
//!
//! Lengths are in millimetres, with y upwards. The `plain` list holds what is drawn on the board
//! itself.

use std::collections::HashMap;

use adom_assembly::{Bounds, Point, Side, natural_order};
use adom_protocol::{Code, Error, Result};

pub use crate::geometry::Pose;
use crate::geometry::point_on_arc;
use crate::layers::Copper;
pub use crate::layers::numbers::{OUTLINE, UNROUTED};
use crate::library::LibraryIndex;
use crate::polygon;
use crate::source::{Kind, Source};
use crate::xml::Element;

/// The limit on the pads and lines of all parts together. One package that is placed many times
/// makes far more work than the file's size suggests.
const MAX_PLACED_OBJECTS: usize = 5_000_000;

/// A view of a board file.
pub struct Board<'a> {
    /// The `board` element.
    pub body: &'a Element,
    /// The copper layers that the board uses.
    pub copper: Copper,
    /// The parts, in order of name.
    pub elements: Vec<PlacedPart<'a>>,
    /// The name of each connected pad's net, by the names of its part and of the pad.
    nets: HashMap<(&'a str, &'a str), &'a str>,
}

/// A part on a board.
pub struct PlacedPart<'a> {
    /// The `element` that places the part.
    pub element: &'a Element,
    /// The `package` that holds its pads and drawings.
    pub package: &'a Element,
    /// Where it is on the board.
    pub pose: Pose,
}

/// A via of a signal.
#[derive(Clone, Copy)]
pub struct Via<'a> {
    /// The `via` element that gives its size and layers. Stitching vias share one.
    pub element: &'a Element,
    /// Where it is on the board.
    pub at: Point,
    /// Whether Fusion placed it, as one of a pattern that ties copper pours together.
    pub is_stitching: bool,
}

/// The box around a board's edge.
#[derive(Clone, Copy)]
pub struct Outline {
    /// The box around what the board itself draws on the outline layer.
    pub own: Bounds,
    /// That box with what packages draw there too, such as the tab of an edge connector.
    pub with_packages: Bounds,
}

impl<'a> Board<'a> {
    /// Reads a board. Fails for another kind of file, or if a part's package is missing.
    pub fn of(source: &'a Source) -> Result<Self> {
        source.require(Kind::Board)?;
        let body = source.body();

        let packages = LibraryIndex::of_packages(body);
        let mut elements = Vec::new();
        for element in body.list("elements") {
            let package = packages.find(element)?;
            elements.push(PlacedPart { element, package, pose: Pose::of(element) });
        }
        let object_count: usize = elements.iter().map(|part| part.package.children.len()).sum();
        if object_count > MAX_PLACED_OBJECTS {
            let message =
                format!("The board's parts have more than {MAX_PLACED_OBJECTS} pads and lines.");
            return Err(Error::new(Code::TOO_LARGE, message));
        }
        elements.sort_by(|left, right| natural_order(left.name(), right.name()));

        let mut nets = HashMap::new();
        for signal in body.list("signals") {
            for contact in signal.children_named("contactref") {
                nets.insert((contact.attr("element"), contact.attr("pad")), signal.attr("name"));
            }
        }
        Ok(Self { body, copper: Copper::of(source), elements, nets })
    }

    /// Returns the `signal` elements, each of which holds one net's wires, vias and pours.
    pub fn signals(&self) -> &'a [Element] {
        self.body.list("signals")
    }

    /// Returns the `designrules` element.
    pub fn rules(&self) -> &'a Element {
        self.body.child("designrules")
    }

    /// Returns the name of the net that a part's pad is on, which is empty if it is on none.
    pub fn net_of(&self, part: &PlacedPart<'a>, pad: &'a Element) -> &'a str {
        let key = (part.name(), pad.attr("name"));
        self.nets.get(&key).copied().unwrap_or_default()
    }

    /// Measures the board's edge.
    pub fn outline_bounds(&self) -> Outline {
        let mut own = Bounds::default();
        let board_pose = Pose::default();
        self.add_outline(&mut own, self.body.list("plain"), board_pose);

        let mut with_packages = own;
        for part in &self.elements {
            self.add_outline(&mut with_packages, &part.package.children, part.pose);
        }
        Outline { own, with_packages }
    }

    /// Grows `bounds` to hold those of `items` that are on the outline layer.
    fn add_outline(&self, bounds: &mut Bounds, items: &[Element], pose: Pose) {
        for item in items.iter().filter(|item| self.copper.layer_of(item) == OUTLINE) {
            let start = item.point("x1", "y1");
            let end = item.point("x2", "y2");
            match item.name.as_str() {
                "wire" => {
                    let halfway = 0.5;
                    let mid = point_on_arc(start, end, item.number("curve"), halfway);
                    bounds.add_arc(pose.place(start), pose.place(mid), pose.place(end));
                }
                "rectangle" => bounds.extend([pose.place(start), pose.place(end)]),
                "circle" => {
                    let center = pose.place(item.point("x", "y"));
                    bounds.add_circle(center, item.number("radius"));
                }
                _ => {
                    let corners = polygon::contours(item).into_iter().flatten();
                    bounds.extend(corners.map(|corner| pose.place(corner)));
                }
            }
        }
    }
}

impl<'a> PlacedPart<'a> {
    /// Returns the part's reference, such as `R1`.
    pub fn name(&self) -> &'a str {
        self.element.attr("name")
    }

    /// Returns the side that the part is mounted on.
    pub fn side(&self) -> Side {
        if self.pose.is_mirrored { Side::Bottom } else { Side::Top }
    }

    /// Returns the package's through-hole and surface-mount pads.
    pub fn pads(&self) -> impl Iterator<Item = &'a Element> + use<'a> {
        let items = self.package.children.iter();
        items.filter(|item| item.name == "pad" || item.name == "smd")
    }

    /// Returns the middle of the box around the pads' centres, on the board.
    pub fn pad_center(&self) -> Point {
        let bounds: Bounds = self.pads().map(|pad| pad.point("x", "y")).collect();
        self.pose.place(bounds.middle().unwrap_or_default())
    }
}

/// Returns a signal's ordinary vias, followed by its stitching vias.
pub fn vias_of(signal: &Element) -> impl Iterator<Item = Via<'_>> {
    let ordinary = signal.children_named("via").map(|element| Via {
        element,
        at: element.point("x", "y"),
        is_stitching: false,
    });
    let stitching = signal.children_named("viastitch").flat_map(stitching_vias);
    ordinary.chain(stitching)
}

/// Returns the vias of a `viastitch`, which has one template and a list of positions.
fn stitching_vias(pattern: &Element) -> impl Iterator<Item = Via<'_>> {
    let template = pattern.child("template").child("via");
    pattern.list("vias").iter().map(move |position| Via {
        element: template,
        at: position.point("x", "y"),
        is_stitching: true,
    })
}
