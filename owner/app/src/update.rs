//! The last steps of an update: trying the new version, putting it in place, and becoming it.
//!
//! The new version is *staged*: downloaded, but not yet in place. A [`Handover`] describes it. Its
//! *trial* is a start on a copy of the state folder, which shows that it works here.

use std::fs::File;
use std::path::Path;
use std::process::{Child, Command, ExitStatus, Stdio};
use std::time::{Duration, Instant};

use adom_daemon::update::Handover;
use adom_daemon::{Daemon, Settings, StateLock};
use adom_log::LogError;
use adom_os::Home;
use adom_platform::Desktop;
use adom_protocol::VERSION;
use adom_protocol::text::clipped;
use anyhow::{Context, Result, ensure};
use tempfile::TempDir;

use crate::bundled;
use crate::options::DaemonOptions;

const TRIAL_TIMEOUT: Duration = Duration::from_secs(60);
const POLL_INTERVAL: Duration = Duration::from_millis(20);
const MAX_QUOTED_BYTES: usize = 300;

/// Installs the staged release, once the daemon has shut down, and replaces this process with it.
///
/// If any step fails, the old version is put back and started again. Whichever version starts is
/// given `options`.
pub fn install_and_restart(
    home: &Home,
    state_lock: StateLock,
    handover: &Handover,
    state_copy: adom_protocol::Result<TempDir>,
    options: &DaemonOptions,
) -> Result<()> {
    if let Err(cause) = install(home, handover, state_copy, options) {
        roll_back(home, handover, &cause)?;
        drop(state_lock);
        return restart(options);
    }
    drop(state_lock);
    if let Err(cause) = restart(options) {
        // The new version cannot be started, so the old one is put back and started instead.
        roll_back(home, handover, &cause)?;
        return restart(options);
    }
    Ok(())
}

/// Tries the new version, and swaps it with the installed one. In the errors, "it" is the new one.
fn install(
    home: &Home,
    handover: &Handover,
    state_copy: adom_protocol::Result<TempDir>,
    options: &DaemonOptions,
) -> Result<()> {
    let state_copy = state_copy.context("the state cannot be copied for its trial")?;
    run_trial(handover, state_copy.path(), options)?;
    drop(state_copy);
    handover.installation.swap().context("it cannot be put in place")?;
    handover.forget_failure(home)?;
    Ok(())
}

fn roll_back(home: &Home, handover: &Handover, cause: &anyhow::Error) -> Result<()> {
    handover
        .installation
        .roll_back()
        .context("the old version cannot be put back")?;
    let noted = handover.note_failure(home, &format!("{cause:#}."));
    noted.or_warn("cannot record why the update failed");
    Ok(())
}

/// Replaces this process with whichever version is installed.
pub fn restart(options: &DaemonOptions) -> Result<()> {
    let mut daemon = Command::new(adom_os::current_executable()?);
    daemon.args(options.to_flags());
    adom_os::replace_process(&mut daemon)?;
    Ok(())
}

/// Has the new version run [`trial`] on a copy of the state, and checks the version that it prints.
fn run_trial(handover: &Handover, state_copy: &Path, options: &DaemonOptions) -> Result<()> {
    let stdout_file = state_copy.join("trial.out");
    let stderr_file = state_copy.join("trial.err");
    let mut command = Command::new(handover.installation.staged_daemon());
    command
        .arg("trial")
        .args(options.to_flags())
        .env("ADOM_HOME", state_copy);
    command.stdin(Stdio::null());
    command.stdout(File::create(&stdout_file)?);
    command.stderr(File::create(&stderr_file)?);

    let child = command.spawn().context("it cannot be run")?;
    let status = wait_or_kill(child)?;
    ensure!(status.success(), "it did not come up ({status}): {}", excerpt(&stderr_file)?);
    let version = excerpt(&stdout_file)?;
    ensure!(version == handover.version, "it is not the version that was signed");
    Ok(())
}

fn wait_or_kill(mut child: Child) -> Result<ExitStatus> {
    let deadline = Instant::now() + TRIAL_TIMEOUT;
    while Instant::now() < deadline {
        if let Some(status) = child.try_wait()? {
            return Ok(status);
        }
        std::thread::sleep(POLL_INTERVAL);
    }
    child.kill().or_warn("cannot end the update's trial");
    Ok(child.wait()?)
}

fn excerpt(file: &Path) -> Result<String> {
    let bytes = std::fs::read(file)?;
    Ok(clipped(String::from_utf8_lossy(&bytes).trim(), MAX_QUOTED_BYTES))
}

/// Starts up as far as can be done without anyone noticing, and prints the version.
///
/// During an update, the old release runs the new one as `adom-bridge trial`. So every release must
/// keep that command.
pub fn trial(home: &Home, options: DaemonOptions) -> Result<()> {
    let state_lock = StateLock::try_take(home)?.context("the state folder is in use")?;
    let settings = Settings {
        client_name: options.client_name,
        bundled_bridges: bundled::manifests_from_child()?,
        ..Settings::default()
    };
    let daemon = Daemon::open(&state_lock, settings, bundled::verbs(), Desktop::detect())?;
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    let any_port = Some(0);
    runtime.block_on(daemon.listen(any_port))?;
    adom_os::print_line(VERSION);
    Ok(())
}
