//! Turning a bridge's JSON into a [`Reply`]. The *envelope* is the fields that every reply has,
//! which say whether the call succeeded, and if not why.
//!
//! Bridges report success and failure in many ways: by the HTTP status, by `status`, by `success`
//! or `ok`, or only by having an `error`. All of these are understood.

use adom_protocol::text::clipped;
use adom_protocol::{Code, Error, Fields, Reply, Result, Status};
use axum::http::StatusCode;
use serde::Deserialize;
use serde_json::Value;

/// An error quotes at most this much of a reply that is not JSON.
const MAX_QUOTED_BYTES: usize = 200;

/// Makes a reply of a bridge's response. It fails if the body is not a whole JSON object.
pub fn parse_reply(http_status: StatusCode, body: &[u8]) -> Result<Reply> {
    let mut fields = parse_object(http_status, body)?;
    let envelope = Envelope::take_from(&mut fields);

    // An error status always means failure. Otherwise `success` decides, and without that field the
    // call has succeeded unless the reply names an error.
    let status_field_fails =
        matches!(envelope.status, Some(Status::Error | Status::Timeout | Status::Busy));
    let has_error_status = status_field_fails || !http_status.is_success();
    let names_an_error = envelope.error_code.is_some() || envelope.error.is_some();
    let succeeded = !has_error_status && envelope.success.unwrap_or(!names_an_error);
    fields.insert("success".into(), succeeded.into());

    let mut reply = Reply::of(fields);
    // A reply may be unsuccessful without being an error, as when a command exits with 1.
    let is_error = has_error_status || (names_an_error && !succeeded);
    if is_error {
        reply.fail(envelope.to_error());
        if let Some(status) = envelope.status
            && status != Status::Ok
        {
            reply.status = status;
        }
    } else if let Some(warning) = envelope.error {
        // The call succeeded, so the bridge's `error` is passed on as a warning.
        reply.set("warning", warning);
    }
    reply.hint = envelope.hint.as_ref().map(to_text);
    Ok(reply)
}

fn parse_object(http_status: StatusCode, body: &[u8]) -> Result<Fields> {
    serde_json::from_slice(body).map_err(|cause| {
        // A response with no Content-Length ends when its connection does. If it was cut short,
        // the only sign is JSON that ends too soon.
        if cause.is_eof() && http_status.is_success() {
            return Error::new(Code::OUTCOME_UNKNOWN, "its reply stops short");
        }
        let start = clipped(&String::from_utf8_lossy(body), MAX_QUOTED_BYTES);
        Error::new(Code::PROTOCOL, format!("The bridge's reply is not a JSON object: {start}"))
    })
}

/// The fields of a bridge's reply that belong to the envelope. They may have any JSON type.
struct Envelope {
    /// The `status`, if it is one of those that the daemon uses.
    status: Option<Status>,
    /// What `success`, or else `ok`, says. Anything but `false` counts as true.
    success: Option<bool>,
    error_code: Option<Value>,
    error: Option<Value>,
    hint: Option<Value>,
}

impl Envelope {
    /// Removes the envelope's fields. A `status` of the bridge's own is kept as `bridgeStatus`.
    fn take_from(fields: &mut Fields) -> Self {
        let given_status = take_field(fields, "status");
        let success = take_field(fields, "success");
        let ok = take_field(fields, "ok");
        let error_code = take_field(fields, "errorCode");
        let error = take_field(fields, "error");
        let hint = take_field(fields, "_hint");
        // The daemon fills these two in itself.
        fields.shift_remove("durationMs");
        fields.shift_remove("timeoutSeconds");

        let mut status = None;
        if let Some(given) = given_status {
            status = Status::deserialize(&given).ok();
            if status.is_none() {
                fields.insert("bridgeStatus".into(), given);
            }
        }
        let success = success.or(ok).map(|value| value != Value::Bool(false));
        Self { status, success, error_code, error, hint }
    }

    fn to_error(&self) -> Error {
        let code = self.error_code.as_ref().and_then(to_code);
        let message = match &self.error {
            Some(error) => to_text(error),
            None => "The bridge gave no cause.".into(),
        };
        Error::new(code.unwrap_or(Code::BRIDGE_ERROR), message)
    }
}

/// Removes a field, and returns its value unless that is null or empty.
fn take_field(fields: &mut Fields, name: &str) -> Option<Value> {
    let value = fields.shift_remove(name)?;
    if value.is_null() || value == "" {
        None
    } else {
        Some(value)
    }
}

/// Returns a string's own text, or the JSON of any other value.
fn to_text(value: &Value) -> String {
    match value {
        Value::String(text) => text.clone(),
        other => other.to_string(),
    }
}

fn to_code(value: &Value) -> Option<Code> {
    Code::deserialize(Value::String(to_text(value))).ok()
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    /// Returns the `status`, `success` and `errorCode` that a caller gets for a bridge's response.
    fn envelope_of(http_status: StatusCode, body: &str) -> Value {
        let reply = parse_reply(http_status, body.as_bytes()).unwrap_or_else(Reply::from);
        let reply = json!(reply);
        json!([reply["status"], reply["success"], reply["errorCode"]])
    }

    #[test]
    fn a_reply_that_names_no_error_is_no_error() {
        let own_status = r#"{"status":"running","success":true,"durationMs":1.5,"error":""}"#;
        let unsuccessful = r#"{"success":false,"exitCode":3}"#;

        assert_eq!(envelope_of(StatusCode::OK, r#"{"output":"x"}"#), json!(["ok", true, null]));
        assert_eq!(envelope_of(StatusCode::OK, own_status), json!(["ok", true, null]));
        assert_eq!(envelope_of(StatusCode::OK, unsuccessful), json!(["ok", false, null]));
    }

    #[test]
    fn an_error_with_no_code_is_a_bridge_error() {
        for body in [r#"{"success":false,"error":{"why":1}}"#, r#"{"error":"no"}"#] {
            assert_eq!(envelope_of(StatusCode::OK, body), json!(["error", false, "bridge_error"]));
        }
    }

    #[test]
    fn a_bridges_own_error_code_and_status_are_kept() {
        let busy =
            envelope_of(StatusCode::OK, r#"{"status":"busy","errorCode":"main_thread_busy"}"#);
        let numbered = envelope_of(StatusCode::BAD_REQUEST, r#"{"errorCode":7}"#);

        assert_eq!(busy, json!(["busy", false, "main_thread_busy"]));
        assert_eq!(numbered, json!(["error", false, "7"]));
    }

    #[test]
    fn a_reply_that_is_not_json_is_a_protocol_error() {
        assert_eq!(
            envelope_of(StatusCode::OK, "<html>"),
            json!(["error", false, "protocol_error"])
        );
    }

    #[test]
    fn a_reply_that_is_cut_anywhere_has_an_unknown_outcome() {
        let whole = r#"{"success":true,"output":"é\u00e9\n","sizes":[-1.5e3,null]}"#.as_bytes();
        for length in 0..whole.len() {
            let error = parse_reply(StatusCode::OK, &whole[..length]).unwrap_err();
            assert_eq!(error.code, Code::OUTCOME_UNKNOWN, "{length}");
        }
    }
}
