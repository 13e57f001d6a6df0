//! Keeping the screenshot cache within an age, a size and a count.
//!
//! It touches only files that are named as this program names screenshots.
//!
//! A *capture* is the images of one screenshot, and their *sidecars*: the JSON files that describe
//! them. A *sweep* removes the captures that are past the limits.

use std::collections::BTreeMap;
use std::fs::DirEntry;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use adom_log::LogError;
use adom_os::Home;
use adom_protocol::{Error, Result};
use schemars::JsonSchema;
use serde::Serialize;

use super::screenshot_cache::{KINDS, TIME_FORMAT, TIME_LENGTH, cache_folder};
use crate::{env, folders};

const ONE_DAY: Duration = Duration::from_secs(24 * 60 * 60);
const SWEEP_INTERVAL: Duration = ONE_DAY;
/// A sidecar is made before its images. So a sidecar without images counts as left over only when
/// it is this old.
const ORPHAN_AGE: Duration = Duration::from_secs(10 * 60);
const BYTES_PER_GB: f64 = 1e9;
/// A limit in an environment variable must be less than this, whatever its unit.
const MAX_LIMIT_VALUE: f64 = 1e12;

/// The limits of the screenshot cache.
#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Policy {
    /// How many days a capture is kept. ADOM_SHOTS_MAX_AGE_DAYS sets it.
    max_age_days: f64,
    /// How many gigabytes are kept. ADOM_SHOTS_MAX_GB sets it.
    max_gb: f64,
    /// How many images are kept. ADOM_SHOTS_MAX_FILES sets it.
    max_files: f64,
    /// Whether any call prunes the cache, once a day. ADOM_JANITOR=0 turns that off.
    automatic: bool,
}

impl Policy {
    pub fn from_env() -> Result<Self> {
        Ok(Self {
            max_age_days: limit_from_env("ADOM_SHOTS_MAX_AGE_DAYS", 7.0)?,
            max_gb: limit_from_env("ADOM_SHOTS_MAX_GB", 2.0)?,
            max_files: limit_from_env("ADOM_SHOTS_MAX_FILES", 10_000.0)?,
            automatic: env::text("ADOM_JANITOR").as_deref() != Some("0"),
        })
    }

    fn is_exceeded_by(&self, age: Duration, total_bytes: u64, total_images: usize) -> bool {
        age.as_secs_f64() > self.max_age_days * ONE_DAY.as_secs_f64()
            || total_bytes as f64 > self.max_gb * BYTES_PER_GB
            || total_images as f64 > self.max_files
    }
}

fn limit_from_env(name: &str, default: f64) -> Result<f64> {
    let Some(text) = env::text(name) else { return Ok(default) };
    match text.parse() {
        Ok(limit) if (0.0..MAX_LIMIT_VALUE).contains(&limit) => Ok(limit),
        _ => Err(Error::invalid(format!("{name} is {text:?}, which is not a number."))),
    }
}

/// The content of one of the cache's folders.
#[derive(Serialize, JsonSchema)]
pub struct FolderUsage {
    /// The folder's path on this machine.
    path: PathBuf,
    /// How many images it holds.
    files: usize,
    /// The size of its images and their sidecars.
    bytes: u64,
}

/// What a sweep removed.
#[derive(Default, Serialize, JsonSchema)]
pub struct Removed {
    /// How many images and sidecars were removed.
    files: usize,
    /// Their size in bytes.
    bytes: u64,
}

/// The images and sidecars that have the same time in their names. They are removed together.
struct Capture {
    files: Vec<PathBuf>,
    image_count: usize,
    bytes: u64,
    /// When the oldest of the files was written.
    modified: SystemTime,
}

impl Capture {
    fn remove(self, removed: &mut Removed) {
        for file in self.files {
            match std::fs::remove_file(file) {
                Ok(()) => removed.files += 1,
                Err(error) => tracing::warn!(%error, "cannot remove a screenshot"),
            }
        }
        removed.bytes += self.bytes;
    }
}

/// Sweeps the cache once a day. A failure is only logged, as it must not fail the caller's call.
pub fn sweep_if_due(home: &Home) {
    let Some(policy) = Policy::from_env().or_warn("the cache's limits are wrong") else { return };
    if policy.automatic && is_sweep_due(home) {
        sweep(home, &policy).or_warn("cannot prune the screenshot cache");
    }
}

