//! A client for the MCP server inside Fusion, over streamable HTTP. All of it blocks.

use std::io::{BufRead, BufReader, Read};
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;

use adom_bridge_sdk::text::clipped;
use adom_bridge_sdk::{Code, Cx, Error, Result};
use parking_lot::Mutex;
use serde::Deserialize;
use serde_json::{Value, json};

const PORT: u16 = 27182;
const PROTOCOL: &str = "2025-03-26";
const MAX_ANSWER: u64 = 64 << 20;
const HANDSHAKE: Duration = Duration::from_secs(15);
const LONGEST_CALL: Duration = Duration::from_secs(1800);
pub const UNAVAILABLE: Code = Code::FUSION_MCP_UNAVAILABLE;
pub const FAILED: Code = Code::FUSION_MCP_ERROR;

#[derive(Clone, Default, PartialEq)]
struct Session {
    port: u16,
    id: Option<String>,
    protocol: Option<String>,
}

#[derive(Default)]
struct Shared {
    session: Mutex<Option<Session>>,
    last_request: AtomicU64,
}

enum Failure {
    /// Nothing listens.
    Closed,
    /// It does not know the session, and so has done nothing.
    Forgotten,
    /// It may have acted.
    Broken(String),
    Refused(Error),
}

pub struct Mcp {
    shared: std::sync::Arc<Shared>,
    port: u16,
}

impl Mcp {
    pub async fn of(cx: &Cx) -> Result<Self> {
        #[derive(Deserialize)]
        struct Settings {
            fusion_mcp_port: Option<u16>,
        }
        Ok(Self {
            shared: cx.host.state(),
            port: cx.settings::<Settings>().await?.fusion_mcp_port.unwrap_or(PORT),
        })
    }

    /// Gives its result. One that `changes` things is repeated only if the server has surely not run it.
    pub fn ask(&self, method: &str, params: &Value, changes: bool) -> Result<Value> {
        let mut is_retry = false;
        loop {
            let session = self.session().map_err(|failure| self.explain(failure, false))?;
            let failure = match self.post(&session, method, Some(params), LONGEST_CALL) {
                Ok((_, result)) => return Ok(result),
                Err(failure) => failure,
            };
            if !matches!(failure, Failure::Refused(_)) {
                self.shared.session.lock().take_if(|current| *current == session);
            }
            let may_repeat = matches!(failure, Failure::Forgotten)
                || !changes && matches!(failure, Failure::Broken(_));
            if std::mem::replace(&mut is_retry, true) || !may_repeat {
                return Err(self.explain(failure, changes));
            }
        }
    }

    /// Every page of a list.
    pub fn list(&self, what: &str) -> Result<Vec<Value>> {
        let (mut all, mut params) = (Vec::new(), json!({}));
        for _ in 0..100 {
            let mut page = self.ask(&format!("{what}/list"), &params, false)?;
            all.extend(page[what].as_array_mut().map(std::mem::take).unwrap_or_default());
            if !page["nextCursor"].is_string() {
                return Ok(all);
            }
            params = json!({ "cursor": page["nextCursor"] });
        }
        Err(Error::new(FAILED, "The server's list has no end."))
    }

    fn explain(&self, failure: Failure, changes: bool) -> Error {
        match failure {
            Failure::Closed => Error::new(UNAVAILABLE, format!("Fusion's MCP server is not listening on port {}.", self.port))
                .hint("It needs Fusion running, a subscription, and its switch: fusion_start, then fusion_mcp_enable."),
            Failure::Broken(cause) if changes => Error::new(Code::OUTCOME_UNKNOWN, format!("Fusion's answer was lost ({cause}). The call was not repeated."))
                .hint("Check for its effect before you repeat it."),
            Failure::Broken(cause) => Error::new(UNAVAILABLE, format!("Fusion's MCP server did not answer: {cause}.")),
            Failure::Forgotten => Error::new(UNAVAILABLE, "Fusion's MCP server keeps no session."),
            Failure::Refused(error) => error,
        }
    }

    fn session(&self) -> Result<Session, Failure> {
        let mut current = self.shared.session.lock();
        if let Some(session) = current.clone().filter(|session| session.port == self.port) {
            return Ok(session);
        }
        let hello = json!({ "protocolVersion": PROTOCOL, "capabilities": {}, "clientInfo": { "name": "adom-bridge", "version": env!("CARGO_PKG_VERSION") } });
        let (id, answer) = self.post(&Session::default(), "initialize", Some(&hello), HANDSHAKE)?;
        // Other programs use the port too.
        let name = answer["serverInfo"]["name"].as_str().unwrap_or_default();
        if name != "MCP Server Adapter" && !name.to_lowercase().contains("fusion") {
            let message = format!(
                "What listens on port {} calls itself {:?}, and is not Fusion.",
                self.port,
                clipped(name, 80)
            );
            return Err(Failure::Refused(
                Error::new(UNAVAILABLE, message)
                    .hint("The owner can set fusion_mcp_port in config.json."),
            ));
        }
        let session = Session {
            port: self.port,
            id,
            protocol: answer["protocolVersion"].as_str().map(str::to_owned),
        };
        self.post(&session, "notifications/initialized", None, HANDSHAKE)?;
        Ok(current.insert(session).clone())
    }

