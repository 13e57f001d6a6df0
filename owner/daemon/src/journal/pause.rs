//! The owner's choice to pause all agents, which outlasts a restart.
//!
//! When the journal cannot be written, the choice is stored as an empty file, which needs no room
//! on the disk. Such a marker file overrules the journal.

use std::fs::File;

use adom_os::store;
use adom_protocol::Result;

use super::database::Journal;

const PAUSED_MARKER: &str = "paused";
const RESUMED_MARKER: &str = "resumed";

impl Journal {
    /// Says whether the owner's last stored choice was to pause.
    pub fn is_paused(&self) -> Result<bool> {
        if self.home.join(PAUSED_MARKER).exists() {
            return Ok(true);
        }
        if self.home.join(RESUMED_MARKER).exists() {
            return Ok(false);
        }
        let select = "SELECT 1 FROM flags WHERE name = 'paused'";
        self.read_in_any_format(|db| db.prepare(select)?.exists([]))
    }

    /// Stores the owner's choice durably.
    pub fn save_paused(&self, is_paused: bool) -> Result<()> {
        if is_paused {
            let insert = "INSERT OR IGNORE INTO flags VALUES ('paused')";
            self.save_choice(insert, PAUSED_MARKER, RESUMED_MARKER)
        } else {
            let delete = "DELETE FROM flags WHERE name = 'paused'";
            self.save_choice(delete, RESUMED_MARKER, PAUSED_MARKER)
        }
    }

    /// Stores a choice by running `sql`, or else by making the file `marker`. Any marker file that
    /// is no longer needed is removed, since it would overrule the journal.
    fn save_choice(&self, sql: &str, marker: &str, opposite_marker: &str) -> Result<()> {
        let written = self.write_durably(|db| db.execute(sql, []));
        if written.is_ok() {
            store::remove(&self.home.join(marker))?;
        } else {
            File::create(self.home.join(marker))?;
        }
        store::remove(&self.home.join(opposite_marker))?;
        Ok(())
    }
}
