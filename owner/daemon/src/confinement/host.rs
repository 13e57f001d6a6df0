//! The owner's permissions and the history of files, as a confined command's supervisor sees them.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};

use adom_changes::{Access, Earlier, Presence, paths};
use adom_confine::{Host, ProtectedNames};
use adom_os::names::fold_path;
use adom_protocol::{Class, Result};

use crate::files::Files;
use crate::gate::{self, Clearance};
use crate::permission::Need;

/// One call's permissions and files.
pub struct CallHost<'a> {
    pub clearance: &'a Clearance,
    pub files: &'a Files<'a>,
}

impl Host for CallHost<'_> {
    fn refuses_write(&self, path: &Path) -> Option<PathBuf> {
        // The path is judged by its name alone. The supervisor has its own rule for hard links, and
        // a key that was there before the command is hidden from it.
        let unexamined = None;
        match self.clearance.lacks(path, unexamined, Access::Write) {
            Ok(lacking) => lacking.map(|need| place_to_grant(&need, path)),
            Err(_owner_only) => Some(path.to_owned()),
        }
    }

    fn refuses_link(&self, path: &Path) -> Option<PathBuf> {
        let redirects_a_rule = self.clearance.would_link_redirect_a_rule(path);
        if redirects_a_rule && !self.clearance.has(&Need::Class(Class::Private)) {
            return Some(path.to_owned());
        }
        let lacking = self.clearance.lacks_to_link(path)?;
        Some(place_to_grant(&lacking, path))
    }

    fn is_granted_by_name(&self, place: &Path) -> bool {
        // Only a grant at a boundary reaches it, so the place is made its own boundary.
        self.clearance.has(&Need::Path {
            path: place.to_owned(),
            boundary: Some(place.to_owned()),
            offered_grant: place.to_owned(),
        })
    }

    fn is_closed(&self, path: &Path) -> bool {
        let Ok(found) = paths::metadata(path) else { return true };
        let lacking = self.clearance.lacks(path, found.as_ref(), Access::Read);
        !matches!(lacking, Ok(None))
    }

    fn may_be_secret(&self, name: &OsStr) -> bool {
        gate::may_be_secret(name)
    }

    fn secret_places(&self) -> Vec<PathBuf> {
        self.clearance.linked_secrets()
    }

    fn keep(&self, path: &Path) -> Result<()> {
        self.files.watch_unchecked(path)
    }

    fn keep_earlier(
        &self,
        path: &Path,
        earlier: Option<&Earlier>,
        presence: Presence,
    ) -> Result<()> {
        self.files.watch_earlier(path, earlier, presence)
    }

    fn protected_names(&self) -> ProtectedNames {
        gate::protected_names()
    }

    fn granted_protected_places(&self) -> Vec<PathBuf> {
        // The files of `.vscode` are protected, though the folder itself is not.
        let is_protected = |place: &&Path| self.clearance.is_behind_boundary(&place.join("file"));
        self.clearance
            .granted_paths()
            .filter(is_protected)
            .map(Path::to_owned)
            .collect()
    }

    fn places_closed_to_links(&self, folder: &Path) -> Vec<PathBuf> {
        let folded_folder = fold_path(folder);
        let waypoints = self.clearance.waypoints().iter();
        let inside = waypoints.filter_map(|waypoint| waypoint.strip_prefix(&folded_folder).ok());
        // A waypoint is folded, so the disk is asked how it spells the name.
        let places = inside.flat_map(|relative| paths::resolve_entry(&folder.join(relative)));
        places
            .filter(|place| place.starts_with(folder) && place != folder)
            .collect()
    }
}

fn place_to_grant(need: &Need, path: &Path) -> PathBuf {
    match need {
        Need::Path { boundary: Some(boundary), .. } => boundary.clone(),
        _ => path.to_owned(),
    }
}
