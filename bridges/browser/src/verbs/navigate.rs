//! Moving between pages, and answering them.

use adom_bridge_sdk::{Code, Cx, Error, Nothing, Result, Verb};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

use super::changing;
use crate::page::{Acted, Action, Arrived, Page, Where, address};

pub fn verbs() -> Vec<Verb> {
    vec![
        Verb::new(
            changing("navigate", "Go to an address, and wait for it to load.")
                .example(r#"{"url":"https://example.com/page2"}"#)
                .timeout(60),
            navigate,
        ),
        Verb::new(
            changing("reload", "Load the page again. It also revives a crashed or frozen tab.")
                .timeout(60),
            reload,
        ),
        Verb::new(changing("back", "Go back in the tab's history, or forward.").timeout(60), back),
        Verb::new(
            changing(
                "dialog",
                "Answer the page's alert, confirm, prompt or leave-this-page dialog.",
            )
            .example(r#"{"accept":true}"#),
            dialog,
        ),
    ]
}

#[derive(Deserialize, JsonSchema)]
struct Going {
    url: String,
    #[serde(flatten)]
    place: Where,
}

async fn navigate(cx: Cx, Going { url, place }: Going) -> Result<Arrived> {
    Page::unseen(cx, &place).await?.go_to(&address(&url)?).await
}

/// The browser answers these before it has begun to load.
async fn travel(page: &Page, method: &str, params: Value) -> Result<Arrived> {
    let from = page.tab.state.borrow().navigations;
    page.revive().await?;
    page.tab.cdp.send::<Value>(&page.tab.session, method, params).await?;
    let begun = page
        .tab
        .wait_until(|state| state.navigations != from || state.dialog.is_some() || state.is_closed);
    let _ = tokio::time::timeout(std::time::Duration::from_secs(5), begun).await;
    page.loaded().await
}

async fn reload(cx: Cx, place: Where) -> Result<Arrived> {
    travel(&Page::at(cx, &place).await?, "Page.reload", json!({})).await
}

#[derive(Deserialize, JsonSchema)]
struct Stepping {
    #[serde(default)]
    forward: bool,
    #[serde(flatten)]
    place: Where,
}

async fn back(cx: Cx, Stepping { forward, place }: Stepping) -> Result<Arrived> {
    let page = Page::unseen(cx, &place).await?;
    let history = page.tab.send("Page.getNavigationHistory", json!({})).await?;
    let index = history["currentIndex"]
        .as_u64()
        .and_then(|index| (index as usize).checked_add_signed(if forward { 1 } else { -1 }));
    let entry = index
        .and_then(|index| history["entries"].get(index))
        .ok_or_else(|| Error::new(Code::NO_HISTORY, "The tab's history ends here."))?;
    travel(&page, "Page.navigateToHistoryEntry", json!({ "entryId": entry["id"] })).await
}

#[derive(Deserialize, JsonSchema)]
struct Answer {
    /// Default true. False cancels.
    accept: Option<bool>,
    /// For a prompt.
    #[schemars(extend("aliases" = ["promptText"]))]
    text: Option<String>,
    #[serde(flatten)]
    action: Action,
}

async fn dialog(cx: Cx, Answer { accept, text, action }: Answer) -> Result<Acted<Nothing>> {
    let page = Page::at(cx, &action.place).await?;
    if page.tab.state.borrow().dialog.is_none() {
        return Err(Error::new(Code::NO_DIALOG, "The page has no dialog open."));
    }
    let answer =
        json!({ "accept": accept.unwrap_or(true), "promptText": text.unwrap_or_default() });
    page.acting(action.observe, async {
        page.tab
            .cdp
            .send(&page.tab.session, "Page.handleJavaScriptDialog", answer)
            .await
    })
    .await
}
