//! The verbs that read a page: its outline, its text, and the value of a script.

use adom_accessibility::outline;
use adom_bridge_sdk::{Code, Cx, Error, Result, Verb, VerbSpec};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::declare::spec;
use crate::call::{ActionArgs, ActionReport, TabArgs, TabCall};
use crate::page::Locator;
use crate::page::operations::ReadText;

const DEFAULT_SNAPSHOT_LINES: usize = 400;
const MIN_SNAPSHOT_LINES: usize = 2;
const MAX_SNAPSHOT_LINES: usize = 20_000;
const DEFAULT_TEXT_CHARS: usize = 20_000;
const MAX_TEXT_CHARS: usize = 1 << 20;
const MAX_VALUE_BYTES: usize = 1 << 20;

/// Returns the verbs of this module.
pub fn verbs() -> Vec<Verb> {
    vec![
        Verb::new(snapshot_spec(), snapshot),
        Verb::new(text_spec(), text),
        Verb::new(eval_spec(), eval),
    ]
}

fn snapshot_spec() -> VerbSpec {
    let summary = "Outline the page's text and controls, with refs to act on, across frames and \
                   shadow DOM.";
    spec("browser_snapshot", summary)
        .notes("Long lists are cut first, and each cut says which ref and offset show the rest.")
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct SnapshotArgs {
    /// Outline only what is under the element with this ref.
    #[serde(rename = "ref")]
    reference: Option<String>,
    /// The most lines to give. Default 400, at most 20000.
    max_nodes: Option<usize>,
    /// How many of the top element's children to skip.
    #[serde(default)]
    offset: usize,
    #[serde(flatten)]
    tab: TabArgs,
}

#[derive(Serialize, JsonSchema)]
struct SnapshotResult {
    /// The page's address.
    url: String,
    /// The outline, with a line for each element.
    snapshot: String,
    /// Some lines are left out.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    truncated: bool,
}

async fn snapshot(cx: Cx, args: SnapshotArgs) -> Result<SnapshotResult> {
    let call = TabCall::with_page_access(cx, &args.tab).await?;
    let max_lines = args
        .max_nodes
        .unwrap_or(DEFAULT_SNAPSHOT_LINES)
        .clamp(MIN_SNAPSHOT_LINES, MAX_SNAPSHOT_LINES);
    let reference = args.reference.as_deref();
    let snapshot = call.tab.snapshot_under(reference, max_lines, args.offset).await?;
    Ok(SnapshotResult {
        url: call.tab.url(),
        snapshot: outline::text(&snapshot.lines),
        truncated: snapshot.truncated,
    })
}

fn text_spec() -> VerbSpec {
    spec("browser_text", "Read the visible text of the page or of an element.")
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct TextArgs {
    #[serde(flatten)]
    element: Locator,
    /// The most characters to give. Default 20000.
    max_chars: Option<usize>,
    /// How many characters to skip.
    #[serde(default)]
    offset: usize,
    #[serde(flatten)]
    tab: TabArgs,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct TextResult {
    /// The visible text.
    text: String,
    /// The `offset` that gives the rest, if the text was cut.
    #[serde(skip_serializing_if = "Option::is_none")]
    next_offset: Option<usize>,
}

async fn text(cx: Cx, args: TextArgs) -> Result<TextResult> {
    let call = TabCall::with_page_access(cx, &args.tab).await?;
    let whole_text = if args.element.is_given() {
        let element = call.tab.find(&args.element).await?;
        element.run(ReadText {}).await?
    } else {
        call.tab.text().await?
    };

    let max_chars = args.max_chars.unwrap_or(DEFAULT_TEXT_CHARS).min(MAX_TEXT_CHARS);
    let mut characters = whole_text.chars().skip(args.offset);
    let text = characters.by_ref().take(max_chars).collect();
    let has_more = characters.next().is_some();
    let next_offset = if has_more { Some(args.offset + max_chars) } else { None };
    Ok(TextResult { text, next_offset })
}

fn eval_spec() -> VerbSpec {
    spec("browser_eval", "Run JavaScript in the page, and give its value.")
        .notes("A promise is awaited, and top-level await works.")
        .example(r#"{"expression":"document.title"}"#)
        .changes()
}

#[derive(Deserialize, JsonSchema)]
struct EvalArgs {
    /// The JavaScript to run.
    #[schemars(extend("aliases" = ["expr", "script", "code"]))]
    expression: String,
    #[serde(flatten)]
    action: ActionArgs,
}

#[derive(Serialize, JsonSchema)]
struct EvalResult {
    /// The script's value, as JSON.
    result: Value,
}

async fn eval(cx: Cx, args: EvalArgs) -> Result<ActionReport<EvalResult>> {
    let call = TabCall::with_page_access(cx, &args.action.tab).await?;
    let action = async {
        let typed_passwords = &call.browser().secrets.typed;
        let mut result = match call.tab.evaluate(&args.expression).await {
            Ok(result) => result,
            Err(mut error) => {
                typed_passwords.conceal(&mut error.message);
                return Err(error);
            }
        };
        typed_passwords.conceal_within(&mut result);
        Ok(EvalResult { result })
    };
    let report = call.run_action(&args.action, action).await?;

    if report.outcome.result.to_string().len() > MAX_VALUE_BYTES {
        let message = format!("It ran, but its value is over {} MiB.", MAX_VALUE_BYTES >> 20);
        return Err(Error::new(Code::TOO_LARGE, message).hint("Return less at once."));
    }
    Ok(report)
}
