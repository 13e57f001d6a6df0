//! The client of Hydrogen's control API, which it serves over loopback HTTP.
//!
//! The *denylist* names the endpoints that would destroy the owner's workspace, which are never
//! called.

use std::sync::LazyLock;
use std::time::Duration;
use std::{fmt, io};

use adom_bridge_sdk::{Code, Error, Result};
use adom_log::LogError;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use ureq::{Body, RequestBuilder, http};

use crate::denylist;

const MAX_PATH_BYTES: usize = 2048;
const MAX_RESPONSE_BYTES: u64 = 4 << 20;
/// This timeout serves to free the thread that is blocked on a request. How long the caller waits
/// is set by the call's own timeout.
const REQUEST_TIMEOUT: Duration = Duration::from_secs(1800);
/// The timeout for a question that Hydrogen answers from memory.
const PROBE_TIMEOUT: Duration = Duration::from_secs(3);

/// The client follows no redirect, because a redirect could lead past the denylist or off this
/// computer.
static HTTP_CLIENT: LazyLock<ureq::Agent> = LazyLock::new(|| {
    // Each request sets a timeout of its own.
    let no_timeout = None;
    adom_http::loopback_client(no_timeout)
});

/// An HTTP method.
#[derive(Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "UPPERCASE")]
pub enum Method {
    #[default]
    Get,
    Post,
    Put,
    Patch,
    Delete,
}

impl fmt::Display for Method {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(formatter)
    }
}

/// Hydrogen's response to a request.
#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Response {
    /// Whether the HTTP status is 2xx.
    success: bool,
    /// The HTTP status.
    http_status: u16,
    /// The response's body, as JSON or else as text.
    body: Value,
    /// The port of Hydrogen's control API.
    port: u16,
    /// The method that was sent.
    method: Method,
    /// The path that was requested.
    path: String,
}

/// A request that the denylist allows.
pub struct Request {
    method: Method,
    path: String,
    body: Option<Value>,
}

impl Request {
    /// Makes a request, and fails if its path is malformed or is on the denylist.
    pub fn new(method: Method, path: &str, body: Option<Value>) -> Result<Self> {
        let is_well_formed = path.len() <= MAX_PATH_BYTES
            && path.starts_with('/')
            && path.parse::<http::Uri>().is_ok();
        if !is_well_formed {
            return Err(Error::invalid(format!(
                "`path` starts with a slash, is percent-encoded, and has at most {MAX_PATH_BYTES} \
                 bytes."
            )));
        }
        if let Some(entry) = denylist::find_match(path) {
            let message = format!("{entry} would destroy the owner's workspace.");
            return Err(Error::new(Code::NOT_ALLOWED_IN_PUBLIC, message)
                .with("denylist_match", entry)
                .hint("The owner can do it in Hydrogen itself."));
        }
        Ok(Self { method, path: path.to_owned(), body })
    }

    /// Makes a GET request.
    pub fn get(path: &str) -> Result<Self> {
        let no_body = None;
        Self::new(Method::Get, path, no_body)
    }

    /// Makes a POST request with a JSON body.
    pub fn post(path: &str, body: impl Serialize) -> Result<Self> {
        let body = serde_json::to_value(body).map_err(Error::internal)?;
        Self::new(Method::Post, path, Some(body))
    }

    /// Sends the request, and returns the response whatever its status.
    pub async fn send(self) -> Result<Response> {
        self.send_within(REQUEST_TIMEOUT).await
    }

    /// Sends the request, and returns the response's body if it is a success and comes soon.
    pub async fn probe(self) -> Option<Value> {
        let response = self
            .send_within(PROBE_TIMEOUT)
            .await
            .or_debug("Hydrogen did not answer")?;
        if response.success { Some(response.body) } else { None }
    }

    async fn send_within(self, timeout: Duration) -> Result<Response> {
        let exchange = tokio::task::spawn_blocking(move || self.exchange(timeout));
        exchange.await.map_err(Error::internal)?
    }

