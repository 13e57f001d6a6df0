//! The `Network` domain: a page's requests and cookies.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::de::IgnoredAny;
use serde::{Deserialize, Serialize};

use crate::cdp::command::Command;

/// The throughput that means no limit.
const UNTHROTTLED: i32 = -1;

/// Starts the reports of a page's requests.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Enable {
    /// How many bytes of response bodies the browser keeps for [`GetResponseBody`].
    pub max_total_buffer_size: usize,
    /// How many bytes of a request's body a report includes.
    pub max_post_data_size: usize,
}

impl Command for Enable {
    const METHOD: &'static str = "Network.enable";
    type Reply = IgnoredAny;
}

/// News of a request: it has started, been redirected, been answered or failed.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct RequestUpdate {
    pub request_id: String,
    pub frame_id: String,
    /// What kind of thing is requested, such as `Document`, `Image` or `Fetch`.
    #[serde(rename = "type")]
    pub resource_type: String,
    /// The request, if it is starting.
    pub request: Option<HttpRequest>,
    /// The response, if it has arrived.
    pub response: Option<HttpResponse>,
    /// The redirect that led to this request, if one did. All steps of a redirect share one id.
    pub redirect_response: Option<HttpResponse>,
    /// The cause, if the request has failed.
    pub error_text: Option<String>,
}

/// What a page asks a server for.
#[derive(Deserialize)]
pub struct HttpRequest {
    pub method: String,
    pub url: String,
}

/// What a server answers.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct HttpResponse {
    pub status: u64,
    /// Where a service worker got the response, if one gave it.
    service_worker_response_source: Option<String>,
}

impl HttpResponse {
    /// Says whether a service worker answered out of the site's storage, which scripts can write.
    pub fn is_from_storage(&self) -> bool {
        let source = self.service_worker_response_source.as_deref();
        matches!(source, Some("cache-storage" | "fallback-code"))
    }
}

/// Reads the body of a response that the page has received.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct GetResponseBody<'a> {
    pub request_id: &'a str,
}

impl Command for GetResponseBody<'_> {
    const METHOD: &'static str = "Network.getResponseBody";
    type Reply = ResponseBody;
}

/// The reply to [`GetResponseBody`].
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct ResponseBody {
    pub body: String,
    /// Whether the body is binary, and so is given in Base64.
    pub base64_encoded: bool,
}

/// Fetches an address on behalf of a frame.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct LoadNetworkResource<'a> {
    pub frame_id: &'a str,
    pub url: &'a str,
    pub options: LoadOptions,
}

impl Command for LoadNetworkResource<'_> {
    const METHOD: &'static str = "Network.loadNetworkResource";
    type Reply = LoadedResource;
}

/// How [`LoadNetworkResource`] makes its request.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct LoadOptions {
    pub disable_cache: bool,
    /// Whether to send the browser's cookies.
    pub include_credentials: bool,
}

/// The reply to [`LoadNetworkResource`].
#[derive(Default, Deserialize)]
#[serde(default)]
pub struct LoadedResource {
    pub resource: Resource,
}

/// The outcome of fetching an address.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Resource {
    pub success: bool,
    /// The response's status, if a server answered.
    pub http_status_code: Option<f64>,
    /// The cause of a failure, such as `net::ERR_NAME_NOT_RESOLVED`.
    pub net_error_name: String,
    /// The handle of the body's stream, after a success.
    pub stream: String,
    headers: BTreeMap<String, String>,
}

impl Resource {
    /// Returns the response's header called `name`, in any letter case.
    pub fn header(&self, name: &str) -> Option<&str> {
        let (_, value) = self.headers.iter().find(|(key, _)| key.eq_ignore_ascii_case(name))?;
        Some(value)
    }
}

/// A cookie.
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Cookie {
    /// The cookie's name.
    pub name: String,
    /// The cookie's value.
    pub value: String,
    /// The host that it is sent to.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub domain: Option<String>,
    /// The path under which it is sent.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub path: Option<String>,
    /// When it expires, in seconds since 1970, or -1 for the session.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub expires: Option<f64>,
    /// Whether it is hidden from scripts.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub http_only: bool,
    /// Whether it is sent only over https.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub secure: bool,
}

/// Lists the cookies that would be sent to any of these addresses.
#[derive(Serialize)]
pub struct GetCookies<'a> {
    pub urls: Vec<&'a str>,
}

impl Command for GetCookies<'_> {
    const METHOD: &'static str = "Network.getCookies";
    type Reply = CookieList;
}

/// The reply to [`GetCookies`].
#[derive(Default, Deserialize)]
#[serde(default)]
pub struct CookieList {
    pub cookies: Vec<Cookie>,
}

/// Sets a cookie, as a response from `url` would.
#[derive(Serialize)]
pub struct SetCookie<'a> {
    #[serde(flatten)]
    pub cookie: Cookie,
    pub url: &'a str,
}

impl Command for SetCookie<'_> {
    const METHOD: &'static str = "Network.setCookie";
    type Reply = IgnoredAny;
}

/// Deletes the cookies with this name, domain and path.
#[derive(Serialize)]
pub struct DeleteCookies {
    pub name: String,
    pub domain: Option<String>,
    pub path: Option<String>,
}

impl Command for DeleteCookies {
    const METHOD: &'static str = "Network.deleteCookies";
    type Reply = IgnoredAny;
}

/// Makes the page's connection slower, or cuts it.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct EmulateNetworkConditions {
    offline: bool,
    latency: u32,
    download_throughput: i32,
    upload_throughput: i32,
}

impl Command for EmulateNetworkConditions {
    const METHOD: &'static str = "Network.emulateNetworkConditions";
    type Reply = IgnoredAny;
}

impl EmulateNetworkConditions {
    /// The real connection.
    pub const ONLINE: Self = Self {
        offline: false,
        latency: 0,
        download_throughput: UNTHROTTLED,
        upload_throughput: UNTHROTTLED,
    };
    /// No connection at all.
    pub const OFFLINE: Self = Self { offline: true, ..Self::ONLINE };
}
