//! The verb that lists a session's downloads, or waits for them.

use adom_bridge_sdk::{Cx, Result, Verb};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::declare::spec;
use crate::browser::{Download, DownloadState};
use crate::cdp::browser_closed;
use crate::session::session_for_call;

/// Returns the verb of this module.
pub fn verb() -> Verb {
    let summary =
        "List a session's downloads, which land in the owner's Downloads, or wait for the next.";
    let declaration = spec("browser_downloads", summary)
        .example(r#"{"wait":true}"#)
        .timeout(120);
    Verb::new(declaration, list_or_wait)
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct DownloadsArgs {
    /// Wait for a finished download that no wait has given yet, and give just those.
    #[serde(default)]
    wait: bool,
    /// The session, needed only when your thread has several.
    session_id: Option<String>,
}

#[derive(Serialize, JsonSchema)]
struct DownloadsResult {
    /// False if a download that was waited for has failed.
    success: bool,
    /// The downloads, oldest first.
    downloads: Vec<Download>,
}

async fn list_or_wait(cx: Cx, args: DownloadsArgs) -> Result<DownloadsResult> {
    let session = session_for_call(&cx, args.session_id.as_deref()).await?;
    let all_downloads = &session.browser.require_isolation()?.downloads;
    if !args.wait {
        let downloads = all_downloads.visible_to(session.number);
        return Ok(DownloadsResult { success: true, downloads });
    }

    let downloads = tokio::select! {
        finished = all_downloads.next_finished(session.number) => finished,
        () = session.browser.client.wait_until_closed() => return Err(browser_closed()),
    };
    let success = downloads
        .iter()
        .all(|download| download.state == DownloadState::Completed);
    Ok(DownloadsResult { success, downloads })
}
