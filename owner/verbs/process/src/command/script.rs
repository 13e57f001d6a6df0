//! The arguments that carry a script, as text or in base64.

use adom_protocol::Result;
use base64::Engine;
use base64::engine::general_purpose::STANDARD_PAD_INDIFFERENT;
use schemars::JsonSchema;
use serde::Deserialize;

use super::stage::Stage;

/// The character that some editors put at the start of a file to mark its encoding.
pub const BYTE_ORDER_MARK: char = '\u{feff}';

/// A script, in one of two forms.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ScriptArgs {
    /// The script as text. Give this or scriptB64.
    script: Option<String>,
    /// The script in base64.
    script_b64: Option<String>,
}

impl ScriptArgs {
    /// Returns the script without a byte-order mark, and with a line feed alone ending each line.
    ///
    /// `not_text_stage` is the stage to blame if the base64 decodes to bytes that are not text.
    pub fn into_text(self, not_text_stage: Stage) -> Result<String> {
        let hint = "Put the script's text in `script`.";
        let text = match (self.script, self.script_b64) {
            (Some(text), None) => text,
            (None, Some(encoded)) => decode(&encoded, not_text_stage)?,
            _ => return Err(Stage::Args.refuse("Give one of `script` and `scriptB64`.", hint)),
        };

        let text = text.trim_start_matches(BYTE_ORDER_MARK).replace("\r\n", "\n");
        if text.trim().is_empty() {
            return Err(Stage::Args.refuse("The script is empty.", hint));
        }
        Ok(text)
    }
}

fn decode(encoded: &str, not_text_stage: Stage) -> Result<String> {
    let hint = "Plain text goes in `script`.";
    let unwrapped: String = encoded.split_whitespace().collect();
    let bytes = STANDARD_PAD_INDIFFERENT.decode(unwrapped).map_err(|cause| {
        Stage::Decode.refuse(&format!("`scriptB64` is not base64: {cause}"), hint)
    })?;
    adom_os::store::decode(&bytes)
        .map_err(|cause| not_text_stage.refuse(&format!("In the script, {cause}."), hint))
}
