//! A process of the window program, and the lines of JSON on its pipes. It ends when its input does.

use std::process::Stdio;

use adom_protocol::{Code, Error, Result};
use serde::Serialize;
use serde::de::DeserializeOwned;
use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader, Lines};
use tokio::process::{Child, ChildStdin, ChildStdout, Command};

use crate::Daemon;

pub struct Writer(ChildStdin);
pub struct Reader(Lines<BufReader<ChildStdout>>);

pub fn spawn(daemon: &Daemon, role: &str) -> Result<(Child, Writer, Reader)> {
    if daemon.desktop.session() == "none" {
        return Err(Error::new(Code::NO_DISPLAY, "The desktop has no screen to show that on."));
    }
    let program = adom_os::sibling(adom_os::program()?, adom_os::WINDOW_PROGRAM);
    let mut command = std::process::Command::new(&program);
    adom_os::set_env(
        command.arg(role).stdin(Stdio::piped()).stdout(Stdio::piped()),
        daemon.desktop_env(),
    );
    adom_os::new_session(&mut command);
    let mut child = Command::from(command)
        .spawn()
        .map_err(|cause| Error::io(program.display(), cause))?;
    let (input, output) = child
        .stdin
        .take()
        .zip(child.stdout.take())
        .ok_or_else(|| Error::internal("the window has no pipes"))?;
    Ok((child, Writer(input), Reader(BufReader::new(output).lines())))
}

impl Writer {
    /// `None` once the process has gone.
    pub async fn send(&mut self, message: &impl Serialize) -> Option<()> {
        let mut line = serde_json::to_vec(message).ok()?;
        line.push(b'\n');
        self.0.write_all(&line).await.ok()
    }
}

impl Reader {
    /// `None` once the process has gone. What its libraries print is passed over.
    pub async fn next<T: DeserializeOwned>(&mut self) -> Option<T> {
        loop {
            if let Ok(message) = serde_json::from_str(&self.0.next_line().await.ok()??) {
                return Some(message);
            }
        }
    }
}

/// Gives a process whose input has been closed a moment to tidy up. Says whether it ended well.
pub async fn reap(mut child: Child) -> bool {
    let status = tokio::time::timeout(std::time::Duration::from_secs(2), child.wait()).await;
    let _ = child.kill().await;
    matches!(status, Ok(Ok(status)) if status.success())
}
