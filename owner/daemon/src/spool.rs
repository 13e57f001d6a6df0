//! Files that verbs make for their caller, such as the whole of a long output.
//!
//! Each source of calls, or [`Principal`], has a *spool* folder of its own for these files. It may
//! pull them from there without a grant.

use std::cmp::Reverse;
use std::fs::File;
use std::io;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use adom_log::LogError;
use adom_os::Home;
use adom_protocol::secret;

use crate::principal::Principal;
use crate::support::system::entries_of;

const MAX_BYTES: u64 = 2 << 30;
const MAX_FILES: usize = 500;
const MAX_AGE: Duration = Duration::from_secs(7 * 86_400);
/// A principal's folder is named with this much of its key.
const FOLDER_NAME_LENGTH: usize = 16;

/// Returns the path of a principal's spool folder, which may not exist yet.
pub(crate) fn folder_of(home: &Home, principal: Principal) -> PathBuf {
    let name: String = principal.to_string().chars().take(FOLDER_NAME_LENGTH).collect();
    home.join("spool").join(name)
}

/// One principal's spool folder. All of its operations block on the disk.
#[derive(Clone)]
pub struct Spool {
    home: Home,
    folder: PathBuf,
}

/// A new, empty file in a [`Spool`].
pub struct SpoolFile {
    /// The file, open for writing.
    pub file: File,
    /// The path at which the caller can fetch it.
    pub path: PathBuf,
}

impl Spool {
    pub(crate) fn new(home: &Home, principal: Principal) -> Self {
        Self { home: home.clone(), folder: folder_of(home, principal) }
    }

    /// Returns the folder's path, which may not exist yet.
    pub fn folder(&self) -> &Path {
        &self.folder
    }

    /// Makes a file whose name ends in `suffix`, after removing the oldest files to make room.
    pub fn create(&self, suffix: &str) -> io::Result<SpoolFile> {
        self.home.create_folder(&self.folder)?;
        self.prune()?;

        let name = format!("{}{suffix}", secret::random_hex::<6>());
        let path = self.folder.join(name);
        let file = File::create_new(&path)?;
        Ok(SpoolFile { file, path })
    }

    /// Makes a file that has no name, and disappears when it is closed.
    pub fn create_unnamed(&self) -> io::Result<File> {
        tempfile::tempfile_in(self.home.create_folder(&self.folder)?)
    }

    /// Lists the files whose names end in `suffix`, newest first.
    pub fn list(&self, suffix: &str) -> Vec<PathBuf> {
        let mut paths: Vec<_> = entries_of(&self.folder)
            .iter()
            .map(|entry| entry.path())
            .filter(|path| path.to_string_lossy().ends_with(suffix))
            .collect();
        paths.sort_by_cached_key(|path| Reverse(adom_os::modified_time(path)));
        paths
    }

    fn prune(&self) -> io::Result<()> {
        let oldest_kept = SystemTime::now() - MAX_AGE;
        let mut total_bytes = 0;
        for (index, file) in newest_first(&self.folder)?.into_iter().enumerate() {
            total_bytes += file.bytes;
            let is_over_limit = total_bytes > MAX_BYTES || index >= MAX_FILES;
            let is_too_old = file.modified < oldest_kept;
            if is_over_limit || is_too_old {
                std::fs::remove_file(file.path).or_debug("cannot remove an old spooled file");
            }
        }
        Ok(())
    }
}

/// A file in a folder that is kept within a size by removing the oldest.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct DatedFile {
    /// When it was last written. This comes first, since files are ordered by it.
    pub modified: SystemTime,
    /// Its length.
    pub bytes: u64,
    /// Its full path.
    pub path: PathBuf,
}

/// Lists the files of a folder, newest first. A file that vanishes meanwhile is left out.
pub(crate) fn newest_first(folder: &Path) -> io::Result<Vec<DatedFile>> {
    let mut files = Vec::new();
    for entry in folder.read_dir()?.flatten() {
        let Ok(metadata) = entry.metadata() else { continue };
        let modified = metadata.modified()?;
        files.push(DatedFile { modified, bytes: metadata.len(), path: entry.path() });
    }
    files.sort();
    files.reverse();
    Ok(files)
}
