//! Finding and staging the daemon's next version. The executable's `main` puts it in place, once the daemon has ended.

mod feed;
mod install;

use std::sync::Arc;
use std::time::Duration;

use adom_os::{Home, store};
use adom_protocol::bridge::Version;
use adom_protocol::{Code, Error, Result, VERSION};
pub use install::Installation;
use parking_lot::Mutex;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use self::feed::Release;
use crate::Daemon;
use crate::config::Config;
use crate::embedded::PARENT;

const EVERY: Duration = Duration::from_secs(4 * 3600);
/// An agent that called more recently than this is probably thinking about its next call.
const LULL: Duration = Duration::from_secs(120);
const GLANCE: Duration = Duration::from_secs(5);

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Mode {
    Auto,
    #[default]
    Prompt,
    Off,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Stage {
    #[default]
    Idle,
    Downloading,
    Ready,
    Applying,
}

#[derive(Clone, Default)]
pub(crate) struct Progress {
    pub stage: Stage,
    latest: Option<Release>,
    /// The feed and the key that vouched for it.
    source: Option<(String, String)>,
    pub trouble: Option<String>,
    /// The owner is being offered it.
    pub is_offered: bool,
}

impl Progress {
    pub fn latest_version(&self) -> Option<String> {
        self.latest.as_ref().map(|release| release.version.to_string())
    }

    pub fn is_available(&self) -> bool {
        let own = Version::try_from(VERSION.to_owned()).unwrap_or_default();
        self.latest
            .as_ref()
            .is_some_and(|release| release.version.is_newer_than(&own))
    }
}

#[derive(Default)]
pub(crate) struct Updates {
    progress: Mutex<Progress>,
    /// Held from the start of a check to the end of its download.
    checking: Arc<tokio::sync::Mutex<()>>,
}

/// A staged release that is to be put in place.
pub struct Handover {
    pub installation: Installation,
    pub version: String,
    sha256: String,
}

/// The last release that failed its trial, which `auto` does not try again.
#[derive(Serialize, Deserialize)]
struct Failed {
    sha256: String,
    why: String,
}

const FAILED_FILE: &str = "update-failed.json";

impl Handover {
    pub fn forget_failure(&self, home: &Home) -> std::io::Result<()> {
        store::remove(&home.join(FAILED_FILE)).map(drop)
    }

    pub fn note_failure(&self, home: &Home, cause: &str) -> std::io::Result<()> {
        let why = format!("Version {} was not installed: {cause}", self.version);
        adom_os::say(&why);
        store::save(&home.join(FAILED_FILE), &Failed { sha256: self.sha256.clone(), why })
    }
}

/// The feed's address and its key.
pub(crate) fn source(config: &Config) -> Option<(String, String)> {
    config
        .preferences
        .update_feed
        .clone()
        .zip(config.preferences.update_public_key.clone())
}

pub(crate) fn keep_current(daemon: Arc<Daemon>) {
    tokio::spawn(async move {
        let turn = daemon.updates.checking.lock().await;
        if daemon.update_progress().stage == Stage::Idle {
            let _ = daemon
                .blocking(|daemon| daemon.installation().map(|installation| installation.tidy()))
                .await;
        }
        drop(turn);
        if let Ok(Some(Failed { why, .. })) = store::load(&daemon.home.join(FAILED_FILE)) {
            daemon.advance(|progress| progress.trouble = Some(why));
        }
        let mut configs = daemon.config.subscribe();
        loop {
            let wish = |config: &Config| (config.preferences.update_mode, source(config));
            let followed = wish(&configs.borrow_and_update());
            let round = async {
                if followed.0 != Mode::Off && followed.1.is_some() {
                    daemon.update_unasked(followed.0).await;
                }
                tokio::time::sleep(EVERY).await;
            };
            tokio::select! {
                () = round => {}
                _ = configs.wait_for(|config| wish(config) != followed) => {}
            }
        }
    });
}

impl Daemon {
    fn installation(&self) -> Result<Installation> {
        Ok(Installation::of(adom_os::program()?, &hex::encode(&self.identity.public.0[..4])))
    }

    pub(crate) fn update_progress(&self) -> Progress {
        let (source, mut progress) =
            (source(&self.config.last_good()), self.updates.progress.lock());
        if progress.stage == Stage::Ready && progress.source != source {
            *progress = Progress::default();
        }
        progress.clone()
    }

    fn advance(&self, change: impl FnOnce(&mut Progress)) {
        change(&mut self.updates.progress.lock());
        self.note_change();
    }

    async fn update_unasked(self: &Arc<Self>, mode: Mode) {
        if self.check_for_update().await.is_err() {
            return;
        }
        drop(self.updates.checking.lock().await);
        let is_sound = || {
            Some(self.update_progress())
                .is_some_and(|now| now.stage == Stage::Ready && now.trouble.is_none())
        };
        if mode == Mode::Prompt && is_sound() && !self.update_progress().is_offered {
            self.offer_update(true);
            if self.has_windows() {
                self.announce(
                    "Adom Bridge has an update".into(),
                    "Open its window to install it.".into(),
                );
            }
        }
        while mode == Mode::Auto && is_sound() {
            if self.has_rested(LULL) && self.commit_to_update(0).is_ok() {
                return self.quit();
            }
            tokio::time::sleep(GLANCE).await;
        }
    }

    pub(crate) fn offer_update(&self, is_offered: bool) {
        self.advance(|progress| progress.is_offered = is_offered);
    }

    /// The version that the owner's window is to offer.
    pub(crate) fn offered_update(&self) -> Option<String> {
        self.check_own_to_update().ok()?;
        let progress = self.update_progress();
        progress
            .latest_version()
            .filter(|_| progress.is_offered && progress.stage == Stage::Ready)
    }

    fn check_own_to_update(&self) -> Result<()> {
        let managed = Error::new(Code::MANAGED_BY_PARENT, format!("{PARENT} updates this daemon."));
        self.embedding().map_or(Ok(()), |_| Err(managed))
    }

    /// Reads the feed, and begins to stage a newer release. One that is on its way already is left to arrive.
    pub(crate) async fn check_for_update(self: &Arc<Self>) -> Result<()> {
        self.check_own_to_update()?;
        let (feed, key) = source(&*self.config.current()?).ok_or_else(|| {
            Error::new(Code::NO_UPDATE_FEED, "This desktop has no update feed.").hint(
                "The owner names one with `update_feed` and `update_public_key` in config.json.",
            )
        })?;
        if [Stage::Downloading, Stage::Applying].contains(&self.update_progress().stage) {
            return Ok(());
        }
        let turn = self.updates.checking.clone().lock_owned().await;
        let source = Some((feed.clone(), key.clone()));
        let read = move |daemon: &Arc<Self>| {
            let feed = adom_fetch::address(&feed, None).map_err(|error| Error {
                code: error.code.clone(),
                ..daemon.config.invalid("update_feed", &error.message)
            })?;
            let key = hex::decode(key.trim()).ok().filter(|key| key.len() == 32);
            let key = key.ok_or_else(|| {
                daemon
                    .config
                    .invalid("update_public_key", "it is not 64 hexadecimal digits")
            })?;
            let release = feed::latest(&feed, &key)?;
            let failed = store::load::<Failed>(&daemon.home.join(FAILED_FILE))?;
            let why = failed
                .filter(|failed| failed.sha256 == release.sha256)
                .map(|failed| failed.why);
            Ok((adom_fetch::address(&release.url, Some(&feed))?, release, why))
        };
        let (url, release, trouble) = self.blocking(read).await.inspect_err(|error| {
            self.advance(|progress| progress.trouble = Some(error.message.clone()));
        })?;

        let (sha256, mut is_wanted) = (release.sha256.clone(), false);
        self.advance(|progress| {
            let is_same = progress.latest.as_ref().is_some_and(|old| old.sha256 == sha256);
            progress.trouble = trouble;
            if progress.stage == Stage::Idle || progress.stage == Stage::Ready && !is_same {
                (progress.latest, progress.source) = (Some(release), source);
                is_wanted = progress.is_available();
                progress.stage = if is_wanted { Stage::Downloading } else { Stage::Idle };
            }
        });
        if is_wanted {
            let daemon = self.clone();
            tokio::task::spawn_blocking(move || {
                daemon.stage_update(&url, &sha256);
                drop(turn);
            });
        }
        Ok(())
    }

    fn stage_update(&self, url: &adom_fetch::Url, sha256: &str) {
        let staged = self.installation().and_then(|installation| {
            installation.make_room()?;
            let archive = adom_fetch::download(url, Some(sha256), install::LIMITS.bytes);
            archive
                .and_then(|archive| installation.stage(archive))
                .inspect_err(|_| installation.tidy())
        });
        self.advance(|progress| match staged {
            Ok(()) => progress.stage = Stage::Ready,
            Err(error) => {
                let words = [Some(error.message), error.hint]
                    .into_iter()
                    .flatten()
                    .collect::<Vec<_>>();
                (progress.stage, progress.trouble) = (Stage::Idle, Some(words.join(" ")));
            }
        });
    }

    /// Decides that the daemon's end, which the caller is to bring about, is an update.
    /// `own_calls` of those in progress do not count as work.
    pub(crate) fn commit_to_update(&self, own_calls: usize) -> Result<()> {
        self.check_own_to_update()?;
        if self.is_busy(own_calls) {
            return Err(Error::new(
                Code::BUSY,
                "A call, job or recording is in progress, which an update would end.",
            )
            .hint("Try again when update_status says that it is not busy."));
        }
        let (now, mut progress) = (self.update_progress().stage, self.updates.progress.lock());
        if [now, progress.stage] != [Stage::Ready; 2] {
            return Err(Error::new(Code::UPDATE_NOT_READY, "No update is staged."));
        }
        progress.stage = Stage::Applying;
        Ok(())
    }

    /// For a release's trial, which may migrate it to a form that this version cannot read.
    pub fn copy_state(&self) -> Result<tempfile::TempDir> {
        let copy = tempfile::tempdir_in(self.home.root())?;
        for entry in self.home.root().read_dir()? {
            let name = entry?.file_name();
            if name.to_string_lossy().ends_with(".json") {
                std::fs::copy(self.home.root().join(&name), copy.path().join(&name))
                    .map_err(|cause| Error::io(name.display(), cause))?;
            }
        }
        self.journal.copy_into(copy.path())?;
        Ok(copy)
    }

    /// After [`Self::shut_down`]: the release to put in place, if the daemon ended for that.
    pub fn handover(&self) -> Option<Handover> {
        let progress = self.update_progress();
        let release = progress.latest.filter(|_| progress.stage == Stage::Applying)?;
        let installation = self.installation().ok()?;
        Some(Handover {
            installation,
            version: release.version.to_string(),
            sha256: release.sha256,
        })
    }
}
