//! Knowing when each file and folder arrived in Downloads.
//!
//! No time that a disk keeps says so. A file that is moved in keeps its times of creation and of
//! modification, while its *change time* (ctime) is renewed by a mere touch or a change of mode. So
//! the daemon takes an [`Inventory`] of Downloads now and then, and what the last one lacks is new.
//!
//! Times here are in seconds since 1970.

use std::collections::{HashMap, VecDeque};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use adom_changes::paths;
use adom_log::LogError;
use adom_transfer::disk;
use cap_fs_ext::MetadataExt;
use cap_std::fs::Metadata;
use serde::{Deserialize, Serialize};

/// An inventory stops at this many entries. In the deeper folders that it then leaves out, an entry
/// counts as having arrived when it was created.
const MAX_ENTRIES: usize = 20_000;
/// An entry that has gone is remembered for as long as an undo could bring it back.
const MEMORY_SECONDS: i64 = 31 * 86_400;
/// Some disks round their times by this much.
const ROUNDING_SECONDS: i64 = 2;
const LONG_AGO: i64 = 0;
const MICROSECONDS_PER_SECOND: i64 = 1_000_000;

/// What tells a file or folder from any other, however it is renamed or changed.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
struct EntryId {
    inode: u64,
    /// The time of creation in nanoseconds, if the disk keeps it. Inodes alone are soon reused.
    created: Option<u64>,
}

impl EntryId {
    fn of(metadata: &Metadata) -> Self {
        let created = metadata.created().ok().map(|time| since_1970(time.into_std()));
        Self {
            inode: metadata.ino(),
            created: created.map(|time| time.as_nanos() as u64),
        }
    }
}

#[derive(Clone, Copy, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Record {
    id: EntryId,
    arrived_at: i64,
    last_seen_at: i64,
    /// Whether it is a folder whose own entries are all in the inventory.
    is_listed: bool,
}

/// What the last inventory knows of the folder that an entry is in.
#[derive(Clone, Copy)]
enum Parent {
    /// It has all that was in the folder, so any other entry has come since.
    Listed,
    /// The folder has itself arrived since, at this time, and brought its entries with it.
    ArrivedAt(i64),
    /// It knows nothing of what was in the folder.
    Unlisted,
}

/// What was in Downloads at one moment, with the time at which each entry had arrived.
#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(from = "StoredInventory", into = "StoredInventory")]
pub struct Inventory {
    /// When it was begun.
    pub taken_at: i64,
    records: HashMap<EntryId, Record>,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
struct StoredInventory {
    taken_at: i64,
    entries: Vec<Record>,
}

impl From<StoredInventory> for Inventory {
    fn from(stored: StoredInventory) -> Self {
        let records = stored.entries.into_iter().map(|record| (record.id, record)).collect();
        Self { taken_at: stored.taken_at, records }
    }
}

impl From<Inventory> for StoredInventory {
    fn from(inventory: Inventory) -> Self {
        Self {
            taken_at: inventory.taken_at,
            entries: inventory.records.into_values().collect(),
        }
    }
}

impl Inventory {
    /// Takes the inventory that follows this one, level by level. `root` is Downloads, resolved.
    pub fn next(&self, root: &Path, now: i64) -> Self {
        let mut next = Self { taken_at: now, records: HashMap::new() };
        let mut folders = VecDeque::new();
        if let Some(metadata) = metadata_of(root) {
            let id = next.add(&metadata, LONG_AGO);
            folders.push_back(Folder {
                path: root.to_owned(),
                id,
                known: self.as_parent(root, root),
            });
        }

        while let Some(folder) = folders.pop_front() {
            let room = MAX_ENTRIES.saturating_sub(next.records.len());
            let Some(children) = children_of(&folder.path, room) else { continue };
            next.records
                .entry(folder.id)
                .and_modify(|record| record.is_listed = true);
            for Child { path, metadata } in children {
                let id = next.add(&metadata, self.arrival_in(folder.known, &metadata));
                if metadata.is_dir() {
                    folders.push_back(Folder {
                        path,
                        id,
                        known: self.folder_in(folder.known, &metadata),
                    });
                }
            }
        }
        next.remember_what_has_gone(self);
        next
    }

    fn add(&mut self, metadata: &Metadata, arrived_at: i64) -> EntryId {
        let id = EntryId::of(metadata);
        let record = Record {
            id,
            // A time in the future would keep the entry new until then.
            arrived_at: arrived_at.min(self.taken_at),
            last_seen_at: self.taken_at,
            is_listed: false,
        };
        self.records.insert(id, record);
        id
    }

    /// Keeps the records of missing entries, so that an old file is still old if it is put back.
    fn remember_what_has_gone(&mut self, previous: &Self) {
        for record in previous.records.values() {
            let is_recent = self.taken_at - record.last_seen_at < MEMORY_SECONDS;
            let has_room = self.records.len() < 2 * MAX_ENTRIES;
            if is_recent && has_room && record.id.created.is_some() {
                self.records
                    .entry(record.id)
                    .or_insert(Record { is_listed: false, ..*record });
            }
        }
    }

