//! Checking for a newer release and staging it, and the state of that work.
//!
//! The *feed* is the signed list of releases that the owner's config names. To *stage* a release is
//! to download it, and unpack it beside the installed executables.

use std::sync::Arc;

use adom_fetch::Url;
use adom_log::LogError;
use adom_os::Home;
use adom_protocol::bridge::Version;
use adom_protocol::{Code, Error, Result, VERSION};
use parking_lot::{Mutex, MutexGuard};
use schemars::JsonSchema;
use serde::Serialize;

use super::feed::{FeedSource, Release};
use super::handover::{FailedRelease, Handover};
use super::installation::{Installation, LIMITS};
use crate::calls::Workload;
use crate::config::ConfigFile;
use crate::embedding::{Embedding, PARENT_NAME};
use crate::services::Services;
use crate::support::blocking::run_blocking;
use crate::support::signals::ChangeSignal;

/// The staging folder's name has this many bytes of the daemon's public key.
const STAGING_TAG_BYTES: usize = 4;

/// How far an update has got.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum UpdateStage {
    /// No release is being fetched, and none is staged.
    #[default]
    Idle,
    /// A newer release is being fetched.
    Downloading,
    /// A newer release has been verified and unpacked.
    Ready,
    /// The daemon is ending, so that the release can be put in place.
    Applying,
}

/// What is known of the next version.
#[derive(Clone, Default)]
pub struct UpdateProgress {
    /// How far the update has got.
    pub stage: UpdateStage,
    /// Why the last check, download or installation failed.
    pub last_error: Option<String>,
    /// Whether the owner is being offered the update.
    pub is_offered: bool,
    /// The newest release at the last check.
    latest: Option<Release>,
    /// The feed and the key that vouched for that release.
    source: Option<FeedSource>,
}

impl UpdateProgress {
    /// Returns the newest version at the last check.
    pub fn latest_version(&self) -> Option<String> {
        self.latest.as_ref().map(|release| release.version.to_string())
    }

    /// Says whether the last check found a version that is newer than this one.
    pub fn is_available(&self) -> bool {
        let own_version = Version::try_from(VERSION.to_owned()).unwrap_or_default();
        self.latest
            .as_ref()
            .is_some_and(|release| release.version.is_newer_than(&own_version))
    }
}

/// What a look at the feed found.
struct FeedResult {
    release: Release,
    archive_url: Url,
    /// Why this very release could not be installed, if that has been tried.
    earlier_failure: Option<String>,
}

/// Fetches and stages the daemon's next version.
pub struct Updater {
    progress: Mutex<UpdateProgress>,
    /// Held from the start of a check to the end of the download that it begins.
    checking: Arc<tokio::sync::Mutex<()>>,
    /// A part of the staging folder's name, which keeps apart daemons that share an installation.
    staging_tag: String,
    home: Home,
    config: Arc<ConfigFile>,
    workload: Arc<Workload>,
    embedding: Arc<Embedding>,
    changes: ChangeSignal,
}

impl Updater {
    /// Makes an updater that has checked nothing yet.
    pub fn new(services: &Services, embedding: Arc<Embedding>) -> Self {
        Self {
            progress: Mutex::default(),
            checking: Arc::default(),
            staging_tag: hex::encode(&services.identity.keys.public.0[..STAGING_TAG_BYTES]),
            home: services.home.clone(),
            config: services.config.clone(),
            workload: services.workload.clone(),
            embedding,
            changes: services.changes.clone(),
        }
    }

    /// Returns what is known of the next version.
    pub fn progress(&self) -> UpdateProgress {
        self.current_progress().clone()
    }