    fn exchange(self, timeout: Duration) -> Result<Response> {
        let port = adom_os::hydrogen::control_port()?;
        let explain = |cause| transport_error(cause, self.method, port);
        let mut response = self.transmit(port, timeout).map_err(explain)?;
        let reader = response.body_mut().with_config().limit(MAX_RESPONSE_BYTES);
        let bytes = reader.read_to_vec().map_err(explain)?;

        let body = match serde_json::from_slice(&bytes) {
            Ok(json) => json,
            Err(_not_json) => String::from_utf8_lossy(&bytes).into(),
        };
        Ok(Response {
            success: response.status().is_success(),
            http_status: response.status().as_u16(),
            body,
            port,
            method: self.method,
            path: self.path,
        })
    }

    fn transmit(&self, port: u16, timeout: Duration) -> Result<http::Response<Body>, ureq::Error> {
        let url = format!("http://127.0.0.1:{port}{}", self.path);
        let request = match self.method {
            Method::Get => return configure(HTTP_CLIENT.get(url), timeout).call(),
            Method::Post => HTTP_CLIENT.post(url),
            Method::Put => HTTP_CLIENT.put(url),
            Method::Patch => HTTP_CLIENT.patch(url),
            Method::Delete => HTTP_CLIENT.delete(url).force_send_body(),
        };
        let empty_object = Value::Object(Map::new());
        configure(request, timeout).send_json(self.body.as_ref().unwrap_or(&empty_object))
    }
}

fn configure<B>(request: RequestBuilder<B>, timeout: Duration) -> RequestBuilder<B> {
    // Connections are not reused, because the failure of a stale connection would look like an
    // answer that was lost.
    let request = request.header("connection", "close");
    request.config().timeout_global(Some(timeout)).build()
}

/// Fails if nothing listens on Hydrogen's control port.
pub async fn check_is_listening() -> Result<()> {
    let port = adom_os::hydrogen::control_port()?;
    match tokio::net::TcpStream::connect(("127.0.0.1", port)).await {
        Err(cause) if cause.kind() == io::ErrorKind::ConnectionRefused => {
            Err(not_running_error(port))
        }
        _ => Ok(()),
    }
}

fn not_running_error(port: u16) -> Error {
    Error::new(Code::HD_NOT_RUNNING, format!("HD not reachable on :{port}."))
        .hint("Start it with hd_launch. hd_log works while it is down.")
}

fn transport_error(cause: ureq::Error, method: Method, port: u16) -> Error {
    match cause {
        ureq::Error::Io(cause) if cause.kind() == io::ErrorKind::ConnectionRefused => {
            not_running_error(port)
        }
        ureq::Error::BodyExceedsLimit(_) => {
            Error::new(Code::TOO_LARGE, "Hydrogen's answer is over 4 MiB.")
        }
        cause => {
            // Any method but GET may have changed something before the answer was lost.
            let code = match method {
                Method::Get => Code::HD_NOT_RESPONDING,
                _ => Code::OUTCOME_UNKNOWN,
            };
            Error::new(code, format!("Hydrogen did not answer on :{port}: {cause}."))
        }
    }
}

/// Sends a GET request for a fixed path, with [`Request::probe`].
pub async fn probe(path: &'static str) -> Option<Value> {
    Request::get(path)
        .or_warn("cannot make a request to Hydrogen")?
        .probe()
        .await
}

/// What a running Hydrogen says of its own build.
#[derive(Default, Deserialize)]
pub struct BuildInfo {
    /// The commit that it was built from.
    pub build_sha: Option<String>,
    /// Hydrogen's own `build_local` text, which the bridge only passes on.
    pub build_local: Option<String>,
}

/// Asks Hydrogen about its build, and returns `None` if it does not answer.
pub async fn build_info() -> Option<BuildInfo> {
    let body = probe("/buildinfo").await?;
    let info = serde_json::from_value(body).or_warn("cannot parse Hydrogen's build information");
    Some(info.unwrap_or_default())
}
