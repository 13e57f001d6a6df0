//! The running of a helper program that might hang, as any program can on a dead network disk.

use std::io;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

const TIMEOUT: Duration = Duration::from_secs(5);
const POLL_INTERVAL: Duration = Duration::from_millis(2);

/// Runs the command until it ends, whatever its exit status, and kills it if it takes too long.
pub fn run_with_timeout(command: &mut Command) -> io::Result<()> {
    let mut child = command.stdin(Stdio::null()).stderr(Stdio::null()).spawn()?;
    let started = Instant::now();
    loop {
        let status = child.try_wait()?;
        if status.is_some() {
            return Ok(());
        }
        if started.elapsed() > TIMEOUT {
            child.kill()?;
            // A process that waits on a dead disk may not end for a long time, even when killed.
            std::thread::spawn(move || child.wait());
            return Err(io::ErrorKind::TimedOut.into());
        }
        std::thread::sleep(POLL_INTERVAL);
    }
}
