//! The verb that fetches an address through a browser, with its cookies and its network guard.
//!
//! The *guard* is the proxy that decides what the browser may reach. A *session* is one agent's set
//! of tabs, and a *thread* is the name that an agent gives its conversation.

use std::time::Duration;

use adom_bridge_sdk::{Code, Cx, Error, Result, Transfer, Verb};
use adom_protocol::secret;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use url::Url;

use super::declare::spec;
use crate::call::{TabArgs, TabCall, parse_address};
use crate::cdp::network::{LoadNetworkResource, LoadOptions};
use crate::launch::isolated::LaunchOptions;
use crate::network::Side;
use crate::session::{Agent, SessionKey, Sessions};

const VERB: &str = "browser_fetch_url";
const MAX_INLINE_BYTES: u64 = 64 << 10;
const MAX_FILE_NAME_LENGTH: usize = 199;
const FIRST_ERROR_STATUS: f64 = 400.0;
/// How long a temporary session may outlive a call that has been cancelled.
const TEMPORARY_SESSION_TIMEOUT: Duration = Duration::from_secs(30 * 60);

/// Returns the verb of this module.
pub fn verb() -> Verb {
    let summary = "GET an address with a session's cookies, from the desktop's network.";
    let notes = "Text up to 64 KiB comes as `body`, and anything else as a file, up to 1 GiB. With \
                 no session open, it is fetched with no cookies.";
    let declaration = spec(VERB, summary)
        .notes(notes)
        .example(r#"{"url":"https://example.com/data.json"}"#)
        .transfer(Transfer::Optional)
        .timeout(300);
    Verb::new(declaration, fetch_url)
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct FetchArgs {
    /// The http or https address to fetch.
    url: String,
    /// A folder on your machine for the response.
    save_to: Option<String>,
    #[serde(flatten)]
    tab: TabArgs,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct FetchResult {
    /// False if the server answered with an error.
    success: bool,
    /// The response's HTTP status.
    http_status: u64,
    /// The response's Content-Type.
    content_type: Option<String>,
    /// The size of the response's body.
    bytes: u64,
    /// The response's body, if it is short text and there is no `saveTo`.
    #[serde(skip_serializing_if = "Option::is_none")]
    body: Option<String>,
}

async fn fetch_url(cx: Cx, args: FetchArgs) -> Result<FetchResult> {
    let url = parse_address(&args.url)?;
    if !url.scheme().starts_with("http") {
        return Err(Error::invalid("`url` must be http or https."));
    }

    let open_sessions = cx.host.state::<Sessions>().of_agent(&Agent::of(&cx));
    let needs_temporary_session = args.tab.session_id.is_none() && open_sessions.is_empty();
    if needs_temporary_session {
        // The fetch runs in its own task, so that the session is closed even if the call is
        // cancelled.
        let task = tokio::spawn(fetch_in_temporary_session(cx, url, args));
        return task.await.map_err(Error::internal)?;
    }
    let call = TabCall::with_page_access(cx, &args.tab).await?;
    fetch(&call, &url, &args).await
}

async fn fetch_in_temporary_session(cx: Cx, url: Url, args: FetchArgs) -> Result<FetchResult> {
    // The session gets its own thread name, so that it is not mistaken for one of the caller's
    // sessions.
    let agent = Agent { thread: Some(VERB.to_owned()), ..Agent::of(&cx) };
    let key = SessionKey { agent, id: secret::random_hex::<4>() };
    let options = LaunchOptions { profile: None, headless: true, localhost: Side::Desktop };
    let sessions = cx.host.state::<Sessions>();
    let session = sessions.clone().open_isolated(cx.clone(), key, options).await?;

    let tab = session.current_tab()?;
    let call = TabCall::new(cx, session, tab);
    let fetched = tokio::time::timeout(TEMPORARY_SESSION_TIMEOUT, fetch(&call, &url, &args)).await;
    sessions.close(&call.session).await?;
    fetched.map_err(Error::internal)?
}

async fn fetch(call: &TabCall, url: &Url, args: &FetchArgs) -> Result<FetchResult> {
    call.authorize(url).await?;
    let command = LoadNetworkResource {
        frame_id: &call.tab.target_id,
        url: url.as_str(),
        options: LoadOptions { disable_cache: true, include_credentials: true },
    };
    let resource = call.tab.send(command).await?.resource;

    // The browser counts an error status, such as 404, as a failure. A server did answer, so that
    // status is reported as a result.
    let http_status = match resource.http_status_code {
        Some(status) if resource.success || status >= FIRST_ERROR_STATUS => status as u64,
        _ => {
            // The browser knows only that its proxy failed, and the guard knows why.
            let cause = call.take_network_failures().pop().unwrap_or(resource.net_error_name);
            return Err(Error::new(Code::FETCH_FAILED, format!("It did not load: {cause}.")));
        }
    };
    let content_type = resource.header("content-type").map(str::to_owned);
    if !resource.success {
        return Ok(FetchResult { success: false, http_status, content_type, bytes: 0, body: None });
    }

    let name = file_name_for(url);
    let path = call.cx.scratch().join(&name);
    let bytes = call.tab.save_stream(&resource.stream, &path).await?;

    let mut body = None;
    if args.save_to.is_none() && bytes <= MAX_INLINE_BYTES {
        // This fails if the body is not text. Such a body is delivered as a file instead.
        body = std::fs::read_to_string(&path).ok();
    }
    if body.is_none() {
        call.cx.deliver(name);
    }
    Ok(FetchResult { success: true, http_status, content_type, bytes, body })
}

/// Turns the end of a URL's path into a file name that is valid on every system.
fn file_name_for(url: &Url) -> String {
    let is_plain = |character: char| character.is_ascii_alphanumeric() || "-_.".contains(character);
    let last_segment = url.path().rsplit('/').next().unwrap_or_default();
    let plain = last_segment.replace(|character| !is_plain(character), "_");
    let name = plain.trim_matches('.');

    let has_usable_length = (1..=MAX_FILE_NAME_LENGTH).contains(&name.len());
    if has_usable_length && adom_os::names::check_new_name(name.as_ref()).is_ok() {
        name.to_owned()
    } else {
        "download".to_owned()
    }
}
