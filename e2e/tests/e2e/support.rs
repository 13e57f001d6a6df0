//! Small helpers for the tests that run commands.

use adom_e2e::{Desktop, wait_for};
use serde_json::{Value, json};

/// A line of shell that waits until the test makes the file `go` in the owner's home.
pub const UNTIL_GO: &str = "until [ -e ~/go ]; do sleep 0.05; done";

/// Makes the arguments of `shell_execute`, with the reason that a prompt needs.
pub fn command(line: &str) -> Value {
    json!({ "command": line, "reason": "Needed for a test." })
}

/// Waits for a command to write its process id into `file`, in the owner's home, and returns it.
#[track_caller]
pub fn pid_in(desktop: &Desktop, file: &str) -> u32 {
    wait_for("a process id", || {
        let line = desktop.read(file);
        line.strip_suffix('\n')?.parse().ok()
    })
}
