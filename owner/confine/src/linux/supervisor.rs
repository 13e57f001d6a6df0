//! The loop that serves one sandbox, from `init`'s first message until every process has gone.

use std::fs::File;
use std::io::{self, PipeReader, Write};
use std::os::fd::{AsFd, AsRawFd, BorrowedFd, OwnedFd};
use std::os::unix::net::{UnixListener, UnixStream};
use std::path::Path;
use std::sync::Arc;

use adom_changes::paths;
use adom_log::LogError;
use adom_os::seccomp::{Answer, Listener};
use adom_protocol::{Code, Error, Result};
use rustix::event::{PollFd, PollFlags, Timespec};
use rustix::fs::{Mode, OFlags, ResolveFlags};
use rustix::io::Errno;
use rustix::process::Signal;

use super::bubblewrap::OwnMount;
use super::caller::{Caller, open_related_process};
use super::connections::{Connections, read_address};
use super::file_calls::FileCalls;
use super::handover::{Handles, Orders, SOCKET_NAME};
use super::syscall::Call;
use crate::obstacle::{Obstacle, Obstacles};
use crate::own_folders::OwnFolders;
use crate::proxy;

const NO_WAIT: Timespec = Timespec { tv_sec: 0, tv_nsec: 0 };
/// How long killed processes may take to go. One that is stuck in a disk's driver can take longer.
const KILL_TIMEOUT: Timespec = Timespec { tv_sec: 2, tv_nsec: 0 };

/// What a supervisor is made of.
pub struct Parts<'a> {
    pub orders: Orders,
    pub files: FileCalls<'a>,
    pub own: OwnFolders,
    pub own_mounts: Vec<OwnMount>,
    pub obstacles: Obstacles,
    /// The pipe that closes when the command has ended.
    pub stop: PipeReader,
}

/// What serves one confined command.
pub struct Supervisor<'a> {
    parts: Parts<'a>,
    /// The socket to which `init` connects.
    socket: UnixListener,
}

/// A sandbox whose `init` has connected. Dropping this kills all of its processes.
struct Sandbox {
    /// The sandbox's process number 1, whose end is the end of all the others.
    first_process: OwnedFd,
    root: OwnedFd,
    system_calls: Arc<Listener>,
}

/// What a wait has ended with.
#[derive(PartialEq, Eq)]
enum Event {
    Readable,
    /// The other end has closed, or for a sandbox's system calls, every process has gone.
    Closed,
    Stopped,
}

impl<'a> Supervisor<'a> {
    pub(super) fn new(parts: Parts<'a>) -> Result<Self> {
        // A socket's path can be only about 100 bytes long, so its folder is named by a descriptor.
        let folder = File::open(parts.own.running.path())?;
        let path = format!("/proc/self/fd/{}/{SOCKET_NAME}", folder.as_raw_fd());
        Ok(Self { socket: UnixListener::bind(path)?, parts })
    }

    /// Serves the command until its [`Stop`](crate::Stop) is dropped or it has ended. It blocks.
    ///
    /// The proxy runs on the Tokio runtime that this thread has entered. Without one, the command
    /// has no network. When this returns, none of the command's processes is left.
    pub fn run(self) -> Result<()> {
        let Self { mut parts, socket } = self;
        if wait(socket.as_fd(), &parts.stop)? == Event::Stopped {
            // bubblewrap has failed, and has said why on the command's standard error.
            return Ok(());
        }
        let (mut connection, _) = socket.accept()?;
        drop(socket);

        let handles = Handles::receive(&connection)?;
        let sandbox = Sandbox::of(&connection, handles.system_calls)?;
        sandbox.check_shows(parts.files.folder())?;
        let _proxy = proxy::start(handles.proxy, &parts.obstacles)?;
        connection.write_all(&serde_json::to_vec(&parts.orders).map_err(Error::internal)?)?;
        drop(connection);

        let outcome = answer_calls(&mut parts, &sandbox);
        if !sandbox.wait_until_empty(&NO_WAIT) {
            parts.obstacles.add(Obstacle::Background);
        }
        drop(sandbox);
        parts.files.install_drafts();
        Ok(outcome?)
    }
}

