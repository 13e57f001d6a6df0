//! Which of the things in Downloads are open to agents without a grant.
//!
//! An entry is *fresh* if it arrived in the last day or a verb made it, and otherwise it is *old*.

use std::collections::{HashSet, VecDeque};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use adom_changes::paths;
use adom_log::LogError;
use adom_os::{Home, store};
use adom_protocol::Result;
use cap_std::fs::Metadata;
use parking_lot::Mutex;

use super::arrivals::{Child, Inventory, children_of, seconds_of};
use crate::journal::Journal;
use crate::support::blocking::run_blocking;
use crate::support::system::downloads;

const INVENTORY_FILE: &str = "downloads.json";
const FRESH_SECONDS: i64 = 24 * 3600;
const INVENTORY_INTERVAL: Duration = Duration::from_secs(3600);
/// An inventory that is older than this, as after the computer has slept, is replaced before use.
const MAX_INVENTORY_AGE_SECONDS: u64 = 2 * INVENTORY_INTERVAL.as_secs();
/// An old folder is searched this far for something fresh, so that a listing stays quick.
const MAX_SEARCHED_FOR_FRESH: usize = 2000;
const MAX_SEARCHED_FOR_OLD: usize = 200_000;

/// The keeper of the latest [`Inventory`] of Downloads.
pub struct Inventories {
    file: PathBuf,
    latest: Mutex<Option<Arc<Inventory>>>,
}

impl Inventories {
    /// Makes a keeper that has read nothing yet.
    pub fn new(home: &Home) -> Self {
        Self { file: home.join(INVENTORY_FILE), latest: Mutex::default() }
    }

    /// Takes an inventory now, and then every hour.
    pub async fn keep_current(self: Arc<Self>) {
        loop {
            let inventories = self.clone();
            let taking = run_blocking(move || {
                inventories.replace(&mut inventories.latest.lock());
                Ok(())
            });
            taking.await.or_warn("cannot take an inventory of Downloads");
            tokio::time::sleep(INVENTORY_INTERVAL).await;
        }
    }

    /// Returns a recent inventory. It blocks.
    fn current(&self) -> Arc<Inventory> {
        let mut latest = self.latest.lock();
        match &*latest {
            Some(inventory) if now().abs_diff(inventory.taken_at) <= MAX_INVENTORY_AGE_SECONDS => {
                inventory.clone()
            }
            _ => self.replace(&mut latest),
        }
    }

    /// Takes a new inventory in place of `latest`, and stores it. It blocks.
    fn replace(&self, latest: &mut Option<Arc<Inventory>>) -> Arc<Inventory> {
        let stored = store::load(&self.file).or_warn("cannot read the inventory of Downloads");
        // A file that cannot be read may be a newer release's, so it is left alone.
        let may_store = stored.is_some();
        let previous = latest.take().or(stored.flatten().map(Arc::new)).unwrap_or_default();

        let root = paths::resolve(&downloads()).unwrap_or_default();
        let inventory = Arc::new(previous.next(&root, now()));
        if may_store {
            store::save(&self.file, &*inventory).or_warn("cannot store the inventory of Downloads");
        }
        *latest = Some(inventory.clone());
        inventory
    }
}

/// Downloads as one call sees it. Its methods block, and take resolved paths inside `root`.
pub struct Downloads {
    root: PathBuf,
    inventory: Arc<Inventory>,
    journal: Arc<Journal>,
    /// The identities of what verbs have made there, which are read when they are first needed.
    made_by_verbs: Mutex<Option<HashSet<String>>>,
}

impl Downloads {
    /// Looks at the Downloads folder whose resolved path is `root`.
    pub fn at(root: PathBuf, inventories: &Inventories, journal: Arc<Journal>) -> Self {
        Self {
            root,
            inventory: inventories.current(),
            journal,
            made_by_verbs: Mutex::default(),
        }
    }

    /// Says whether an entry is fresh. Downloads itself always is.
    pub fn is_fresh(&self, path: &Path, metadata: &Metadata) -> Result<bool> {
        if path == self.root {
            return Ok(true);
        }
        let arrived_at = self.inventory.arrival_of(&self.root, path, metadata);
        if now() - arrived_at < FRESH_SECONDS {
            return Ok(true);
        }

        let mut made_by_verbs = self.made_by_verbs.lock();
        let identities = match &mut *made_by_verbs {
            Some(identities) => identities,
            unread => unread.insert(self.journal.identities_made_in(&self.root)?),
        };
        Ok(identities.contains(&paths::identity(metadata)))
    }

    /// Says whether something fresh can be found in a folder, at any depth.
    pub fn holds_fresh(&self, folder: &Path) -> Result<bool> {
        let found = search(folder, MAX_SEARCHED_FOR_FRESH, |child| {
            self.is_fresh(&child.path, &child.metadata)
        })?;
        Ok(found == Search::Found)
    }

    /// Says whether all that is in a folder, at any depth, is known to be fresh.
    pub fn holds_only_fresh(&self, folder: &Path) -> Result<bool> {
        let found = search(folder, MAX_SEARCHED_FOR_OLD, |child| {
            Ok(!self.is_fresh(&child.path, &child.metadata)?)
        })?;
        Ok(found == Search::Absent)
    }
}

#[derive(PartialEq)]
enum Search {
    Found,
    Absent,
    /// Nothing was found, but some folder could not be read or was beyond the limit.
    Incomplete,
}

/// Looks for a wanted entry among at most `limit` of those in `top`, level by level.
fn search(top: &Path, limit: usize, is_wanted: impl Fn(&Child) -> Result<bool>) -> Result<Search> {
    let mut outcome = Search::Absent;
    let mut room = limit;
    let mut folders = VecDeque::from([top.to_owned()]);
    while let Some(folder) = folders.pop_front() {
        let Some(children) = children_of(&folder, room) else {
            outcome = Search::Incomplete;
            continue;
        };
        room -= children.len();
        for child in children {
            if is_wanted(&child)? {
                return Ok(Search::Found);
            }
            if child.metadata.is_dir() {
                folders.push_back(child.path);
            }
        }
    }
    Ok(outcome)
}

fn now() -> i64 {
    seconds_of(SystemTime::now())
}
