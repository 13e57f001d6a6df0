//! The summary and the suggestions that end each step of preparing a board for manufacture.

use schemars::JsonSchema;
use serde::Serialize;

/// The result fields that guide the caller to the next step.
#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Advice {
    /// A summary of the result.
    message: String,
    /// The verbs that usually come next.
    next_steps: &'static [&'static str],
}

impl Advice {
    /// Makes advice from a summary and the names of the next verbs.
    pub fn new(message: impl Into<String>, next_steps: &'static [&'static str]) -> Self {
        Self { message: message.into(), next_steps }
    }
}