    /// Locks the progress, after forgetting a staged release whose feed or key has since changed.
    fn current_progress(&self) -> MutexGuard<'_, UpdateProgress> {
        let source = FeedSource::of(&self.config.last_good());
        let mut progress = self.progress.lock();
        if progress.stage == UpdateStage::Ready && progress.source != source {
            *progress = UpdateProgress::default();
        }
        progress
    }

    /// Begins or ends the offer of the staged release in the owner's window.
    pub fn set_offered(&self, is_offered: bool) {
        self.progress.lock().is_offered = is_offered;
        self.changes.notify();
    }

    /// Returns the version that the owner's window is to offer.
    pub fn offered_version(&self) -> Option<String> {
        if self.embedding.is_embedded() {
            return None;
        }
        let progress = self.current_progress();
        if progress.is_offered && progress.stage == UpdateStage::Ready {
            progress.latest_version()
        } else {
            None
        }
    }

    /// Removes what an earlier run had staged, and recalls why its update failed if it did.
    pub(super) async fn take_up_earlier_run(self: &Arc<Self>) {
        let checking = self.checking.lock().await;
        // If the stage is past `Idle`, this run has already begun to use the staging folder.
        if self.progress().stage == UpdateStage::Idle {
            let updater = self.clone();
            let removal = run_blocking(move || {
                updater.installation()?.remove_staging();
                Ok(())
            });
            removal.await.or_warn("cannot find the installation");
        }
        drop(checking);

        let failed = FailedRelease::load(&self.home).or_warn("cannot read why an update failed");
        if let Some(failed) = failed.flatten() {
            self.set_error(failed.message);
        }
    }

    /// Reads the feed, and begins to stage a newer release in the background.
    ///
    /// A release that is on its way already is left to arrive.
    pub async fn check(self: &Arc<Self>) -> Result<()> {
        self.check_is_standalone()?;
        let config = self.config.current()?;
        let source = FeedSource::of(&config).ok_or_else(no_feed_error)?;
        if matches!(self.progress().stage, UpdateStage::Downloading | UpdateStage::Applying) {
            return Ok(());
        }

        let checking = self.checking.clone().lock_owned().await;
        let found = self.read_feed(source.clone()).await?;
        let needs_download = self.record_check(&found, source);
        self.changes.notify();

        if needs_download {
            let updater = self.clone();
            tokio::task::spawn_blocking(move || {
                updater.download(&found);
                drop(checking);
            });
        }
        Ok(())
    }

    /// Resolves once no check or download is in progress.
    pub(super) async fn download_finished(&self) {
        drop(self.checking.lock().await);
    }

    async fn read_feed(self: &Arc<Self>, source: FeedSource) -> Result<FeedResult> {
        let updater = self.clone();
        let outcome = run_blocking(move || {
            let (release, archive_url) = source.latest_release(&updater.config)?;
            let earlier_failure = match FailedRelease::load(&updater.home)? {
                Some(failed) if failed.sha256 == release.sha256 => Some(failed.message),
                _ => None,
            };
            Ok(FeedResult { release, archive_url, earlier_failure })
        })
        .await;

        if let Err(error) = &outcome {
            tracing::warn!(code = error.code.as_str(), "cannot read the update feed");
            self.set_error(error.message.clone());
        }
        outcome
    }

    /// Notes what a check found, and says whether that release is now to be downloaded.
    fn record_check(&self, found: &FeedResult, source: FeedSource) -> bool {
        let mut progress = self.progress.lock();
        progress.last_error.clone_from(&found.earlier_failure);
        let is_different_release = progress
            .latest
            .as_ref()
            .is_none_or(|previous| previous.sha256 != found.release.sha256);
        // A staged release gives way only to a different one. One that is being downloaded or
        // installed is left to finish.
        let replaces_latest = match progress.stage {
            UpdateStage::Idle => true,
            UpdateStage::Ready => is_different_release,
            UpdateStage::Downloading | UpdateStage::Applying => false,
        };
        if !replaces_latest {
            return false;
        }

        progress.latest = Some(found.release.clone());
        progress.source = Some(source);
        let is_newer = progress.is_available();
        progress.stage = if is_newer {
            UpdateStage::Downloading
        } else {
            UpdateStage::Idle
        };
        is_newer
    }

    /// Downloads and stages a release, and notes how that went. It blocks.
    fn download(&self, found: &FeedResult) {
        let version = found.release.version.to_string();
        tracing::info!(version, "downloading an update");
        let outcome = self.try_download(found);

        let mut progress = self.progress.lock();
        match outcome {
            Ok(()) => {
                tracing::info!(version, "update staged");
                progress.stage = UpdateStage::Ready;
            }
            Err(error) => {
                tracing::warn!(version, code = error.code.as_str(), "update not staged");
                progress.stage = UpdateStage::Idle;
                progress.last_error = Some(match error.hint {
                    Some(hint) => format!("{} {hint}", error.message),
                    None => error.message,
                });
            }
        }
        self.changes.notify();
    }

    fn try_download(&self, found: &FeedResult) -> Result<()> {
        let installation = self.installation()?;
        installation.prepare_staging()?;
        let sha256 = Some(found.release.sha256.as_str());
        let staged = match adom_fetch::download(&found.archive_url, sha256, LIMITS.bytes) {
            Ok(archive) => installation.stage(archive),
            Err(error) => Err(error),
        };
        if staged.is_err() {
            installation.remove_staging();
        }
        staged
    }

    /// Marks the staged release to be installed when the daemon ends. The caller must then make the
    /// daemon quit.
    ///
    /// `own_calls` is how many of the calls in progress are the caller's own, and do not count as
    /// work that the update would cut short.
    pub fn commit(&self, own_calls: usize) -> Result<()> {
        self.check_is_standalone()?;
        if self.workload.is_busy(own_calls) {
            let message = "A call, job or recording is in progress, which an update would end.";
            return Err(Error::new(Code::BUSY, message)
                .hint("Try again when update_status says that it is not busy."));
        }
        let mut progress = self.current_progress();
        if progress.stage != UpdateStage::Ready {
            return Err(Error::new(Code::UPDATE_NOT_READY, "No update is staged."));
        }
        progress.stage = UpdateStage::Applying;
        tracing::info!(version = progress.latest_version(), "restarting to update");
        Ok(())
    }

    /// Returns the release to put in place, if the daemon has ended for that.
    pub fn handover(&self) -> Option<Handover> {
        let progress = self.progress();
        if progress.stage != UpdateStage::Applying {
            return None;
        }
        let release = progress.latest?;
        Some(Handover {
            installation: self.installation().or_warn("cannot find the installation")?,
            version: release.version.to_string(),
            sha256: release.sha256,
        })
    }

    fn set_error(&self, message: String) {
        self.progress.lock().last_error = Some(message);
        self.changes.notify();
    }

    fn installation(&self) -> Result<Installation> {
        Ok(Installation::of(adom_os::current_executable()?, &self.staging_tag))
    }

    /// Fails if the owner has named no feed.
    pub fn check_has_feed(&self) -> Result<()> {
        let config = self.config.current()?;
        FeedSource::of(&config).ok_or_else(no_feed_error)?;
        Ok(())
    }

    /// Fails while a parent application is in charge of updates.
    pub fn check_is_standalone(&self) -> Result<()> {
        if self.embedding.is_embedded() {
            let message = format!("{PARENT_NAME} updates this daemon.");
            return Err(Error::new(Code::MANAGED_BY_PARENT, message));
        }
        Ok(())
    }
}

fn no_feed_error() -> Error {
    Error::new(Code::NO_UPDATE_FEED, "This desktop has no update feed.")
        .hint("The owner names one with `update_feed` and `update_public_key` in config.json.")
}
