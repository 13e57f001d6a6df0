//! The commands with which a request's body, and the response to it, are read and changed.

use std::collections::HashMap;

use serde::de::IgnoredAny;
use serde::{Deserialize, Serialize};

use crate::cdp::command::Command;

/// The whole message of the event `Fetch.requestPaused`.
#[derive(Deserialize)]
pub struct PauseMessage {
    pub params: Exchange,
}

/// A request that is paused, either before it is sent or as its response arrives.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Exchange {
    pub request_id: String,
    pub request: Outgoing,
    /// The id of the request whose response redirected to this one.
    pub redirected_request_id: Option<String>,
    /// The response's status, once there is a response.
    pub response_status_code: Option<u16>,
    /// Why there will be no response, if the request has failed.
    pub response_error_reason: Option<String>,
    pub response_headers: Vec<Header>,
}

/// What a page is sending.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Outgoing {
    pub url: String,
    pub method: String,
    pub headers: HashMap<String, String>,
    /// The parts of the body.
    pub post_data_entries: Vec<BodyPart>,
}

/// A part of a request's body.
#[derive(Deserialize)]
pub struct BodyPart {
    /// Its bytes in Base64. A file has none.
    pub bytes: Option<String>,
}

/// One header of a response.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Header {
    pub name: String,
    pub value: String,
}

/// Lets a paused request go on, and pauses it again when its response arrives.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct ContinueAndWatch {
    pub request_id: String,
    /// The body to send in place of the page's, in Base64.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub post_data: Option<String>,
    pub intercept_response: bool,
}

impl Command for ContinueAndWatch {
    const METHOD: &'static str = "Fetch.continueRequest";
    type Reply = IgnoredAny;
}

/// Reads the body of a paused response.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct GetPausedBody<'a> {
    pub request_id: &'a str,
}

impl Command for GetPausedBody<'_> {
    const METHOD: &'static str = "Fetch.getResponseBody";
    type Reply = PausedBody;
}

/// The reply to [`GetPausedBody`].
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct PausedBody {
    pub body: String,
    pub base64_encoded: bool,
}

/// Gives the page this response in place of the paused one.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct FulfillRequest {
    pub request_id: String,
    pub response_code: u16,
    pub response_headers: Vec<Header>,
    /// The body, in Base64.
    pub body: String,
}

impl Command for FulfillRequest {
    const METHOD: &'static str = "Fetch.fulfillRequest";
    type Reply = IgnoredAny;
}

/// Chooses whether a page's requests skip its service worker, where they could not be paused.
#[derive(Serialize)]
pub struct SetBypassServiceWorker {
    pub bypass: bool,
}

impl Command for SetBypassServiceWorker {
    const METHOD: &'static str = "Network.setBypassServiceWorker";
    type Reply = IgnoredAny;
}
