//! Turning the failures of requests to Autodesk into errors for the caller.

use std::io;

use adom_bridge_sdk::text::clipped;
use adom_bridge_sdk::{Code, Error, Result};
use serde::de::DeserializeOwned;
use serde_json::Value;
use ureq::http::StatusCode;

const MAX_CAUSE_LENGTH: usize = 300;
const STATUS_FIELD: &str = "httpStatus";

/// The places in an error's body where the various parts of the service put its cause.
const CAUSE_POINTERS: [&str; 4] =
    ["/errors/0/detail", "/developerMessage", "/error_description", "/reason"];

/// Builds the error for a request that got no answer, and that changed nothing.
pub fn unreachable(cause: &ureq::Error) -> Error {
    Error::new(Code::APS_UNREACHABLE, format!("Autodesk could not be reached: {cause}."))
}

/// Builds the error for a request that got no answer, and that changed something if it arrived.
pub fn unanswered_change(cause: &ureq::Error) -> Error {
    let was_never_sent = match cause {
        ureq::Error::HostNotFound | ureq::Error::ConnectionFailed => true,
        ureq::Error::Io(cause) => cause.kind() == io::ErrorKind::ConnectionRefused,
        _ => false,
    };
    if was_never_sent {
        return unreachable(cause);
    }
    Error::new(Code::OUTCOME_UNKNOWN, format!("Autodesk's answer was lost: {cause}."))
        .hint("Look with fusion_aps_browse before you repeat it.")
}

/// Builds the error for a response whose status is a failure.
pub fn refusal(status: StatusCode, body: &[u8]) -> Error {
    let code = match status {
        StatusCode::UNAUTHORIZED => Code::APS_NOT_SIGNED_IN,
        StatusCode::FORBIDDEN => Code::PERMISSION_DENIED,
        StatusCode::NOT_FOUND => Code::NOT_FOUND,
        _ => Code::APS_ERROR,
    };
    let body: Value = serde_json::from_slice(body).unwrap_or_default();
    let cause = CAUSE_POINTERS
        .into_iter()
        .find_map(|pointer| body.pointer(pointer)?.as_str());
    let cause = clipped(cause.unwrap_or("it gave no cause."), MAX_CAUSE_LENGTH);

    let status = status.as_u16();
    Error::new(code, format!("Autodesk answered {status}: {cause}")).with(STATUS_FIELD, status)
}

/// Says whether `error` is a [`refusal`] with this status.
pub fn has_status(error: &Error, status: StatusCode) -> bool {
    error
        .fields
        .get(STATUS_FIELD)
        .is_some_and(|given| *given == status.as_u16())
}

/// Parses the JSON body of a successful response.
pub fn parse<T: DeserializeOwned>(body: &[u8]) -> Result<T> {
    serde_json::from_slice(body).map_err(|cause| {
        Error::new(Code::APS_ERROR, format!("Autodesk's answer could not be read: {cause}."))
    })
}
