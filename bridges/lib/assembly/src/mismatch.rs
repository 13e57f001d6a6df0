//! The ways in which a board can disagree with its schematic.

use adom_protocol::{Code, Error, Result};
use serde::Serialize;

use crate::by_name;

const MAX_LISTED: usize = 50;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Aspect {
    /// How many parts have the reference.
    Count,
    Reference,
    Value,
    Footprint,
    /// Whether it is to be fitted.
    Fitted,
}

/// One difference, with what each side says.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Mismatch {
    #[serde(rename = "ref")]
    reference: String,
    differs_in: Aspect,
    schematic: String,
    board: String,
}

impl Mismatch {
    pub fn new(
        reference: &str,
        differs_in: Aspect,
        schematic: impl ToString,
        board: impl ToString,
    ) -> Self {
        Self {
            reference: reference.into(),
            differs_in,
            schematic: schematic.to_string(),
            board: board.to_string(),
        }
    }
}

/// Refuses a design that has any mismatch. `remedy` says how its editor brings a board up to date.
pub fn require_agreement(mut mismatches: Vec<Mismatch>, remedy: &str) -> Result<()> {
    if mismatches.is_empty() {
        return Ok(());
    }
    mismatches.sort_by(|a, b| by_name(&a.reference, &b.reference));
    mismatches.dedup();
    let total = mismatches.len();
    mismatches.truncate(MAX_LISTED);
    let message = "Nothing was exported: the board disagrees with its schematic.";
    let error = Error::new(Code::SCHEMATIC_MISMATCH, message);
    Err(error.with("mismatches", mismatches).with("total", total).hint(remedy))
}
