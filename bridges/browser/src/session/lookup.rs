//! Finding the session that a call means, and getting permission to use it.
//!
//! A *session* is one agent's set of tabs. The `nbrowser_*` verbs use the tabs of the owner's own
//! browser that the owner has allowed through the extension.

use std::sync::Arc;

use adom_bridge_sdk::{Class, Cx, PermissionRequest, ProposedCall, Result};

use super::key::{Agent, SessionKey};
use super::registry::Sessions;
use super::tabs::Session;
use crate::launch::extension;

/// Returns the caller's session that is named `id`. An `nbrowser_*` verb ignores `id`, and gets the
/// caller's session on the extension's tabs.
pub async fn session_for_call(cx: &Cx, id: Option<&str>) -> Result<Arc<Session>> {
    if cx.verb.starts_with("nbrowser_") {
        return extension_session(cx).await;
    }
    let session = cx.host.state::<Sessions>().find(&Agent::of(cx), id)?;

    // The owner's browser has their sign-ins and can reach any address, so each call to it needs
    // the `execute` permission.
    if session.browser.is_owners() {
        let purpose = format!("{}, in your own browser.", cx.verb);
        cx.need(PermissionRequest::for_class(Class::Execute, purpose)).await?;
    }
    Ok(session)
}

/// Fails if a call about which the owner is to be asked has no tab to work in.
pub async fn check_call(call: ProposedCall) -> Result<()> {
    if call.verb.starts_with("nbrowser_") {
        return extension::check_has_tab(&call.host).await;
    }
    if matches!(call.verb.as_str(), "browser_cdp" | "browser_record_start" | "browser_upload") {
        let id = call.args.get("sessionId").and_then(|id| id.as_str());
        let agent = Agent { principal: call.principal, thread: call.thread };
        call.host.state::<Sessions>().find(&agent, id)?;
    }
    Ok(())
}

/// Returns the caller's session on the tabs that the owner allows. Every agent has its own.
async fn extension_session(cx: &Cx) -> Result<Arc<Session>> {
    let browser = extension::connected_browser(&cx.host).await?;
    let sessions = cx.host.state::<Sessions>();
    let key = SessionKey::for_extension(cx);
    match sessions.get(&key) {
        Some(session) => Ok(session),
        None => Ok(sessions.add(key, browser)),
    }
}
