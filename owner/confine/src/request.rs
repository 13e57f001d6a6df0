//! What the daemon tells this crate about a command, and what it is asked while the command runs.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::process::Command;

use adom_changes::{Earlier, Presence};
use adom_os::Home;
use adom_protocol::Result;

use crate::names::ProtectedNames;
use crate::obstacle::Obstacles;

/// A command to confine.
pub struct Request {
    /// The program, with its arguments, its working folder and the variables that it is given.
    pub command: Command,
    /// The folder in which it may write, with its links resolved.
    pub folder: PathBuf,
    /// More files and folders that it may read, such as its script.
    pub readable: Vec<PathBuf>,
    /// Whether it will be started on a terminal.
    pub has_terminal: bool,
    /// The daemon's state folder.
    pub state_folder: Home,
    /// Who runs it. Commands share a temp folder and caches only if this and the folder agree.
    pub principal: String,
    /// Where to report what the confinement stops.
    pub obstacles: Obstacles,
}

/// The daemon, as a confined command's supervisor sees it. Every path has its links resolved.
///
/// A method that *refuses* returns the file or folder that the owner would have to grant.
pub trait Host {
    /// Refuses a path that a grant of the command's folder does not open for writing.
    fn refuses_write(&self, path: &Path) -> Option<PathBuf>;

    /// Refuses a path where a symbolic link would redirect one of the owner's settings.
    fn refuses_link(&self, path: &Path) -> Option<PathBuf>;

    /// Says whether the owner has granted this very place, and not just a folder above it.
    fn is_granted_by_name(&self, place: &Path) -> bool;

    /// Says whether the file or folder at `path` is closed to reading.
    fn is_closed(&self, path: &Path) -> bool;

    /// Says whether a file or folder of this name may hold secrets. It must be quick.
    fn may_be_secret(&self, name: &OsStr) -> bool;

    /// Lists the places where the owner's credentials and settings really are, whatever their
    /// names.
    fn secret_places(&self) -> Vec<PathBuf>;

    /// Keeps what is at `path`, so that a change to it can be undone.
    fn keep(&self, path: &Path) -> Result<()>;

    /// Keeps what was at `path` before a change that has been made. `None` means that nothing was.
    fn keep_earlier(
        &self,
        path: &Path,
        earlier: Option<&Earlier>,
        presence: Presence,
    ) -> Result<()>;

    /// Lists the names that [`Self::refuses_write`] refuses unless the owner has granted them.
    fn protected_names(&self) -> ProtectedNames;

    /// Lists the protected places that the owner has granted by name.
    fn granted_protected_places(&self) -> Vec<PathBuf>;

    /// Lists the places in `folder` where a link would change which folders are shared or secret.
    fn places_closed_to_links(&self, folder: &Path) -> Vec<PathBuf>;
}
