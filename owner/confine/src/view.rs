//! The part of the disk that a confined command can see.

use std::path::{Path, PathBuf};

use adom_changes::paths::resolve;
use adom_protocol::Result;

use crate::request::{Host, Request};
use crate::system::{REPLACED_FOLDERS, SYSTEM_FOLDERS};
use crate::toolchains;

/// What one command can see, besides the system.
#[derive(Clone)]
pub struct View {
    /// The folder in which it may write.
    pub folder: PathBuf,
    /// The owner's home folder, of which it sees only the folder and what is `readable`.
    pub user_home: PathBuf,
    /// The toolchains and other paths that it may read. None is inside another, or in the folder.
    pub readable: Vec<PathBuf>,
}

impl View {
    /// Finds what the command of `request` is to see. It blocks on the disk.
    pub fn of(request: &Request, host: &dyn Host) -> Result<Self> {
        let user_home = resolve(&adom_os::user_home_dir()?)?;
        let folder = request.folder.clone();

        let mut readable = toolchains::find(&user_home);
        readable.extend(request.readable.iter().filter(|path| path.exists()).cloned());
        readable.retain(|path| !path.starts_with(&folder) && !user_home.starts_with(path));
        readable.retain(|path| !may_have_been_redirected(path, host));
        readable.sort();
        // Sorting has put each path just after the folder that it is in.
        readable.dedup_by(|inner, outer| inner.starts_with(outer));
        Ok(Self { folder, user_home, readable })
    }

    /// Says whether the command sees the real content of `path`, or a place of its own there.
    pub fn shows(&self, path: &Path) -> bool {
        let is_in_any = |folders: &[&str]| folders.iter().any(|folder| path.starts_with(folder));
        let is_granted = path.starts_with(&self.folder)
            || self.readable.iter().any(|place| path.starts_with(place));
        if is_granted {
            return true;
        }
        // The home folder is hidden even where it lies inside one of the system's folders.
        !path.starts_with(&self.user_home)
            && (is_in_any(SYSTEM_FOLDERS) || is_in_any(REPLACED_FOLDERS))
    }
}

/// Says whether `path` goes through a link that an agent could have made, and pointed at a secret.
fn may_have_been_redirected(path: &Path, host: &dyn Host) -> bool {
    let mut links = path.ancestors().filter(|place| place.is_symlink());
    links.any(|link| host.refuses_write(link).is_none())
}
