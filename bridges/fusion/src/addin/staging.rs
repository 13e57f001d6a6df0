//! A folder for files on their way into or out of Fusion.
//!
//! Fusion's text commands have no sure way to quote a path, so they are only ever given plain paths
//! of our own making.
//!
//! A *plain* name has only ASCII letters, digits, dots, underscores and dashes.

use std::path::{Path, PathBuf};
use std::time::Duration;

use adom_bridge_sdk::windows::POLL_INTERVAL;
use adom_bridge_sdk::{Code, Cx, Error, Result};
use adom_log::LogError;
use tempfile::TempDir;
use tokio::time::{Instant, sleep};

use crate::output::{no_file_error, size_or_zero};

/// A temporary folder whose path needs no quoting. It is removed when this is dropped.
pub struct StagingFolder(TempDir);

impl StagingFolder {
    /// Makes a folder in the first of the usual places whose own path is plain.
    pub fn new(cx: &Cx) -> Result<Self> {
        let mut parents = vec![cx.scratch().to_owned(), std::env::temp_dir()];
        parents.extend(std::env::var_os("ProgramData").map(PathBuf::from));

        for parent in parents.iter().filter(|parent| is_plain_path(parent)) {
            let created = tempfile::Builder::new().prefix("adom-").tempdir_in(parent);
            if let Some(folder) = created.or_warn("cannot make a staging folder") {
                return Ok(Self(folder));
            }
        }
        let message = "Fusion needs a folder with no spaces or accents in its path, and neither \
                       the state folder nor the temp folder is one.";
        Err(Error::new(Code::IO, message))
    }

    /// Returns the path, with forward slashes, for a file in this folder. `name` is made plain.
    pub fn path(&self, name: &str) -> String {
        let plain_name = name.replace(|character| !is_plain(character), "_");
        self.0.path().join(plain_name).to_string_lossy().replace('\\', "/")
    }

    /// Copies a file into this folder, and returns the copy's path.
    pub fn copy_in(&self, file: &Path) -> Result<String> {
        let stem = file.file_stem().unwrap_or_default().to_string_lossy();
        let extension = file.extension().unwrap_or_default().to_string_lossy().to_lowercase();
        let copy = self.path(&format!("{stem}.{extension}"));
        std::fs::copy(file, &copy).map_err(|cause| Error::io(file.display(), cause))?;
        Ok(copy)
    }
}

fn is_plain(character: char) -> bool {
    character.is_ascii_alphanumeric() || "._-".contains(character)
}

/// Says whether a path is made of plain names. It may also have separators, a drive's colon, and
/// the `~` of a short Windows name such as `PROGRA~1`.
fn is_plain_path(path: &Path) -> bool {
    let Some(text) = path.to_str() else { return false };
    text.chars()
        .all(|character| is_plain(character) || r"/\:~".contains(character))
}

/// Waits until a file has stopped growing, because some of Fusion's commands return before their
/// output file is complete.
pub async fn wait_until_written(path: &str, timeout: Duration) -> Result<()> {
    read_when_written(path, timeout, |_| Ok(())).await
}

/// Waits until a file has stopped growing and `read` succeeds on it, and returns that result.
pub async fn read_when_written<T>(
    path: &str,
    timeout: Duration,
    read: impl Fn(&Path) -> Result<T>,
) -> Result<T> {
    let path = Path::new(path);
    let deadline = Instant::now() + timeout;
    let mut previous_size = 0;
    loop {
        let size = size_or_zero(path);
        let has_stopped_growing = size > 0 && size == previous_size;
        let outcome = if has_stopped_growing {
            read(path)
        } else {
            Err(no_file_error())
        };
        if outcome.is_ok() || Instant::now() > deadline {
            return outcome;
        }
        previous_size = size;
        sleep(POLL_INTERVAL).await;
    }
}
