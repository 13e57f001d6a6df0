//! The envelope around every answer: the fields, such as `status`, that every reply has.

use std::io;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::text::clipped;
use crate::{Code, Error, Fields, Result, Status};

/// A reply that was cut names at most this many of the fields that it lost.
const MAX_OMITTED_NAMES: usize = 20;
const MAX_OMITTED_NAME_BYTES: usize = 80;
const MAX_QUOTED_ERROR_BYTES: usize = 500;

/// The answer to a call. In its JSON, the verb's own fields stand beside those of the envelope.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Reply {
    /// How the call ended.
    pub status: Status,
    /// Whether the call did what was asked. `ok` always has the same value.
    success: bool,
    ok: bool,
    /// The kind of failure, if the call failed.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub error_code: Option<Code>,
    /// What went wrong, if the call failed.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub error: Option<String>,
    /// The verb's result, or the details of its failure.
    #[serde(flatten)]
    pub fields: Fields,
    /// How long the call took.
    #[serde(default)]
    pub duration_ms: u64,
    /// How long the call was allowed to take.
    #[serde(default)]
    pub timeout_seconds: u64,
    /// The next step, where there is one to suggest.
    #[serde(rename = "_hint", default, skip_serializing_if = "Option::is_none")]
    pub hint: Option<String>,
}

impl Reply {
    /// Wraps a verb's result. The result may set envelope fields, such as `success` or `_hint`.
    pub fn of(output: impl Serialize) -> Self {
        match Self::wrap(output) {
            Ok(reply) => reply,
            Err(cause) => Error::internal(cause).into(),
        }
    }

    fn wrap(output: impl Serialize) -> serde_json::Result<Self> {
        let mut fields = match serde_json::to_value(output)? {
            Value::Object(fields) => fields,
            Value::Null => Fields::new(),
            other => [("result".to_owned(), other)].into_iter().collect(),
        };
        fields.entry("status").or_insert("ok".into());
        fields.entry("success").or_insert(true.into());
        // The field `ok` always repeats `success`.
        let success = fields["success"].clone();
        fields.insert("ok".to_owned(), success);
        serde_json::from_value(Value::Object(fields))
    }

    /// Joins the replies of several desktops, each with its name. It succeeds only if all did.
    pub fn broadcast(replies: Vec<(String, Self)>) -> Self {
        let total = replies.len();
        let succeeded = replies.iter().filter(|(_, reply)| reply.success).count();
        let mut targets = Vec::new();
        let mut results = Fields::new();
        for (desktop, reply) in replies {
            targets.push(desktop.clone());
            results.insert(desktop, json!(reply));
        }
        Self::of(json!({
            "success": succeeded == total,
            "broadcast": true,
            "targets": targets,
            "results": results,
            "summary": { "total": total, "ok": succeeded, "failed": total - succeeded },
        }))
    }

    /// Says whether the call did what was asked.
    pub fn succeeded(&self) -> bool {
        self.success
    }

    /// Turns this reply into a failure, and keeps the verb's fields.
    pub fn fail(&mut self, error: Error) {
        self.status = error.code.status();
        self.success = false;
        self.ok = false;
        self.error_code = Some(error.code);
        self.error = Some(error.message);
        self.hint = error.hint;
        self.fields.extend(*error.fields);
    }

    /// Adds or replaces a field. A value that has no JSON form becomes `null`.
    pub fn set(&mut self, name: &str, value: impl Serialize) {
        let value = serde_json::to_value(value).unwrap_or_default();
        self.fields.insert(name.to_owned(), value);
    }

    /// Returns the pictures in any `screenshots` list, at the top of the reply or one level down.
    /// An entry counts as a picture only if it names a file.
    pub fn screenshots(&mut self) -> impl Iterator<Item = &mut Fields> {
        self.fields
            .iter_mut()
            .filter_map(|(name, value)| screenshot_list(name, value))
            .flatten()
            .filter_map(Value::as_object_mut)
            .filter(|screenshot| names_a_file(screenshot))
    }

    /// Returns the length of this reply's JSON, in bytes.
    pub fn size(&self) -> usize {
        json_size(self)
    }

    /// Leaves out the largest fields until the reply takes about `max_bytes` or less.
    ///
    /// A reply that loses fields becomes a failure that names them.
    pub fn truncate_to(&mut self, max_bytes: usize) {
        let size = self.size();
        if size <= max_bytes {
            return;
        }
        let mut omitted = self.remove_largest_fields(size - max_bytes);
        omitted.truncate(MAX_OMITTED_NAMES);

        let outcome = match &self.error {
            Some(error) => format!("The call failed: {}", clipped(error, MAX_QUOTED_ERROR_BYTES)),
            None if self.success => "The call succeeded.".to_owned(),
            None => "The call ran, and was unsuccessful.".to_owned(),
        };
        let mebibytes = max_bytes >> 20;
        let message = format!("{outcome} Its reply was over {mebibytes} MiB, and has been cut.");
        let error = Error::new(Code::TOO_LARGE, message)
            .with("omitted", omitted)
            .hint("Ask for less at once.");
        self.fail(error);
    }

