//! What one call may do, given its principal's grants, the path rules and the owner's approvals.
//!
//! A *principal* is the proven source of a call, such as a relay. A [`Need`] is one permission that
//! a call requires, and a [`Scope`] is what a grant covers. A *boundary* is a secret or a start-up
//! file, which a grant of a folder above it does not reach.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use adom_changes::{Access, paths};
use adom_log::LogError;
use adom_os::Home;
use adom_os::names::fold_path;
use adom_owner_api::Scope;
use adom_protocol::{Code, Error, Result};
use adom_transfer::{disk, keys};
use cap_fs_ext::MetadataExt;
use cap_std::fs::Metadata;

use super::downloads::{Downloads, Inventories};
use super::path_rules::{FileFacts, PathRules, Privacy};
use crate::config::Config;
use crate::journal::Journal;
use crate::permission::Need;
use crate::principal::Principal;
use crate::spool;

/// What is needed to judge a path, and is the same for every call.
pub(super) struct PathContext {
    /// The state folder, which is the owner's alone.
    pub home: Home,
    /// The path of the config file, which may be a link to somewhere else.
    pub config_file: PathBuf,
    /// The journal, which knows the files in the temp folder that calls have made.
    pub journal: Arc<Journal>,
    /// The record of when things arrived in Downloads.
    pub inventories: Arc<Inventories>,
}

/// The permissions of one call.
///
/// The methods that take a path block on the disk. They expect its links to have been resolved,
/// and their `found` is the metadata of what is at the path, or `None` if nothing is.
pub struct Clearance {
    principal: Principal,
    /// The scopes of the principal's grants, and those that come with the approved needs.
    scopes: Vec<Scope>,
    /// What the owner has approved for this call alone.
    approved: Vec<Need>,
    /// The config as it was when the call was planned.
    config: Arc<Config>,
    context: Arc<PathContext>,
    /// The path rules. Making them reads the disk, so that waits until the call names a path.
    rules: OnceLock<PathRules>,
    /// The paths at which a new link would move a folder that the rules name. Finding them is
    /// slower still, so that waits until the call makes a link.
    waypoints: OnceLock<HashSet<PathBuf>>,
    /// The ages of what is in Downloads, which wait until the call names something there.
    downloads: OnceLock<Downloads>,
}

impl Clearance {
    pub(super) fn new(
        principal: Principal,
        scopes: Vec<Scope>,
        config: Arc<Config>,
        context: Arc<PathContext>,
    ) -> Self {
        Self {
            principal,
            scopes,
            approved: Vec::new(),
            config,
            context,
            rules: OnceLock::new(),
            waypoints: OnceLock::new(),
            downloads: OnceLock::new(),
        }
    }

    /// Returns the config as it was when the call was planned.
    pub fn config(&self) -> &Config {
        &self.config
    }

    /// Adds needs that the owner has approved for this call.
    pub fn approve(&mut self, needs: Vec<Need>) {
        self.scopes.extend(needs.iter().filter_map(Need::scope_for_one_call));
        self.approved.extend(needs);
    }

    /// Lists the needs that the owner has approved for this call.
    pub fn approved(&self) -> &[Need] {
        &self.approved
    }

    /// Says whether a grant or an approval covers `need`.
    pub fn has(&self, need: &Need) -> bool {
        self.approved.contains(need) || self.scopes.iter().any(|scope| need.is_covered_by(scope))
    }

    /// Does what [`Self::has`] does, but also accepts a need for a path that has been shared after
    /// the need arose.
    pub fn meets(&self, need: &Need) -> bool {
        if self.has(need) {
            return true;
        }
        let Need::Path { path, boundary, .. } = need else { return false };
        let is_itself_sensitive = boundary.as_ref() == Some(path);
        if is_itself_sensitive {
            // The cause may be the file's content, which the check below would not see.
            return false;
        }
        self.rules().judge(path, FileFacts::default(), Access::Write) == Privacy::Open
    }

    /// Returns what the call lacks to use `path`. It fails if no agent may ever use it.
    pub fn lacks(
        &self,
        path: &Path,
        found: Option<&Metadata>,
        access: Access,
    ) -> Result<Option<Need>> {
        let facts = file_facts(path, found, access);
        if facts.is_hard_linked && found.is_some_and(|file| self.is_state_file(file)) {
            return Err(owner_only_error());
        }
        match self.rules().judge(path, facts, access) {
            Privacy::Open => Ok(None),
            Privacy::Download(need) => {
                let is_allowed = self.has(&need) || !self.is_old_download(path, found, access)?;
                Ok(if is_allowed { None } else { Some(need) })
            }
            Privacy::Temporary(need) => self.lacks_in_temp_folder(path, found, need),
            Privacy::Private(need) => Ok(self.unless_covered(need)),
            Privacy::OwnerOnly => Err(owner_only_error()),
        }
    }

