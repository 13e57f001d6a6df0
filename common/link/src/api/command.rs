//! The request and the response of `POST /command`, which makes one call over plain HTTP.

use adom_protocol::{Call, CallId, Caller, Code, Error, Fields, Reply, Result, args};
use axum::Json;
use axum::body::Body;
use axum::response::{IntoResponse, Response};
use http::{HeaderMap, StatusCode};
use serde::Deserialize;

/// The HTTP status of each error code that has one of its own.
const STATUS_BY_CODE: [(Code, StatusCode); 14] = [
    (Code::INVALID_ARGS, StatusCode::BAD_REQUEST),
    (Code::CLI_REQUIRED, StatusCode::BAD_REQUEST),
    (Code::AMBIGUOUS_TARGET, StatusCode::BAD_REQUEST),
    (Code::UNAUTHORIZED, StatusCode::UNAUTHORIZED),
    (Code::FORBIDDEN, StatusCode::FORBIDDEN),
    (Code::DENIED, StatusCode::FORBIDDEN),
    (Code::HUMAN_ONLY, StatusCode::FORBIDDEN),
    (Code::UNKNOWN_VERB, StatusCode::NOT_FOUND),
    (Code::TARGET_NOT_FOUND, StatusCode::NOT_FOUND),
    (Code::TOO_LARGE, StatusCode::PAYLOAD_TOO_LARGE),
    (Code::INTERNAL, StatusCode::INTERNAL_SERVER_ERROR),
    (Code::BUSY, StatusCode::SERVICE_UNAVAILABLE),
    (Code::NO_DESKTOP, StatusCode::SERVICE_UNAVAILABLE),
    (Code::PAUSED, StatusCode::SERVICE_UNAVAILABLE),
];

/// The body of `POST /command`.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
struct Command {
    /// The verb to run.
    command: String,
    #[serde(default)]
    args: Option<Fields>,
    /// The verb's namespace. It is accepted and ignored, because verbs' names are unique.
    #[serde(default, rename = "app")]
    _app: Option<String>,
    /// An id that lets a caller repeat a request without repeating its effect.
    call_id: Option<CallId>,
    /// The name of the desktop to call.
    target: Option<String>,
}

/// A call that arrived as a `POST /command`.
pub struct PostedCall {
    /// The call, with the caller that the request's headers name.
    pub call: Call,
    /// The name of the desktop to call, if the body gives one.
    pub target: Option<String>,
}

/// Reads the call in a `POST /command`.
pub async fn read_command(headers: &HeaderMap, body: Body) -> Result<PostedCall> {
    let bytes = axum::body::to_bytes(body, args::MAX_BYTES)
        .await
        .map_err(|_| args::too_large())?;
    let text = str::from_utf8(&bytes).map_err(|_| Error::invalid("The body is not UTF-8."))?;
    let command: Command = args::parse_json(text)
        .map_err(|error| error.hint(r#"Send {"command":"ping","args":{}}."#))?;

    let mut call = Call::new(command.command, command.args.unwrap_or_default());
    if let Some(id) = command.call_id {
        call.id = id;
    }
    call.caller = Caller {
        ai_thread: header_text(headers, "x-adom-caller-thread"),
        container_name: header_text(headers, "x-adom-caller-container"),
        delegate: header_text(headers, "x-adom-caller-delegate"),
    };
    if let Some(reason) = header_text(headers, "x-adom-caller-reason") {
        call.args.entry("reason").or_insert(reason.into());
    }
    Ok(PostedCall { call, target: command.target })
}

/// Returns a header's value, or `None` if the header is missing or empty.
fn header_text(headers: &HeaderMap, name: &str) -> Option<String> {
    let value = headers.get(name)?;
    if value.is_empty() {
        return None;
    }
    Some(String::from_utf8_lossy(value.as_bytes()).into_owned())
}

/// Turns a reply into a JSON response, with the HTTP status that suits its error code.
pub fn respond(reply: impl Into<Reply>) -> Response {
    let reply = reply.into();
    let status = match &reply.error_code {
        Some(code) => status_of(code),
        None => StatusCode::OK,
    };
    (status, Json(reply)).into_response()
}

fn status_of(error_code: &Code) -> StatusCode {
    for (code, status) in STATUS_BY_CODE {
        if code == *error_code {
            return status;
        }
    }
    StatusCode::UNPROCESSABLE_ENTITY
}
