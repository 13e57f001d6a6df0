//! The temporary folder through which files pass between the daemon and a bridge during one call.

use std::path::Path;

use adom_os::Home;
use adom_protocol::Result;
use adom_transfer::{check_relative, disk};
use cap_std::fs::File;
use tempfile::TempDir;

/// The folder, within the state folder, that holds every call's scratch folder.
pub const SCRATCH_FOLDER: &str = "bridge-scratch";

/// One call's scratch folder, which is removed when this is dropped.
pub struct Scratch(TempDir);

impl Scratch {
    /// Makes an empty scratch folder.
    pub fn new(home: &Home) -> Result<Self> {
        let parent = home.create_folder(SCRATCH_FOLDER)?;
        Ok(Self(tempfile::tempdir_in(parent)?))
    }

    /// Returns the folder's absolute path.
    pub fn path(&self) -> &Path {
        self.0.path()
    }

    /// Opens a file in the folder, following no link. The name's separator is `/`.
    pub fn open(&self, name: &str) -> Result<File> {
        check_relative(name)?;
        let (parent, file_name) = name.rsplit_once('/').unwrap_or(("", name));

        let root = disk::open_ambient(self.path())?;
        let folder = disk::descend(&root, Path::new(parent))?;
        let (file, _metadata) = disk::open_file(&folder, file_name.as_ref())?;
        Ok(file)
    }
}