    /// Returns when the entry at `path` arrived. It is somewhere inside `root`, which is Downloads.
    pub fn arrival_of(&self, root: &Path, path: &Path, metadata: &Metadata) -> i64 {
        if let Some(record) = self.records.get(&EntryId::of(metadata)) {
            return record.arrived_at;
        }
        // What was created since the inventory is new wherever it is, so no folder need be read.
        if created_at(metadata) >= self.taken_at {
            return created_at(metadata);
        }
        let parent = self.as_parent(root, path.parent().unwrap_or(root));
        self.arrival_in(parent, metadata)
    }

    /// Says what is known of the folder at `path`, which is `root` or is inside it.
    fn as_parent(&self, root: &Path, path: &Path) -> Parent {
        let Some(metadata) = metadata_of(path) else { return Parent::Unlisted };
        let above = match path.parent() {
            Some(above) if above.starts_with(root) => self.as_parent(root, above),
            _ => Parent::Unlisted,
        };
        self.folder_in(above, &metadata)
    }

    /// Says what is known of a folder, given what is known of the one that it is in.
    fn folder_in(&self, parent: Parent, metadata: &Metadata) -> Parent {
        match (self.records.get(&EntryId::of(metadata)), parent) {
            (Some(record), _) if record.is_listed => Parent::Listed,
            (Some(_), _) | (None, Parent::Unlisted) => Parent::Unlisted,
            (None, _) => Parent::ArrivedAt(self.arrival_in(parent, metadata)),
        }
    }

    fn arrival_in(&self, parent: Parent, metadata: &Metadata) -> i64 {
        if let Some(record) = self.records.get(&EntryId::of(metadata)) {
            return record.arrived_at;
        }
        match parent {
            Parent::Listed => self.arrival_of_newcomer(metadata),
            Parent::ArrivedAt(time) => time.max(created_at(metadata)),
            Parent::Unlisted => created_at(metadata),
        }
    }

    /// Works out when an entry arrived that was not in its folder when this inventory was taken.
    fn arrival_of_newcomer(&self, metadata: &Metadata) -> i64 {
        let earliest = self.taken_at.max(created_at(metadata));
        // Windows has no change time.
        let Some(changed_micros) = adom_os::status_changed(metadata) else { return earliest };
        let changed_at = changed_micros / MICROSECONDS_PER_SECOND;

        // Arriving would have changed it. So it only has a new id, as on a disk that was remounted.
        if changed_at + ROUNDING_SECONDS < self.taken_at {
            return created_at(metadata);
        }
        // A write or a touch sets both times, and says nothing of when the entry came.
        let was_last_written =
            changed_at.abs_diff(modified_at(metadata)) <= ROUNDING_SECONDS as u64;
        if was_last_written { earliest } else { changed_at }
    }
}

/// A folder that an inventory has still to list.
struct Folder {
    path: PathBuf,
    id: EntryId,
    known: Parent,
}

/// One entry of a folder.
pub struct Child {
    pub path: PathBuf,
    pub metadata: Metadata,
}

/// Lists a folder, or returns `None` if it cannot be read or has more than `limit` entries.
pub fn children_of(path: &Path, limit: usize) -> Option<Vec<Child>> {
    let folder = paths::open_folder(path).or_debug("cannot open a folder in Downloads")?;
    let mut children = Vec::new();
    for entry in folder.entries().or_debug("cannot list a folder in Downloads")? {
        if children.len() == limit {
            return None;
        }
        let name = entry.or_debug("cannot list a folder in Downloads")?.file_name();
        let found = disk::metadata(&folder, &name).or_debug("cannot look at a download")?;
        if let Some(metadata) = found {
            children.push(Child { path: path.join(name), metadata });
        }
    }
    Some(children)
}

fn metadata_of(path: &Path) -> Option<Metadata> {
    paths::metadata(path).or_debug("cannot look at a folder in Downloads")?
}

/// Returns when an entry was created, or on a disk that does not say, when it was modified.
fn created_at(metadata: &Metadata) -> i64 {
    match metadata.created() {
        Ok(time) => seconds_of(time.into_std()),
        Err(_not_kept) => modified_at(metadata),
    }
}

fn modified_at(metadata: &Metadata) -> i64 {
    metadata
        .modified()
        .map_or(LONG_AGO, |time| seconds_of(time.into_std()))
}

/// Converts a time to seconds since 1970.
pub fn seconds_of(time: SystemTime) -> i64 {
    since_1970(time).as_secs() as i64
}

fn since_1970(time: SystemTime) -> Duration {
    time.duration_since(SystemTime::UNIX_EPOCH).unwrap_or_default()
}
