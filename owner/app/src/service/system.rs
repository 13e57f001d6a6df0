//! The steps that installing the service takes on every system.

use std::path::Path;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use adom_daemon::StateLock;
use adom_os::Home;
use adom_protocol::args::Nothing;
use anyhow::{Context, Result, ensure};

use crate::client::Client;

const STOP_TIMEOUT: Duration = Duration::from_secs(30);
const POLL_INTERVAL: Duration = Duration::from_millis(50);

/// Ends any daemon that is running, because it would keep the service's daemon from starting.
pub fn stop_daemon(home: &Home) -> Result<()> {
    let client = Client::connect(home)?;
    if !client.is_running() {
        return Ok(());
    }
    client.call_verb("desktop_shutdown", Nothing {})?;

    let deadline = Instant::now() + STOP_TIMEOUT;
    loop {
        let has_ended = StateLock::try_take(home)?.is_some();
        if has_ended {
            return Ok(());
        }
        ensure!(Instant::now() < deadline, "the running daemon did not end");
        std::thread::sleep(POLL_INTERVAL);
    }
}

/// Runs one of the system's own programs, and returns what it printed.
pub fn run_tool(program: &str, args: &[&str]) -> Result<String> {
    let mut command = Command::new(adom_os::system_program(program));
    command.args(args).stdin(Stdio::null());
    let output = command.output().with_context(|| format!("cannot run {program}"))?;

    let errors = String::from_utf8_lossy(&output.stderr);
    ensure!(output.status.success(), "{program} {} failed: {}", args.join(" "), errors.trim());
    Ok(String::from_utf8_lossy(&output.stdout).trim().to_owned())
}

/// Writes a file whole, and makes the folders above it.
pub fn write_file(file: &Path, content: &[u8]) -> Result<()> {
    if let Some(folder) = file.parent() {
        std::fs::create_dir_all(folder)?;
    }
    adom_os::store::write(file, content)?;
    Ok(())
}
