//! `adom-desktop mirror`: the detached process that keeps one mirror up to date.
//!
//! A mirror is a folder on this machine that follows a folder on a desktop. The *state* of the
//! desktop's folder is a token that changes whenever anything in it does.

use std::path::Path;
use std::time::Duration;

use adom_link::Backoff;
use adom_os::{Home, Lock, store};
use adom_protocol::{Error, Result};

use super::record::{Mirror, MirrorStatus, PROCESS_LOCK, STATUS};

const FIRST_RETRY_DELAY: Duration = Duration::from_millis(250);
const MAX_RETRY_DELAY: Duration = Duration::from_secs(30);

/// Runs the mirror in `record_file` until the process is stopped or that file is removed.
pub fn run(home: &Home, record_file: &Path) -> Result<()> {
    let Some(mirror) = store::load::<Mirror>(record_file)? else { return Ok(()) };
    let _lock = Lock::take(&record_file.with_extension(PROCESS_LOCK))?;

    let status_file = record_file.with_extension(STATUS);
    let mut status = MirrorStatus { pid: std::process::id(), ..MirrorStatus::default() };
    store::save(&status_file, &status)?;
    // This tells the process that started this one that the mirror is running.
    adom_os::print_line("");

    let mut pulled_state = None;
    let mut backoff = Backoff::new(FIRST_RETRY_DELAY, MAX_RETRY_DELAY);
    while record_file.exists() {
        let outcome = pull_next_change(home, &mirror, pulled_state.as_deref(), &mut status);
        status.last_error = outcome.as_ref().err().map(Error::to_string);
        store::save(&status_file, &status)?;

        match outcome {
            Ok(state) => {
                pulled_state = Some(state);
                backoff.reset();
            }
            Err(error) => {
                tracing::warn!(code = error.code.as_str(), "the mirror failed, and will try again");
                // With the state forgotten, the next attempt pulls even if nothing has changed.
                pulled_state = None;
                std::thread::sleep(backoff.next_delay());
            }
        }
    }
    Ok(())
}

/// Waits for the desktop's folder to change, pulls it if it did, and returns the folder's state.
fn pull_next_change(
    home: &Home,
    mirror: &Mirror,
    pulled_state: Option<&str>,
    status: &mut MirrorStatus,
) -> Result<String> {
    let state = mirror.wait_for_change(home, pulled_state)?;
    if pulled_state != Some(state.as_str()) {
        status.left_alone = mirror.pull(home)?;
        status.last_sync = Some(format!("{:.0}", jiff::Timestamp::now()));
    }
    Ok(state)
}
