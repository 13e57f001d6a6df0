//! The result of one of `doctor`'s checks.

use adom_protocol::Error;
use schemars::JsonSchema;
use serde::Serialize;

const GENERAL_FIX: &str = "Put that right, and run `adom-desktop doctor` again.";

#[derive(Serialize, JsonSchema)]
pub struct Check {
    /// What was checked, such as relay, link, version or a bridge.
    #[serde(rename = "check")]
    pub subject: String,
    /// The desktop that it was checked on.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub desktop: Option<String>,
    /// How the check came out.
    pub result: Verdict,
    /// What was found.
    pub detail: String,
    /// What to do about a warning or a failure.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub fix: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Verdict {
    Ok,
    Warning,
    Failed,
}

impl Check {
    pub fn ok(subject: &str, detail: impl Into<String>) -> Self {
        Self {
            subject: subject.into(),
            desktop: None,
            result: Verdict::Ok,
            detail: detail.into(),
            fix: None,
        }
    }

    pub fn warning(subject: &str, detail: impl Into<String>, fix: impl Into<String>) -> Self {
        Self {
            result: Verdict::Warning,
            fix: Some(fix.into()),
            ..Self::ok(subject, detail)
        }
    }

    pub fn failed(subject: &str, detail: impl Into<String>, fix: impl Into<String>) -> Self {
        Self {
            result: Verdict::Failed,
            fix: Some(fix.into()),
            ..Self::ok(subject, detail)
        }
    }

    /// Makes a failure whose fix is the error's hint.
    pub fn from_error(subject: &str, error: Error) -> Self {
        let fix = error.hint.unwrap_or_else(|| GENERAL_FIX.into());
        Self::failed(subject, error.message, fix)
    }

    pub fn with_result(self, result: Verdict) -> Self {
        Self { result, ..self }
    }

    pub fn on_desktop(self, desktop: Option<String>) -> Self {
        Self { desktop, ..self }
    }
}
