//! What one call may do: its principal's grants, the path rules, and what the owner said yes to.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use adom_changes::{Access, place};
use adom_os::names::fold_path;
use adom_protocol::{Code, Error, Result};
use adom_transfer::keys;
use cap_fs_ext::MetadataExt;
use cap_std::fs::Metadata;

use super::paths::{Facts, PathRules, Standing};
use super::{Need, Scope};
use crate::config::Config;
use crate::{Daemon, Principal, spool};

pub struct Clearance {
    principal: Principal,
    config: Arc<Config>,
    scopes: Vec<Scope>,
    approved: Vec<Need>,
    /// Surveyed only for calls that name a path.
    rules: OnceLock<PathRules>,
    /// Surveyed only for calls that make a link.
    waypoints: OnceLock<HashSet<PathBuf>>,
}

impl Clearance {
    pub fn of(daemon: &Daemon, principal: Principal) -> Result<Self> {
        let config = daemon.config.current()?;
        let scopes = match principal {
            Principal::Owner => vec![Scope::Everything],
            agent => daemon.grants_of(agent).into_iter().map(|grant| grant.scope).collect(),
        };
        Ok(Self {
            principal,
            config,
            scopes,
            approved: Vec::new(),
            rules: OnceLock::new(),
            waypoints: OnceLock::new(),
        })
    }

    pub fn config(&self) -> &Config {
        &self.config
    }

    /// The owner has said yes to these, for this call.
    pub fn approve(&mut self, needs: Vec<Need>) {
        self.scopes.extend(needs.iter().filter_map(Need::for_one_call));
        self.approved.extend(needs);
    }

    pub fn approved(&self) -> &[Need] {
        &self.approved
    }

    pub fn has(&self, need: &Need) -> bool {
        self.approved.contains(need) || self.scopes.iter().any(|scope| scope.covers(need))
    }

    /// [`Self::has`], or the path has been shared since the need was found.
    pub fn meets(&self, daemon: &Daemon, need: &Need) -> bool {
        let is_open = |path: &Path, fence: Option<&Path>| {
            fence != Some(path)
                && self.rules(daemon).judge(path, Facts::default(), Access::Write) == Standing::Open
        };
        self.has(need)
            || matches!(need, Need::Path { path, fence, .. } if is_open(path, fence.as_deref()))
    }

    /// What the call lacks to use the resolved `path`, where `found` is or nothing.
    pub fn lacks(
        &self,
        daemon: &Daemon,
        path: &Path,
        found: Option<&Metadata>,
        access: Access,
    ) -> Result<Option<Need>> {
        let facts = facts(path, found, access);
        let rules = self.rules(daemon);
        if facts.is_hard_linked && found.is_some_and(|found| is_state_file(rules, found)) {
            return Err(owners_only());
        }
        let need = match rules.judge(path, facts, access) {
            Standing::Open => return Ok(None),
            Standing::Owner => return Err(owners_only()),
            Standing::Temporary(need) | Standing::Private(need) if self.has(&need) => {
                return Ok(None);
            }
            Standing::Temporary(need) => match found {
                Some(found)
                    if !daemon.journal.made(self.principal, path, &place::identity(found))? =>
                {
                    need
                }
                _ => return Ok(None),
            },
            Standing::Private(need) => need,
        };
        Ok(Some(need))
    }

    /// [`Self::lacks`], for a path that the caller wrote as `written`. A link cannot lend it the temp folder's leave.
    pub fn lacks_as_written(
        &self,
        daemon: &Daemon,
        written: &Path,
        path: &Path,
        found: Option<&Metadata>,
        access: Access,
    ) -> Result<Option<Need>> {
        let rules = self.rules(daemon);
        match rules.judge(path, facts(path, found, access), access) {
            Standing::Temporary(need) if !self.has(&need) && rules.left_by_link(written, path) => {
                Ok(Some(need))
            }
            _ => self.lacks(daemon, path, found, access),
        }
    }