    /// With no `params` it is a notification. Also gives the session's id, if the answer names one.
    fn post(
        &self,
        session: &Session,
        method: &str,
        params: Option<&Value>,
        longest: Duration,
    ) -> Result<(Option<String>, Value), Failure> {
        let (id, mut message) = (
            self.shared.last_request.fetch_add(1, Ordering::Relaxed),
            json!({ "jsonrpc": "2.0", "method": method }),
        );
        if let Some(params) = params {
            (message["id"], message["params"]) = (id.into(), params.clone());
        }
        let url = adom_fetch::address(&format!("http://127.0.0.1:{}/mcp", self.port), None)
            .map_err(Failure::Refused)?;
        let request = adom_fetch::agent(&url, longest)
            .post(url.as_str())
            .header("accept", "application/json, text/event-stream");
        let headers =
            [("mcp-session-id", &session.id), ("mcp-protocol-version", &session.protocol)];
        let request = headers
            .into_iter()
            .filter_map(|(name, value)| Some((name, value.as_ref()?)))
            .fold(request, |request, (name, value)| request.header(name, value));
        let response = request
            .content_type("application/json")
            .send(message.to_string())
            .map_err(|cause| match cause {
                ureq::Error::Io(cause) if cause.kind() == std::io::ErrorKind::ConnectionRefused => {
                    Failure::Closed
                }
                cause => Failure::Broken(cause.to_string()),
            })?;
        let (status, named) = (
            response.status(),
            response
                .headers()
                .get("mcp-session-id")
                .and_then(|id| id.to_str().ok())
                .map(str::to_owned),
        );
        let is_stream = response.body().mime_type() == Some("text/event-stream");
        let (mut body, mut text) = (
            BufReader::new(response.into_body().into_with_config().limit(MAX_ANSWER).reader()),
            String::new(),
        );
        let broken = |cause: &dyn std::fmt::Display| Failure::Broken(cause.to_string());
        if !status.is_success() {
            let _ = body.read_to_string(&mut text);
            return Err(match status.as_u16() {
                400 | 404
                    if session.id.is_some()
                        && (status == 404 || text.to_lowercase().contains("session")) =>
                {
                    Failure::Forgotten
                }
                500.. => broken(&status),
                _ => Failure::Refused(Error::new(
                    FAILED,
                    format!("Fusion's MCP server answered {status}: {}", clipped(&text, 300)),
                )),
            });
        } else if params.is_none() {
            return Ok((named, Value::Null));
        }
        let answer = if is_stream {
            event_for(id, body).map_err(|cause| broken(&cause))?
        } else {
            serde_json::from_reader(body).map_err(|cause| broken(&cause))?
        };
        match answer {
            Value::Object(mut answer) if answer.contains_key("result") => {
                Ok((named, answer["result"].take()))
            }
            answer => Err(Failure::Refused(Error::new(
                FAILED,
                clipped(answer["error"]["message"].as_str().unwrap_or("It gave no result."), 2000),
            ))),
        }
    }
}

/// Reads events until the one that answers this request.
fn event_for(id: u64, stream: impl BufRead) -> std::io::Result<Value> {
    let mut data = String::new();
    for line in stream.lines().chain([Ok(String::new())]) {
        let line = line?;
        if let Some(more) = line.strip_prefix("data:") {
            data.extend([more, "\n"]);
        } else if line.is_empty() {
            let event: Value = serde_json::from_str(&std::mem::take(&mut data)).unwrap_or_default();
            if event["id"] == id && event.get("method").is_none() {
                return Ok(event);
            }
        }
    }
    Err(std::io::Error::other("its stream ended"))
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_answer_is_found_among_other_events() {
        let stream = ": ping\r\n\r\nevent: message\r\ndata: {\"id\":7,\"method\":\"ping\"}\r\n\r\ndata: {\"id\":7,\r\ndata:\"result\":1}";
        assert_eq!(super::event_for(7, stream.as_bytes()).unwrap()["result"], 1);
        assert!(super::event_for(8, stream.as_bytes()).is_err());
    }
}
