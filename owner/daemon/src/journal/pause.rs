//! The owner's pause, kept across restarts.
//!
//! When the journal cannot be written, an empty file, which needs no room, holds the choice and overrules it.

use std::fs::File;

use adom_os::store;
use adom_protocol::Result;

use super::Journal;

const PAUSED: &str = "paused";
const RESUMED: &str = "resumed";

impl Journal {
    pub fn is_paused(&self) -> Result<bool> {
        if self.home.join(PAUSED).exists() {
            return Ok(true);
        }
        if self.home.join(RESUMED).exists() {
            return Ok(false);
        }
        self.in_any_format(|db| db.prepare("SELECT 1 FROM flags WHERE name = 'paused'")?.exists([]))
    }

    pub fn save_paused(&self, paused: bool) -> Result<()> {
        let change = if paused {
            "INSERT OR IGNORE INTO flags VALUES ('paused')"
        } else {
            "DELETE FROM flags WHERE name = 'paused'"
        };
        let (chosen, other) = if paused { (PAUSED, RESUMED) } else { (RESUMED, PAUSED) };
        match self.durably(|db| db.execute(change, [])) {
            Ok(_) => drop(store::remove(&self.home.join(chosen))?),
            Err(_) => drop(File::create(self.home.join(chosen))?),
        }
        store::remove(&self.home.join(other))?;
        Ok(())
    }
}
