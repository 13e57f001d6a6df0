//! The `Log` and `Inspector` domains: the browser's own messages about a page, and its crashes.

use serde::de::IgnoredAny;
use serde::{Deserialize, Serialize};

use crate::cdp::command::Command;

/// Starts the reports of what the browser itself writes to the console.
#[derive(Serialize)]
pub struct EnableLog {}

impl Command for EnableLog {
    const METHOD: &'static str = "Log.enable";
    type Reply = IgnoredAny;
}

/// Starts the reports of crashes.
#[derive(Serialize)]
pub struct EnableInspector {}

impl Command for EnableInspector {
    const METHOD: &'static str = "Inspector.enable";
    type Reply = IgnoredAny;
}

/// A console message from the browser itself, such as one about a failed request.
#[derive(Deserialize)]
pub struct LogEntry {
    /// The message's severity, such as `warning` or `error`.
    pub level: String,
    pub text: String,
    /// The address that the message is about. It may be empty.
    #[serde(default)]
    pub url: String,
}