fn answer_calls(parts: &mut Parts<'_>, sandbox: &Sandbox) -> io::Result<()> {
    let listener = &sandbox.system_calls;
    let connections = Connections {
        listener: listener.clone(),
        own_mounts: parts.own_mounts.clone().into(),
        obstacles: parts.obstacles.clone(),
        clone_counter: Arc::default(),
    };

    while wait(listener.as_fd(), &parts.stop)? == Event::Readable {
        let notification = match listener.receive() {
            Ok(notification) => notification,
            // The call was interrupted, or its thread was killed, before it could be taken.
            Err(cause) if cause.kind() == io::ErrorKind::NotFound => continue,
            Err(cause) if cause.kind() == io::ErrorKind::Interrupted => continue,
            Err(cause) => return Err(cause),
        };
        parts.files.install_drafts();

        let caller = Caller { thread: notification.thread, root: sandbox.root.as_fd() };
        let answer = match Call::decode(&notification) {
            Some(Call::File(call)) => parts.files.answer(caller, call),
            Some(Call::Connect { socket, address, length }) => {
                let address = read_address(caller, address, length);
                connections.begin(notification, caller, socket, address);
                continue;
            }
            None => Answer::Failed(libc::ENOSYS),
        };
        listener
            .answer(&notification, answer)
            .or_debug("a supervised thread has gone");
    }
    Ok(())
}

impl Sandbox {
    /// Finds the sandbox of the `init` that is at the other end of `connection`.
    fn of(connection: &UnixStream, system_calls: OwnedFd) -> io::Result<Self> {
        let init = rustix::net::sockopt::socket_peercred(connection)?.pid.as_raw_pid();
        Ok(Self {
            first_process: open_related_process(init as u32, "PPid")?,
            root: File::open(format!("/proc/{init}/root"))?.into(),
            system_calls: Arc::new(Listener::new(system_calls)),
        })
    }

    /// Fails unless the sandbox has the real `folder`. bubblewrap follows links, so another command
    /// could have led it elsewhere by swapping a link for a folder on the way.
    fn check_shows(&self, folder: &Path) -> Result<()> {
        let flags = OFlags::PATH | OFlags::CLOEXEC;
        let inside =
            rustix::fs::openat2(&self.root, folder, flags, Mode::empty(), ResolveFlags::IN_ROOT);
        let inside =
            rustix::fs::fstat(inside.map_err(io::Error::from)?).map_err(io::Error::from)?;
        let real = rustix::fs::fstat(paths::open_folder(folder)?).map_err(io::Error::from)?;
        if inside.st_dev != real.st_dev || inside.st_ino != real.st_ino {
            let message = "The folder was replaced while the command was starting.";
            return Err(Error::new(Code::FILE_CHANGED, message));
        }
        Ok(())
    }

    /// Says whether every process of the command has gone within `timeout`.
    fn wait_until_empty(&self, timeout: &Timespec) -> bool {
        // With no flags, only the end of the last process ends the wait.
        let mut waited = [PollFd::new(&*self.system_calls, PollFlags::empty())];
        let outcome = rustix::event::poll(&mut waited, Some(timeout));
        outcome.is_ok() && waited[0].revents().contains(PollFlags::HUP)
    }
}

impl Drop for Sandbox {
    fn drop(&mut self) {
        // An empty sandbox ends by itself. Killing it now could lose the command's exit code.
        if self.wait_until_empty(&NO_WAIT) {
            return;
        }
        let killed = rustix::process::pidfd_send_signal(&self.first_process, Signal::KILL);
        killed
            .map_err(io::Error::from)
            .or_debug("a sandbox has ended already");
        if !self.wait_until_empty(&KILL_TIMEOUT) {
            tracing::warn!("a confined process has not ended though it was killed");
        }
    }
}

/// Waits until `source` has something to read or has closed, or until `stop` closes.
fn wait(source: BorrowedFd<'_>, stop: &PipeReader) -> io::Result<Event> {
    let mut waited = [PollFd::new(&source, PollFlags::IN), PollFd::new(stop, PollFlags::IN)];
    while let Err(cause) = rustix::event::poll(&mut waited, None) {
        if cause != Errno::INTR {
            return Err(cause.into());
        }
    }

    let [source_events, stop_events] = waited.map(|descriptor| descriptor.revents());
    if !stop_events.is_empty() {
        Ok(Event::Stopped)
    } else if source_events.contains(PollFlags::IN) {
        Ok(Event::Readable)
    } else {
        Ok(Event::Closed)
    }
}
