//! A board's elements, pads and outline.

use std::collections::HashMap;

use adom_assembly::{Bounds, Point, Side, by_name};
use adom_protocol::{Code, Error, Result};

pub use crate::geometry::Pose;
use crate::geometry::along;
use crate::layers::Copper;
use crate::{Element, INVALID, Kind, Source};

pub const UNROUTED: u16 = 19;
pub const OUTLINE: u16 = 20;
/// One package placed many times makes far more than its file's size suggests.
const MAX_PLACED_OBJECTS: usize = 5_000_000;

pub struct Board<'a> {
    pub body: &'a Element,
    pub copper: Copper,
    /// In order of name.
    pub elements: Vec<Placed<'a>>,
    /// By element and pad.
    nets: HashMap<(&'a str, &'a str), &'a str>,
}

pub struct Placed<'a> {
    pub element: &'a Element,
    pub package: &'a Element,
    pub pose: Pose,
}

/// What the embedded libraries list under `list`, by library, its URN and name. A name alone is not unique.
pub struct Shelf<'a>(HashMap<(&'a str, &'a str, &'a str), &'a Element>);

impl<'a> Shelf<'a> {
    pub fn new(body: &'a Element, list: &str) -> Self {
        let mut all = HashMap::new();
        for library in body.list("libraries") {
            for item in library.list(list) {
                all.insert((library.word("name"), library.word("urn"), item.word("name")), item);
                all.entry((library.word("name"), "", item.word("name")))
                    .or_insert(item);
            }
        }
        Self(all)
    }

    /// What `user`, an element or a part, names in `attribute`.
    pub fn find(&self, user: &'a Element, attribute: &str) -> Result<&'a Element> {
        let (library, name) = (user.word("library"), user.word(attribute));
        let found = [user.word("library_urn"), ""]
            .into_iter()
            .find_map(|urn| self.0.get(&(library, urn, name)));
        found.copied().ok_or_else(|| {
            Error::new(
                INVALID,
                format!(
                    "{} uses the {attribute} {name:?} of {library:?}, which the file lacks.",
                    user.word("name")
                ),
            )
        })
    }
}

impl<'a> Placed<'a> {
    pub fn name(&self) -> &'a str {
        self.element.word("name")
    }

    pub fn side(&self) -> Side {
        if self.pose.is_mirrored { Side::Bottom } else { Side::Top }
    }

    pub fn pads(&self) -> impl Iterator<Item = &'a Element> + use<'a> {
        self.package
            .children
            .iter()
            .filter(|child| child.name == "pad" || child.name == "smd")
    }

    /// The middle of the box around its pads' centres.
    pub fn pad_center(&self) -> Point {
        self.pose.place(
            Bounds::from_iter(self.pads().map(|pad| pad.point("x", "y")))
                .middle()
                .unwrap_or_default(),
        )
    }
}

/// A signal's vias, and then those that Fusion has stitched it with.
pub fn vias(signal: &Element) -> impl Iterator<Item = (&Element, Point, bool)> {
    let stitched = signal.each("viastitch").flat_map(|stitch| {
        stitch
            .list("vias")
            .iter()
            .map(|place| (stitch.get("template").get("via"), place.point("x", "y"), true))
    });
    signal
        .each("via")
        .map(|via| (via, via.point("x", "y"), false))
        .chain(stitched)
}

impl<'a> Board<'a> {
    pub fn of(source: &'a Source) -> Result<Self> {
        source.require(Kind::Board)?;
        let (body, packages) = (source.body(), Shelf::new(source.body(), "packages"));
        let placed = |element| {
            Ok(Placed {
                element,
                package: packages.find(element, "package")?,
                pose: Pose::of(element),
            })
        };
        let mut elements = body.list("elements").iter().map(placed).collect::<Result<Vec<_>>>()?;
        if elements
            .iter()
            .map(|placed| placed.package.children.len())
            .sum::<usize>()
            > MAX_PLACED_OBJECTS
        {
            return Err(Error::new(
                Code::TOO_LARGE,
                format!("The board's parts have more than {MAX_PLACED_OBJECTS} pads and lines."),
            ));
        }
        elements.sort_by(|a, b| by_name(a.name(), b.name()));
        let contacts = |signal: &'a Element| {
            signal.each("contactref").map(|contact| {
                ((contact.word("element"), contact.word("pad")), signal.word("name"))
            })
        };
        Ok(Self {
            body,
            copper: Copper::of(source),
            elements,
            nets: body.list("signals").iter().flat_map(contacts).collect(),
        })
    }

    pub fn signals(&self) -> &'a [Element] {
        self.body.list("signals")
    }

    pub fn rules(&self) -> &'a Element {
        self.body.get("designrules")
    }

    /// Empty if it is on none.
    pub fn net_of(&self, placed: &Placed<'a>, pad: &'a Element) -> &'a str {
        self.nets
            .get(&(placed.name(), pad.word("name")))
            .copied()
            .unwrap_or_default()
    }

    /// Of the board's own drawing, and of that with what packages add, such as an edge connector's tab.
    pub fn outline(&self) -> [Bounds; 2] {
        let add = |bounds: &mut Bounds, drawing: &[Element], pose: Pose| {
            for item in drawing.iter().filter(|item| self.copper.layer_of(item) == OUTLINE) {
                let (start, end) = (item.point("x1", "y1"), item.point("x2", "y2"));
                match item.name.as_str() {
                    "wire" => bounds.add_arc(
                        pose.place(start),
                        pose.place(along(start, end, item.number("curve"), 0.5)),
                        pose.place(end),
                    ),
                    "rectangle" => [start, end]
                        .into_iter()
                        .for_each(|corner| bounds.add(pose.place(corner))),
                    "circle" => {
                        bounds.add_circle(pose.place(item.point("x", "y")), item.number("radius"))
                    }
                    _ => crate::draw::rings_of(item)
                        .into_iter()
                        .flatten()
                        .for_each(|corner| bounds.add(pose.place(corner))),
                }
            }
        };
        let mut plain = Bounds::default();
        add(&mut plain, self.body.list("plain"), Pose::default());
        let mut whole = plain;
        self.elements
            .iter()
            .for_each(|placed| add(&mut whole, &placed.package.children, placed.pose));
        [plain, whole]
    }
}
