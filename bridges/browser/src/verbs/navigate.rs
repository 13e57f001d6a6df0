//! The verbs that move between pages, and the one that answers a page's dialog.

use adom_bridge_sdk::{Code, Cx, Error, Nothing, Result, Verb, VerbSpec};
use schemars::JsonSchema;
use serde::Deserialize;

use super::declare::spec;
use crate::call::{ActionArgs, ActionReport, PageReport, TabArgs, TabCall, parse_address};
use crate::cdp::page::{
    GetNavigationHistory, HandleJavaScriptDialog, NavigateToHistoryEntry, Reload,
};

/// Returns the verbs of this module.
pub fn verbs() -> Vec<Verb> {
    vec![
        Verb::new(navigate_spec(), navigate),
        Verb::new(reload_spec(), reload),
        Verb::new(back_spec(), back),
        Verb::new(dialog_spec(), dialog),
    ]
}

fn navigate_spec() -> VerbSpec {
    spec("browser_navigate", "Go to an address, and wait for it to load.")
        .example(r#"{"url":"https://example.com/page2"}"#)
        .changes()
        .timeout(60)
}

#[derive(Deserialize, JsonSchema)]
struct NavigateArgs {
    /// The address to go to.
    url: String,
    #[serde(flatten)]
    tab: TabArgs,
}

async fn navigate(cx: Cx, args: NavigateArgs) -> Result<PageReport> {
    let call = TabCall::without_content(cx, &args.tab).await?;
    let url = parse_address(&args.url)?;
    call.navigate(&url).await
}

fn reload_spec() -> VerbSpec {
    spec("browser_reload", "Load the page again. It also revives a crashed or frozen tab.")
        .changes()
        .timeout(60)
}

async fn reload(cx: Cx, args: TabArgs) -> Result<PageReport> {
    let call = TabCall::with_page_access(cx, &args).await?;
    call.navigate_with(Reload {}).await
}

fn back_spec() -> VerbSpec {
    spec("browser_back", "Go back in the tab's history, or forward.")
        .changes()
        .timeout(60)
}

#[derive(Deserialize, JsonSchema)]
struct BackArgs {
    /// Go forward instead.
    #[serde(default)]
    forward: bool,
    #[serde(flatten)]
    tab: TabArgs,
}

async fn back(cx: Cx, args: BackArgs) -> Result<PageReport> {
    let call = TabCall::without_content(cx, &args.tab).await?;
    let history = call.tab.send(GetNavigationHistory {}).await?;
    let steps = if args.forward { 1 } else { -1 };
    let Some(entry) = history.entry_at(steps) else {
        return Err(Error::new(Code::NO_HISTORY, "The tab's history ends here."));
    };
    call.navigate_with(NavigateToHistoryEntry { entry_id: entry.id })
        .await
}

fn dialog_spec() -> VerbSpec {
    spec("browser_dialog", "Answer the page's alert, confirm, prompt or leave-this-page dialog.")
        .example(r#"{"accept":true}"#)
        .changes()
}

#[derive(Deserialize, JsonSchema)]
struct DialogArgs {
    /// Whether to accept the dialog. Default true; false cancels it.
    accept: Option<bool>,
    /// The answer to a prompt.
    #[schemars(extend("aliases" = ["promptText"], "secret" = "value"))]
    text: Option<String>,
    #[serde(flatten)]
    action: ActionArgs,
}

async fn dialog(cx: Cx, args: DialogArgs) -> Result<ActionReport<Nothing>> {
    let call = TabCall::with_page_access(cx, &args.action.tab).await?;
    if call.tab.state.borrow().dialog.is_none() {
        return Err(Error::new(Code::NO_DIALOG, "The page has no dialog open."));
    }

    let answer = HandleJavaScriptDialog {
        accept: args.accept.unwrap_or(true),
        prompt_text: args.text.as_deref().unwrap_or_default(),
    };
    let action = async {
        // The usual `send` would refuse, because the dialog is open.
        call.tab.send_unchecked(answer).await?;
        Ok(Nothing {})
    };
    call.run_input(&args.action, action).await
}
