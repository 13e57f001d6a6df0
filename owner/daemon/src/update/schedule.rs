//! Checking for updates unasked, and offering or installing them as the owner's settings say.
//!
//! The *feed* is the list of releases. A release is *staged* once it is downloaded and unpacked.

use std::sync::Arc;
use std::time::Duration;

use adom_log::LogError;
use adom_owner_api::UpdateMode;

use super::feed::FeedSource;
use super::updater::{UpdateStage, Updater};
use crate::config::Config;
use crate::services::Services;

const CHECK_INTERVAL: Duration = Duration::from_secs(4 * 3600);
/// An agent that called more recently than this is probably thinking about its next call.
const REQUIRED_IDLE_TIME: Duration = Duration::from_secs(120);
const IDLE_POLL_INTERVAL: Duration = Duration::from_secs(5);

/// The settings that a round of checking follows. A change to them starts a new round at once.
#[derive(PartialEq, Eq)]
struct UpdateSettings {
    mode: UpdateMode,
    source: Option<FeedSource>,
}

impl UpdateSettings {
    fn of(config: &Config) -> Self {
        Self { mode: config.preferences.update_mode, source: FeedSource::of(config) }
    }
}

/// Checks for an update now and then, for as long as the daemon runs.
pub async fn keep_daemon_current(updater: Arc<Updater>, services: Arc<Services>) {
    updater.take_up_earlier_run().await;
    let mut configs = services.config.subscribe();
    loop {
        let settings = UpdateSettings::of(&configs.borrow_and_update());
        let round = async {
            check_and_act(&updater, &services, &settings).await;
            tokio::time::sleep(CHECK_INTERVAL).await;
        };
        tokio::select! {
            () = round => {}
            _ = configs.wait_for(|config| UpdateSettings::of(config) != settings) => {}
        }
    }
}

async fn check_and_act(updater: &Arc<Updater>, services: &Services, settings: &UpdateSettings) {
    if settings.mode == UpdateMode::Off || settings.source.is_none() {
        return;
    }
    let checked = updater.check().await;
    if checked.or_debug("the scheduled check for an update failed").is_none() {
        return;
    }
    updater.download_finished().await;

    if settings.mode == UpdateMode::Auto {
        install_when_idle(updater, services).await;
    } else {
        offer(updater, services);
    }
}

/// Says whether a release is staged, and is not one that has failed before.
fn has_good_release(updater: &Updater) -> bool {
    let progress = updater.progress();
    progress.stage == UpdateStage::Ready && progress.last_error.is_none()
}

fn offer(updater: &Updater, services: &Services) {
    if !has_good_release(updater) || updater.progress().is_offered {
        return;
    }
    updater.set_offered(true);
    if services.has_windows() {
        let title = "Adom Bridge has an update".into();
        services
            .gui
            .notifier
            .announce(title, "Open its window to install it.".into());
    }
}

async fn install_when_idle(updater: &Updater, services: &Services) {
    while has_good_release(updater) {
        if !services.workload.had_call_within(REQUIRED_IDLE_TIME) {
            // This task is not a call, so none of the calls in progress is its own.
            let own_calls = 0;
            let committed = updater.commit(own_calls).or_debug("an update has to wait");
            if committed.is_some() {
                services.quit.request();
                return;
            }
        }
        tokio::time::sleep(IDLE_POLL_INTERVAL).await;
    }
}
