//! A process group that cannot outlive this process, even one ended by SIGKILL.
//!
//! A shell leads the group and waits for its standard input to close, which the kernel sees to however we
//! end. A parent-death signal would not do: it fires when the spawning *thread* ends, and tidies nothing.

use std::io::{self, Read};
use std::net::Shutdown;
use std::os::fd::OwnedFd;
use std::os::unix::net::UnixStream;
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Child, Command};
use std::time::Duration;

use rustix::process::{Pid, Signal, kill_process_group};

/// `$0` is the folder to remove and `$@` the command. The shell gives up its own copy of standard output,
/// so that the reader sees the end of it when the command dies.
const WATCHER: &str =
    r#""$@" & exec >/dev/null; trap '' TERM; read -r _; kill 0; wait; rm -rf -- "$0""#;
const EXIT_TIMEOUT: Duration = Duration::from_secs(3);

#[derive(Debug)]
pub(super) struct Tether {
    line: UnixStream,
    watcher: Child,
    others: Vec<Child>,
}

impl Tether {
    /// Starts the group's first program, whose arguments and output `configure` sets. `folder` is removed
    /// when the group ends.
    pub fn spawn(
        program: &Path,
        folder: &Path,
        configure: impl FnOnce(&mut Command),
    ) -> io::Result<Self> {
        let (line, far_end) = UnixStream::pair()?;
        line.set_read_timeout(Some(EXIT_TIMEOUT))?;
        let mut command = Command::new("/bin/sh");
        command
            .args(["-c", WATCHER])
            .args([folder, program])
            .stdin(OwnedFd::from(far_end))
            .process_group(0);
        configure(&mut command);
        Ok(Self { line, watcher: command.spawn()?, others: Vec::new() })
    }

    pub fn spawn_beside(&mut self, command: &mut Command) -> io::Result<()> {
        self.others
            .push(command.process_group(self.group().as_raw_pid()).spawn()?);
        Ok(())
    }

    fn group(&self) -> Pid {
        Pid::from_child(&self.watcher)
    }
}

impl Drop for Tether {
    fn drop(&mut self) {
        let _ = self.line.shutdown(Shutdown::Write);
        // The read ends when the watcher does. Until it is reaped, the group's id cannot be reused.
        let _ = self.line.read_to_end(&mut Vec::new());
        let _ = kill_process_group(self.group(), Signal::KILL);
        for child in self.others.iter_mut().chain([&mut self.watcher]) {
            let _ = child.wait();
        }
    }
}
