//! Child processes that end with the test that started them.

use std::fs::File;
use std::path::Path;
use std::process::{Child, Command, ExitStatus};
use std::time::Duration;

use adom_log::LogError;

use crate::wait::wait_for;

/// A process that is asked to stop is checked this many times, and then killed.
const MAX_STOP_CHECKS: u32 = 500;
const STOP_CHECK_INTERVAL: Duration = Duration::from_millis(10);

/// A child process that is stopped when this is dropped.
pub struct Process {
    /// The process itself, through which a test reaches its pipes.
    pub child: Child,
}

impl Process {
    /// Starts a command.
    pub fn spawn(command: &mut Command) -> Self {
        match command.spawn() {
            Ok(child) => Self { child },
            Err(error) => panic!("cannot run {command:?}: {error}"),
        }
    }

    /// Starts a command whose standard output and standard error both go to a new file.
    pub(crate) fn spawn_with_log(command: &mut Command, log_path: &Path) -> Self {
        let stderr = File::create(log_path).unwrap();
        let stdout = stderr.try_clone().unwrap();
        Self::spawn(command.stdout(stdout).stderr(stderr))
    }

    /// Returns the process ID.
    pub fn id(&self) -> u32 {
        self.child.id()
    }

    /// Returns whether the process has yet to exit.
    pub fn is_running(&mut self) -> bool {
        self.child.try_wait().unwrap().is_none()
    }

    /// Waits for the process to exit by itself.
    #[track_caller]
    pub fn wait(&mut self) -> ExitStatus {
        wait_for("a process to end", || self.child.try_wait().unwrap())
    }

    /// Kills the process at once, as a crash would, and waits until it is gone.
    pub fn kill(&mut self) {
        self.child.kill().or_debug("cannot kill a child process");
        self.child.wait().or_debug("cannot reap a child process");
    }

    /// Sends SIGTERM, and gives the process a few seconds to exit.
    fn ask_to_stop(&mut self) {
        signal(self.id(), "TERM");
        for _ in 0..MAX_STOP_CHECKS {
            if !self.is_running() {
                return;
            }
            std::thread::sleep(STOP_CHECK_INTERVAL);
        }
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        // Asking first lets the process stop its own children.
        if self.is_running() {
            self.ask_to_stop();
        }
        self.kill();
    }
}

/// Sends a signal, such as `KILL` or `STOP`. It does nothing if the process has already exited.
pub fn signal(pid: u32, name: &str) {
    let script = format!("kill -{name} {pid} 2>/dev/null");
    let status = Command::new("sh").arg("-c").arg(script).status();
    status.or_warn("cannot run kill");
}