    /// The need that a grant of this very folder would meet.
    pub fn folder_need(&self, daemon: &Daemon, folder: &Path) -> Result<Need> {
        let rules = self.rules(daemon);
        let found = place::look(folder).ok().flatten();
        // A grant may be for a single file, and of a key's file for one that is still to be written.
        let holds_key = keys::may_hold_key(folder);
        let facts = Facts {
            is_folder: true,
            is_hard_linked: found.as_ref().is_some_and(is_hard_linked),
            holds_key,
            ..Facts::default()
        };
        match rules.judge(folder, facts, Access::Write) {
            Standing::Owner => Err(owners_only()),
            _ => Ok(rules.need_for_grant(folder, facts)),
        }
    }

    /// Gives what the call lacks to put a private key in the file at `path`.
    pub fn lacks_to_write_key(&self, daemon: &Daemon, path: &Path) -> Option<Need> {
        let need = self.rules(daemon).need(
            path,
            Facts { holds_key: true, ..Facts::default() },
            Access::Write,
        );
        if self.has(&need) { None } else { Some(need) }
    }

    /// Gives what the call lacks to put a link in the place of a folder such as `.vscode`, whose files are private.
    pub fn lacks_to_link(&self, daemon: &Daemon, path: &Path) -> Option<Need> {
        let rules = self.rules(daemon);
        if !rules.guards_its_files(path) {
            return None;
        }
        let need = rules.need_for_grant(path, Facts::default());
        if self.has(&need) { None } else { Some(need) }
    }

    /// Says whether a link at `path` would change where a shared, secret or temporary folder is.
    pub fn is_on_the_way_to_a_rule(&self, daemon: &Daemon, path: &Path) -> bool {
        let waypoints = self.waypoints.get_or_init(|| self.rules(daemon).waypoints());
        waypoints.contains(&fold_path(path))
    }

    fn rules(&self, daemon: &Daemon) -> &PathRules {
        self.rules.get_or_init(|| {
            PathRules::survey(
                &daemon.home,
                daemon.config.path(),
                &self.config,
                &spool::folder(&daemon.home, self.principal),
            )
        })
    }
}

fn facts(path: &Path, found: Option<&Metadata>, access: Access) -> Facts {
    let is_file = found.is_some_and(Metadata::is_file);
    let holds_key = is_file
        && keys::may_hold_key(path)
        && place::open_file(path).map_or(true, |file| keys::holds_key(path, file));
    let is_public_certificate = keys::is_pem_name(path)
        && match found {
            // A link gives away nothing by itself, and what it leads to is judged in its own right.
            Some(found) => found.is_symlink() || is_file && !holds_key,
            // New content is judged when it is whole, by `lacks_to_write_key`.
            None => access == Access::Write,
        };
    Facts {
        is_folder: found.is_some_and(Metadata::is_dir),
        is_hard_linked: found.is_some_and(is_hard_linked),
        holds_key,
        is_public_certificate,
    }
}

fn is_hard_linked(found: &Metadata) -> bool {
    found.is_file() && found.nlink() > 1
}

/// Whether a file with several names is, under another, one of the daemon's keys or tokens.
fn is_state_file(rules: &PathRules, found: &Metadata) -> bool {
    let folders = rules
        .owners_places()
        .iter()
        .flat_map(|place| [place.clone(), place.join("relay")]);
    folders
        .filter_map(|folder| adom_transfer::disk::open_ambient(&folder).ok())
        .any(|folder| {
            // On Windows a listing's own metadata does not say which file it is.
            let mut states = folder
                .entries()
                .into_iter()
                .flatten()
                .filter_map(|entry| folder.symlink_metadata(entry.ok()?.file_name()).ok());
            states.any(|state| (state.dev(), state.ino()) == (found.dev(), found.ino()))
        })
}

fn owners_only() -> Error {
    Error::new(Code::HUMAN_ONLY, "The daemon's keys, config and journal are the owner's alone")
}
