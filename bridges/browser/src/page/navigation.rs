//! Going to an address.

use std::time::Duration;

use adom_bridge_sdk::text::clipped;
use adom_bridge_sdk::{Code, Error, Result};
use schemars::JsonSchema;
use serde::Serialize;
use serde_json::json;
use url::Url;

use super::Page;
use crate::cdp::text;
use crate::network::is_loopback;
use crate::tab::{DIALOG_OPEN, Dialog};

const LOADING: Duration = Duration::from_secs(20);
const NOT_YOURS: &str = r#"That address is on the owner's computer. For your own server, open a window with "from":"agent"."#;

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Arrived {
    #[serde(skip_serializing_if = "String::is_empty")]
    session_id: String,
    tab_id: u64,
    url: String,
    title: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    http_status: Option<u64>,
    /// It had not finished after 20 s, and can be used meanwhile.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    loading: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    dialog: Option<Dialog>,
    /// Connections and files that the page did not get.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    failed: Vec<String>,
    #[serde(rename = "_hint", skip_serializing_if = "Option::is_none")]
    hint: Option<&'static str>,
}

/// As people type one. The browser's own pages are refused, since they can change its settings.
pub fn address(typed: &str) -> Result<Url> {
    let whole = Url::parse(typed.trim()).ok().filter(|url| {
        !url.cannot_be_a_base() || !url.path().starts_with(|c: char| c.is_ascii_digit())
    });
    let bare = || {
        let plain = Url::parse(&format!("http://{}", typed.trim())).ok()?;
        if is_loopback(&plain) || plain.domain().is_none() {
            Some(plain)
        } else {
            Url::parse(&format!("https://{}", typed.trim())).ok()
        }
    };
    let is_allowed = |url: &Url| {
        ["http", "https", "file", "data"].contains(&url.scheme()) || url.as_str() == "about:blank"
    };
    whole.or_else(bare).filter(is_allowed).ok_or_else(|| {
        Error::invalid(format!(
            "{:?} is not an http, https, file or data address.",
            clipped(typed, 200)
        ))
    })
}

impl Page {
    /// Asks the owner if the address needs it, and gives a hint if the agent may have meant its own machine.
    pub async fn clear(&self, url: &Url) -> Result<Option<&'static str>> {
        let guard = self
            .session
            .browser
            .isolation
            .as_ref()
            .map(|isolation| &isolation.guard);
        let is_owners = url.scheme() == "file"
            || is_loopback(url) && !guard.is_some_and(|guard| guard.is_from_agent());
        let hint = (is_owners && self.cx.principal() != "local").then_some(NOT_YOURS);
        if let Some(guard) = guard {
            guard.clear(&self.cx, url).await.map_err(|error| Error {
                hint: Some(
                    [error.hint.as_deref(), hint]
                        .into_iter()
                        .flatten()
                        .collect::<Vec<_>>()
                        .join(" "),
                ),
                ..error
            })?;
        }
        Ok(hint)
    }

    pub async fn go_to(&self, url: &Url) -> Result<Arrived> {
        let hint = self.clear(url).await?;
        self.revive().await?;
        self.failures();
        let answer = match self.tab.send("Page.navigate", json!({ "url": url.as_str() })).await {
            Err(why) if why.code == DIALOG_OPEN => json!({}),
            answer => answer?,
        };
        if answer["isDownload"] == true {
            return Ok(Arrived {
                hint: Some("It is a download; browser_downloads waits for it."),
                ..self.arrive().await
            });
        }
        // A page that the server refuses with no body is still that server's answer.
        if let Some(cause) = answer["errorText"]
            .as_str()
            .filter(|cause| !cause.contains("ERR_HTTP_RESPONSE_CODE_FAILURE"))
        {
            self.tab.loaded(LOADING).await;
            let cause = self.failures().pop().unwrap_or(cause.into());
            return Err(Error {
                hint: hint.map(str::to_owned),
                ..Error::new(
                    Code::NAVIGATION_FAILED,
                    format!("{} did not load: {cause}.", clipped(url.as_str(), 200)),
                )
            });
        }
        self.loaded().await.map(|arrived| Arrived { hint, ..arrived })
    }

    /// [`Self::arrive`], which fails if the page did.
    pub async fn loaded(&self) -> Result<Arrived> {
        let arrived = self.arrive().await;
        self.tab
            .check()
            .or_else(|why| if why.code == DIALOG_OPEN { Ok(()) } else { Err(why) })?;
        match self.unreachable() {
            Some(words) => Err(Error::new(Code::NAVIGATION_FAILED, format!("{words}."))
                .with("failed", arrived.failed)),
            None => Ok(arrived),
        }
    }

    pub fn unreachable(&self) -> Option<String> {
        let state = self.tab.state.borrow();
        (state.is_unreachable && state.http_status.is_none())
            .then(|| format!("{} did not load", clipped(&state.url, 200)))
    }

    /// Gets a tab out of whatever state would keep it from leaving its page.
    pub async fn revive(&self) -> Result<()> {
        let tab = &self.tab;
        if tab.state.borrow().dialog.is_some() {
            tab.cdp
                .send::<serde_json::Value>(
                    &tab.session,
                    "Page.handleJavaScriptDialog",
                    json!({ "accept": false }),
                )
                .await?;
        }
        tab.state
            .send_modify(|state| (state.dialog, state.is_crashed) = (None, false));
        if tab.state.borrow().is_frozen {
            let _ = tokio::time::timeout(
                Duration::from_secs(2),
                tab.cdp.send::<serde_json::Value>(
                    &tab.session,
                    "Runtime.terminateExecution",
                    json!({}),
                ),
            )
            .await;
            tab.state.send_modify(|state| state.is_frozen = false);
        }
        Ok(())
    }

    pub async fn arrive(&self) -> Arrived {
        let has_loaded = self.tab.loaded(LOADING).await;
        // The event that brings the title may come later.
        let asked = self
            .tab
            .send("Runtime.evaluate", json!({ "expression": "document.title" }));
        let title = tokio::time::timeout(Duration::from_secs(1), asked)
            .await
            .ok()
            .and_then(Result::ok)
            .map(|answer| clipped(text(&answer["result"]["value"]), 300));
        let (url, failed, state) = (self.tab.url(), self.failures(), self.tab.state.borrow());
        Arrived {
            session_id: self.session.key.id.clone(),
            tab_id: self.tab.id,
            url,
            title: title.unwrap_or(state.title.clone()),
            http_status: state.http_status,
            loading: !has_loaded,
            dialog: state.dialog.clone(),
            failed,
            hint: None,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn addresses_are_read_as_typed_and_the_browsers_own_pages_refused() {
        for (typed, meant) in [
            ("localhost:3000", "http://localhost:3000/"),
            (" a.example/b ", "https://a.example/b"),
            ("10.0.0.1:81", "http://10.0.0.1:81/"),
            ("FILE:///a b", "file:///a%20b"),
        ] {
            assert_eq!(address(typed).unwrap().as_str(), meant);
        }
        assert!(
            [
                "chrome://settings",
                "view-source:file:///a",
                "javascript:alert(1)",
                "about:flags",
                ""
            ]
            .iter()
            .all(|typed| address(typed).is_err())
        );
    }
}
