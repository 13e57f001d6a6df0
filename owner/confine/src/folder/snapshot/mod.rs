//! Undo where no supervisor sees a command's writes: the folder is compared before and after.
//!
//! Every file that git does not ignore is copied before the command starts. The next command in the
//! same folder shares the copies of the files that have not changed.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::{Arc, LazyLock};
use std::time::{Duration, SystemTime};

use adom_changes::{Earlier, Presence, paths};
use adom_log::LogError;
use adom_protocol::{Code, Error, Result};
use cap_std::fs::{Metadata, MetadataExt};
use parking_lot::Mutex;

use crate::folder::git::is_git_name;
use crate::folder::ignored::Ignored;
use crate::folder::step::Kind;
use crate::obstacle::{Obstacle, Obstacles};
use crate::request::Host;

const MAX_ENTRIES: usize = 200_000;
/// The history keeps no larger file than this, and no more than twice this for one call.
const MAX_FILE_BYTES: u64 = 1 << 30;
const MAX_TOTAL_BYTES: u64 = 2 * MAX_FILE_BYTES;
/// Each frozen path makes the command's sandbox slower to start.
const MAX_FROZEN: usize = 200;
const MAX_REMEMBERED_FOLDERS: usize = 4;
/// A disk's clock can be this coarse, so a file that is newer could change and keep its time.
const CLOCK_STEP: Duration = Duration::from_secs(2);

/// Each path's entry. A folder comes before what is in it.
type Entries = BTreeMap<PathBuf, Entry>;

/// The entries of the last command in each folder.
static REMEMBERED: LazyLock<Mutex<HashMap<PathBuf, Arc<Entries>>>> = LazyLock::new(Mutex::default);

#[derive(Clone)]
struct Entry {
    /// This is `None` if the path had changed too recently for its stamp to be relied on.
    stamp: Option<Stamp>,
    earlier: Arc<Earlier>,
}

/// What differs after any change to a path. No program can set the time back.
#[derive(Clone, PartialEq, Eq)]
struct Stamp {
    identity: String,
    changed: SystemTime,
}

/// A folder as it was before a command.
pub struct Snapshot {
    walker: Walker,
    entries: Arc<Entries>,
    /// The identities of the ignored files and folders that are not in an ignored folder.
    ignored_identities: HashSet<String>,
    /// What the command must be kept from changing, since that could not be undone or would change
    /// a file elsewhere too.
    pub frozen: BTreeMap<PathBuf, Obstacle>,
    /// The folders of git's objects in which some are hard links, as they are in a local clone.
    pub shared_objects: BTreeSet<PathBuf>,
}

/// What lists the folder, by the same rules before the command and after it.
struct Walker {
    folder: PathBuf,
    ignored: Ignored,
    /// The paths that the command cannot change. They are left out, with all that is in them.
    skipped: BTreeSet<PathBuf>,
}

#[derive(Default)]
struct Listing {
    found: BTreeMap<PathBuf, Metadata>,
    ignored_identities: HashSet<String>,
    /// The subfolders whose contents are unknown.
    unreadable: Vec<PathBuf>,
}

impl Snapshot {
    /// Notes all of `folder` but its `hidden` paths. The copies go in `copies`. It blocks.
    pub fn take(folder: &Path, hidden: Vec<PathBuf>, copies: &Path) -> Result<Self> {
        let ignored = Ignored::new(folder);
        let skipped = hidden.into_iter().collect();
        let mut walker = Walker { folder: folder.to_owned(), ignored, skipped };
        let listing = walker.list(&Entries::new());
        if listing.found.len() >= MAX_ENTRIES {
            return Err(too_much_to_keep());
        }

        let mut frozen = find_frozen(&listing);
        if frozen.len() > MAX_FROZEN {
            return Err(too_much_to_keep());
        }
        let shared_objects = find_shared_objects(&listing);
        let last = REMEMBERED.lock().get(folder).cloned().unwrap_or_default();
        let mut entries = Entries::new();
        for (path, metadata) in listing.found {
            if frozen.contains_key(&path) {
                continue;
            }
            match Entry::take(&path, &metadata, last.get(&path), copies) {
                Ok(entry) => entries.extend([(path, entry)]),
                // Another command may be running in the folder.
                Err(error) if error.code == Code::NOT_FOUND => {}
                Err(_) if frozen.len() >= MAX_FROZEN => return Err(too_much_to_keep()),
                Err(error) => frozen.extend([not_kept(&path, &error.message)]),
            }
        }

        walker.skipped.extend(frozen.keys().cloned());
        let entries = Arc::new(entries);
        remember(folder, entries.clone());
        let ignored_identities = listing.ignored_identities;
        Ok(Self { walker, entries, ignored_identities, frozen, shared_objects })
    }

