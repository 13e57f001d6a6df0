//! A part's name, value and attributes, in one form whether a board or a schematic gave them.
//!
//! An *assembly variant* is a named version of the design, in which some parts have other values or
//! are left off. A part's *attributes* are its named fields, such as `MPN`. Each is an `attribute`
//! element, and is not to be confused with an XML attribute.

use std::collections::BTreeMap;

use adom_assembly::{Point, Side};

use crate::board::{Board, PlacedPart};
use crate::xml::Element;

/// A part of a design, as one assembly variant has it.
#[derive(Clone, Debug)]
pub struct Component {
    /// The reference, such as `R1`.
    pub name: String,
    /// The value, such as `10k`.
    pub value: String,
    /// The name of the footprint. It is empty for a symbol that has none, such as a supply symbol.
    pub package: String,
    /// The name of the library that the part comes from.
    pub library: String,
    /// Whether there is anything to solder.
    pub has_pads: bool,
    /// False if the variant leaves the part off. Its value or attributes may also say so.
    pub is_populated: bool,
    /// The text of each attribute, by its name in upper case.
    pub attributes: BTreeMap<String, String>,
    /// Where it is on the board. It is `None` for a part that was read from a schematic.
    pub placement: Option<Placement>,
}

/// Where a part is on its board.
#[derive(Clone, Copy, Debug)]
pub struct Placement {
    /// The position of the package's origin.
    pub origin: Point,
    /// The middle of the box around the pads' centres.
    pub pad_center: Point,
    /// The angle in degrees, as the file stores it.
    pub rotation: f64,
    /// The side that the part is mounted on.
    pub side: Side,
}

impl Component {
    /// Returns the parts on a board, in order of name.
    ///
    /// `variant` has an effect only on a board that stores its variants itself, as EAGLE 6 did.
    pub fn on(board: &Board, variant: Option<&str>) -> Vec<Self> {
        board
            .elements
            .iter()
            .map(|part| Self::from_placed(part, variant))
            .collect()
    }

    fn from_placed(part: &PlacedPart, variant: Option<&str>) -> Self {
        let element = part.element;
        let value = attr_in_variant(element, variant, "value").unwrap_or_default();
        Self {
            name: part.name().into(),
            value: value.into(),
            package: element.attr("package").into(),
            library: element.attr("library").into(),
            has_pads: part.pads().next().is_some(),
            is_populated: attr_in_variant(element, variant, "populate") != Some("no"),
            attributes: read_attributes(element.children_named("attribute")),
            placement: Some(Placement {
                origin: part.pose.at,
                pad_center: part.pad_center(),
                rotation: part.pose.angle,
                side: part.side(),
            }),
        }
    }
}

/// Returns an XML attribute of a part. If `variant` overrides it, the override is returned.
pub fn attr_in_variant<'a>(
    part: &'a Element,
    variant: Option<&str>,
    name: &str,
) -> Option<&'a str> {
    let mut variants = part.children_named("variant");
    let chosen = variants.find(|element| Some(element.attr("name")) == variant);
    let overridden = chosen.and_then(|element| element.find_attr(name));
    overridden.or(part.find_attr(name))
}

/// Collects `attribute` elements by their names in upper case. Of two with one name, the later
/// wins.
pub fn read_attributes<'a>(
    elements: impl Iterator<Item = &'a Element>,
) -> BTreeMap<String, String> {
    let mut attributes = BTreeMap::new();
    for element in elements {
        // An attribute with no value only says where a label is drawn.
        let Some(value) = element.find_attr("value") else { continue };
        attributes.insert(element.attr("name").to_uppercase(), value.trim().to_owned());
    }
    attributes
}
