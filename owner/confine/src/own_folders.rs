//! The folders that confined commands have to themselves, which lie in the daemon's state folder.
//!
//! They are not the owner's temp folder and caches, since the owner's own builds would trust
//! whatever a command left in those.

use std::fs::File;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use adom_log::LogError;
use adom_os::{Home, path_text};
use adom_protocol::Result;
use adom_transfer::Checksum;
use tempfile::TempDir;

use crate::request::Request;

/// The folder, in the state folder, that holds a temp folder and caches for each granted folder.
const LASTING_FOLDER: &str = "confined";
/// The folder, in the state folder, that holds the files which serve one running command each.
const RUNNING_FOLDER: &str = "confined-running";
const NAME_LENGTH: usize = 16;
const MAX_UNUSED_TIME: Duration = Duration::from_secs(14 * 86_400);

/// The own folders of one command, as the daemon sees them.
pub struct OwnFolders {
    /// The temp folder, which later commands in the same folder find again.
    pub temp: PathBuf,
    /// The caches, which later commands find again too.
    pub caches: PathBuf,
    /// A folder that the command cannot write, and that is removed when this is dropped.
    pub running: TempDir,
}

impl OwnFolders {
    /// Makes the folders for the command of `request`, or finds them again.
    pub fn open(request: &Request) -> Result<Self> {
        let key = format!("{} {}", request.principal, path_text::to_text(&request.folder));
        let mut name = Checksum::of(key.as_bytes())?.sha256;
        name.truncate(NAME_LENGTH);
        let lasting = Path::new(LASTING_FOLDER).join(name);

        let state = &request.state_folder;
        let temp = state.create_folder(lasting.join("tmp"))?;
        let caches = state.create_folder(lasting.join("cache"))?;
        // `remove_unused` goes by this time.
        File::open(state.join(&lasting))?.set_modified(SystemTime::now())?;
        Ok(Self { temp, caches, running: scratch_folder(state)? })
    }
}

/// Makes a folder that is removed when it is dropped, or else by the next [`remove_unused`].
pub fn scratch_folder(state_folder: &Home) -> Result<TempDir> {
    let parent = state_folder.create_folder(RUNNING_FOLDER)?;
    Ok(tempfile::tempdir_in(parent)?)
}

/// Returns the folder for the copies that an undo may need. It lasts until [`remove_unused`].
#[cfg(unix)]
pub fn copies_folder(state_folder: &Home) -> Result<PathBuf> {
    Ok(state_folder.create_folder(Path::new(RUNNING_FOLDER).join("copies"))?)
}

/// Removes what a crash left behind, and the caches that no command has used for two weeks.
///
/// Call it only before this run of the daemon has confined any command. It blocks.
pub fn remove_unused(state_folder: &Home) {
    let oldest_kept = SystemTime::now() - MAX_UNUSED_TIME;
    let mut unused = adom_os::paths_in(&state_folder.join(LASTING_FOLDER));
    unused.retain(|folder| adom_os::modified_time(folder).is_some_and(|time| time < oldest_kept));
    unused.extend(adom_os::paths_in(&state_folder.join(RUNNING_FOLDER)));
    for folder in unused {
        adom_changes::remove_temporary(&folder).or_warn("cannot remove a command's own folder");
    }
}
