//! The differences between a board and its schematic, and the error that reports them.

use adom_protocol::{Code, Error, Result};
use serde::Serialize;

use crate::text::natural_order;

/// The most mismatches that an error lists. It gives the total as well.
const MAX_LISTED: usize = 50;

/// What the board and the schematic disagree about.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Aspect {
    /// How many parts have the reference.
    Count,
    /// Which reference belongs to the part.
    Reference,
    /// The part's value, such as `10k`.
    Value,
    /// Which footprint the part has.
    Footprint,
    /// Whether the part is to be fitted.
    Fitted,
}

/// One difference in one part, with what the schematic and the board each say.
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
    /// Describes a difference in the part called `reference`.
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

/// Fails if there is any mismatch. `remedy` becomes the error's hint, and says how to bring the
/// board up to date in its editor.
pub fn require_agreement(mut mismatches: Vec<Mismatch>, remedy: &str) -> Result<()> {
    if mismatches.is_empty() {
        return Ok(());
    }

    mismatches.sort_by(|left, right| natural_order(&left.reference, &right.reference));
    mismatches.dedup();
    let total = mismatches.len();
    mismatches.truncate(MAX_LISTED);

    let message = "Nothing was exported: the board disagrees with its schematic.";
    Err(Error::new(Code::SCHEMATIC_MISMATCH, message)
        .with("mismatches", mismatches)
        .with("total", total)
        .hint(remedy))
}
