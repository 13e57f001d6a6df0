//! Putting a staged release in place, and becoming it.

use std::fs::File;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use adom_daemon::update::Handover;
use adom_daemon::{Daemon, Settings, StateLock};
use adom_os::Home;
use adom_platform::Desktop;
use adom_protocol::VERSION;
use adom_protocol::text::clipped;
use anyhow::{Context, Result, ensure};
use tempfile::TempDir;

use crate::options::Options;

const TO_COME_UP: Duration = Duration::from_secs(60);

/// The daemon has ended. Whichever version is installed after this, it is started with `options`.
pub fn update(
    home: &Home,
    state_lock: StateLock,
    handover: &Handover,
    copy: adom_protocol::Result<TempDir>,
    options: &Options,
) -> Result<()> {
    let become_installed = || -> Result<()> {
        Ok(adom_os::replace_process(Command::new(adom_os::program()?).args(options.words()))?)
    };
    let mut state_lock = Some(state_lock);
    let attempt = try_out(handover, copy, options).and_then(|()| {
        handover.installation.swap().context("it cannot be put in place")?;
        handover.forget_failure(home)?;
        state_lock = None;
        become_installed()
    });
    let Err(cause) = attempt else { return Ok(()) };
    handover
        .installation
        .roll_back()
        .context("the old version cannot be put back")?;
    let _ = handover.note_failure(home, &format!("{cause:#}."));
    drop(state_lock);
    become_installed()
}

/// Starts the new version on a copy of the state.
fn try_out(
    handover: &Handover,
    copy: adom_protocol::Result<TempDir>,
    options: &Options,
) -> Result<()> {
    let copy = copy.context("the state cannot be copied for its trial")?;
    let [printed, complaints] = ["trial.out", "trial.err"].map(|name| copy.path().join(name));
    let mut trial = Command::new(handover.installation.staged_daemon());
    trial
        .arg("trial")
        .args(options.words())
        .env("ADOM_HOME", copy.path())
        .stdin(Stdio::null());
    let mut trial = trial
        .stdout(File::create(&printed)?)
        .stderr(File::create(&complaints)?)
        .spawn()
        .context("it cannot be run")?;
    let since = Instant::now();
    while trial.try_wait()?.is_none() && since.elapsed() < TO_COME_UP {
        std::thread::sleep(Duration::from_millis(20));
    }
    let _ = trial.kill();
    let status = trial.wait()?;
    let text = |file| {
        std::fs::read(file).map(|bytes| clipped(String::from_utf8_lossy(&bytes).trim(), 300))
    };
    ensure!(status.success(), "it did not come up ({status}): {}", text(complaints)?);
    ensure!(text(printed)? == handover.version, "it is not the version that was signed");
    Ok(())
}

/// Comes up as far as can be done unseen, and prints the version. Every release must keep this command.
pub fn trial(home: &Home, options: Options) -> Result<()> {
    let state_lock = StateLock::try_take(home)?.context("the state folder is in use")?;
    let settings = Settings {
        client_name: options.client_name,
        bundled_bridges: crate::bundled::all_from_a_child()?,
        ..Settings::default()
    };
    let daemon = Daemon::open(&state_lock, settings, crate::verbs(), Desktop::detect())?;
    tokio::runtime::Builder::new_current_thread()
        .enable_all()
        .build()?
        .block_on(daemon.listen(Some(0)))?;
    adom_os::print(VERSION);
    Ok(())
}
