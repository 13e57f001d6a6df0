//! One run of the agent's CLI, and assertions on its reply.

use std::fs::File;
use std::ops::Deref;
use std::process::{Command, ExitStatus};

use serde_json::Value;
use tempfile::TempDir;

use crate::files::{read, scratch};
use crate::process::Process;
use crate::procfs::peak_memory_mb;
use crate::wait::{wait_for, wait_until};

const STDOUT_FILE: &str = "out";
const STDERR_FILE: &str = "err";

/// A run of the CLI that has started and has not been waited for.
pub struct PendingCall {
    /// The CLI's process, which a test may signal or kill.
    pub process: Process,
    output_folder: TempDir,
}

impl PendingCall {
    /// Starts a CLI command, and captures its output.
    pub fn start(command: &mut Command) -> Self {
        let output_folder = scratch();
        let stdout = File::create(output_folder.path().join(STDOUT_FILE)).unwrap();
        let stderr = File::create(output_folder.path().join(STDERR_FILE)).unwrap();
        let process = Process::spawn(command.stdout(stdout).stderr(stderr));
        Self { process, output_folder }
    }

    /// Returns what the CLI has written to standard error so far.
    pub fn stderr(&self) -> String {
        read(self.output_folder.path().join(STDERR_FILE))
    }

    /// Waits until the CLI reports that the owner is being asked for permission.
    #[track_caller]
    pub fn wait_for_prompt(self) -> Self {
        wait_until("the call to wait on a prompt", || {
            self.stderr().contains("Waiting for the owner")
        });
        self
    }

    /// Waits for the CLI to exit, checks what holds for every reply, and returns the reply.
    #[track_caller]
    pub fn finish(mut self) -> Reply {
        // A process's peak memory cannot be read after it exits, so it is sampled on the way.
        let mut peak_mb = 0;
        let status = wait_for("the CLI to end", || {
            peak_mb = peak_memory_mb(self.process.id()).unwrap_or(peak_mb);
            self.process.child.try_wait().unwrap()
        });

        let stdout = read(self.output_folder.path().join(STDOUT_FILE));
        let stderr = self.stderr();
        let Ok(json) = serde_json::from_str(&stdout) else {
            panic!("not JSON: {stdout}\n{stderr}");
        };
        assert_common_fields(&json, status);

        Reply { json, stderr, peak_memory_mb: peak_mb }
    }
}

/// Asserts that a reply has the fields that all replies have, and agrees with the exit status.
#[track_caller]
fn assert_common_fields(reply: &Value, status: ExitStatus) {
    assert_eq!(reply["success"], status.success(), "{reply}");
    assert_eq!(reply["ok"], status.success(), "{reply}");
    assert!(reply["durationMs"].is_u64(), "{reply}");
    assert!(reply["timeoutSeconds"].is_u64(), "{reply}");
    assert!(reply["status"].is_string(), "{reply}");
}

/// The result of one run of the CLI. Index it, as in `reply["path"]`, to read its JSON.
#[derive(Debug)]
pub struct Reply {
    json: Value,
    /// Everything that the CLI wrote to standard error.
    pub stderr: String,
    /// The CLI's peak resident memory, as last sampled before it exited.
    pub peak_memory_mb: u64,
}

impl Reply {
    /// Asserts that the call succeeded.
    #[track_caller]
    pub fn ok(self) -> Self {
        assert_eq!(self["success"], true, "{}", self.json);
        self
    }

    /// Asserts that the call failed with this error code.
    #[track_caller]
    pub fn fails(self, code: &str) -> Self {
        assert_eq!(self["errorCode"], code, "{}", self.json);
        self
    }

    /// Asserts that the error message or the hint contains `text`.
    #[track_caller]
    pub fn error_contains(self, text: &str) -> Self {
        let error = self["error"].as_str().unwrap_or_default();
        let hint = self["_hint"].as_str().unwrap_or_default();
        let message = format!("{error} {hint}");
        assert!(message.contains(text), "{text:?} is not in {}", self.json);
        self
    }

    /// Returns a field that must be a string.
    #[track_caller]
    pub fn text(&self, field: &str) -> String {
        let Some(text) = self[field].as_str() else {
            panic!("no {field} in {}", self.json);
        };
        text.to_owned()
    }

    /// Returns `field` from each object in the array `list`, as text.
    #[track_caller]
    pub fn column(&self, list: &str, field: &str) -> Vec<String> {
        let Some(rows) = self[list].as_array() else {
            panic!("no {list} in {}", self.json);
        };
        rows.iter().map(|row| unquoted(&row[field])).collect()
    }
}

impl Deref for Reply {
    type Target = Value;

    fn deref(&self) -> &Value {
        &self.json
    }
}

/// Returns a string's own text, and any other value's JSON.
fn unquoted(value: &Value) -> String {
    match value {
        Value::String(text) => text.clone(),
        other => other.to_string(),
    }
}
