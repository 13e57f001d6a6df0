//! Nets, as short rows.

use schemars::JsonSchema;
use serde::Serialize;

const PADS_OF_ANY_NET: usize = 8;
const PADS_OF_LONE_NET: usize = 500;

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Net {
    pub name: String,
    /// Like U1.3. Fewer than padCount when cut: name the net for more.
    pads: Vec<String>,
    pad_count: usize,
}

impl Net {
    /// From each net's name, and the part and number of each of its pads.
    pub fn rows(nets: Vec<(&str, Vec<(&str, &str)>)>) -> Vec<Self> {
        let most = if nets.len() == 1 {
            PADS_OF_LONE_NET
        } else {
            PADS_OF_ANY_NET
        };
        let row = |(name, pads): (&str, Vec<(&str, &str)>)| Self {
            name: name.into(),
            pad_count: pads.len(),
            pads: pads
                .iter()
                .take(most)
                .map(|(part, pad)| format!("{part}.{pad}"))
                .collect(),
        };
        nets.into_iter().map(row).collect()
    }
}