    /// Has `host` keep the earlier state of each path that may have changed. It blocks.
    pub fn keep_changed(mut self, host: &dyn Host, obstacles: &Obstacles) {
        let mut listing = self.walker.list(&self.entries);
        self.remove_new_links_in_git(&mut listing, obstacles);

        let keep = |path: &Path, earlier, presence| {
            if let Err(error) = host.keep_earlier(path, earlier, presence) {
                obstacles.add(not_kept(path, &error.message).1);
            }
        };
        for (path, entry) in self.entries.iter() {
            let is_unknown = || listing.unreadable.iter().any(|above| path.starts_with(above));
            match listing.found.get(path) {
                Some(metadata) if entry.still_describes(metadata) => {}
                Some(_) => keep(path, Some(&*entry.earlier), Presence::Listed),
                None if is_unknown() => {}
                None => keep(path, Some(&*entry.earlier), Presence::Gone),
            }
        }
        for path in self.new_paths(&listing) {
            keep(path, None, Presence::Listed);
        }
    }

    /// Lists the paths that an undo is to remove.
    fn new_paths<'l>(&self, listing: &'l Listing) -> Vec<&'l Path> {
        let mut new_paths = Vec::new();
        // An undo could not put back something ignored that was only renamed, so it leaves that.
        let mut last_renamed: Option<&Path> = None;
        for (path, metadata) in &listing.found {
            let is_in_renamed = last_renamed.is_some_and(|renamed| path.starts_with(renamed));
            if self.entries.contains_key(path) || is_in_renamed {
                continue;
            }
            if self.ignored_identities.contains(&paths::identity(metadata)) {
                last_renamed = Some(path);
            } else if !self.is_in_earlier_git_objects(path) {
                new_paths.push(path.as_path());
            }
        }
        new_paths
    }

    /// The owner's git would write through a link in `.git`. A command cannot make one there, but it
    /// can move in a folder that holds one.
    fn remove_new_links_in_git(&self, listing: &mut Listing, obstacles: &Obstacles) {
        let mut new_links = Vec::new();
        for (path, metadata) in &listing.found {
            if metadata.is_symlink() && !self.entries.contains_key(path) {
                new_links.push(path.clone());
            }
        }
        for link in new_links {
            let relative = link.strip_prefix(&self.walker.folder).unwrap_or(&link);
            if relative.iter().any(is_git_name) {
                adom_changes::remove_temporary(&link).or_warn("cannot remove a link from .git");
                obstacles.add(Obstacle::protected(&link));
                listing.found.remove(&link);
            }
        }
    }

    /// An undo leaves a repository's new objects, because later commits may have come to need them.
    fn is_in_earlier_git_objects(&self, path: &Path) -> bool {
        git_objects_above(path).is_some_and(|objects| self.entries.contains_key(objects))
    }
}

impl Entry {
    fn take(path: &Path, metadata: &Metadata, last: Option<&Self>, copies: &Path) -> Result<Self> {
        if let Some(last) = last
            && last.still_describes(metadata)
        {
            return Ok(last.clone());
        }
        let now = SystemTime::now();
        let stamp = Stamp::of(metadata).filter(|stamp| stamp.changed + CLOCK_STEP < now);
        Ok(Self { stamp, earlier: Arc::new(Earlier::take(path, metadata, copies)?) })
    }

    fn still_describes(&self, metadata: &Metadata) -> bool {
        self.stamp.is_some() && self.stamp == Stamp::of(metadata)
    }
}

impl Stamp {
    fn of(metadata: &Metadata) -> Option<Self> {
        let microseconds = adom_os::status_changed(metadata)?.try_into().ok()?;
        let changed = SystemTime::UNIX_EPOCH + Duration::from_micros(microseconds);
        Some(Self { identity: paths::identity(metadata), changed })
    }
}

