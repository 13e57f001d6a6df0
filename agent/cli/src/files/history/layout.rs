//! The names of the history's folders and files, and the ids of pulls.
//!
//! A pull is any call that saves files on this machine. The history has a folder for each.

use std::path::{Path, PathBuf};

use adom_os::Home;

use crate::folders;

pub const HISTORY_FOLDER: &str = "pulled";
/// This folder has an empty file for each pull or undo that is running, or that a crash cut short.
pub const UNFINISHED_FOLDER: &str = "pulled/unfinished";

pub const LOG_FILE: &str = "log";
pub const LOCK_FILE: &str = "lock";
/// This holds the size of a finished pull's folder, so that pruning need not measure it.
pub const SIZE_FILE: &str = "size";

/// Every pull's id is at least this, because the id is the pull's time in milliseconds since 1970.
/// The ids that a desktop gives its own calls never get this high.
pub const MIN_PULL_ID: i64 = 1_000_000_000_000;

/// Says whether an id is that of a pull to this machine, rather than of a call on a desktop.
pub fn is_pull_id(id: i64) -> bool {
    id >= MIN_PULL_ID
}

pub fn pull_folder(home: &Home, id: i64) -> PathBuf {
    home.join(HISTORY_FOLDER).join(id.to_string())
}

pub fn unfinished_marker(home: &Home, id: i64) -> PathBuf {
    home.join(UNFINISHED_FOLDER).join(id.to_string())
}

/// Lists the ids of all the pulls in the history, newest first.
pub fn ids_newest_first(home: &Home) -> Vec<i64> {
    let mut ids = ids_in(&home.join(HISTORY_FOLDER));
    ids.reverse();
    ids
}

/// Lists the ids of the pulls that are running or that crashed, oldest first.
pub fn unfinished_ids(home: &Home) -> Vec<i64> {
    ids_in(&home.join(UNFINISHED_FOLDER))
}

fn ids_in(folder: &Path) -> Vec<i64> {
    let mut ids: Vec<i64> = folders::entries(folder)
        .iter()
        .filter_map(|entry| entry.file_name().to_str()?.parse().ok())
        .collect();
    ids.sort_unstable();
    ids
}
