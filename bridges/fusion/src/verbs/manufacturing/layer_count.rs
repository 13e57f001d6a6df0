//! The `layers` argument, with which a caller makes sure of a board's number of copper layers.

use adom_bridge_sdk::{Code, Error, Result};
use adom_eagle::layers::Copper;
use schemars::JsonSchema;
use serde::Deserialize;

/// The number of layers that the caller expects.
#[derive(Deserialize, JsonSchema)]
pub struct LayersArg {
    /// The number of copper layers that the board must have, or auto.
    layers: Option<NumberOrText>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(untagged)]
enum NumberOrText {
    Number(usize),
    Text(String),
}

impl LayersArg {
    /// Returns the board's number of copper layers, and fails if the caller expects another.
    pub fn check(&self, copper: &Copper) -> Result<usize> {
        let count = copper.stack.len();
        let expected = match &self.layers {
            None => return Ok(count),
            Some(NumberOrText::Number(number)) => number.to_string(),
            Some(NumberOrText::Text(text)) => text.clone(),
        };
        if expected == "auto" || expected == count.to_string() {
            return Ok(count);
        }
        let message = format!("The board has {count} copper layers, not {expected}.");
        Err(Error::new(Code::LAYER_COUNT_MISMATCH, message).hint("Leave `layers` out."))
    }
}
