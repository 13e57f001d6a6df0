//! What the relay's API and the daemon's direct API have in common.

use adom_protocol::conversation::MAX_MESSAGE;
use adom_protocol::{Call, CallId, Caller, Code, Error, Fields, Reply, Result, args};
use axum::Json;
use axum::body::Body;
use axum::extract::ws::{Message, WebSocket, WebSocketUpgrade};
use axum::response::{IntoResponse, Response};
use bytes::Bytes;
use futures_util::stream::{SplitSink, SplitStream};
use futures_util::{SinkExt, StreamExt};
use http::uri::Authority;
use http::{HeaderMap, StatusCode, header};
use serde::Deserialize;

use crate::dial::is_loopback;
use crate::{Closed, Rx, Tx};

pub fn bearer(headers: &HeaderMap) -> Option<&str> {
    let (scheme, token) = headers.get(header::AUTHORIZATION)?.to_str().ok()?.split_once(' ')?;
    scheme.eq_ignore_ascii_case("bearer").then_some(token.trim())
}

/// Loopback is not authentication: any web page can send requests there, or point its own name there.
pub fn refuse_web_pages(headers: &HeaderMap, has_valid_token: bool) -> Result<()> {
    let from_another_site = headers.get("sec-fetch-site").is_some_and(|site| site != "none");
    if headers.contains_key(header::ORIGIN) || from_another_site {
        return Err(Error::new(Code::FORBIDDEN, "Web pages may not use this API."));
    }
    let host = headers
        .get(header::HOST)
        .and_then(|host| Authority::try_from(host.as_bytes()).ok());
    if has_valid_token || host.is_some_and(|host| is_loopback(host.host().trim_matches(['[', ']'])))
    {
        return Ok(());
    }
    Err(Error::new(
        Code::FORBIDDEN,
        "Without a token, this API answers only to 127.0.0.1 or localhost.",
    ))
}

/// The body of `POST /command`.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
struct Command {
    command: String,
    #[serde(default)]
    args: Option<Fields>,
    /// Verb names are unique, so the namespace adds nothing.
    #[serde(default, rename = "app")]
    _app: Option<String>,
    /// Lets a caller repeat a request without repeating its effect.
    call_id: Option<CallId>,
    target: Option<String>,
}

/// The call in a `POST /command`, and its target.
pub async fn read_command(headers: &HeaderMap, body: Body) -> Result<(Call, Option<String>)> {
    let body = axum::body::to_bytes(body, args::MAX_BYTES)
        .await
        .map_err(|_| args::too_large())?;
    let text = str::from_utf8(&body).map_err(|_| Error::invalid("The body is not UTF-8."))?;
    let command: Command = args::parse_json(text)
        .map_err(|error| error.hint(r#"Send {"command":"ping","args":{}}."#))?;

    let header = |name: &str| {
        let value = headers
            .get(format!("x-adom-caller-{name}"))
            .filter(|value| !value.is_empty())?;
        Some(String::from_utf8_lossy(value.as_bytes()).into_owned())
    };
    let mut call = Call::new(command.command, command.args.unwrap_or_default());
    call.id = command.call_id.unwrap_or(call.id);
    call.caller = Caller {
        ai_thread: header("thread"),
        container_name: header("container"),
        delegate: header("delegate"),
    };
    if let Some(reason) = header("reason") {
        call.args.entry("reason").or_insert(reason.into());
    }
    Ok((call, command.target))
}

pub fn respond(reply: impl Into<Reply>) -> Response {
    let reply = reply.into();
    let statuses = [
        (
            StatusCode::BAD_REQUEST,
            &[Code::INVALID_ARGS, Code::CLI_REQUIRED, Code::AMBIGUOUS_TARGET][..],
        ),
        (StatusCode::UNAUTHORIZED, &[Code::UNAUTHORIZED]),
        (StatusCode::FORBIDDEN, &[Code::FORBIDDEN, Code::DENIED, Code::HUMAN_ONLY]),
        (StatusCode::NOT_FOUND, &[Code::UNKNOWN_VERB, Code::TARGET_NOT_FOUND]),
        (StatusCode::PAYLOAD_TOO_LARGE, &[Code::TOO_LARGE]),
        (StatusCode::INTERNAL_SERVER_ERROR, &[Code::INTERNAL]),
        (StatusCode::SERVICE_UNAVAILABLE, &[Code::BUSY, Code::NO_DESKTOP, Code::PAUSED]),
    ];
    let status = reply.error_code.as_ref().map_or(StatusCode::OK, |code| {
        let listed = statuses.iter().find(|(_, codes)| codes.contains(code));
        listed.map_or(StatusCode::UNPROCESSABLE_ENTITY, |(status, _)| *status)
    });
    (status, Json(reply)).into_response()
}

pub type CallerTx = SplitSink<WebSocket, Message>;
pub type CallerRx = SplitStream<WebSocket>;

/// Accepts the WebSocket on which a caller holds one conversation.
pub fn converse<F>(
    upgrade: WebSocketUpgrade,
    serve: impl FnOnce(CallerTx, CallerRx) -> F + Send + 'static,
) -> Response
where
    F: Future<Output = ()> + Send + 'static,
{
    let upgrade = upgrade
        .read_buffer_size(64 << 10)
        .max_message_size(MAX_MESSAGE)
        .max_frame_size(MAX_MESSAGE);
    upgrade.on_upgrade(|socket| {
        let (tx, rx) = socket.split();
        serve(tx, rx)
    })
}

impl Tx for CallerTx {
    async fn send(&mut self, message: Bytes) -> Result<(), Closed> {
        SinkExt::send(self, Message::Binary(message))
            .await
            .map_err(|_| Closed)
    }
}

impl Rx for CallerRx {
    async fn recv(&mut self) -> Result<Bytes, Closed> {
        loop {
            match self.next().await {
                Some(Ok(Message::Binary(message))) => return Ok(message),
                Some(Ok(Message::Ping(_) | Message::Pong(_))) => {}
                _ => return Err(Closed),
            }
        }
    }
}
