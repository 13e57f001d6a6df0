//! Reading, rewriting and watching `config.json`.

use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::SystemTime;

use adom_log::LogError;
use adom_os::store;
use adom_owner_api::Preferences;
use adom_protocol::json::Fault;
use adom_protocol::{Code, Error, Result};
use notify::{EventKindMask, RecommendedWatcher, RecursiveMode, Watcher};
use parking_lot::Mutex;
use tokio::sync::watch;

use super::content::Config;

/// The config file, and the last content that could be read from it.
pub struct ConfigFile {
    path: PathBuf,
    /// The version of the file that `last_good` came from, or `None` if there was no file.
    /// The lock is also held through a rewrite.
    version: Mutex<Option<FileVersion>>,
    last_good: watch::Sender<Arc<Config>>,
}

/// Enough of a file's metadata to notice that it has been edited.
#[derive(Clone, Copy, PartialEq)]
struct FileVersion {
    modified: SystemTime,
    bytes: u64,
}

impl FileVersion {
    fn of(path: &Path) -> Option<Self> {
        let metadata = path.metadata().ok()?;
        Some(Self { modified: metadata.modified().ok()?, bytes: metadata.len() })
    }
}

impl ConfigFile {
    /// Reads the file at `path`. A missing file is an empty config.
    pub fn open(path: PathBuf) -> Result<Self> {
        let version = FileVersion::of(&path);
        let no_earlier_version = None;
        let config = read(&path, no_earlier_version)?;
        Ok(Self {
            path,
            version: Mutex::new(version),
            last_good: watch::Sender::new(Arc::new(config)),
        })
    }

    /// Returns the file's path.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Returns what the file says now.
    ///
    /// While the file is broken this is an error, so that nothing is allowed on a guess.
    pub fn current(&self) -> Result<Arc<Config>> {
        let mut known_version = self.version.lock();
        let version_on_disk = FileVersion::of(&self.path);
        if *known_version != version_on_disk {
            let config = read(&self.path, *known_version)?;
            self.last_good.send_replace(Arc::new(config));
            *known_version = version_on_disk;
        }
        Ok(self.last_good())
    }

    /// Returns the last content that could be read, without looking at the disk.
    pub fn last_good(&self) -> Arc<Config> {
        self.last_good.borrow().clone()
    }

    /// Starts listening for new content.
    pub fn subscribe(&self) -> watch::Receiver<Arc<Config>> {
        self.last_good.subscribe()
    }

    /// Applies `change` on top of any edit by hand, and rewrites the file if that alters it.
    pub fn edit<T>(&self, change: impl FnOnce(&mut Config) -> Result<T>) -> Result<T> {
        let mut known_version = self.version.lock();
        let before = read(&self.path, *known_version)?;
        let mut config = before.clone();
        let outcome = change(&mut config)?;
        if config == before {
            return Ok(outcome);
        }

        if let Err(invalid) = config.check() {
            return Err(Error::invalid(format!("`{}`: {}", invalid.key, invalid.error)));
        }
        store::save(&self.path, &config)?;
        *known_version = FileVersion::of(&self.path);
        self.last_good.send_replace(Arc::new(config));
        Ok(outcome)
    }

    /// Makes the error for a setting that is found to be wrong only when it is used.
    ///
    /// The error names the line that the setting is on.
    pub fn invalid_setting(&self, key: &str, cause: &str) -> Error {
        let text = store::read_json(&self.path)
            .or_debug("cannot read the config for a line number")
            .flatten()
            .unwrap_or_default();
        let described = store::invalid_file(&self.path, Fault::at(&text, key, cause));
        Error::new(Code::INVALID_CONFIG, format!("{described}."))
    }

    /// Reads the file again whenever it is saved in `folder`, until the watcher is dropped.
    pub fn reload_on_save(self: &Arc<Self>, folder: &Path) -> notify::Result<RecommendedWatcher> {
        // The journal is in the same folder, and each write to it would wake a watcher of
        // modifications. Only Linux can report instead that a written file was closed.
        let saved_in_place = if cfg!(target_os = "linux") {
            EventKindMask::ACCESS_CLOSE
        } else {
            EventKindMask::ALL_MODIFY
        };
        let replaced = EventKindMask::CREATE | EventKindMask::REMOVE | EventKindMask::MODIFY_NAME;
        let options = notify::Config::default().with_event_kinds(saved_in_place | replaced);

        let file = self.clone();
        let mut watcher = RecommendedWatcher::new(move |event| file.on_event(event), options)?;
        watcher.watch(folder, RecursiveMode::NonRecursive)?;
        Ok(watcher)
    }

    fn on_event(&self, event: notify::Result<notify::Event>) {
        let Some(event) = event.or_debug("the config's watcher failed") else { return };
        let is_about_config = event
            .paths
            .iter()
            .any(|path| path.file_name() == self.path.file_name());
        if is_about_config {
            // A half-saved file fails here, and is read again when the rest arrives.
            self.current().or_debug("the edited config cannot be read");
        }
    }
}

/// Reads and checks a config file, or returns `None` if there is none.
///
/// An error names the key and the line that are wrong.
pub fn load(path: &Path) -> io::Result<Option<Config>> {
    let Some(text) = store::read_json(path)? else { return Ok(None) };
    let config = parse(&text).map_err(|fault| store::invalid_file(path, fault))?;
    Ok(Some(config))
}

fn parse(text: &str) -> Result<Config, Fault> {
    // `Config` flattens the preferences, and serde cannot say which key of a flattened struct is
    // wrong. So the preferences are first parsed on their own, only for the better error.
    store::parse::<Preferences>(text)?;
    let config: Config = store::parse(text)?;
    if let Err(invalid) = config.check() {
        return Err(Fault::at(text, &invalid.key, invalid.error));
    }
    Ok(config)
}

/// Reads the config. A missing file counts as empty only if no earlier version is known.
fn read(path: &Path, known_version: Option<FileVersion>) -> Result<Config> {
    match load(path) {
        Ok(Some(config)) => Ok(config),
        Ok(None) if known_version.is_none() => Ok(Config::default()),
        // Editors move the file away for a moment as they save. This is an error, because reading
        // it as an empty config would unpair the relays.
        Ok(None) => Err(unreadable(format!("{} has gone.", path.display()))),
        Err(cause) => Err(unreadable(format!("{cause}."))),
    }
}

fn unreadable(message: String) -> Error {
    Error::new(Code::CONFIG_UNREADABLE, message)
        .hint("The owner must correct the file, which is left as it is.")
}
