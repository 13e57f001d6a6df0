//! The record of the parts that are in neither the bill of materials nor the placement list.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::Serialize;

/// Why a part is not listed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LeftOutReason {
    /// The designer has excluded it from one of the two lists.
    Excluded,
    /// It is in the schematic only.
    OffBoard,
    /// It has nothing to solder, like a logo or a mounting hole.
    Padless,
    /// It is marked as not fitted.
    Unfitted,
}

impl LeftOutReason {
    fn json_key(self) -> &'static str {
        match self {
            Self::Excluded => "excluded",
            Self::OffBoard => "offBoard",
            Self::Padless => "padless",
            Self::Unfitted => "unfitted",
        }
    }
}

/// The references of the parts that are not listed, by reason.
#[derive(Debug, Default, Serialize, JsonSchema)]
pub struct LeftOut(BTreeMap<&'static str, Vec<String>>);

impl LeftOut {
    /// Records that the part called `reference` is not listed.
    pub fn add(&mut self, reason: LeftOutReason, reference: &str) {
        let references = self.0.entry(reason.json_key()).or_default();
        references.push(reference.to_owned());
    }

    /// Returns every recorded reference, whatever the reason.
    pub fn references(&self) -> impl Iterator<Item = &str> {
        self.0.values().flatten().map(String::as_str)
    }

    /// Returns whether no part was left out.
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }
}
