//! Bills of materials and placement lists, as board assemblers take them, whichever program drew the board.

mod geometry;
mod lists;
pub mod marks;
mod mismatch;
mod nets;
mod numbers;
mod references;

use std::collections::BTreeMap;

use adom_protocol::Code;
pub use geometry::{Bounds, Extent, Point, rounded};
pub use lists::{Bom, Part, bom, placements};
pub use mismatch::{Aspect, Mismatch, require_agreement};
pub use natord::compare_ignore_case as by_name;
pub use nets::Net;
pub use numbers::{is_part_number, part_numbers};
pub use references::make_references_unique;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

const INVALID: Code = Code::INVALID_FILE;

/// A part's fields by name. EAGLE calls them attributes.
pub type Fields = BTreeMap<String, String>;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Side {
    #[default]
    #[serde(alias = "front")]
    Top,
    #[serde(alias = "back")]
    Bottom,
}

/// The point of a part that a placement list gives.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub enum Anchor {
    #[default]
    Origin,
    PadCenter,
}

/// The parts that are in neither list, by cause.
#[derive(Debug, Default, Serialize, JsonSchema)]
pub struct LeftOut(BTreeMap<&'static str, Vec<String>>);

impl LeftOut {
    pub fn add(&mut self, cause: &'static str, reference: &str) {
        self.0.entry(cause).or_default().push(reference.to_owned());
    }

    pub fn references(&self) -> impl Iterator<Item = &str> {
        self.0.values().flatten().map(String::as_str)
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }
}

/// The letters and digits of a text in capitals, so that `Do-not_fit` and `DO NOT FIT` compare equal.
fn bare(text: &str) -> String {
    text.to_uppercase().replace(|c: char| !c.is_alphanumeric(), "")
}
