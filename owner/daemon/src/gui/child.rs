//! A process of the window program, and the lines of JSON on its pipes.
//!
//! The *window program* is `adom-bridge-window`, which draws everything that the daemon shows.

use std::io;
use std::process::Stdio;
use std::sync::Arc;
use std::time::Duration;

use adom_log::LogError;
use adom_platform::{Desktop, WindowSystem};
use adom_protocol::{Code, Error, Result};
use serde::Serialize;
use serde::de::DeserializeOwned;
use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader, Lines};
use tokio::process::{Child, ChildStdin, ChildStdout, Command};

use crate::support::system::DesktopEnv;
use crate::support::wait::wait_at_most;

/// How long a process whose input has been closed may take to end by itself.
const EXIT_TIMEOUT: Duration = Duration::from_secs(2);

/// How many messages may wait to be written to a process. A process that is this far behind has
/// hung.
pub const QUEUE_LENGTH: usize = 256;

/// Starts processes of the window program on the daemon's desktop.
#[derive(Clone)]
pub struct Launcher {
    /// The desktop that the processes show their windows on.
    pub desktop: Arc<Desktop>,
    /// The environment variables that make a process use that desktop.
    pub desktop_env: Arc<DesktopEnv>,
}

/// A running process of the window program. It ends when `writer` is dropped.
pub struct GuiProcess {
    /// The process, which [`reap`] waits for.
    pub child: Child,
    /// Its standard input.
    pub writer: MessageWriter,
    /// Its standard output.
    pub reader: MessageReader,
}

impl Launcher {
    /// Starts the window program with one argument, which says what it is to show.
    pub fn spawn(&self, argument: &str) -> Result<GuiProcess> {
        if self.desktop.window_system() == WindowSystem::Headless {
            return Err(Error::new(Code::NO_DISPLAY, "The desktop has no screen to show that on."));
        }
        let program =
            adom_os::sibling_executable(adom_os::current_executable()?, adom_os::WINDOW_PROGRAM);
        let mut command = std::process::Command::new(&program);
        command.arg(argument).stdin(Stdio::piped()).stdout(Stdio::piped());
        adom_os::set_env(&mut command, self.desktop_env.iter());
        adom_os::new_session(&mut command);

        let spawned = Command::from(command).spawn();
        let mut child = spawned.map_err(|cause| Error::io(program.display(), cause))?;
        let no_pipe = || Error::internal("the window has no pipes");
        let stdin = child.stdin.take().ok_or_else(no_pipe)?;
        let stdout = child.stdout.take().ok_or_else(no_pipe)?;
        Ok(GuiProcess {
            child,
            writer: MessageWriter(stdin),
            reader: MessageReader(BufReader::new(stdout).lines()),
        })
    }
}

/// Writes messages to a process.
pub struct MessageWriter(ChildStdin);

impl MessageWriter {
    /// Writes one message. It fails once the process has gone.
    pub async fn send(&mut self, message: &impl Serialize) -> io::Result<()> {
        let mut line = serde_json::to_vec(message)?;
        line.push(b'\n');
        self.0.write_all(&line).await
    }
}

/// Reads messages from a process.
pub struct MessageReader(Lines<BufReader<ChildStdout>>);

impl MessageReader {
    /// Reads the next message, or returns `None` once the process has gone.
    pub async fn next<T: DeserializeOwned>(&mut self) -> Option<T> {
        loop {
            let read = self.0.next_line().await;
            let line = read.or_warn("cannot read from a window's process").flatten()?;
            // The process's libraries may print lines of their own.
            let message = serde_json::from_str(&line).or_debug("a window printed a stray line");
            if message.is_some() {
                return message;
            }
        }
    }
}

/// Waits for a process whose input has been closed, and says whether it exited with success.
///
/// A process that takes too long is killed.
pub async fn reap(mut child: Child) -> bool {
    let status = wait_at_most(EXIT_TIMEOUT, child.wait()).await;
    // This does no harm if the process has already exited.
    child.kill().await.or_debug("cannot kill a window's process");
    matches!(status, Some(Ok(status)) if status.success())
}