    /// Says whether there is something at `path`, in Downloads, that is too old to be open.
    ///
    /// An old folder can still be listed if something recent is in it.
    fn is_old_download(
        &self,
        path: &Path,
        found: Option<&Metadata>,
        access: Access,
    ) -> Result<bool> {
        let Some(found) = found else { return Ok(false) };
        let downloads = self.downloads();
        if downloads.is_fresh(path, found)? {
            return Ok(false);
        }
        let is_listing = access == Access::Read && found.is_dir();
        Ok(!(is_listing && downloads.holds_fresh(path)?))
    }

    /// Says whether even the name of an entry is to be kept from the call, as an old download's is.
    pub fn conceals(&self, path: &Path, found: &Metadata) -> bool {
        if !self.rules().is_unshared_download(path) || self.has(&need_for_folder(path)) {
            return false;
        }
        let is_old = self.is_old_download(path, Some(found), Access::Read);
        is_old.or_warn("cannot tell the age of a download").unwrap_or(true)
    }

    /// Returns what the call lacks to hand a folder to a program that reads it unchecked.
    pub fn lacks_to_hand_over(&self, folder: &Path) -> Result<Option<Need>> {
        let need = need_for_folder(folder);
        if !self.rules().is_unshared_download(folder) || self.has(&need) {
            return Ok(None);
        }
        let is_open = self.downloads().holds_only_fresh(folder)?;
        Ok(if is_open { None } else { Some(need) })
    }

    fn downloads(&self) -> &Downloads {
        self.downloads.get_or_init(|| {
            let root = self.rules().downloads.clone().unwrap_or_default();
            Downloads::at(root, &self.context.inventories, self.context.journal.clone())
        })
    }

    /// In the temp folder a call may use a new file, or one that its own principal made.
    fn lacks_in_temp_folder(
        &self,
        path: &Path,
        found: Option<&Metadata>,
        need: Need,
    ) -> Result<Option<Need>> {
        let Some(found) = found else { return Ok(None) };
        if self.has(&need) {
            return Ok(None);
        }
        let identity = paths::identity(found);
        let is_own = self.context.journal.was_made_by(self.principal, path, &identity)?;
        Ok(if is_own { None } else { Some(need) })
    }

    /// Does what [`Self::lacks`] does, for a path that the caller gave as `spelled`.
    ///
    /// A path that reaches the temp folder through a link is treated as private, even if the file
    /// is new or the caller's own.
    pub fn lacks_as_spelled(
        &self,
        spelled: &Path,
        path: &Path,
        found: Option<&Metadata>,
        access: Access,
    ) -> Result<Option<Need>> {
        let rules = self.rules();
        let privacy = rules.judge(path, file_facts(path, found, access), access);
        if let Privacy::Temporary(need) = privacy
            && !self.has(&need)
            && rules.enters_temp_folder_by_link(spelled, path)
        {
            return Ok(Some(need));
        }
        self.lacks(path, found, access)
    }

    /// Returns the need that a grant of exactly this folder, or file, would meet.
    pub fn need_to_be_granted(&self, place: &Path) -> Result<Need> {
        let rules = self.rules();
        let found = paths::metadata(place).unwrap_or(None);
        let facts = FileFacts {
            // Even a file counts as a folder here. Otherwise the need would offer the owner a grant
            // of the file's whole parent folder.
            is_folder: true,
            is_hard_linked: found.as_ref().is_some_and(is_hard_linked),
            // The grant may be for a key's file that is still to be written.
            holds_key: keys::may_hold_key(place),
            is_public_certificate: false,
        };
        if rules.judge(place, facts, Access::Write) == Privacy::OwnerOnly {
            return Err(owner_only_error());
        }
        Ok(rules.need_for_grant(place, facts))
    }

    /// Returns what the call lacks to put a private key in the file at `path`.
    pub fn lacks_to_write_key(&self, path: &Path) -> Option<Need> {
        let facts = FileFacts { holds_key: true, ..FileFacts::default() };
        self.unless_covered(self.rules().need(path, facts, Access::Write))
    }

    /// Returns what the call lacks to put a link at `path`.
    ///
    /// This matters in the place of a folder such as `.vscode`, whose files are private.
    pub fn lacks_to_link(&self, path: &Path) -> Option<Need> {
        let rules = self.rules();
        if !rules.is_boundary_for_its_files(path) {
            return None;
        }
        self.unless_covered(rules.need_for_grant(path, FileFacts::default()))
    }

