//! The verb that waits until a page meets some conditions.

use std::time::Duration;

use adom_bridge_sdk::{Code, Cx, Result, Verb};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::declare::spec;
use crate::call::{TabArgs, TabCall};
use crate::page::operations::IsVisible;
use crate::page::{Locator, Tab};

const POLL_INTERVAL: Duration = Duration::from_millis(100);

/// Returns the verb of this module.
pub fn verb() -> Verb {
    let summary = "Wait for an element, text, an address or a true expression.";
    let declaration = spec("browser_wait_for", summary)
        .notes("With none of them, it waits for the page to load.")
        .example(r#"{"text":"Order placed"}"#);
    Verb::new(declaration, wait_for)
}

#[derive(Deserialize, JsonSchema)]
struct WaitArgs {
    #[serde(flatten)]
    element: Locator,
    /// Text that the page must show.
    text: Option<String>,
    /// Text that the page's address must contain.
    url: Option<String>,
    /// JavaScript whose value must be true.
    #[schemars(extend("aliases" = ["expr"]))]
    expression: Option<String>,
    /// Wait instead until none of these holds.
    #[serde(default)]
    gone: bool,
    #[serde(flatten)]
    tab: TabArgs,
}

#[derive(Serialize, JsonSchema)]
struct WaitResult {
    /// The page's address.
    url: String,
}

/// Polls until the conditions are met. It has no time limit besides the call's own timeout.
async fn wait_for(cx: Cx, args: WaitArgs) -> Result<WaitResult> {
    let call = TabCall::with_page_access(cx, &args.tab).await?;
    loop {
        match are_conditions_met(&call.tab, &args).await {
            Ok(true) => return Ok(WaitResult { url: call.tab.url() }),
            Ok(false) => {}
            // Both errors come while the page's document is being replaced, so the wait goes on.
            Err(error) if error.code == Code::CDP_ERROR || error.code == Code::BUSY => {}
            Err(error) => return Err(error),
        }
        tokio::time::sleep(POLL_INTERVAL).await;
    }
}

async fn are_conditions_met(tab: &Tab, args: &WaitArgs) -> Result<bool> {
    let mut findings = Vec::new();
    if let Some(part) = &args.url {
        findings.push(tab.state.borrow().url.contains(part));
    }
    if let Some(text) = &args.text {
        let page_text = tab.text().await?;
        findings.push(page_text.contains(text));
    }
    if let Some(expression) = &args.expression {
        findings.push(tab.is_truthy(expression).await?);
    }
    if args.element.is_given() {
        findings.push(is_element_shown(tab, args).await?);
    }
    tab.check_usable()?;

    if findings.is_empty() {
        return Ok(!tab.state.borrow().is_loading);
    }
    if args.gone {
        Ok(findings.iter().all(|holds| !holds))
    } else {
        Ok(findings.iter().all(|holds| *holds))
    }
}

async fn is_element_shown(tab: &Tab, args: &WaitArgs) -> Result<bool> {
    match tab.try_find(&args.element).await {
        Ok(Some(element)) => element.run(IsVisible {}).await,
        Ok(None) => Ok(false),
        // Several elements match, which counts as the element being there.
        Err(error) if error.code == Code::AMBIGUOUS_SELECTOR => Ok(true),
        // A stale ref names an element that has left the page for good. That satisfies `gone`. If
        // the caller waits for it to appear, the error is passed on.
        Err(error) if error.code == Code::STALE_REF && args.gone => Ok(false),
        Err(error) => Err(error),
    }
}
