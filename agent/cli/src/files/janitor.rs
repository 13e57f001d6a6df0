//! Keeping the screenshot cache within an age, a size and a count. It touches only files named as ours are.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use adom_os::Home;
use adom_protocol::{Error, Result};
use schemars::JsonSchema;
use serde::Serialize;

use super::shots::{KINDS, STAMP, cache_folder};
use crate::client::endpoint::variable;

const SWEEP_EVERY: Duration = Duration::from_secs(86_400);
const STAMP_LENGTH: usize = "2026-07-15T01-14-16.937".len();
/// A sidecar is made before its images, so a young one alone is not an orphan.
const ORPHAN_AGE: Duration = Duration::from_secs(600);

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Policy {
    max_age_days: f64,
    max_gb: f64,
    max_files: f64,
    /// Whether any call sweeps, once a day.
    automatic: bool,
}

#[derive(Serialize, JsonSchema)]
pub struct Folder {
    path: PathBuf,
    files: usize,
    bytes: u64,
}

#[derive(Default, Serialize, JsonSchema)]
pub struct Removed {
    files: usize,
    bytes: u64,
}

/// The images and sidecar that share a time stamp, and go together.
struct Capture {
    files: Vec<PathBuf>,
    images: usize,
    bytes: u64,
    modified: SystemTime,
}

impl Policy {
    pub fn from_env() -> Result<Self> {
        let number = |name: &str, default: f64| match variable(name) {
            None => Ok(default),
            Some(text) => text
                .parse()
                .ok()
                .filter(|number| (0.0..1e12).contains(number))
                .ok_or_else(|| {
                    Error::invalid(format!("{name} is {text:?}, which is not a number."))
                }),
        };
        Ok(Self {
            max_age_days: number("ADOM_SHOTS_MAX_AGE_DAYS", 7.0)?,
            max_gb: number("ADOM_SHOTS_MAX_GB", 2.0)?,
            max_files: number("ADOM_SHOTS_MAX_FILES", 10_000.0)?,
            automatic: variable("ADOM_JANITOR").as_deref() != Some("0"),
        })
    }
}

fn marker(home: &Home) -> PathBuf {
    cache_folder(home).join(".last-sweep")
}

pub fn last_sweep(home: &Home) -> Option<SystemTime> {
    marker(home).metadata().ok()?.modified().ok()
}

/// A failure here is no reason to fail the call that came by.
pub fn sweep_if_due(home: &Home) {
    let is_due = || {
        last_sweep(home).is_none_or(|last| last.elapsed().is_ok_and(|since| since > SWEEP_EVERY))
    };
    if let Some(policy) = Policy::from_env().ok().filter(|policy| policy.automatic && is_due()) {
        let _ = sweep(home, &policy);
    }
}

pub fn folders(home: &Home) -> Vec<Folder> {
    let describe = |path: PathBuf| {
        let captures = captures_in(&path);
        Folder {
            files: captures.iter().map(|capture| capture.images).sum(),
            bytes: captures.iter().map(|capture| capture.bytes).sum(),
            path,
        }
    };
    KINDS.map(|kind| describe(cache_folder(home).join(kind))).into()
}

/// Removes the oldest captures past any limit. The newest always stays.
pub fn sweep(home: &Home, policy: &Policy) -> Result<Removed> {
    let (cache, mut removed) = (cache_folder(home), Removed::default());
    if !cache.is_dir() {
        return Ok(removed);
    }
    std::fs::write(marker(home), jiff::Timestamp::now().to_string())?;
    let mut captures: Vec<_> =
        KINDS.iter().flat_map(|kind| captures_in(&cache.join(kind))).collect();
    captures.sort_by_key(|capture| capture.modified);
    let (mut images, mut bytes) = (0, 0);
    for capture in captures.into_iter().rev() {
        let age = capture.modified.elapsed().unwrap_or_default();
        let is_newest = images == 0;
        (images, bytes) = (images + capture.images, bytes + capture.bytes);
        let is_past_limit = age.as_secs_f64() > policy.max_age_days * 86_400.0
            || bytes as f64 > policy.max_gb * 1e9
            || images as f64 > policy.max_files;
        if if capture.images == 0 {
            age > ORPHAN_AGE
        } else {
            is_past_limit && !is_newest
        } {
            removed.files += capture
                .files
                .iter()
                .filter(|file| std::fs::remove_file(file).is_ok())
                .count();
            removed.bytes += capture.bytes;
        }
    }
    Ok(removed)
}

fn captures_in(folder: &Path) -> Vec<Capture> {
    let mut captures = BTreeMap::<String, Capture>::new();
    for entry in folder.read_dir().into_iter().flatten().flatten() {
        let name = entry.file_name().to_string_lossy().into_owned();
        let stamp = name
            .get(..STAMP_LENGTH)
            .filter(|stamp| jiff::civil::DateTime::strptime(STAMP, stamp).is_ok());
        let metadata = entry
            .metadata()
            .ok()
            .filter(|found| found.is_file() && (name.ends_with(".png") || name.ends_with(".json")));
        let Some((stamp, metadata)) = stamp.zip(metadata) else { continue };
        let modified = metadata.modified().unwrap_or_else(|_| SystemTime::now());
        let capture = captures.entry(stamp.to_owned()).or_insert(Capture {
            files: Vec::new(),
            images: 0,
            bytes: 0,
            modified,
        });
        capture.files.push(entry.path());
        capture.images += usize::from(name.ends_with(".png"));
        capture.bytes += metadata.len();
        capture.modified = capture.modified.min(modified);
    }
    captures.into_values().collect()
}
