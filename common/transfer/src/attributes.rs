//! The mode and the time that a copy of a file keeps.

use std::io;
use std::time::{Duration, SystemTime};

use cap_std::fs::Metadata;
use serde::{Deserialize, Serialize};

/// What a copy of a file keeps besides the content.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Attributes {
    /// The Unix permission bits. A file on Windows has none.
    pub mode: Option<u32>,
    /// When the file was last modified, in nanoseconds since 1970.
    pub modified: Option<i64>,
}

impl Attributes {
    /// Takes the attributes from a file's metadata.
    pub fn of(metadata: &Metadata) -> Self {
        let modified = match metadata.modified() {
            Ok(time) => nanoseconds_since_1970(time.into_std()),
            // This system keeps no such time.
            Err(_) => None,
        };
        Self { mode: adom_os::mode_of(metadata), modified }
    }

    /// Gives a file whichever of the attributes are known.
    pub fn apply(&self, file: &std::fs::File) -> io::Result<()> {
        if let Some(mode) = self.mode {
            adom_os::set_mode(file, mode)?;
        }
        if let Some(time) = self.modified_time() {
            file.set_modified(time)?;
        }
        Ok(())
    }

    /// Returns [`Self::modified`] as a time, if it is known and this system can represent it.
    pub fn modified_time(&self) -> Option<SystemTime> {
        let nanoseconds = self.modified?;
        let distance = Duration::from_nanos(nanoseconds.unsigned_abs());
        if nanoseconds < 0 {
            SystemTime::UNIX_EPOCH.checked_sub(distance)
        } else {
            SystemTime::UNIX_EPOCH.checked_add(distance)
        }
    }
}

/// Returns a negative number for a time before 1970, and `None` for a time too far from 1970.
fn nanoseconds_since_1970(time: SystemTime) -> Option<i64> {
    match time.duration_since(SystemTime::UNIX_EPOCH) {
        Ok(after) => i64::try_from(after.as_nanos()).ok(),
        Err(before) => {
            let nanoseconds = i64::try_from(before.duration().as_nanos()).ok()?;
            Some(-nanoseconds)
        }
    }
}
