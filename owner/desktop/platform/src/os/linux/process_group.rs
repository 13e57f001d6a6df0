//! A process group that cannot outlive this process, even if that is ended by SIGKILL.
//!
//! A shell, called the watcher, leads the group and waits for its standard input to close. It then
//! ends the group's programs and removes their folder. No matter how this process ends, the kernel
//! closes that input. Linux's parent-death signal would not be enough, because it fires when the
//! spawning *thread* ends, and it removes no files.

use std::io::{self, Read};
use std::net::Shutdown;
use std::os::fd::OwnedFd;
use std::os::unix::net::UnixStream;
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Child, Command};
use std::time::Duration;

use adom_log::LogError;
use rustix::process::{Pid, Signal, kill_process_group};

/// The script of the group's leader. `$0` is the folder to remove, and `$@` is the command.
const WATCHER_SCRIPT: &str = concat!(
    // The command runs in the background.
    r#""$@" & "#,
    // The watcher closes its own copy of standard output, so that a reader sees the end of the
    // output if the command dies.
    "exec >/dev/null; ",
    // The watcher has to survive the signal that it sends to its own group below.
    "trap '' TERM; ",
    // `read` returns when our process closes the other end of the socket, or dies.
    "read -r _; ",
    // The process id 0 stands for the whole group.
    "kill 0; wait; ",
    r#"rm -rf -- "$0""#,
);
/// How long the programs have to end by themselves before they are killed.
const EXIT_TIMEOUT: Duration = Duration::from_secs(3);

/// Programs that end when this is dropped, or when this process ends in any way.
#[derive(Debug)]
pub struct ProcessGroup {
    /// Our end of the socket that is the watcher's standard input.
    watcher_input: UnixStream,
    /// The shell that leads the group and runs its first program.
    watcher: Child,
    /// The programs that were added later.
    members: Vec<Child>,
}

impl ProcessGroup {
    /// Starts a group with its first program, whose arguments and output `configure` sets.
    ///
    /// `folder` is removed when the group ends.
    pub fn spawn(
        program: &Path,
        folder: &Path,
        configure: impl FnOnce(&mut Command),
    ) -> io::Result<Self> {
        let (watcher_input, far_end) = UnixStream::pair()?;
        watcher_input.set_read_timeout(Some(EXIT_TIMEOUT))?;

        let mut command = Command::new("/bin/sh");
        command.args(["-c", WATCHER_SCRIPT]).arg(folder).arg(program);
        command.stdin(OwnedFd::from(far_end));
        let new_group = 0;
        command.process_group(new_group);
        configure(&mut command);

        let watcher = command.spawn()?;
        Ok(Self { watcher_input, watcher, members: Vec::new() })
    }

    /// Starts another program in the group.
    pub fn spawn_member(&mut self, mut command: Command) -> io::Result<()> {
        let member = command.process_group(self.id().as_raw_pid()).spawn()?;
        self.members.push(member);
        Ok(())
    }

    fn id(&self) -> Pid {
        Pid::from_child(&self.watcher)
    }
}

impl Drop for ProcessGroup {
    fn drop(&mut self) {
        self.watcher_input
            .shutdown(Shutdown::Write)
            .or_debug("cannot tell a process group to end");
        // This read waits until the watcher exits, or until `EXIT_TIMEOUT` has passed.
        self.watcher_input
            .read_to_end(&mut Vec::new())
            .or_warn("a process group did not end in time");

        // Until the watcher is reaped, the group's id cannot have been given to another group.
        kill_process_group(self.id(), Signal::KILL).or_debug("cannot kill a process group");
        for member in &mut self.members {
            member.wait().or_warn("cannot reap a member of a process group");
        }
        self.watcher
            .wait()
            .or_warn("cannot reap the leader of a process group");
    }
}
