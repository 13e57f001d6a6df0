//! The verbs that read a tab's console and its requests.

use adom_bridge_sdk::text::clipped;
use adom_bridge_sdk::{Code, Cx, Error, Result, Verb, VerbSpec};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::declare::spec;
use crate::call::{TabArgs, TabCall};
use crate::cdp::network::GetResponseBody;
use crate::page::{ConsoleMessage, LoggedRequest, RecentEntries, Tab};

const DEFAULT_LIMIT: usize = 50;
const MAX_BODY_BYTES: usize = 64 << 10;

/// Returns the verbs of this module.
pub fn verbs() -> Vec<Verb> {
    vec![Verb::new(console_spec(), console), Verb::new(network_spec(), network)]
}

/// The arguments that pick entries from a log.
#[derive(Deserialize, JsonSchema)]
struct LogQuery {
    /// Give only the entries that contain this text.
    filter: Option<String>,
    /// Give only the entries after an earlier reply's `cursor`.
    #[serde(default)]
    since: usize,
    /// How many of the latest entries to give. Default 50.
    limit: Option<usize>,
    #[serde(flatten)]
    tab: TabArgs,
}

#[derive(Serialize, JsonSchema)]
struct LogExcerpt<T> {
    /// The entries, oldest first.
    entries: Vec<T>,
    /// The `since` that gives only later entries.
    cursor: usize,
    /// Earlier entries are left out.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    truncated: bool,
}

impl LogQuery {
    fn select<T: Clone + Serialize>(&self, log: &RecentEntries<T>) -> LogExcerpt<T> {
        let filter = self.filter.as_deref().unwrap_or_default().to_lowercase();
        // `since` counts from the log's very first entry, including those that have been dropped.
        let already_seen = self.since.saturating_sub(log.dropped_count);
        let mut matching: Vec<T> = log
            .entries
            .iter()
            .skip(already_seen)
            .filter(|entry| has_field_containing(entry, &filter))
            .cloned()
            .collect();

        let limit = self.limit.unwrap_or(DEFAULT_LIMIT);
        let excess_count = matching.len().saturating_sub(limit);
        let latest = matching.split_off(excess_count);
        let has_missed_entries = self.since < log.dropped_count;
        LogExcerpt {
            entries: latest,
            cursor: log.total_count(),
            truncated: excess_count > 0 || has_missed_entries,
        }
    }
}

/// Says whether any serialized field of `entry` contains `text`, which must be in lower case.
fn has_field_containing(entry: &impl Serialize, text: &str) -> bool {
    let Ok(Value::Object(fields)) = serde_json::to_value(entry) else {
        return false;
    };
    fields.values().any(|value| match value {
        Value::String(string) => string.to_lowercase().contains(text),
        other => other.to_string().contains(text),
    })
}

fn console_spec() -> VerbSpec {
    spec("browser_console", "Read a tab's console and uncaught errors. The last 1000 are kept.")
        .example(r#"{"filter":"error"}"#)
}

async fn console(cx: Cx, query: LogQuery) -> Result<LogExcerpt<ConsoleMessage>> {
    let call = TabCall::with_page_access(cx, &query.tab).await?;
    let mut excerpt = query.select(&call.tab.console.lock());
    for message in &mut excerpt.entries {
        call.browser().secrets.typed.conceal(&mut message.text);
    }
    Ok(excerpt)
}

fn network_spec() -> VerbSpec {
    spec("browser_network", "List a tab's last 1000 requests, or read one's response.")
        .example(r#"{"filter":"/api/"}"#)
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct NetworkArgs {
    #[serde(flatten)]
    query: LogQuery,
    /// Give this request's response instead, up to 64 KiB.
    request_id: Option<String>,
    /// Also list the hosts that the whole browser has tried to reach.
    #[serde(default)]
    hosts: bool,
}

#[derive(Serialize, JsonSchema)]
struct NetworkResult {
    #[serde(flatten)]
    requests: Option<LogExcerpt<LoggedRequest>>,
    /// The response of `requestId`.
    #[serde(skip_serializing_if = "Option::is_none")]
    body: Option<String>,
    /// Each host and port that the browser has tried. Past 200, the last is `…`.
    #[serde(skip_serializing_if = "Option::is_none")]
    hosts: Option<Vec<String>>,
}

async fn network(cx: Cx, args: NetworkArgs) -> Result<NetworkResult> {
    let call = TabCall::with_page_access(cx, &args.query.tab).await?;
    if let Some(request_id) = &args.request_id {
        let body = read_response(&call.tab, request_id).await?;
        return Ok(NetworkResult { requests: None, body: Some(body), hosts: None });
    }

    let hosts = match call.browser().guard() {
        Some(guard) if args.hosts => Some(guard.activity.hosts()),
        _ => None,
    };
    let requests = args.query.select(&call.tab.requests.lock());
    Ok(NetworkResult { requests: Some(requests), body: None, hosts })
}

async fn read_response(tab: &Tab, request_id: &str) -> Result<String> {
    let Some(cdp_session) = session_of_web_request(tab, request_id) else {
        return Err(Error::new(Code::NOT_FOUND, "The tab has no such web request."));
    };
    let response = tab.send_in(&cdp_session, GetResponseBody { request_id }).await?;
    if response.base64_encoded {
        return Err(Error::new(Code::NOT_TEXT, "The response is not text.")
            .hint("browser_fetch_url saves it."));
    }
    Ok(clipped(&response.body, MAX_BODY_BYTES))
}

/// Returns the DevTools protocol session of the frame that made a request.
///
/// A `file:` request is treated as not found, because this call may have no permission to read that
/// file.
fn session_of_web_request(tab: &Tab, request_id: &str) -> Option<String> {
    let requests = tab.requests.lock();
    let request = requests
        .entries
        .iter()
        .find(|request| request.request_id == request_id && !request.url.starts_with("file:"))?;
    Some(request.cdp_session.clone())
}
