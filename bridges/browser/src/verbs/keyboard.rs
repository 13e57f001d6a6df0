//! The verbs that use a page's keyboard and fill in its fields.

use adom_bridge_sdk::text::clipped;
use adom_bridge_sdk::{Cx, Error, Nothing, OneOrMany, Result, Verb, VerbSpec};
use adom_log::LogError;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::declare::{WAITS_FOR_ELEMENT, spec};
use crate::call::{ActionArgs, ActionReport, TabCall};
use crate::page::operations::{BeginFill, FillStep, Focus, ReadValue, SelectOptions};
use crate::page::{IfDisabled, Keystroke, Locator, Tab};

const ABOUT_CREDENTIALS: &str = "`credential` asks the owner, and fills a password field and its \
                                 form's user name. Use it before any script on that page.";
const MAX_KEYS: usize = 1000;
const MAX_REPORTED_VALUE_LENGTH: usize = 200;

/// Returns the verbs of this module.
pub fn verbs() -> Vec<Verb> {
    vec![
        Verb::new(fill_spec(), fill),
        Verb::new(select_spec(), select),
        Verb::new(press_key_spec(), press_key),
    ]
}

fn fill_spec() -> VerbSpec {
    spec("browser_fill", "Replace a field's text.")
        .notes(&format!("{WAITS_FOR_ELEMENT} {ABOUT_CREDENTIALS}"))
        .example(r#"{"ref":"e3","text":"10k 0402"}"#)
        .changes()
}

#[derive(Deserialize, JsonSchema)]
struct FillArgs {
    #[serde(flatten)]
    element: Locator,
    /// The field's new text.
    #[schemars(extend("aliases" = ["value"], "secret" = "value"))]
    text: Option<String>,
    /// In place of `text`, a name from credential_list.
    credential: Option<String>,
    /// Press Enter afterwards.
    #[serde(default)]
    submit: bool,
    #[serde(flatten)]
    action: ActionArgs,
}

#[derive(Serialize, JsonSchema)]
struct FillResult {
    /// The field's value, if the page made something else of the text.
    #[schemars(extend("secret" = "value"))]
    #[serde(skip_serializing_if = "Option::is_none")]
    value: Option<String>,
}

async fn fill(cx: Cx, args: FillArgs) -> Result<ActionReport<FillResult>> {
    match (&args.text, &args.credential) {
        (Some(text), None) => {
            let call = TabCall::with_page_access(cx, &args.action.tab).await?;
            call.run_input(&args.action, fill_field(&call, &args, text)).await
        }
        (None, Some(name)) => fill_sign_in(cx, &args, name).await,
        _ => Err(Error::invalid("Give either `text` or `credential`.")),
    }
}

async fn fill_sign_in(cx: Cx, args: &FillArgs, name: &str) -> Result<ActionReport<FillResult>> {
    let call = TabCall::with_page_access(cx, &args.action.tab).await?;
    // The owner is asked first, so that other calls can use the tab's keyboard meanwhile.
    let approved = call.request_sign_in(name, &args.element).await?;
    let action = async {
        call.type_sign_in(approved).await?;
        if args.submit {
            press(&call.tab, "Enter").await?;
        }
        Ok(FillResult { value: None })
    };
    call.run_input(&args.action, action).await
}

async fn fill_field(call: &TabCall, args: &FillArgs, text: &str) -> Result<FillResult> {
    let tab = &call.tab;
    let field = tab.reach(&args.element, IfDisabled::Wait).await?.element;
    match field.run(BeginFill { text }).await? {
        // The old text is selected by now, so Delete empties the field.
        FillStep::ReadyForTyping | FillStep::ReadyForPassword if text.is_empty() => {
            press(tab, "Delete").await?;
        }
        FillStep::ReadyForTyping => tab.insert_text(text).await?,
        FillStep::ReadyForPassword => {
            call.browser().secrets.typed.remember(text);
            tab.insert_text(text).await?;
        }
        FillStep::Done => {}
    }

    // Reading the field can fail if typing opened a dialog or left the page. The text was still
    // entered, so that is not an error.
    let read_back = field.run(ReadValue {}).await.or_debug("cannot read a filled field");
    let altered_value = match read_back.flatten() {
        Some(value) if value != text => Some(clipped(&value, MAX_REPORTED_VALUE_LENGTH)),
        _ => None,
    };

    if args.submit {
        press(tab, "Enter").await?;
    }
    Ok(FillResult { value: altered_value })
}

async fn press(tab: &Tab, key: &str) -> Result<()> {
    tab.press_keys(&[Keystroke::parse(key)?]).await
}

fn select_spec() -> VerbSpec {
    spec("browser_select", "Choose options of a <select>, by label or value.")
        .example(r#"{"ref":"e5","value":"Germany"}"#)
        .changes()
}

#[derive(Deserialize, JsonSchema)]
struct SelectArgs {
    #[serde(flatten)]
    element: Locator,
    /// The label or value of each option to choose.
    #[schemars(extend("aliases" = ["values", "option", "label"]))]
    value: OneOrMany<String>,
    #[serde(flatten)]
    action: ActionArgs,
}

#[derive(Serialize, JsonSchema)]
struct SelectResult {
    /// The labels of the chosen options.
    selected: Vec<String>,
}

async fn select(cx: Cx, args: SelectArgs) -> Result<ActionReport<SelectResult>> {
    let call = TabCall::with_page_access(cx, &args.action.tab).await?;
    let wanted = args.value.into_vec();
    let action = async {
        let list = call.tab.reach(&args.element, IfDisabled::Wait).await?.element;
        let selected = list.run(SelectOptions { wanted }).await?;
        Ok(SelectResult { selected })
    };
    call.run_input(&args.action, action).await
}

fn press_key_spec() -> VerbSpec {
    spec("browser_press_key", "Press keys, in an element or wherever the page's focus is.")
        .notes("Copy and paste use the owner's clipboard, and ask.")
        .example(r#"{"key":"Enter"}"#)
        .changes()
}

/// The arguments of `browser_press_key`.
#[derive(Deserialize, JsonSchema)]
pub struct PressKeyArgs {
    /// The key, such as Enter or ctrl+a, or a list of keys.
    #[schemars(extend("aliases" = ["keys"], "secret" = "keys"))]
    pub key: OneOrMany<String>,
    #[serde(flatten)]
    pub element: Locator,
    #[serde(flatten)]
    pub action: ActionArgs,
}

/// Handles `browser_press_key`.
pub async fn press_key(cx: Cx, args: PressKeyArgs) -> Result<ActionReport<Nothing>> {
    let call = TabCall::with_page_access(cx, &args.action.tab).await?;
    let mut keystrokes = Vec::new();
    for chord in args.key.into_vec() {
        keystrokes.push(Keystroke::parse(&chord)?);
    }
    if keystrokes.len() > MAX_KEYS {
        return Err(Error::invalid(format!("A call presses at most {MAX_KEYS} keys."))
            .hint("browser_fill takes long text."));
    }
    if keystrokes.iter().any(Keystroke::uses_clipboard) {
        call.need_private("Use your clipboard in a web page.").await?;
    }

    let action = async {
        if args.element.is_given() {
            let element = call.tab.reach(&args.element, IfDisabled::Wait).await?.element;
            element.run(Focus {}).await?;
        }
        call.type_keys(&keystrokes).await?;
        Ok(Nothing {})
    };
    call.run_input(&args.action, action).await
}