fn is_sweep_due(home: &Home) -> bool {
    let Some(last_sweep) = last_sweep(home) else { return true };
    last_sweep.elapsed().is_ok_and(|elapsed| elapsed > SWEEP_INTERVAL)
}

/// Returns when the cache was last swept, or `None` if it never was.
pub fn last_sweep(home: &Home) -> Option<SystemTime> {
    adom_os::modified_time(&sweep_marker(home))
}

fn sweep_marker(home: &Home) -> PathBuf {
    cache_folder(home).join(".last-sweep")
}

/// Measures each of the cache's folders.
pub fn usage(home: &Home) -> Vec<FolderUsage> {
    let mut usage = Vec::new();
    for kind in KINDS {
        let path = cache_folder(home).join(kind);
        let captures = captures_in(&path);
        usage.push(FolderUsage {
            path,
            files: captures.iter().map(|capture| capture.image_count).sum(),
            bytes: captures.iter().map(|capture| capture.bytes).sum(),
        });
    }
    usage
}

/// Removes the oldest captures that are past any limit. The newest always stays.
pub fn sweep(home: &Home, policy: &Policy) -> Result<Removed> {
    let mut removed = Removed::default();
    let cache = cache_folder(home);
    if !cache.is_dir() {
        return Ok(removed);
    }
    std::fs::write(sweep_marker(home), jiff::Timestamp::now().to_string())?;

    let mut captures = Vec::new();
    for kind in KINDS {
        captures.extend(captures_in(&cache.join(kind)));
    }
    captures.sort_by_key(|capture| capture.modified);

    let mut total_images = 0;
    let mut total_bytes = 0;
    // Going from the newest to the oldest, each total covers one capture and all the newer ones.
    for capture in captures.into_iter().rev() {
        let is_newest = total_images == 0;
        total_images += capture.image_count;
        total_bytes += capture.bytes;

        let age = capture.modified.elapsed().unwrap_or_default();
        let has_only_sidecars = capture.image_count == 0;
        let should_remove = if has_only_sidecars {
            age > ORPHAN_AGE
        } else {
            !is_newest && policy.is_exceeded_by(age, total_bytes, total_images)
        };
        if should_remove {
            capture.remove(&mut removed);
        }
    }
    Ok(removed)
}

fn captures_in(folder: &Path) -> Vec<Capture> {
    let mut captures_by_time = BTreeMap::new();
    for entry in folders::entries(folder) {
        let Some(file) = CacheFile::recognize(&entry) else { continue };
        let capture = captures_by_time.entry(file.time_in_name).or_insert(Capture {
            files: Vec::new(),
            image_count: 0,
            bytes: 0,
            modified: file.modified,
        });
        capture.files.push(entry.path());
        if file.is_image {
            capture.image_count += 1;
        }
        capture.bytes += file.bytes;
        capture.modified = capture.modified.min(file.modified);
    }
    captures_by_time.into_values().collect()
}

/// An image or a sidecar in the cache.
struct CacheFile {
    time_in_name: String,
    is_image: bool,
    bytes: u64,
    modified: SystemTime,
}

impl CacheFile {
    /// Describes a folder's entry, or returns `None` if this program did not write it.
    fn recognize(entry: &DirEntry) -> Option<Self> {
        let name = entry.file_name().to_string_lossy().into_owned();
        let time = name.get(..TIME_LENGTH)?;
        let starts_with_time = jiff::civil::DateTime::strptime(TIME_FORMAT, time).is_ok();
        let is_image = name.ends_with(".png");
        let is_sidecar = name.ends_with(".json");
        let is_named_as_ours = starts_with_time && (is_image || is_sidecar);

        let metadata = entry.metadata().or_debug("cannot look at a file in the cache")?;
        if !is_named_as_ours || !metadata.is_file() {
            return None;
        }
        Some(Self {
            time_in_name: time.to_owned(),
            is_image,
            bytes: metadata.len(),
            modified: metadata.modified().unwrap_or_else(|_| SystemTime::now()),
        })
    }
}
