//! The page's keyboard and its fields. The events are the browser's own, so pages trust them.

use adom_bridge_sdk::text::clipped;
use adom_bridge_sdk::{Cx, Error, Nothing, OneOrMany, Result, Verb};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::changing;
use super::mouse::WAITS;
use crate::page::keys::Chord;
use crate::page::{Acted, Action, Locator, Page};

const KEYBOARD: &str = "Input.dispatchKeyEvent";
const MAX_KEYS: usize = 1000;

pub fn verbs() -> Vec<Verb> {
    vec![
        Verb::new(
            changing("fill", "Replace a field's text.")
                .notes(WAITS)
                .example(r#"{"ref":"e3","text":"10k 0402"}"#),
            fill,
        ),
        Verb::new(
            changing("select", "Choose options of a <select>, by label or value.")
                .example(r#"{"ref":"e5","value":"Germany"}"#),
            select,
        ),
        Verb::new(
            changing("press_key", "Press keys, in an element or wherever the page's focus is.")
                .notes("Copy and paste use the owner's clipboard, and ask.")
                .example(r#"{"key":"Enter"}"#),
            press_key,
        ),
    ]
}

#[derive(Deserialize, JsonSchema)]
struct Filling {
    #[serde(flatten)]
    element: Locator,
    #[schemars(extend("aliases" = ["value"]))]
    text: String,
    /// Then press Enter.
    #[serde(default)]
    submit: bool,
    #[serde(flatten)]
    action: Action,
}

#[derive(Serialize, JsonSchema)]
struct Filled {
    /// Given when the page made something else of the text.
    #[serde(skip_serializing_if = "Option::is_none")]
    value: Option<String>,
}

async fn fill(cx: Cx, Filling { element, text, submit, action }: Filling) -> Result<Acted<Filled>> {
    let page = Page::at(cx, &action.place).await?;
    let act = async {
        let (field, _) = page.reach(&element, true).await?;
        match field.run(&page.tab, "beginFill", json!([text])).await? == true {
            true if text.is_empty() => {
                page.dispatch(KEYBOARD, Chord::parse("Delete")?.events()).await?
            }
            true => {
                page.dispatch("Input.insertText", vec![json!({ "text": text })])
                    .await?
            }
            false => {}
        }
        let value = field.run(&page.tab, "value", json!([])).await.ok().and_then(|value| {
            value
                .as_str()
                .filter(|value| *value != text)
                .map(|value| clipped(value, 200))
        });
        if submit {
            page.dispatch(KEYBOARD, Chord::parse("Enter")?.events()).await?;
        }
        Ok(Filled { value })
    };
    page.acting(action.observe, act).await
}

#[derive(Deserialize, JsonSchema)]
struct Selecting {
    #[serde(flatten)]
    element: Locator,
    #[schemars(extend("aliases" = ["values", "option", "label"]))]
    value: OneOrMany<String>,
    #[serde(flatten)]
    action: Action,
}

#[derive(Serialize, JsonSchema)]
struct Selected {
    selected: Value,
}

async fn select(
    cx: Cx,
    Selecting { element, value, action }: Selecting,
) -> Result<Acted<Selected>> {
    let page = Page::at(cx, &action.place).await?;
    let act = async {
        page.reach(&element, true)
            .await?
            .0
            .run(&page.tab, "choose", json!([value.into_vec()]))
            .await
            .map(|selected| Selected { selected })
    };
    page.acting(action.observe, act).await
}

#[derive(Deserialize, JsonSchema)]
pub struct Pressing {
    /// Such as Enter or ctrl+a, or a list.
    #[schemars(extend("aliases" = ["keys"]))]
    pub key: OneOrMany<String>,
    #[serde(flatten)]
    pub element: Locator,
    #[serde(flatten)]
    pub action: Action,
}

pub async fn press_key(
    cx: Cx,
    Pressing { key, element, action }: Pressing,
) -> Result<Acted<Nothing>> {
    let (page, chords) = (
        Page::at(cx, &action.place).await?,
        key.into_vec()
            .iter()
            .map(|text| Chord::parse(text))
            .collect::<Result<Vec<_>>>()?,
    );
    if chords.len() > MAX_KEYS {
        return Err(Error::invalid(format!("A call presses at most {MAX_KEYS} keys."))
            .hint("browser_fill takes long text."));
    } else if chords.iter().any(Chord::uses_clipboard) {
        page.need_private("Use your clipboard in a web page.").await?;
    }
    let act = async {
        if element.is_given() {
            page.reach(&element, true)
                .await?
                .0
                .run(&page.tab, "focus", json!([]))
                .await?;
        }
        page.dispatch(KEYBOARD, chords.iter().flat_map(Chord::events).collect())
            .await
            .map(|()| Nothing {})
    };
    page.acting(action.observe, act).await
}
