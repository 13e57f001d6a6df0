//! The short description of a net that the bridges give in their replies.

use schemars::JsonSchema;
use serde::Serialize;

/// The most pads that are listed for each net of a reply that has several nets.
const MAX_PADS_PER_NET: usize = 8;
/// The most pads that are listed when a reply has only one net.
const MAX_PADS_OF_SINGLE_NET: usize = 500;

/// The reference of a part and the number of one of its pads.
type PartAndPad<'a> = (&'a str, &'a str);

/// A net and the pads on it.
#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Net {
    /// The net's name.
    pub name: String,
    /// Its pads, such as U1.3. If fewer than padCount, ask for this net alone.
    pads: Vec<String>,
    /// How many pads it has.
    pad_count: usize,
}

impl Net {
    /// Describes each of `nets`, which are given as a name and a list of pads.
    pub fn rows(nets: Vec<(&str, Vec<PartAndPad>)>) -> Vec<Self> {
        let max_pads = match nets.len() {
            1 => MAX_PADS_OF_SINGLE_NET,
            _ => MAX_PADS_PER_NET,
        };
        nets.iter()
            .map(|(name, pads)| Self::new(name, pads, max_pads))
            .collect()
    }

    fn new(name: &str, pads: &[PartAndPad], max_pads: usize) -> Self {
        let listed = pads.iter().take(max_pads);
        Self {
            name: name.into(),
            pads: listed.map(|(part, pad)| format!("{part}.{pad}")).collect(),
            pad_count: pads.len(),
        }
    }
}
