//! What is stored about the last build, so that it is known after the bridge restarts.

use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use adom_bridge_sdk::{Code, Error, Host, Result};
use adom_os::processes::Identity;
use adom_os::store;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::lock::BuildLock;

/// The parts of Hydrogen that a build covers.
#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Flavor {
    Full,
    Frontend,
    Rust,
}

/// The time and size by which a change to a file is noticed. Both are 0 for a missing file.
#[derive(Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct FileStamp {
    /// The time of the last change, since the Unix epoch.
    pub modified: Duration,
    pub size: u64,
}

impl FileStamp {
    /// Reads a file's stamp.
    pub fn of(path: &Path) -> Self {
        Self::read(path).unwrap_or_default()
    }

    fn read(path: &Path) -> std::io::Result<Self> {
        let metadata = path.metadata()?;
        let modified = metadata.modified()?.duration_since(SystemTime::UNIX_EPOCH);
        Ok(Self { modified: modified.unwrap_or_default(), size: metadata.len() })
    }
}

/// The stored record of a build.
#[derive(Serialize, Deserialize)]
pub struct BuildRecord {
    pub flavor: Flavor,
    pub commit: String,
    pub executable: PathBuf,
    /// The executable's stamp when the build began.
    #[serde(rename = "before")]
    pub stamp_before: FileStamp,
    pub started: SystemTime,
    /// The process of the step in progress.
    pub process: Option<Identity>,
    /// When the build ended. This is `None` while it runs, and if the bridge died first.
    pub ended: Option<SystemTime>,
    pub succeeded: bool,
}

impl BuildRecord {
    /// Reads the record of the last build, if there has been one.
    pub fn load(host: &Host) -> Result<Option<Self>> {
        Ok(store::load(&record_file(host))?)
    }

    /// Stores this as the record of the last build.
    pub fn save(&self, host: &Host) -> Result<()> {
        Ok(store::save(&record_file(host), self)?)
    }
}

fn record_file(host: &Host) -> PathBuf {
    host.data_folder().join("hd-build-meta.json")
}

/// The last build, which may still be running.
pub struct LastBuild {
    pub record: BuildRecord,
    pub is_running: bool,
}

impl LastBuild {
    /// Reads the state of the last build, and fails if there has been none.
    pub fn load(host: &Host) -> Result<Self> {
        // A record with no end is a running build if the lock is held, and otherwise an abandoned
        // one. A build may start or end while the record is read, so the lock is checked both
        // before and after. A build always stores its end before it releases the lock.
        let was_locked = BuildLock::is_held();
        let record = BuildRecord::load(host)?.ok_or_else(|| {
            Error::new(Code::NO_BUILD, "Nothing has been built.")
                .hint("Start with hd_build or hd_ship.")
        })?;
        let is_locked = was_locked || BuildLock::is_held();
        let is_running = is_locked && record.ended.is_none();
        Ok(Self { record, is_running })
    }
}
