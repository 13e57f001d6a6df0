//! The `Fetch` domain: pausing a page's requests, to let each go on or fail.

use serde::de::IgnoredAny;
use serde::{Deserialize, Serialize};

use super::network::HttpRequest;
use crate::cdp::command::Command;

/// Pauses every request that matches one of the patterns.
#[derive(Serialize)]
pub struct Enable {
    pub patterns: Vec<RequestPattern>,
}

impl Command for Enable {
    const METHOD: &'static str = "Fetch.enable";
    type Reply = IgnoredAny;
}

/// The requests that [`Enable`] pauses.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct RequestPattern {
    /// An address, in which `*` stands for any text.
    pub url_pattern: &'static str,
}

/// A request that waits to be continued or failed.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct PausedRequest {
    pub request_id: String,
    pub request: HttpRequest,
    /// What the response is for, such as `Document` or `Image`.
    pub resource_type: String,
    /// The id of the request whose response redirected to this one, even if that was not paused.
    pub redirected_request_id: Option<String>,
}

/// Lets a paused request go on.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct ContinueRequest {
    pub request_id: String,
}

impl Command for ContinueRequest {
    const METHOD: &'static str = "Fetch.continueRequest";
    type Reply = IgnoredAny;
}

/// Fails a paused request.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct FailRequest {
    request_id: String,
    error_reason: &'static str,
}

impl Command for FailRequest {
    const METHOD: &'static str = "Fetch.failRequest";
    type Reply = IgnoredAny;
}

impl FailRequest {
    /// Tells the page that it may not have what it asked for.
    pub fn access_denied(request_id: String) -> Self {
        Self { request_id, error_reason: "AccessDenied" }
    }
}