impl Walker {
    /// Lists the files, folders and links that are not ignored, or that are among the `known`.
    fn list(&mut self, known: &Entries) -> Listing {
        let mut listing = Listing::default();
        if let Ok(Some(metadata)) = paths::metadata(&self.folder) {
            listing.found.insert(self.folder.clone(), metadata);
        }
        let mut unlisted = vec![self.folder.clone()];
        while let Some(subfolder) = unlisted.pop() {
            let has_room = listing.found.len() < MAX_ENTRIES + known.len();
            let contents = if has_room { contents_of(&subfolder).ok() } else { None };
            let Some(contents) = contents else {
                listing.unreadable.push(subfolder);
                continue;
            };
            for (path, metadata) in contents {
                let Some(kind) = kind_of(&metadata) else { continue };
                let is_wanted = known.contains_key(&path) || !self.ignored.contains(&path, kind);
                if !is_wanted {
                    listing.ignored_identities.insert(paths::identity(&metadata));
                }
                if !is_wanted || self.skipped.contains(&path) {
                    continue;
                }
                if kind == Kind::Folder {
                    unlisted.push(path.clone());
                }
                listing.found.insert(path, metadata);
            }
        }
        listing
    }
}

fn contents_of(subfolder: &Path) -> std::io::Result<Vec<(PathBuf, Metadata)>> {
    let opened = paths::open_folder(subfolder)?;
    let mut contents = Vec::new();
    for entry in opened.entries()? {
        let name = entry?.file_name();
        if let Some(metadata) = adom_transfer::disk::metadata(&opened, &name)? {
            contents.push((subfolder.join(name), metadata));
        }
    }
    Ok(contents)
}

/// Returns `None` for a pipe or a socket, which has no content to bring back.
fn kind_of(metadata: &Metadata) -> Option<Kind> {
    if metadata.is_dir() {
        Some(Kind::Folder)
    } else if metadata.is_symlink() {
        Some(Kind::Link)
    } else {
        metadata.is_file().then_some(Kind::File)
    }
}

fn find_frozen(listing: &Listing) -> BTreeMap<PathBuf, Obstacle> {
    let mut frozen = BTreeMap::new();
    for subfolder in &listing.unreadable {
        frozen.extend([not_kept(subfolder, "it cannot be listed")]);
    }

    let mut files: Vec<_> = listing.found.iter().filter(|(_, found)| found.is_file()).collect();
    // If not all can be kept, leaving out the largest leaves out the fewest.
    files.sort_by_key(|(_, metadata)| metadata.len());
    let mut total_bytes = 0;
    for (path, metadata) in files {
        // A local clone shares its objects, which are too many to freeze one by one.
        if metadata.nlink() > 1 && git_objects_above(path).is_none() {
            frozen.insert(path.clone(), Obstacle::HardLinked(path.clone()));
        } else if metadata.len() > MAX_FILE_BYTES.min(MAX_TOTAL_BYTES - total_bytes) {
            frozen.extend([not_kept(path, "it is too large")]);
        } else {
            total_bytes += metadata.len();
        }
    }
    frozen
}

fn find_shared_objects(listing: &Listing) -> BTreeSet<PathBuf> {
    let linked = listing
        .found
        .iter()
        .filter(|(_, found)| found.is_file() && found.nlink() > 1);
    linked
        .filter_map(|(path, _)| git_objects_above(path))
        .map(Path::to_owned)
        .collect()
}

fn git_objects_above(path: &Path) -> Option<&Path> {
    let mut objects = path.ancestors().filter(|above| above.ends_with("objects"));
    objects.find(|above| above.iter().any(is_git_name))
}

fn not_kept(path: &Path, cause: &str) -> (PathBuf, Obstacle) {
    (path.to_owned(), Obstacle::NotKept { path: path.to_owned(), cause: cause.to_owned() })
}

fn too_much_to_keep() -> Error {
    Error::new(Code::CONFINEMENT_UNAVAILABLE, "The folder holds too much to keep for an undo.")
        .hint(r#"List what builds make in .gitignore, or give "confined":false."#)
}

fn remember(folder: &Path, entries: Arc<Entries>) {
    let mut remembered = REMEMBERED.lock();
    let is_full = remembered.len() >= MAX_REMEMBERED_FOLDERS && !remembered.contains_key(folder);
    let forgotten = if is_full {
        std::mem::take(&mut *remembered)
    } else {
        HashMap::new()
    };
    let replaced = remembered.insert(folder.to_owned(), entries);
    // Dropping entries removes their copies, for which no other command should have to wait.
    drop(remembered);
    drop((forgotten, replaced));
}

#[cfg(test)]
mod tests;
