//! A part as the bill of materials and the placement list describe it.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::geometry::Point;
use crate::text::natural_order;

/// The heading of the optional column that names the library a part comes from.
pub const LIBRARY_COLUMN: &str = "Library";

/// The text of each of a part's fields, by the field's name. EAGLE calls fields attributes.
pub type Fields = BTreeMap<String, String>;

/// A side of the board.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Side {
    /// The front.
    #[default]
    #[serde(alias = "front")]
    Top,
    /// The back.
    #[serde(alias = "back")]
    Bottom,
}

/// The point of a part whose position a placement list gives.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub enum Anchor {
    /// The footprint's origin.
    #[default]
    Origin,
    /// The middle of the box around the pads' centres.
    PadCenter,
}

/// A part that the assembler is to buy and place.
#[derive(Clone, Debug, Default)]
pub struct Part {
    /// The reference designator, such as `R1`.
    pub reference: String,
    /// The value, such as `10k`.
    pub value: String,
    /// The name of the footprint, without that of its library.
    pub footprint: String,
    /// Further cells of the bill of materials, by column heading. Parts that differ in any of
    /// them never share a line.
    pub columns: BTreeMap<&'static str, String>,
    /// The position in millimetres, with y upwards.
    pub position: Point,
    /// The angle in degrees, as the assembler measures it.
    pub rotation: f64,
    /// The side that the part is mounted on.
    pub side: Side,
}

/// Returns the parts in the natural order of their references.
pub(crate) fn sorted_by_reference(parts: &[Part]) -> Vec<&Part> {
    let mut sorted: Vec<&Part> = parts.iter().collect();
    sorted.sort_by(|left, right| natural_order(&left.reference, &right.reference));
    sorted
}
