//! Undo for files that another program writes, such as a bridge.

use std::collections::HashSet;
use std::io;
use std::path::Path;

use adom_protocol::Result;
use adom_transfer::Checked;

use crate::log::{Entry, Watched};
use crate::{Action, Change, Editor, Numbered, place};

impl Editor<'_> {
    /// Keeps a copy of a file that another program is about to write. A folder is passed over.
    pub fn watch(&self, path: &Path) -> Result<()> {
        let found = place::look(path)?;
        self.check_write(path, found.as_ref())?;
        let mut watched = Watched { path: path.to_owned(), identity: None, kept: None };
        if let Some(found) = found {
            if !found.is_file() {
                return Ok(());
            }
            watched.identity = Some(place::identity(&found));
            if self.should_keep(path, found.len())? {
                watched.kept = Some(self.keep_copy(path)?);
            }
        }
        self.count_kept(watched.kept.as_ref());
        Ok(self.log().note(&Entry::Watching(watched), None)?)
    }

    /// Records what has become of the files given to [`Self::watch`].
    pub fn record_foreign_changes(&self) -> Result<()> {
        let mut all_watched = Vec::new();
        let mut recorded = HashSet::new();
        let records = self.log().records()?;
        for record in records {
            match record?.entry {
                Entry::Watching(watched) => all_watched.push(watched),
                Entry::Changed(numbered) if !all_watched.is_empty() => {
                    recorded.insert(numbered.change.path);
                }
                _ => {}
            }
        }
        for watched in all_watched {
            let is_new = recorded.insert(watched.path.clone());
            if is_new {
                self.record_foreign_change(watched)?;
            }
        }
        Ok(())
    }

    fn record_foreign_change(
        &self,
        Watched { path, identity: before, kept }: Watched,
    ) -> Result<()> {
        let found = place::look(&path)?;
        let now = found.filter(|found| found.is_file()).as_ref().map(place::identity);
        if now == before {
            if let Some(kept) = &kept {
                self.store.discard(kept);
            }
            return Ok(());
        }
        let action = if now.is_none() {
            Action::Deleted { kept }
        } else {
            let sha256 = Checked::copy(place::open_file(&path)?, io::sink())?.sha256;
            if before.is_none() {
                Action::Created { sha256 }
            } else {
                Action::Replaced { sha256, kept, in_place: false }
            }
        };
        let numbered =
            Numbered { number: self.guard.next_number(), change: Change { path, action } };
        Ok(self.log().note(&Entry::Changed(numbered), now.as_deref())?)
    }
}
