//! A part on a board, which KiCad calls a footprint, and its pads.
//!
//! Lengths are in millimetres, with y downwards.

use std::collections::BTreeMap;

use adom_assembly::{Bounds, Point, Side, rounded};
use schemars::JsonSchema;
use serde::Serialize;

use super::geometry::turn_and_shift;
use super::nets::NetNames;
use crate::formats::sexpr::Node;

/// A part of the design.
#[derive(Clone, Default)]
pub struct Part {
    /// The footprint's id. Some files lack it, and a panel may repeat it.
    pub id: String,
    /// The byte offset of the footprint in the board's text, which unlike the id is always unique.
    pub offset: usize,
    /// The ids of the sheets that lead to the part's symbol, then the symbol's, joined by slashes.
    pub symbol_path: String,
    /// The reference designator, such as `R1`.
    pub reference: String,
    /// The value, such as `10k`.
    pub value: String,
    /// The footprint's full name, as `Library:Name`.
    pub footprint: String,
    /// The position of the footprint's origin.
    pub position: Point,
    /// The angle in degrees, anticlockwise.
    pub rotation: f64,
    /// The side that the part is mounted on.
    pub side: Side,
    /// The flags that are set, such as `smd`, `dnp` and `exclude_from_bom`.
    pub attributes: Vec<String>,
    /// The text of each field that is filled in, apart from the reference and the value.
    pub fields: BTreeMap<String, String>,
    /// The pads, in the file's order.
    pub pads: Vec<Pad>,
    /// The box around the origin, the pads and the drawings.
    pub bounds: Bounds,
    /// The ids of the footprint's drawings and texts.
    pub graphic_ids: Vec<String>,
    /// The paths of the 3D models that are not hidden, as the file writes them.
    pub visible_models: Vec<String>,
}

impl Part {
    /// Returns the footprint's name without that of its library.
    pub fn footprint_name(&self) -> &str {
        match self.footprint.split_once(':') {
            Some((_library, name)) => name,
            None => &self.footprint,
        }
    }

    /// Returns whether the part has anything to solder.
    pub fn has_contacts(&self) -> bool {
        self.pads.iter().any(|pad| pad.is_contact)
    }

    /// Returns whether one of the flags in [`Self::attributes`] is set.
    pub fn has_attribute(&self, name: &str) -> bool {
        self.attributes.iter().any(|attribute| attribute == name)
    }

    /// Returns whether KiCad's own "do not populate" flag is set.
    pub fn is_dnp(&self) -> bool {
        self.has_attribute("dnp")
    }

    /// Returns whether the designer has excluded the part from the bill of materials.
    pub fn is_excluded_from_bom(&self) -> bool {
        self.has_attribute("exclude_from_bom")
    }

    /// Takes in a `property` or an `fp_text`. Older files use `fp_text` for the reference and the
    /// value.
    pub(super) fn add_text(&mut self, item: Node) {
        self.graphic_ids.push(item.uuid().into());

        let name = item.text_at(0);
        let text = item.text_at(1).into_owned();
        // KiCad keeps data of its own in properties whose names start with ki_.
        let is_field = item.head() == "property" && !name.starts_with("ki_");
        match name.as_ref() {
            "Reference" | "reference" => self.reference = text,
            "Value" | "value" => self.value = text,
            _ if is_field && !text.is_empty() => {
                self.fields.insert(name.into_owned(), text);
            }
            _ => {}
        }
    }

    /// Takes in a `pad`. The part's position and rotation must have been set.
    pub(super) fn add_pad(&mut self, pad: Node, nets: &NetNames) {
        let in_footprint = pad.point_of("at");
        let [x, y] = turn_and_shift(in_footprint, self.position, self.rotation).map(rounded);
        let size = pad.point_of("size");
        let longer_side = size[0].max(size[1]);
        self.bounds.add_circle([x, y], longer_side / 2.0);

        // A round hole is `(drill 1)`. A slot is `(drill oval 1 2)`, whose first number is taken.
        let hole = pad.child("drill");
        let drill = hole.number_at(0).or_else(|| hole.number_at(1));
        let has_copper = pad.child("layers").items().any(|layer| layer.text().ends_with(".Cu"));
        // A pad starts `(pad NUMBER TYPE SHAPE`.
        let is_unplated_hole = pad.text_at(1) == "np_thru_hole";
        self.pads.push(Pad {
            id: pad.uuid().into(),
            number: pad.text_at(0).into(),
            x,
            y,
            net: nets.net_of(pad),
            size,
            drill,
            is_contact: has_copper && !is_unplated_hole,
            in_footprint,
        });
    }
}

/// A pad of a part.
#[derive(Clone, Serialize, JsonSchema)]
pub struct Pad {
    /// The id by which a DRC report names it.
    #[serde(skip)]
    pub id: String,
    /// The pad's number.
    #[serde(rename = "pad")]
    pub number: String,
    /// The x of its centre on the board.
    pub x: f64,
    /// The y of its centre on the board.
    pub y: f64,
    /// Its net's name.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub net: String,
    /// Its width and height.
    size: Point,
    /// The diameter of its hole.
    #[serde(skip_serializing_if = "Option::is_none")]
    drill: Option<f64>,
    /// Whether a lead is soldered to it, as opposed to a bare hole or an opening for paste.
    #[serde(skip)]
    pub is_contact: bool,
    /// Its centre in the footprint's own coordinates.
    #[serde(skip)]
    pub in_footprint: Point,
}
