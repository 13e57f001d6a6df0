//! Gives a test a login session of its own: a process, a folder and an environment.

use std::fs::{self, File};
use std::os::unix::process::CommandExt;
use std::path::PathBuf;
use std::process::Stdio;

use rustix::io::Errno;
use rustix::process::{Pid, Signal, kill_process_group};

use crate::support::{is_child, this_test_in_child};

/// The variables that name the two buses. Each bus's socket is named after its variable.
pub const BUS_VARIABLES: [&str; 2] = ["DBUS_SESSION_BUS_ADDRESS", "DBUS_SYSTEM_BUS_ADDRESS"];

/// Runs the calling test again in a session with these variables, and there runs `body`.
///
/// Whatever `body` starts ends with it.
pub fn in_session(variables: &[(&str, &str)], body: impl FnOnce()) {
    if is_child() {
        return body();
    }
    let temporary = tempfile::tempdir().unwrap();
    let folder = temporary.path();
    let log_path = folder.join("log");
    let log = File::create(&log_path).unwrap();

    let mut command = this_test_in_child();
    command
        .env("LANG", "C.UTF-8")
        .env("HOME", folder)
        .env("XDG_RUNTIME_DIR", folder);
    command.envs(variables.iter().copied());
    for variable in BUS_VARIABLES {
        command.env(variable, format!("unix:path={}/{variable}", folder.display()));
    }
    command.current_dir(folder).process_group(0);
    command
        .stdin(Stdio::null())
        .stdout(log.try_clone().unwrap())
        .stderr(log);

    let mut child = command.spawn().unwrap();
    let status = child.wait().unwrap();
    // This ends the services that the bus started, which are in the child's process group. If none
    // is left, the group is empty and the error is `SRCH`.
    let killed = kill_process_group(Pid::from_child(&child), Signal::KILL);
    assert!(matches!(killed, Ok(()) | Err(Errno::SRCH)), "{killed:?}");

    let log = fs::read(log_path).unwrap();
    let report = String::from_utf8_lossy(&log);
    // The child selects the test by its name. It would also succeed if that name matched no test,
    // so the count of passed tests is checked.
    assert!(status.success() && report.contains("1 passed"), "{report}");
}

/// Returns the session's folder, which is its home and holds its sockets.
pub fn folder() -> PathBuf {
    std::env::current_dir().unwrap()
}
