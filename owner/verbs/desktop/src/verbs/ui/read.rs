//! `desktop_ui_get` and `desktop_ui_text`, which read one control.

use adom_daemon::{Cx, Verb};
use adom_protocol::{Code, Result};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::controls::{Control, ControlInfo, Selector, accessibility};
use crate::errors::Explain;
use crate::reply::is_false;
use crate::spec;

const DEFAULT_CHARACTERS: usize = 20_000;
const MAX_CHARACTERS: usize = 1_000_000;

/// Declares the verbs that this file implements.
pub fn verbs() -> Vec<Verb> {
    vec![get_verb(), text_verb()]
}

fn get_verb() -> Verb {
    let spec = spec::passive("ui", "desktop_ui_get", "Give a control's value and state.")
        .example(r#"{"window":"Preferences","name":"Grid"}"#);
    Verb::new(spec, read_state)
}

fn text_verb() -> Verb {
    let summary = "Give all of a control's text. A password field's is never read.";
    let spec = spec::passive("ui", "desktop_ui_text", summary)
        .example(r#"{"window":"Preferences","name":"Grid"}"#);
    Verb::new(spec, read_text)
}

async fn read_state(cx: Cx, selector: Selector) -> Result<ControlInfo> {
    cx.blocking(move |cx| {
        let Control { window, node } = selector.find_one(cx)?;
        Ok(ControlInfo::new(cx, &window, &node))
    })
    .await
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct TextArgs {
    #[serde(flatten)]
    selector: Selector,
    /// The most characters to give. Default 20000, at most 1000000.
    max_characters: Option<usize>,
}

#[derive(Serialize, JsonSchema)]
struct TextReply {
    /// The control's text, or else its value or name.
    text: String,
    /// The control has more text than this.
    #[serde(skip_serializing_if = "is_false")]
    truncated: bool,
}

async fn read_text(cx: Cx, args: TextArgs) -> Result<TextReply> {
    let max_characters = args.max_characters.unwrap_or(DEFAULT_CHARACTERS).min(MAX_CHARACTERS);
    cx.blocking(move |cx| {
        let node = args.selector.find_one(cx)?.node;
        match accessibility(cx).text(&node.id, max_characters).explained() {
            Ok(excerpt) => Ok(TextReply { text: excerpt.text, truncated: excerpt.truncated }),
            Err(error) if error.code == Code::UNSUPPORTED => {
                Ok(TextReply { text: node.value.unwrap_or(node.name), truncated: false })
            }
            Err(error) => Err(error),
        }
    })
    .await
}
