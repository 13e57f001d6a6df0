//! The methods by which a plan declares the paths that its call will use.
//!
//! Each one resolves the path's links, notes any permission that is lacking, and adds a line to
//! what the owner is shown. It returns the resolved path, which is the one that the verb must use.
//!
//! A [`Need`] is one permission that the call requires. To *displace* content is to replace or
//! delete it, and a copy of displaced content is kept for an undo.

use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use adom_changes::paths::{self, about, resolve, resolve_entry};
use adom_changes::{Access, Action};
use adom_log::LogError;
use adom_owner_api::Scope;
use adom_protocol::{Class, Code, Error, Result};
use adom_transfer::walk::{Next, Walk};
use adom_transfer::{keys, path_under};
use cap_std::fs::Metadata;

use super::plan::Plan;
use crate::files::{MAX_KEPT_BYTES_PER_CALL, MAX_KEPT_BYTES_PER_FILE, Undo};
use crate::permission::Need;

/// A prompt names at most this many paths of one kind.
const MAX_PATHS_SHOWN: usize = 20;
/// The verbs that record changes to files only when their command is confined.
const COMMAND_VERBS: [&str; 3] = ["shell_execute", "run_script", "launch_process"];

impl Plan<'_> {
    /// Declares that the call will read this file or folder.
    pub fn read(&mut self, path: &Path) -> Result<PathBuf> {
        let resolved = resolve(path)?;
        self.need_access(path, &resolved, Access::Read)?;
        self.show_path("read", &resolved);
        Ok(resolved)
    }

    /// Does what [`Self::read`] does, for a path that a bridge will open by itself.
    ///
    /// Nothing checks what the bridge then reads in a folder, so old downloads in it are asked for.
    pub(crate) fn read_unchecked(&mut self, path: &Path) -> Result<PathBuf> {
        let resolved = self.read(path)?;
        let is_folder = metadata_of(&resolved).is_some_and(|found| found.is_dir());
        if is_folder && let Some(need) = self.clearance()?.lacks_to_hand_over(&resolved)? {
            self.add_need(need)?;
        }
        Ok(resolved)
    }

    /// Says whether the caller may look at this resolved path without asking. A plan may then fail
    /// because of what is or is not there, which for a private path would give it away.
    pub fn may_see(&self, resolved: &Path) -> Result<bool> {
        let found = metadata_of(resolved);
        Ok(self
            .clearance()?
            .lacks(resolved, found.as_ref(), Access::Read)?
            .is_none())
    }

    /// Fails if the owner would be asked, though the caller can see that nothing is at this path.
    pub fn refuse_if_missing(&self, resolved: &Path) -> Result<()> {
        if !self.will_ask() || !self.may_see(resolved)? {
            return Ok(());
        }
        match paths::metadata(resolved) {
            Ok(None) => Err(Error::io(resolved.display(), ErrorKind::NotFound.into())),
            // The verb meets any other trouble again when it runs.
            Ok(Some(_)) | Err(_) => Ok(()),
        }
    }

    /// Declares that the call will make or replace this file, or make files in this folder.
    pub fn write(&mut self, path: &Path) -> Result<PathBuf> {
        // The content is not known, so a `.pem` file is assumed to get a private key.
        let holds_key = keys::is_pem_name(path);
        self.write_content(path, holds_key)
    }

    /// Does what [`Self::write`] does, when it is known whether the content holds a private key.
    ///
    /// A file with a key in it is a secret, even in a shared folder.
    pub fn write_content(&mut self, path: &Path, holds_key: bool) -> Result<PathBuf> {
        let resolved = resolve(path)?;
        let found = self.need_access(path, &resolved, Access::Write)?;
        if holds_key {
            self.need_to_write_key(&resolved)?;
        }
        let label = match &found {
            None => "write",
            Some(found) if found.is_dir() => "add and replace files in",
            Some(_) => "replace",
        };
        self.show_path(label, &resolved);
        self.need_to_displace(&resolved, found.as_ref())?;
        Ok(resolved)
    }

    /// Declares that the call will add to the end of this file, which displaces nothing.
    pub fn append(&mut self, path: &Path, holds_key: bool) -> Result<PathBuf> {
        let resolved = resolve(path)?;
        self.need_access(path, &resolved, Access::Write)?;
        if holds_key {
            self.need_to_write_key(&resolved)?;
        }
        self.show_path("add to", &resolved);
        Ok(resolved)
    }

    /// Does what [`Self::write`] does, but needs `class` in place of a permission for the path.
    pub(crate) fn write_with_class(&mut self, class: Class, path: &Path) -> Result<PathBuf> {
        self.need(class)?;
        let first_new_need = self.outcome.needs.len();
        let resolved = self.write(path)?;

        // `write` may have added needs for paths. They are taken out of what the owner is asked.
        let is_for_path = |need: &mut Need| matches!(need, Need::Path { .. });
        let waived = self.outcome.needs.extract_if(first_new_need.., is_for_path);
        self.outcome.waived_needs.extend(waived);
        Ok(resolved)
    }

    /// Declares that the call will make this entry, or move it away.
    ///
    /// A link at the end of the path is not followed. The owner sees `label` before the path.
    pub fn change_entry(&mut self, label: &str, path: &Path) -> Result<PathBuf> {
        let resolved = resolve_entry(path)?;
        self.need_access(path, &resolved, Access::Write)?;
        self.show_path(label, &resolved);
        Ok(resolved)
    }

    /// Declares that the call will delete this file, link or empty folder.
    ///
    /// A link at the end of the path is not followed. The owner sees `label` before the path.
    pub fn delete(&mut self, label: &str, path: &Path) -> Result<PathBuf> {
        let resolved = resolve_entry(path)?;
        let found = self.need_access(path, &resolved, Access::Write)?;
        self.show_path(label, &resolved);
        self.need_to_displace(&resolved, found.as_ref())?;
        Ok(resolved)
    }

    /// Declares that the call will delete this path with all that is in it.
    ///
    /// The call also needs permission for every private path in there.
    pub fn delete_all(&mut self, label: &str, path: &Path) -> Result<PathBuf> {
        let resolved = self.delete(label, path)?;

        let mut private = PrivatePaths::not_covered_by(&self.outcome.needs);
        let mut largest_bytes = 0;
        let mut total_bytes = 0;
        visit_contents(&resolved, |inner, found| {
            largest_bytes = largest_bytes.max(found.len());
            total_bytes += found.len();
            private.add(self.lacks_to_write(inner, Some(found))?);
            Ok(())
        })?;
        self.need_private_paths(private)?;

        if largest_bytes > MAX_KEPT_BYTES_PER_FILE || total_bytes > MAX_KEPT_BYTES_PER_CALL {
            self.add_need(Need::Irreversible(resolved.clone()))?;
        }
        Ok(resolved)
    }

    /// Declares that the call will move all that is in the folder `from` into `to`.
    ///
    /// Both paths must be resolved, and declared already. A folder cannot be moved in part, so
    /// whatever in it is private at either place is asked for too.
    pub fn move_contents(&mut self, from: &Path, to: &Path) -> Result<()> {
        let mut private = PrivatePaths::not_covered_by(&self.outcome.needs);
        visit_contents(from, |source, found| {
            let destination = to.join(source.strip_prefix(from).unwrap_or(source));
            private.add(self.lacks_to_write(source, Some(found))?);
            let nothing_there_yet = None;
            private.add(self.lacks_to_write(&destination, nothing_there_yet)?);
            Ok(())
        })?;
        self.need_private_paths(private)
    }

    /// Declares that the call will take back the changes of the call `id`, or of the last call.
    ///
    /// With `under`, only the changes at or under that path count.
    pub fn undo(&mut self, id: Option<i64>, under: Option<&Path>) -> Result<Undo> {
        let undo = self.find_undo(id, under)?;
        self.show_undo(&undo);

        let mut paths: Vec<_> = undo
            .changes
            .iter()
            .flat_map(|numbered| numbered.change.paths())
            .collect();
        if self.puts_back_a_command(&undo, &paths)? {
            // The undo touches only these paths, and leaves each as the command found it.
            self.outcome.waived_needs.push(Need::Class(Class::Private));
            return Ok(undo);
        }
        // This puts each folder before its contents, so that asking for the folder covers them.
        paths.sort();
        let mut private = PrivatePaths::not_covered_by(&self.outcome.needs);
        for path in paths {
            private.add(self.lacks_to_write(path, metadata_of(path).as_ref())?);
        }
        self.need_private_paths(private)?;

        // Undoing a move moves a whole folder back, with whatever is in it by now.
        for numbered in &undo.changes {
            if let Action::Moved { from, .. } = &numbered.change.action {
                self.move_contents(&numbered.change.path, from)?;
            }
        }
        Ok(undo)
    }

    /// Says whether `undo` takes back a confined command, in a folder where the caller may still run
    /// commands. A command changes files that the file verbs would have to ask about, such as git's.
    fn puts_back_a_command(&self, undo: &Undo, paths: &[&Path]) -> Result<bool> {
        let clearance = self.clearance()?;
        let is_in_run_grant = |path: &&Path| clearance.widest_run_grant_over(path).is_some();
        Ok(COMMAND_VERBS.contains(&undo.verb.as_str()) && paths.iter().all(is_in_run_grant))
    }

    fn find_undo(&self, id: Option<i64>, under: Option<&Path>) -> Result<Undo> {
        let history = &self.services.history;
        // If the path is a link, a delete changed the link itself, and a write changed its target.
        // So the link is tried first, and then its target.
        let entry = under.map(resolve_entry).transpose()?;
        match Undo::find(history, self.principal(), id, entry.as_deref()) {
            Err(error) if error.code == Code::NOTHING_TO_UNDO => {
                let target = under.map(resolve).transpose()?;
                Undo::find(history, self.principal(), id, target.as_deref())
            }
            outcome => outcome,
        }
    }

    fn show_undo(&mut self, undo: &Undo) {
        let places = adom_changes::outermost_paths(&undo.changes);
        for place in places.iter().take(MAX_PATHS_SHOWN) {
            self.show_path("undo the change to", place);
        }
        if places.len() > MAX_PATHS_SHOWN {
            self.show(&format!("and to {} more", places.len() - MAX_PATHS_SHOWN));
        }
    }

    /// Adds what the call lacks to use a path, and returns the metadata of what is there.
    fn need_access(
        &mut self,
        spelled: &Path,
        resolved: &Path,
        access: Access,
    ) -> Result<Option<Metadata>> {
        let found = metadata_of(resolved);
        let lacking = self
            .clearance()?
            .lacks_as_spelled(spelled, resolved, found.as_ref(), access)
            .map_err(|error| about(spelled, error))?;
        if let Some(need) = lacking {
            self.add_need(need)?;
        }
        Ok(found)
    }

    fn need_to_write_key(&mut self, resolved: &Path) -> Result<()> {
        // Only a `.pem` or `.key` file becomes a secret because of its content.
        if !keys::may_hold_key(resolved) {
            return Ok(());
        }
        if let Some(need) = self.clearance()?.lacks_to_write_key(resolved) {
            self.add_need(need)?;
        }
        Ok(())
    }

    /// Makes the call need the owner's approval to destroy what is at a path, if that content is
    /// too large to keep for an undo.
    fn need_to_displace(&mut self, resolved: &Path, found: Option<&Metadata>) -> Result<()> {
        if found.is_some_and(|file| file.len() > MAX_KEPT_BYTES_PER_FILE) {
            self.add_need(Need::Irreversible(resolved.to_owned()))?;
        }
        Ok(())
    }

    /// Asks for a few private paths by name, or for the `private` class if they are too many.
    fn need_private_paths(&mut self, private: PrivatePaths) -> Result<()> {
        if private.are_too_many_to_show() {
            if let Some(Need::Path { path, .. }) = private.needs.first() {
                self.show_path("with private files, such as", path);
            }
            return self.need(Class::Private);
        }
        for need in private.needs {
            self.add_need(need)?;
        }
        Ok(())
    }

    /// Returns the permission that the call lacks to write at `path`, if it lacks one.
    fn lacks_to_write(&self, path: &Path, found: Option<&Metadata>) -> Result<Option<Need>> {
        let lacking = self.clearance()?.lacks(path, found, Access::Write);
        lacking.map_err(|error| about(path, error))
    }
}