    /// Says whether a link at `path` would change where a shared, secret or temporary folder is.
    pub fn would_link_redirect_a_rule(&self, path: &Path) -> bool {
        self.waypoints().contains(&fold_path(path))
    }

    /// Returns, folded, each path of which [`Self::would_link_redirect_a_rule`] is true.
    pub fn waypoints(&self) -> &HashSet<PathBuf> {
        self.waypoints.get_or_init(|| self.rules().waypoints())
    }

    /// Yields the files and folders that have been granted by their paths.
    pub fn granted_paths(&self) -> impl Iterator<Item = &Path> {
        self.scopes.iter().filter_map(|scope| match scope {
            Scope::Path(path) => Some(path.as_path()),
            _ => None,
        })
    }

    /// Returns the widest folder of a `run` grant, or of an approved command, that holds `path`.
    pub fn widest_run_grant_over(&self, path: &Path) -> Option<&Path> {
        let folders = self.scopes.iter().filter_map(|scope| match scope {
            Scope::Run(folder) if path.starts_with(folder) => Some(folder.as_path()),
            _ => None,
        });
        folders.min_by_key(|folder| folder.components().count())
    }

    /// Says whether `folder` is a boundary or is inside one, as `~/.config` is.
    pub fn is_behind_boundary(&self, folder: &Path) -> bool {
        let need = self.need_to_be_granted(folder);
        !matches!(need, Ok(Need::Path { boundary: None, .. }))
    }

    /// Lists where the owner's stores of credentials and their linked settings really are.
    pub fn linked_secrets(&self) -> Vec<PathBuf> {
        self.rules().secret_places.clone()
    }

    fn unless_covered(&self, need: Need) -> Option<Need> {
        if self.has(&need) { None } else { Some(need) }
    }

    /// Says whether a hard-linked file is, under another name, one of the daemon's own files.
    fn is_state_file(&self, file: &Metadata) -> bool {
        // A relay on this computer keeps its keys in the state folder's `relay` folder.
        let holds_file = |place: &PathBuf| {
            folder_holds_file(place, file) || folder_holds_file(&place.join("relay"), file)
        };
        self.rules().owner_only.iter().any(holds_file)
    }

    fn rules(&self) -> &PathRules {
        self.rules.get_or_init(|| {
            let PathContext { home, config_file, .. } = &*self.context;
            let spool_folder = spool::folder_of(home, self.principal);
            PathRules::survey(home, config_file, &self.config, &spool_folder)
        })
    }
}

/// Makes the need that a grant of this place, or of any folder above it, meets.
fn need_for_folder(place: &Path) -> Need {
    Need::Path {
        path: place.to_owned(),
        boundary: None,
        offered_grant: place.to_owned(),
    }
}

fn file_facts(path: &Path, found: Option<&Metadata>, access: Access) -> FileFacts {
    let is_file = found.is_some_and(Metadata::is_file);
    let holds_key = is_file && file_holds_key(path);
    let is_free_of_keys = match found {
        // A link gives away nothing by itself, and what it leads to is judged in its own right.
        Some(found) => found.is_symlink() || (is_file && !holds_key),
        // New content is judged when it is whole, by `lacks_to_write_key`.
        None => access == Access::Write,
    };
    FileFacts {
        is_folder: found.is_some_and(Metadata::is_dir),
        is_hard_linked: found.is_some_and(is_hard_linked),
        holds_key,
        is_public_certificate: is_free_of_keys && keys::is_pem_name(path),
    }
}

/// Says whether a file holds a private key. An unreadable file with a key's name counts as one.
fn file_holds_key(path: &Path) -> bool {
    if !keys::may_hold_key(path) {
        return false;
    }
    match paths::open_file(path) {
        Ok(file) => keys::holds_key(path, file),
        Err(_) => true,
    }
}

fn is_hard_linked(found: &Metadata) -> bool {
    found.is_file() && found.nlink() > 1
}

/// Says whether `file` has a name directly in `folder`. A path that is no folder holds nothing.
fn folder_holds_file(folder: &Path, file: &Metadata) -> bool {
    let Ok(folder) = disk::open_ambient(folder) else { return false };
    let Ok(entries) = folder.entries() else { return false };
    for entry in entries.flatten() {
        // On Windows a listing's own metadata does not say which file it is.
        let Ok(other) = folder.symlink_metadata(entry.file_name()) else { continue };
        if other.dev() == file.dev() && other.ino() == file.ino() {
            return true;
        }
    }
    false
}

fn owner_only_error() -> Error {
    Error::new(Code::HUMAN_ONLY, "The daemon's keys, config and journal are the owner's alone")
}
