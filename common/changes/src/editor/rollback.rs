//! Taking back an editor's own changes when an operation fails.

use std::io;

use adom_protocol::{Error, Result};

use super::commit::{Editor, Phase};
use crate::tree::remove_temporary;
use crate::{Change, Entry, Record, paths};

/// A moment in an editor's work, to which it can be rolled back.
#[derive(Clone, Copy)]
pub(crate) struct Savepoint {
    /// Where the editor's log ended at that moment.
    log_offset: u64,
}

impl Editor<'_> {
    /// Runs `work`, and takes back all that it changed if it fails.
    pub fn atomically<T>(&self, work: impl FnOnce() -> Result<T>) -> Result<T> {
        let savepoint = self.savepoint();
        let error = match work() {
            Ok(value) => return Ok(value),
            Err(error) => error,
        };
        // A failed step of a rollback is not itself rolled back, since it recorded nothing.
        if self.is_rolling_back() {
            return Err(error);
        }
        match self.roll_back(savepoint) {
            Ok(()) => Err(error),
            Err(rollback_error) => Err(incomplete_rollback(error, &rollback_error)),
        }
    }

    pub(crate) fn savepoint(&self) -> Savepoint {
        Savepoint { log_offset: self.log().end() }
    }

    /// Drops the records since `savepoint`, whose changes turned out to change nothing.
    pub(super) fn forget_since(&self, savepoint: Savepoint) -> Result<()> {
        let mut log = self.log();
        if log.end() > savepoint.log_offset {
            log.truncate(savepoint.log_offset)?;
        }
        Ok(())
    }

    /// Takes back every change since `savepoint`, last first. What it cannot take back stays in the
    /// log.
    pub(crate) fn roll_back(&self, savepoint: Savepoint) -> Result<()> {
        let records = self.log().records_from(savepoint.log_offset)?;
        let records: Vec<Record> = records.collect::<io::Result<_>>()?;

        let earlier_phase = self.phase.replace(Phase::RollingBack);
        let result = self.roll_back_records(&records);
        self.phase.set(earlier_phase);
        if let Err(error) = &result {
            tracing::warn!(code = error.code.as_str(), "cannot roll back a change to a file");
        }
        result
    }

    fn roll_back_records(&self, records: &[Record]) -> Result<()> {
        for record in records.iter().rev() {
            match &record.entry {
                Entry::Changed(numbered) => self.roll_back_change(record, &numbered.change)?,
                Entry::Temporary(path) => {
                    remove_temporary(path)?;
                    self.log().truncate(record.offset)?;
                }
                Entry::Undoing | Entry::Undid(_) | Entry::Watching(_) => {
                    self.log().truncate(record.offset)?;
                }
            }
        }
        Ok(())
    }

    fn roll_back_change(&self, record: &Record, change: &Change) -> Result<()> {
        // If a crash interrupts this, recovery must examine the disk to see if the change is in
        // effect.
        self.log().mark_in_doubt(record.offset)?;
        if let Err(error) = self.take_back(change) {
            self.log().mark_done(record.offset, record.identity.as_deref())?;
            return Err(paths::about(&change.path, error));
        }

        self.log().truncate(record.offset)?;
        if let Some(kept) = change.action.kept() {
            self.store.discard(kept);
            self.kept_bytes.set(self.kept_bytes.get().saturating_sub(kept.bytes));
        }
        Ok(())
    }
}

/// Adds to an operation's error that some of its changes still stand.
fn incomplete_rollback(error: Error, rollback_error: &Error) -> Error {
    let message = format!(
        "{}. What had been done could not all be taken back: {}",
        error.message.trim_end_matches('.'),
        rollback_error.message
    );
    Error { message, ..error }.hint("file_history lists what stands, and file_undo takes it back.")
}
