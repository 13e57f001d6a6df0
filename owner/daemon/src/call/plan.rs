//! What a verb declares before it runs: the paths that it will use, and what the owner is shown.

use std::path::{Path, PathBuf};
use std::time::Duration;

use adom_changes::{Access, Action, Numbered};
use adom_os::path_text;
use adom_protocol::text::{visible, visible_lines};
use adom_protocol::{Class, Code, Error, Offered, Result};
use adom_transfer::walk::{Next, Walk};
use adom_transfer::{keys, path_under};
use cap_std::fs::Metadata;

use crate::config::Config;
use crate::files::{self, MAX_KEPT_FILE, MAX_KEPT_PER_CALL, Undo};
use crate::gate::{Clearance, Need};
use crate::{Daemon, Principal, Scope};

/// A prompt names at most this many paths of one kind.
const MAX_PATHS_SHOWN: usize = 20;

pub struct Plan<'a> {
    pub(crate) daemon: &'a Daemon,
    pub(super) principal: Principal,
    /// An error while the config is broken.
    pub(super) clearance: &'a Result<Clearance>,
    pub(super) offered: &'a [Offered],
    pub(crate) served: Option<&'a std::sync::Arc<crate::bridges::Served>>,
    pub(super) outcome: Planned,
}

#[derive(Default)]
pub(super) struct Planned {
    /// Only those that no grant meets.
    pub needs: Vec<Need>,
    /// Paths that a class stands in for.
    pub covered: Vec<Need>,
    pub shown: Vec<String>,
    pub timeout: Option<Duration>,
    pub moves_files: bool,
}

/// The private paths that a call meets, less those that a yes to an earlier one would cover.
struct PrivatePaths {
    needs: Vec<Need>,
    covered: Vec<Scope>,
}

impl PrivatePaths {
    /// Starts a list for a call that will ask for `asked` anyway.
    fn beyond(asked: &[Need]) -> Self {
        Self {
            needs: Vec::new(),
            covered: asked.iter().filter_map(Need::for_one_call).collect(),
        }
    }

    fn note(&mut self, lacking: Option<Need>) {
        let Some(need) = lacking else { return };
        let is_covered = self.covered.iter().any(|scope| scope.covers(&need));
        if !is_covered && self.needs.len() <= MAX_PATHS_SHOWN {
            self.covered.extend(need.for_one_call());
            self.needs.push(need);
        }
    }
}

