use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::text::clipped;
use crate::{Code, Error, Fields, Result, Status};

const MAX_OMITTED_NAMES: usize = 20;

/// The envelope around every answer. A verb's own fields stand beside it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Reply {
    pub status: Status,
    success: bool,
    ok: bool,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub error_code: Option<Code>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub error: Option<String>,
    #[serde(flatten)]
    pub fields: Fields,
    #[serde(default)]
    pub duration_ms: u64,
    #[serde(default)]
    pub timeout_seconds: u64,
    #[serde(rename = "_hint", default, skip_serializing_if = "Option::is_none")]
    pub hint: Option<String>,
}

impl Reply {
    /// The pictures beyond its own: those in `screenshots`, at the top or one level down.
    pub fn screenshots(&mut self) -> impl Iterator<Item = &mut Fields> {
        let lists = self
            .fields
            .iter_mut()
            .filter_map(|(name, value)| match name.as_str() {
                "screenshots" => value.as_array_mut(),
                _ => value.get_mut("screenshots")?.as_array_mut(),
            });
        lists
            .flatten()
            .filter_map(serde_json::Value::as_object_mut)
            .filter(|shot| shot.contains_key("localSafePath") || shot.contains_key("localFullPath"))
    }

    /// Wraps a verb's result. Envelope fields that the result sets, such as `success` or `_hint`, win.
    pub fn of(output: impl Serialize) -> Self {
        let wrap = || {
            let mut fields = match serde_json::to_value(output)? {
                Value::Object(fields) => fields,
                Value::Null => Fields::new(),
                other => Fields::from_iter([("result".to_owned(), other)]),
            };
            fields.entry("status").or_insert("ok".into());
            let success = fields.entry("success").or_insert(true.into()).clone();
            fields.insert("ok".to_owned(), success);
            serde_json::from_value(Value::Object(fields))
        };
        wrap().unwrap_or_else(|cause| Error::internal(cause).into())
    }

    /// The answers of several desktops to one call.
    pub fn broadcast(results: Vec<(String, Self)>) -> Self {
        let total = results.len();
        let ok = results.iter().filter(|(_, reply)| reply.success).count();
        let names: Vec<_> = results.iter().map(|(name, _)| name.clone()).collect();
        let results: Fields = results
            .into_iter()
            .map(|(name, reply)| (name, json!(reply)))
            .collect();
        Self::of(json!({
            "success": ok == total,
            "broadcast": true,
            "targets": names,
            "results": results,
            "summary": { "total": total, "ok": ok, "failed": total - ok },
        }))
    }

    pub fn succeeded(&self) -> bool {
        self.success
    }

    /// Turns this into a failure, keeping the verb's fields.
    pub fn fail(&mut self, error: Error) {
        self.status = error.code.status();
        (self.success, self.ok) = (false, false);
        self.error_code = Some(error.code);
        self.error = Some(error.message);
        self.hint = error.hint;
        self.fields.extend(*error.fields);
    }

    pub fn set(&mut self, name: &str, value: impl Serialize) {
        self.fields
            .insert(name.to_owned(), serde_json::to_value(value).unwrap_or_default());
    }

    /// The length of its JSON, in bytes.
    pub fn size(&self) -> usize {
        json_size(self)
    }

    /// Leaves out its largest fields until it takes about `max_bytes` or less. It is then a failure that names them.
    pub fn cut_to(&mut self, max_bytes: usize) {
        let mut size = self.size();
        if size <= max_bytes {
            return;
        }
        let mut largest_first: Vec<_> = self
            .fields
            .iter()
            .map(|(name, value)| (json_size(&(name, value)), name.clone()))
            .collect();
        largest_first.sort_by(|a, b| b.cmp(a));
        let mut omitted = Vec::new();
        for (field_size, name) in largest_first {
            if size <= max_bytes {
                break;
            }
            self.fields.shift_remove(&name);
            size = size.saturating_sub(field_size);
            omitted.push(clipped(&name, 80));
        }
        omitted.truncate(MAX_OMITTED_NAMES);
        let outcome = match &self.error {
            Some(error) => format!("The call failed: {}", clipped(error, 500)),
            None if self.success => "The call succeeded.".to_owned(),
            None => "The call ran, and was unsuccessful.".to_owned(),
        };
        let message =
            format!("{outcome} Its reply was over {} MiB, and has been cut.", max_bytes >> 20);
        self.fail(
            Error::new(Code::TOO_LARGE, message)
                .with("omitted", omitted)
                .hint("Ask for less at once."),
        );
    }

    /// The verb's fields as a type, or the failure.
    pub fn into_result<T: serde::de::DeserializeOwned>(self) -> Result<T> {
        match self.error_code {
            Some(code) => Err(Error {
                code,
                message: self.error.unwrap_or_default(),
                hint: self.hint,
                fields: Box::new(self.fields),
            }),
            None => serde_json::from_value(Value::Object(self.fields))
                .map_err(|cause| Error::new(Code::PROTOCOL, format!("Unexpected reply: {cause}."))),
        }
    }
}

/// Measures a value's JSON without keeping it.
fn json_size(value: &impl Serialize) -> usize {
    struct Counter(usize);
    impl std::io::Write for Counter {
        fn write(&mut self, bytes: &[u8]) -> std::io::Result<usize> {
            self.0 += bytes.len();
            Ok(bytes.len())
        }

        fn flush(&mut self) -> std::io::Result<()> {
            Ok(())
        }
    }
    let mut counter = Counter(0);
    // Neither the counter nor JSON's own values can fail.
    let _ = serde_json::to_writer(&mut counter, value);
    counter.0
}

impl From<Error> for Reply {
    fn from(error: Error) -> Self {
        let mut reply = Self {
            status: Status::Error,
            success: false,
            ok: false,
            error_code: None,
            error: None,
            fields: Fields::new(),
            duration_ms: 0,
            timeout_seconds: 0,
            hint: None,
        };
        reply.fail(error);
        reply
    }
}

impl<T: Serialize> From<Result<T>> for Reply {
    fn from(result: Result<T>) -> Self {
        result.map_or_else(Self::from, Self::of)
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
        reply.cut_to(whole.size());
        assert_eq!(reply, whole);
        reply.cut_to(2000);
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
