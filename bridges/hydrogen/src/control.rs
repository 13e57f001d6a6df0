//! Hydrogen's control API, on loopback.

use std::time::Duration;

use adom_bridge_sdk::{Code, Error, Result};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::denylist;

const MAX_PATH: usize = 2048;
const MAX_ANSWER: u64 = 4 << 20;
/// For a question that Hydrogen answers from memory.
const BRIEFLY: Duration = Duration::from_secs(3);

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

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Answer {
    pub success: bool,
    pub http_status: u16,
    /// JSON, or else text.
    pub body: Value,
    port: u16,
    method: Method,
    path: String,
}

pub struct Request {
    method: Method,
    path: String,
    body: Option<Value>,
}

impl Request {
    pub fn new(method: Method, path: &str, body: Option<Value>) -> Result<Self> {
        if path.len() > MAX_PATH
            || !path.starts_with('/')
            || path.parse::<ureq::http::Uri>().is_err()
        {
            let message = format!(
                "`path` starts with a slash, is percent-encoded, and has at most {MAX_PATH} bytes."
            );
            return Err(Error::invalid(message));
        }
        match denylist::matching(path) {
            None => Ok(Self { method, path: path.to_owned(), body }),
            Some(entry) => Err(Error::new(
                Code::NOT_ALLOWED_IN_PUBLIC,
                format!("{entry} would destroy the owner's workspace."),
            )
            .with("denylist_match", entry)
            .hint("The owner can do it in Hydrogen itself.")),
        }
    }

    pub async fn send(self, patience: Duration) -> Result<Answer> {
        tokio::task::spawn_blocking(move || self.exchange(patience))
            .await
            .map_err(Error::internal)?
    }

    fn exchange(self, patience: Duration) -> Result<Answer> {
        let (Self { method, path, body }, port) = (self, adom_os::hydrogen::control_port()?);
        // A redirect could lead past the denylist, or off this machine.
        let config = ureq::config::Config::builder()
            .proxy(None)
            .max_redirects(0)
            .http_status_as_error(false);
        let agent = config.timeout_global(Some(patience)).build().new_agent();
        let url = format!("http://127.0.0.1:{port}{path}");
        let body = body.unwrap_or(serde_json::json!({}));
        let response = match method {
            Method::Get => agent.get(url).call(),
            Method::Delete => agent.delete(url).force_send_body().send_json(body),
            Method::Post => agent.post(url).send_json(body),
            Method::Put => agent.put(url).send_json(body),
            Method::Patch => agent.patch(url).send_json(body),
        };
        let explain = |cause| match cause {
            ureq::Error::Io(cause) if cause.kind() == std::io::ErrorKind::ConnectionRefused => {
                Error::new(Code::HD_NOT_RUNNING, format!("HD not reachable on :{port}."))
                    .hint("Start it with hd_launch. hd_log works while it is down.")
            }
            ureq::Error::BodyExceedsLimit(_) => {
                Error::new(Code::TOO_LARGE, "Hydrogen's answer is over 4 MiB.")
            }
            cause => {
                let code = if method == Method::Get {
                    Code::HD_NOT_RESPONDING
                } else {
                    Code::OUTCOME_UNKNOWN
                };
                Error::new(code, format!("Hydrogen did not answer on :{port}: {cause}."))
            }
        };
        let mut response = response.map_err(explain)?;
        let bytes = response
            .body_mut()
            .with_config()
            .limit(MAX_ANSWER)
            .read_to_vec()
            .map_err(explain)?;
        let body = serde_json::from_slice(&bytes)
            .unwrap_or_else(|_| String::from_utf8_lossy(&bytes).into());
        let status = response.status();
        Ok(Answer {
            success: status.is_success(),
            http_status: status.as_u16(),
            body,
            port,
            method,
            path,
        })
    }
}

/// `None` unless Hydrogen answers well, and soon.
pub async fn ask(method: Method, path: &str, body: Option<Value>) -> Option<Value> {
    let answer = Request::new(method, path, body).ok()?.send(BRIEFLY).await.ok()?;
    answer.success.then_some(answer.body)
}

#[derive(Default, Deserialize)]
pub struct BuildInfo {
    pub build_sha: Option<String>,
    pub build_local: Option<String>,
}

pub async fn build_info() -> Option<BuildInfo> {
    ask(Method::Get, "/buildinfo", None)
        .await
        .map(|body| serde_json::from_value(body).unwrap_or_default())
}