    /// Removes fields, largest first, until `excess` bytes are gone. Returns their names.
    fn remove_largest_fields(&mut self, excess: usize) -> Vec<String> {
        let mut by_size = Vec::new();
        for (name, value) in &self.fields {
            let field_size = json_size(&(name, value));
            by_size.push((field_size, name.clone()));
        }
        by_size.sort();

        let mut removed_bytes = 0;
        let mut removed_names = Vec::new();
        for (field_size, name) in by_size.into_iter().rev() {
            if removed_bytes >= excess {
                break;
            }
            self.fields.shift_remove(&name);
            removed_bytes += field_size;
            removed_names.push(clipped(&name, MAX_OMITTED_NAME_BYTES));
        }
        removed_names
    }

    /// Reads the verb's fields as a `T`, or returns the failure that the reply reports.
    pub fn into_result<T: DeserializeOwned>(self) -> Result<T> {
        if let Some(code) = self.error_code {
            let message = self.error.unwrap_or_default();
            return Err(Error { code, message, hint: self.hint, fields: Box::new(self.fields) });
        }
        serde_json::from_value(Value::Object(self.fields))
            .map_err(|cause| Error::new(Code::PROTOCOL, format!("Unexpected reply: {cause}.")))
    }
}

impl From<Error> for Reply {
    fn from(error: Error) -> Self {
        Self {
            status: error.code.status(),
            success: false,
            ok: false,
            error_code: Some(error.code),
            error: Some(error.message),
            fields: *error.fields,
            duration_ms: 0,
            timeout_seconds: 0,
            hint: error.hint,
        }
    }
}

impl<T: Serialize> From<Result<T>> for Reply {
    fn from(result: Result<T>) -> Self {
        match result {
            Ok(output) => Self::of(output),
            Err(error) => Self::from(error),
        }
    }
}

/// Returns a reply's field if it is the `screenshots` list, or else the `screenshots` list inside
/// that field.
fn screenshot_list<'a>(name: &str, value: &'a mut Value) -> Option<&'a mut Vec<Value>> {
    if name == "screenshots" {
        return value.as_array_mut();
    }
    value.get_mut("screenshots")?.as_array_mut()
}

fn names_a_file(screenshot: &Fields) -> bool {
    let has_reduced_copy = screenshot.contains_key("localSafePath");
    let has_full_size_copy = screenshot.contains_key("localFullPath");
    has_reduced_copy || has_full_size_copy
}

/// Measures a value's JSON without keeping it.
fn json_size(value: &impl Serialize) -> usize {
    let mut counter = ByteCounter { count: 0 };
    match serde_json::to_writer(&mut counter, value) {
        Ok(()) => counter.count,
        // The counter never fails, and neither do the JSON values that are measured here.
        Err(_) => 0,
    }
}

struct ByteCounter {
    count: usize,
}

impl io::Write for ByteCounter {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.count += bytes.len();
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_result_can_be_unsuccessful_without_being_an_error() {
        let reply = Reply::of(json!({ "success": false, "exitCode": 3, "_hint": "h" }));
        assert_eq!(
            serde_json::to_string(&reply).unwrap(),
            r#"{"status":"ok","success":false,"ok":false,"exitCode":3,"durationMs":0,"timeoutSeconds":0,"_hint":"h"}"#
        );
    }

    #[test]
    fn an_error_sets_the_status_and_survives_the_envelope() {
        let error = Error::new(Code::TIMED_OUT, "late").hint("wait").with("callId", "c");
        let reply = Reply::from(error.clone());
        assert_eq!((reply.status, reply.succeeded()), (Status::Timeout, false));
        assert_eq!(reply.into_result::<Value>(), Err(error));
    }

    #[test]
    fn a_reply_that_is_too_large_loses_only_its_largest_fields_and_says_so() {
        let mut reply =
            Reply::of(json!({ "exitCode": 0, "stdout": "\0".repeat(1000), "stderr": "late" }));
        let whole = reply.clone();
        reply.truncate_to(whole.size());
        assert_eq!(reply, whole);
        // JSON writes each NUL as six characters, so `stdout` alone takes 6,000 bytes.
        reply.truncate_to(2000);
        assert_eq!(
            json!(reply.fields),
            json!({ "exitCode": 0, "stderr": "late", "omitted": ["stdout"] })
        );
        assert_eq!(reply.error_code, Some(Code::TOO_LARGE));
        assert!(reply.error.unwrap().starts_with("The call succeeded."));
    }

    #[test]
    fn one_failure_fails_a_broadcast_and_stays_in_its_entry() {
        let reply = Reply::broadcast(vec![
            ("a".into(), Reply::of(())),
            ("b".into(), Error::invalid("no").into()),
        ]);
        assert!(!reply.succeeded());
        assert_eq!(reply.fields["summary"], json!({ "total": 2, "ok": 1, "failed": 1 }));
        assert_eq!(reply.fields["results"]["a"]["success"], true);
    }
}
