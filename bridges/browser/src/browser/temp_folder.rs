//! Folders for the files that last only as long as one browser.

use std::io;
use std::path::Path;
use std::sync::Once;

use adom_log::LogError;
use tempfile::TempDir;

/// Makes an empty folder within the bridge's data folder.
///
/// The first call also removes the folders that an earlier, killed run of the bridge left behind.
pub fn create_temp_folder(data_folder: &Path) -> io::Result<TempDir> {
    static REMOVE_LEFTOVERS: Once = Once::new();

    let parent = data_folder.join("runs");
    REMOVE_LEFTOVERS.call_once(|| {
        std::fs::remove_dir_all(&parent).or_debug("cannot remove the folders of earlier runs");
    });
    std::fs::create_dir_all(&parent)?;
    tempfile::tempdir_in(parent)
}
