//! Finding the secrets in a folder, which a grant of the folder does not cover.
//!
//! This runs before every command. So each subfolder's listing is remembered, and is read again
//! only if that subfolder has changed.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, LazyLock};
use std::time::{Duration, SystemTime};

use adom_changes::paths;
use adom_log::LogError;
use adom_protocol::{Code, Error, Result};
use adom_transfer::GitIndexes;
use cap_std::fs::Metadata;
use parking_lot::Mutex;

use super::git::is_git_name;
use super::git_config::without_credentials;
use super::step::is_dependency_folder;
use crate::request::Host;

/// Hiding a secret costs time at each start, so a folder with more than this is refused.
const MAX_SECRETS: usize = 300;
const MAX_REMEMBERED_FOLDERS: usize = 8;
/// A disk's clock can be this coarse. So a subfolder that changed more recently than this could
/// change again and keep its time, and its listing is not remembered.
const CLOCK_STEP: Duration = Duration::from_secs(2);

/// The listing of each subfolder, by its path.
type Listings = HashMap<PathBuf, Arc<Listing>>;

/// The listings of the last commands' folders.
static REMEMBERED: LazyLock<Mutex<HashMap<PathBuf, Arc<Listings>>>> = LazyLock::new(Mutex::default);

/// The entries of one subfolder that matter to the search.
#[derive(Default)]
struct Listing {
    /// When the subfolder last changed, in microseconds since 1970. It is `None` if that was too
    /// recent to rely on.
    changed: Option<i64>,
    is_unreadable: bool,
    subfolders: Vec<PathBuf>,
    /// The entries whose names suggest secrets.
    suspects: Vec<PathBuf>,
    /// The `.git` folder, if there is one.
    repository: Option<PathBuf>,
}

/// What is hidden from a command in its own folder.
#[derive(Default)]
pub struct Secrets {
    /// The files and folders that it cannot open.
    pub closed: Vec<PathBuf>,
    /// The git configs that hold credentials. Git has to read them, so it is shown a copy.
    pub redacted: Vec<Redacted>,
    /// The top folder of each repository that the search came upon.
    pub repositories: Vec<PathBuf>,
}

/// A file, and the text that a command finds there.
pub struct Redacted {
    pub path: PathBuf,
    pub text: String,
}