impl Plan<'_> {
    /// Adds to what the prompt and the activity log show. Without it they show the arguments.
    pub fn show(&mut self, text: &str) {
        self.outcome.shown.push(visible_lines(text));
    }

    pub fn show_path(&mut self, label: &str, path: &Path) {
        self.outcome
            .shown
            .push(format!("{label} {}", visible(&path_text::to_text(path))));
    }

    /// Whether the call will have to ask, going by what it has declared so far.
    pub fn will_ask(&self) -> bool {
        !self.outcome.needs.is_empty()
    }

    /// The call needs this besides its verb's class.
    pub fn need(&mut self, class: Class) -> Result<()> {
        if class == Class::Owner && self.principal != Principal::Owner {
            return Err(Error::new(Code::HUMAN_ONLY, "Only the owner may do this."));
        }
        if class.asks() {
            self.add(Need::Class(class))
        } else {
            Ok(())
        }
    }

    /// Replaces the verb's default timeout.
    pub fn timeout(&mut self, timeout: Duration) {
        self.outcome.timeout = Some(timeout);
    }

    pub fn principal(&self) -> Principal {
        self.principal
    }

    /// See [`Daemon::shared`].
    pub fn shared<T: Default + Send + Sync + 'static>(&self) -> std::sync::Arc<T> {
        self.daemon.shared()
    }

    /// What the caller is ready to send.
    pub fn offered(&self) -> &[Offered] {
        self.offered
    }

    /// See [`crate::Cx::desktop_env`].
    pub fn desktop_env(&self) -> impl Iterator<Item = (&str, Option<&str>)> {
        self.daemon.desktop_env()
    }

    /// The call will read this file or folder. Gives the path with its links resolved.
    pub fn read(&mut self, path: &Path) -> Result<PathBuf> {
        let resolved = files::resolve(path)?;
        self.judge(path, &resolved, Access::Read)?;
        self.show_path("read", &resolved);
        Ok(resolved)
    }

    /// The call will make or replace this file, or make files in this folder.
    pub fn write(&mut self, path: &Path) -> Result<PathBuf> {
        self.write_knowing(path, keys::is_pem_name(path))
    }

    /// Does what [`Self::write`] does, for content of which it is known whether it `holds_key`, which makes it a secret.
    pub fn write_knowing(&mut self, path: &Path, holds_key: bool) -> Result<PathBuf> {
        let resolved = files::resolve(path)?;
        let found = self.judge(path, &resolved, Access::Write)?;
        if holds_key {
            self.judge_as_key(&resolved)?;
        }
        let label = match &found {
            None => "write",
            Some(found) if found.is_dir() => "add and replace files in",
            Some(_) => "replace",
        };
        self.show_path(label, &resolved);
        if found.is_some_and(|file| file.len() > MAX_KEPT_FILE) {
            self.add(Need::Irreversible(resolved.clone()))?;
        }
        Ok(resolved)
    }

    /// The call will add to the end of this file, which displaces nothing.
    pub fn append(&mut self, path: &Path, holds_key: bool) -> Result<PathBuf> {
        let resolved = files::resolve(path)?;
        self.judge(path, &resolved, Access::Write)?;
        if holds_key {
            self.judge_as_key(&resolved)?;
        }
        self.show_path("add to", &resolved);
        Ok(resolved)
    }

    /// [`Self::write`], to a file that `class` answers for in place of the path rules.
    pub(crate) fn write_under(&mut self, class: Class, path: &Path) -> Result<PathBuf> {
        self.need(class)?;
        let earlier = self.outcome.needs.len();
        let resolved = self.write(path)?;
        let Planned { needs, covered, .. } = &mut self.outcome;
        covered.extend(needs.extract_if(earlier.., |need| matches!(need, Need::Path { .. })));
        Ok(resolved)
    }

    /// The call will delete this file, link or empty folder. A link at the end of the path is not followed.
    pub fn delete(&mut self, label: &str, path: &Path) -> Result<PathBuf> {
        let resolved = files::resolve_entry(path)?;
        let found = self.judge(path, &resolved, Access::Write)?;
        self.show_path(label, &resolved);
        if found.is_some_and(|file| file.len() > MAX_KEPT_FILE) {
            self.add(Need::Irreversible(resolved.clone()))?;
        }
        Ok(resolved)
    }

    /// The call will delete this with all that is in it, so whatever is private in there is asked for too.
    pub fn delete_all(&mut self, label: &str, path: &Path) -> Result<PathBuf> {
        let resolved = self.delete(label, path)?;
        let mut private = PrivatePaths::beyond(&self.outcome.needs);
        let mut largest = 0;
        let mut total = 0;
        self.survey(&resolved, |inner, found| {
            largest = largest.max(found.len());
            total += found.len();
            private.note(self.lacks_to_write(inner, Some(found))?);
            Ok(())
        })?;
        self.ask_for(private)?;
        if largest > MAX_KEPT_FILE || total > MAX_KEPT_PER_CALL {
            self.add(Need::Irreversible(resolved.clone()))?;
        }
        Ok(resolved)
    }

    /// The call will make this, or move it away. A link at the end of the path is not followed.
    pub fn make(&mut self, label: &str, path: &Path) -> Result<PathBuf> {
        let resolved = files::resolve_entry(path)?;
        self.judge(path, &resolved, Access::Write)?;
        self.show_path(label, &resolved);
        Ok(resolved)
    }

    /// The call will move all that is in the folder `from` into `to`. Both are resolved, and have been declared.
    /// A folder cannot be moved in part, so whatever is private in it, at either place, is asked for too.
    pub fn move_contents(&mut self, from: &Path, to: &Path) -> Result<()> {
        let mut private = PrivatePaths::beyond(&self.outcome.needs);
        self.survey(from, |inner, found| {
            private.note(self.lacks_to_write(inner, Some(found))?);
            let way = inner.strip_prefix(from).unwrap_or(inner);
            private.note(self.lacks_to_write(&to.join(way), None)?);
            Ok(())
        })?;
        self.ask_for(private)
    }

    /// The call will take back earlier changes.
    pub fn undo(&mut self, id: Option<i64>, under: Option<&Path>) -> Result<Undo> {
        let find =
            |under: Option<PathBuf>| Undo::find(self.daemon, self.principal, id, under.as_deref());
        // A write went to where a link led, and a delete to the link itself.
        let undo = match find(under.map(files::resolve_entry).transpose()?) {
            Err(error) if error.code == Code::NOTHING_TO_UNDO => {
                find(under.map(files::resolve).transpose()?)?
            }
            outcome => outcome?,
        };
        let places = adom_changes::outermost_paths(&undo.changes);
        for place in places.iter().take(MAX_PATHS_SHOWN) {
            self.show_path("undo the change to", place);
        }
        if places.len() > MAX_PATHS_SHOWN {
            self.show(&format!("and to {} more", places.len() - MAX_PATHS_SHOWN));
        }

        let mut paths: Vec<_> = undo
            .changes
            .iter()
            .flat_map(|numbered| numbered.change.paths())
            .collect();
        paths.sort();
        let mut private = PrivatePaths::beyond(&self.outcome.needs);
        for path in paths {
            let found = files::look(path).ok().flatten();
            private.note(self.lacks_to_write(path, found.as_ref())?);
        }
        self.ask_for(private)?;
        for Numbered { change, .. } in &undo.changes {
            if let Action::Moved { from, .. } = &change.action {
                self.move_contents(&change.path, from)?;
            }
        }
        Ok(undo)
    }

    pub(crate) fn config(&self) -> Result<&Config> {
        self.clearance().map(Clearance::config)
    }

    /// Files will travel, so the caller must stay until the end.
    pub(crate) fn moves_files(&mut self) {
        self.outcome.moves_files = true;
    }

    /// Gives what is there. Whether a private path exists is itself private, so trouble is told only after the gate.
    fn judge(
        &mut self,
        written: &Path,
        resolved: &Path,
        access: Access,
    ) -> Result<Option<Metadata>> {
        let found = files::look(resolved).ok().flatten();
        let lacking = self.clearance()?.lacks_as_written(
            self.daemon,
            written,
            resolved,
            found.as_ref(),
            access,
        );
        lacking
            .map_err(|error| files::about(written, error))?
            .map_or(Ok(()), |need| self.add(need))?;
        Ok(found)
    }

    fn judge_as_key(&mut self, resolved: &Path) -> Result<()> {
        if !keys::may_hold_key(resolved) {
            return Ok(());
        }
        match self.clearance()?.lacks_to_write_key(self.daemon, resolved) {
            Some(need) => self.add(need),
            None => Ok(()),
        }
    }

    fn lacks_to_write(&self, path: &Path, found: Option<&Metadata>) -> Result<Option<Need>> {
        self.clearance()?
            .lacks(self.daemon, path, found, Access::Write)
            .map_err(|error| files::about(path, error))
    }

    /// Asks for each of a few private paths by name, and for the `private` class where they are too many to read.
    fn ask_for(&mut self, private: PrivatePaths) -> Result<()> {
        if private.needs.len() <= MAX_PATHS_SHOWN {
            return private.needs.into_iter().try_for_each(|need| self.add(need));
        }
        if let Some(Need::Path { path, .. }) = private.needs.first() {
            self.show_path("with private files, such as", path);
        }
        self.need(Class::Private)
    }

    /// Looks at all that is in `path`, if it is a folder that can be read.
    fn survey(
        &self,
        path: &Path,
        mut look: impl FnMut(&Path, &Metadata) -> Result<()>,
    ) -> Result<()> {
        let Ok(folder) = files::folder_at(path) else { return Ok(()) };
        Walk::everything().with_every_kind().run(&folder, &mut |entry| {
            look(&path_under(path, entry.name), entry.metadata)?;
            Ok(Next::Continue)
        })?;
        Ok(())
    }

    fn add(&mut self, need: Need) -> Result<()> {
        if !self.clearance()?.has(&need) && !self.outcome.needs.contains(&need) {
            self.outcome.needs.push(need);
        }
        Ok(())
    }

    fn clearance(&self) -> Result<&Clearance> {
        self.clearance.as_ref().map_err(Error::clone)
    }
}