/// The private paths that a call meets inside a folder. A path is left out if the permission for an
/// earlier path covers it.
struct PrivatePaths {
    needs: Vec<Need>,
    /// What the call will have if the owner approves all that it has asked for so far.
    covered: Vec<Scope>,
}

impl PrivatePaths {
    /// Starts an empty list, which will leave out any path that the needs in `asked` already cover.
    fn not_covered_by(asked: &[Need]) -> Self {
        let covered = asked.iter().filter_map(Need::scope_for_one_call).collect();
        Self { needs: Vec::new(), covered }
    }

    fn add(&mut self, lacking: Option<Need>) {
        let Some(need) = lacking else { return };
        let is_covered = self.covered.iter().any(|scope| need.is_covered_by(scope));
        if is_covered || self.are_too_many_to_show() {
            return;
        }
        self.covered.extend(need.scope_for_one_call());
        self.needs.push(need);
    }

    fn are_too_many_to_show(&self) -> bool {
        self.needs.len() > MAX_PATHS_SHOWN
    }
}

/// Returns the metadata of what is at a path, or `None` if nothing is or it cannot be looked at.
///
/// Reporting a failure here would tell the caller about a private path before the owner was asked.
/// So the failure is ignored here, and the verb meets it again when it runs.
fn metadata_of(path: &Path) -> Option<Metadata> {
    paths::metadata(path)
        .or_debug("a planned path cannot be looked at")
        .flatten()
}

/// Calls `visit` for everything in `path`, at any depth, if it is a folder that can be read.
fn visit_contents(
    path: &Path,
    mut visit: impl FnMut(&Path, &Metadata) -> Result<()>,
) -> Result<()> {
    let Ok(folder) = paths::open_folder(path) else { return Ok(()) };
    Walk::everything().with_every_kind().run(&folder, &mut |entry| {
        visit(&path_under(path, entry.name), entry.metadata)?;
        Ok(Next::Continue)
    })?;
    Ok(())
}
