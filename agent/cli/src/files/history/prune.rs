//! Keeping the history of pulls within an age, a size and a count.
//!
//! A pull is any call that saves files on this machine. Its id is its time in milliseconds since
//! 1970, so ids can be compared with times.

use std::path::Path;
use std::time::{Duration, SystemTime};

use adom_os::{Home, Lock};
use adom_protocol::{Error, Result};
use jiff::Timestamp;

use super::layout::{HISTORY_FOLDER, LOCK_FILE, SIZE_FILE, ids_newest_first, pull_folder};

const MAX_AGE: Duration = Duration::from_secs(30 * 24 * 60 * 60);
const MAX_BYTES: u64 = 4 << 30;
const MAX_PULLS: usize = 2000;
const PRUNE_INTERVAL: Duration = Duration::from_secs(10 * 60);
/// After a pull that adds this much, the history is pruned at once.
const LARGE_PULL_BYTES: u64 = 64 << 20;

/// Prunes the history after a pull that added `new_bytes`. After a small pull, it does nothing if
/// the history was pruned a short while ago.
pub fn prune_if_due(home: &Home, new_bytes: u64) -> Result<()> {
    let marker = home.join(HISTORY_FOLDER).join("last-pruned");
    let was_pruned_recently = age_of(&marker).is_some_and(|age| age < PRUNE_INTERVAL);
    if was_pruned_recently && new_bytes < LARGE_PULL_BYTES {
        return Ok(());
    }
    std::fs::write(marker, Timestamp::now().to_string())?;
    prune(home)
}

/// Removes the oldest records that are past any limit. The newest always stays.
fn prune(home: &Home) -> Result<()> {
    let oldest_time = Timestamp::try_from(SystemTime::now() - MAX_AGE).map_err(Error::internal)?;
    let oldest_id_to_keep = oldest_time.as_millisecond();

    let mut total_bytes = 0;
    for (index, id) in ids_newest_first(home).into_iter().enumerate() {
        let folder = pull_folder(home, id);
        // A pull that is still running has not recorded its size yet.
        total_bytes += recorded_size(&folder).unwrap_or(0);

        let is_newest = index == 0;
        let is_within_limits =
            id >= oldest_id_to_keep && total_bytes <= MAX_BYTES && index < MAX_PULLS;
        if is_newest || is_within_limits {
            continue;
        }
        let is_idle = Lock::try_take(&folder.join(LOCK_FILE))?.is_some();
        if is_idle {
            std::fs::remove_dir_all(folder)?;
        }
    }
    Ok(())
}

fn recorded_size(pull_folder: &Path) -> Option<u64> {
    let text = std::fs::read_to_string(pull_folder.join(SIZE_FILE)).ok()?;
    text.parse().ok()
}

/// Returns how long ago a file was written, or `None` if it is missing or dated in the future.
fn age_of(file: &Path) -> Option<Duration> {
    let modified = adom_os::modified_time(file)?;
    modified.elapsed().ok()
}
