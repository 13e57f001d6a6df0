//! A mirror's files in the state folder, and starting and stopping its process.
//!
//! A mirror is a folder on this machine that follows a folder on a desktop. A detached process
//! keeps it up to date.

use std::io::Read;
use std::path::PathBuf;
use std::process::{Command, Stdio};

use adom_os::{Home, Lock, store};
use adom_protocol::{Caller, Error, Result};
use ring::digest::{SHA256, digest};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::folders;

pub const MIRRORS_FOLDER: &str = "mirrors";
/// A mirror's files are named after this much of the hash of its local folder.
const NAME_HASH_BYTES: usize = 8;

/// The extension of the file that holds the [`Mirror`].
const RECORD: &str = "json";
/// The extension of the file that holds the [`MirrorStatus`].
pub const STATUS: &str = "health";
/// The extension of the file that the mirror's process locks for as long as it runs.
pub const PROCESS_LOCK: &str = "lock";
/// The extension of the file that is locked during a pull.
pub const PULL_LOCK: &str = "syncing";

/// The settings of one mirror. There is at most one for each local folder.
#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Mirror {
    /// The folder on the desktop.
    pub path: String,
    /// The folder on this machine.
    pub save_to: PathBuf,
    /// The desktop's name, or `None` for the daemon on this computer.
    pub target: Option<String>,
    /// The agent that set the mirror up, in whose name it makes its calls.
    pub caller: Caller,
}

/// What a mirror's process last reported.
#[derive(Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct MirrorStatus {
    /// The id of the mirror's process.
    pub pid: u32,
    /// When it last pulled the folder, in UTC.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub last_sync: Option<String>,
    /// Why its latest attempt failed. Absent if it succeeded.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub last_error: Option<String>,
    #[serde(flatten)]
    pub left_alone: LeftAlone,
}

/// The files that a mirror's pull did not touch. The mirror carries on in spite of them.
#[derive(Default, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct LeftAlone {
    /// Files that were edited on this machine, and so no longer follow the desktop's.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub conflicts: Vec<String>,
    /// Files on the desktop that are private, and so are not mirrored.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub skipped: Vec<String>,
}

impl Mirror {
    /// Loads every mirror, sorted by local folder.
    pub fn load_all(home: &Home) -> Result<Vec<Self>> {
        let mut mirrors = Vec::new();
        for path in folders::json_files(&home.join(MIRRORS_FOLDER)) {
            if let Some(mirror) = store::load::<Self>(&path)? {
                mirrors.push(mirror);
            }
        }
        mirrors.sort_by(|a, b| a.save_to.cmp(&b.save_to));
        Ok(mirrors)
    }

    /// Returns the path of one of the mirror's files, which differ only in their extensions.
    pub(super) fn file(&self, home: &Home, extension: &str) -> PathBuf {
        let hash = digest(&SHA256, self.save_to.as_os_str().as_encoded_bytes());
        let name = hex::encode(&hash.as_ref()[..NAME_HASH_BYTES]);
        home.join(MIRRORS_FOLDER).join(name).with_extension(extension)
    }

    /// Returns what the mirror's process last reported, or `None` if it is not running.
    pub fn status(&self, home: &Home) -> Result<Option<MirrorStatus>> {
        let lock_file = self.file(home, PROCESS_LOCK);
        if !lock_file.exists() {
            return Ok(None);
        }
        let is_lock_free = Lock::try_take(&lock_file)?.is_some();
        if is_lock_free {
            return Ok(None);
        }
        Ok(store::load(&self.file(home, STATUS))?)
    }

    /// Records the mirror and starts its process. It returns once that process is running.
    pub fn start(&self, home: &Home) -> Result<()> {
        home.create_folder(MIRRORS_FOLDER)?;
        let record_file = self.file(home, RECORD);
        store::save(&record_file, self)?;

        let mut command = Command::new(std::env::current_exe()?);
        command
            .arg("mirror")
            .arg(record_file)
            .env("ADOM_HOME", home.root())
            .current_dir(home.root())
            .stdin(Stdio::null())
            .stdout(Stdio::piped())
            .stderr(Stdio::null());
        adom_os::detach(&mut command);

        // The process prints an empty line when it is ready.
        let Some(mut output) = command.spawn()?.stdout else { return Err(did_not_start()) };
        let mut first_byte = [0];
        let bytes_read = output.read(&mut first_byte)?;
        if bytes_read == 0 {
            return Err(did_not_start());
        }
        Ok(())
    }

    /// Ends the mirror's process and forgets the mirror. The mirrored files stay.
    pub fn stop(&self, home: &Home) -> Result<()> {
        if let Some(status) = self.status(home)? {
            adom_os::terminate(status.pid)?;
            // Taking the lock waits for the process to end, because the process holds it till then.
            Lock::take(&self.file(home, PROCESS_LOCK))?;
        }
        for extension in [PROCESS_LOCK, STATUS, RECORD, PULL_LOCK] {
            folders::remove_file(&self.file(home, extension));
        }
        Ok(())
    }
}

fn did_not_start() -> Error {
    Error::internal("The mirror's process did not start.")
}