impl Secrets {
    /// Searches `folder`, at every depth. It blocks.
    pub fn find(folder: &Path, host: &dyn Host) -> Result<Self> {
        let listings = list_tree(folder, host);

        let mut closed = host.secret_places();
        closed.retain(|place| place.starts_with(folder) && place.exists());
        let mut redacted = Vec::new();
        for listing in listings.values() {
            closed.extend(listing.suspects.iter().cloned());
            for git_folder in listing.repository.iter().flat_map(|top| with_submodules(top)) {
                redacted.extend(redact_config(&git_folder));
            }
        }

        // Git gives a committed file's content to anyone who can run it. Hiding such a file would
        // protect nothing, and git would take it for changed.
        let mut indexes = GitIndexes::default();
        closed.retain(|path| host.is_closed(path) && !indexes.has_content_of(path));
        for (subfolder, listing) in listings.iter() {
            // A command could make such a subfolder readable again, so it is hidden whole.
            if listing.is_unreadable && subfolder.exists() {
                closed.push(subfolder.clone());
            }
        }
        closed.sort();
        // Sorting has put each path just after the folder that it is in.
        closed.dedup_by(|inner, outer| inner.starts_with(outer));
        redacted.retain(|config| {
            let is_in_closed_folder = closed.iter().any(|place| config.path.starts_with(place));
            host.is_closed(&config.path) && !is_in_closed_folder
        });

        if closed.len() + redacted.len() > MAX_SECRETS {
            let message = format!("The folder holds more than {MAX_SECRETS} secrets to hide.");
            return Err(Error::new(Code::CONFINEMENT_UNAVAILABLE, message)
                .hint(r#"Ask for a smaller folder, or give "confined":false."#));
        }
        let git_folders = listings.values().filter_map(|listing| listing.repository.as_deref());
        let repositories = git_folders.filter_map(Path::parent).map(Path::to_owned).collect();
        Ok(Self { closed, redacted, repositories })
    }

    /// Lists every path whose real content is hidden.
    pub fn paths(&self) -> Vec<PathBuf> {
        let configs = self.redacted.iter().map(|config| &config.path);
        self.closed.iter().chain(configs).cloned().collect()
    }
}

fn list_tree(folder: &Path, host: &dyn Host) -> Arc<Listings> {
    let earlier = REMEMBERED.lock().get(folder).cloned().unwrap_or_default();
    let mut listings = Listings::new();
    let mut unlisted = vec![folder.to_owned()];
    while let Some(subfolder) = unlisted.pop() {
        let changed = reliable_change_time(&subfolder);
        let listing = match earlier.get(&subfolder) {
            Some(listing) if changed.is_some() && listing.changed == changed => listing.clone(),
            _ => Arc::new(Listing { changed, ..list(&subfolder, host) }),
        };
        unlisted.extend(listing.subfolders.iter().cloned());
        listings.insert(subfolder, listing);
    }

    let listings = Arc::new(listings);
    let mut remembered = REMEMBERED.lock();
    if remembered.len() >= MAX_REMEMBERED_FOLDERS && !remembered.contains_key(folder) {
        remembered.clear();
    }
    remembered.insert(folder.to_owned(), listings.clone());
    listings
}

fn reliable_change_time(subfolder: &Path) -> Option<i64> {
    let metadata = Metadata::from_just_metadata(subfolder.symlink_metadata().ok()?);
    let microseconds = adom_os::status_changed(&metadata)?;
    let changed = SystemTime::UNIX_EPOCH + Duration::from_micros(microseconds.try_into().ok()?);
    let is_reliable = changed + CLOCK_STEP < SystemTime::now();
    is_reliable.then_some(microseconds)
}

fn list(subfolder: &Path, host: &dyn Host) -> Listing {
    let mut listing = Listing::default();
    let Some(entries) = subfolder.read_dir().or_debug("cannot search a folder for secrets") else {
        listing.is_unreadable = true;
        return listing;
    };

    for entry in entries.flatten() {
        let name = entry.file_name();
        let Ok(kind) = entry.file_type() else { continue };
        // A link gives away nothing by itself. What it leads to is found in its own right.
        if kind.is_symlink() || (kind.is_dir() && is_dependency_folder(&name)) {
            continue;
        }
        if host.may_be_secret(&name) {
            listing.suspects.push(entry.path());
        }
        if kind.is_dir() && is_git_name(&name) {
            listing.repository = Some(entry.path());
        } else if kind.is_dir() {
            listing.subfolders.push(entry.path());
        }
    }
    listing
}

/// Lists a `.git` folder, and those of its submodules, which git keeps under `modules` inside it.
fn with_submodules(top: &Path) -> Vec<PathBuf> {
    let mut git_folders = Vec::new();
    let mut unexamined = vec![top.to_owned()];
    while let Some(folder) = unexamined.pop() {
        if folder.is_symlink() {
            continue;
        }
        if folder.join("config").is_file() {
            unexamined.push(folder.join("modules"));
            git_folders.push(folder);
        } else {
            // A submodule's name may have slashes, which make folders in between.
            unexamined.extend(adom_os::paths_in(&folder));
        }
    }
    git_folders
}

/// Returns the config of a `.git` folder without its credentials, or `None` if it has none.
fn redact_config(git_folder: &Path) -> Option<Redacted> {
    let path = git_folder.join("config");
    let file = paths::open_file(&path).or_debug("cannot open a repository's config")?;
    let original = std::io::read_to_string(file).or_debug("cannot read a repository's config")?;
    let text: String = original.split_inclusive('\n').map(without_credentials).collect();
    (text != original).then_some(Redacted { path, text })
}
