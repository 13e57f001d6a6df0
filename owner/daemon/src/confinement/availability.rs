//! Whether commands can be confined on this computer, and to which folders. Everything here blocks.

use std::path::Path;
use std::time::{Duration, Instant};

use adom_os::path_text;
use adom_protocol::{Code, Error, Result};
use parking_lot::Mutex;

use crate::files::resolve;
use crate::gate::protected_names;
use crate::services::Services;

/// A failed probe is repeated after this time, since the owner may have installed what it lacked.
const RETRY_INTERVAL: Duration = Duration::from_secs(10);

/// The outcome of the last probe, which is a trial of a confined command.
#[derive(Default)]
struct LastProbe(Mutex<Option<Probe>>);

struct Probe {
    outcome: Result<()>,
    at: Instant,
}

/// Fails unless a `run` grant of `folder` would work, and would be less than full control.
pub fn check_grantable(services: &Services, folder: &Path) -> Result<()> {
    let user_home = resolve(&adom_os::user_home_dir()?)?;
    let state_folder = resolve(services.home.root())?;
    let holds_owners_places = user_home.starts_with(folder) || state_folder.starts_with(folder);
    let is_temp_folder = resolve(&std::env::temp_dir())? == folder || folder == Path::new("/tmp");
    if holds_owners_places || is_temp_folder || adom_confine::is_system_place(folder) {
        let message = format!("Commands cannot be confined to {}.", path_text::to_text(folder));
        return Err(Error::invalid(message).hint("Name one project's own folder."));
    }
    if folder.starts_with(&state_folder) {
        return Err(Error::new(Code::HUMAN_ONLY, "The daemon's state is the owner's alone."));
    }
    check_proved(services)
}

/// Fails unless the probe has passed. The first call runs it.
pub fn check_proved(services: &Services) -> Result<()> {
    let last_probe = services.shared::<LastProbe>();
    // The lock is held during the probe, so that calls which come meanwhile share its outcome.
    let mut last_probe = last_probe.0.lock();
    match &*last_probe {
        Some(probe) if probe.outcome.is_ok() || probe.at.elapsed() < RETRY_INTERVAL => {
            return probe.outcome.clone();
        }
        Some(_) => {}
        None => adom_confine::remove_unused(&services.home),
    }

    let outcome = adom_confine::probe(&services.home, protected_names()).map_err(as_unavailable);
    tracing::info!(passed = outcome.is_ok(), "tried a confined command");
    *last_probe = Some(Probe { outcome: outcome.clone(), at: Instant::now() });
    outcome
}

fn as_unavailable(error: Error) -> Error {
    if error.code == Code::CONFINEMENT_UNAVAILABLE {
        return error;
    }
    let message = format!("Commands cannot be confined here: {}", error.message);
    Error::new(Code::CONFINEMENT_UNAVAILABLE, message)
}
