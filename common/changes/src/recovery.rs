//! Finishing a log that a crash cut short.

use std::io::Read;
use std::path::Path;
use std::time::Duration;

use adom_protocol::Result;
use cap_std::fs::{Metadata, OpenOptions};

use crate::append::cut_off_partial;
use crate::log::{Entry, Record};
use crate::removal::remove_unfinished;
use crate::undo::Standing;
use crate::write::open_for_writing;
use crate::{Action, Change, Editor, Kept, Numbered, place};

/// A file written this long after its log was written by somebody else, and is not for recovery to mend.
const LONGEST_WRITE: Duration = Duration::from_secs(120);

impl Editor<'_> {
    /// Makes the log agree with the disk: it keeps or drops the change that was in doubt, mends a file that was left
    /// half written, and removes what was unfinished. It may be repeated.
    pub fn recover(&self) -> Result<()> {
        let mut temporary_paths = Vec::new();
        let mut last = None;
        let records = self.log().records()?;
        for record in records {
            let record = record?;
            if let Entry::Temporary(path) = &record.entry {
                temporary_paths.push(path.clone());
            }
            last = Some(record);
        }
        if let Some(last) = last {
            self.settle_if_in_doubt(&last)?;
        }
        for path in temporary_paths {
            remove_unfinished(&path)?;
        }
        self.record_foreign_changes()
    }

    fn settle_if_in_doubt(&self, record: &Record) -> Result<()> {
        let Entry::Changed(Numbered { change, .. }) = &record.entry else { return Ok(()) };
        if !record.is_in_doubt {
            return Ok(());
        }
        self.finish_or_abandon(change)?;
        if self.was_made(change)? {
            let identity = self.identity_if_as_left(change)?;
            return Ok(self.log().settle(record.offset, identity.as_deref())?);
        }
        self.log().truncate(record.offset)?;
        if let Some(kept) = change.action.kept() {
            self.store.discard(kept);
        }
        Ok(())
    }

    /// Brings a change that takes more than one step to one of its ends.
    fn finish_or_abandon(&self, change: &Change) -> Result<()> {
        let path = &change.path;
        match &change.action {
            Action::Replaced { kept: Some(kept), in_place: true, .. } => {
                self.abandon_overwrite(path, kept)
            }
            Action::Appended { size, modified, added } if self.is_half_written(change)? => {
                let mut bytes = Vec::new();
                self.store.open(added)?.read_to_end(&mut bytes)?;
                cut_off_partial(path, *size, *modified, &bytes)
            }
            Action::Moved { from, set_aside: Some(name), .. } => finish_move(from, path, name),
            Action::MadeFolder => {
                // It may not have got its mode. If anything has been put in it since, it stays.
                let _ = place::parent_of(path).and_then(|(folder, name)| folder.remove_dir(name));
                Ok(())
            }
            _ => Ok(()),
        }
    }

    /// Mends the file even if its new content is whole, since its mode, attributes and time are set after that.
    fn abandon_overwrite(&self, path: &Path, kept: &Kept) -> Result<()> {
        let Some(found) = self.file_unless_written_since(path)? else { return Ok(()) };
        // It was writable, so it has been given its new mode.
        if found.permissions().readonly() {
            return Ok(());
        }
        let (folder, name) = place::parent_of(path)?;
        let file = open_for_writing(&folder, name, &found, OpenOptions::new().write(true))?;
        self.mend(&file, kept)
    }

    fn is_half_written(&self, change: &Change) -> Result<bool> {
        let found = self.file_unless_written_since(&change.path)?;
        Ok(found.is_some() && self.examine(change)? == Standing::Changed)
    }

    /// Gives the file at `path`, unless somebody else has written to it since the crash.
    fn file_unless_written_since(&self, path: &Path) -> Result<Option<Metadata>> {
        let Some(found) = place::look(path)? else { return Ok(None) };
        let is_ours = found.modified()?.into_std() <= self.log().last_written()? + LONGEST_WRITE;
        Ok((found.is_file() && is_ours).then_some(found))
    }

    fn was_made(&self, change: &Change) -> Result<bool> {
        match &change.action {
            // Until it is made, the store may hold nothing, a part of the old content, or the new file.
            Action::Replaced { kept: Some(kept), in_place: false, .. } => {
                self.was_displaced(&change.path, kept)
            }
            _ => Ok(self.examine(change)? != Standing::AsBefore),
        }
    }

    fn was_displaced(&self, path: &Path, kept: &Kept) -> Result<bool> {
        let is_still_there = place::look(path)?.is_some_and(|found| kept.looks_like(&found));
        Ok(self.store.has(kept) && !is_still_there)
    }

    fn identity_if_as_left(&self, change: &Change) -> Result<Option<String>> {
        if self.examine(change)? != Standing::AsLeft {
            return Ok(None);
        }
        Ok(place::look(&change.path)?.as_ref().map(place::identity))
    }
}

/// Completes a move between disks whose copy is in place, or else puts its source back.
fn finish_move(from: &Path, to: &Path, aside_name: &str) -> Result<()> {
    let aside = from.with_file_name(aside_name);
    if place::look(&aside)?.is_none() {
        return Ok(());
    }
    if place::look(to)?.is_some() {
        return remove_unfinished(&aside);
    }
    if place::look(from)?.is_none() {
        let (folder, name) = place::parent_of(from)?;
        folder.rename(aside_name, &folder, name)?;
    }
    Ok(())
}
