//! Handing an update over from the daemon to the executable's `main`.
//!
//! The daemon *stages* a release, which means that it unpacks the release beside the installed
//! executables. Then the daemon ends. `main` tries the release on a copy of the state, swaps it in,
//! and notes how that went.

use std::io;

use adom_os::{Home, store};
use adom_protocol::{Error, Result};
use serde::{Deserialize, Serialize};
use tempfile::TempDir;

use super::installation::Installation;
use crate::journal::Journal;

const FAILED_RELEASE_FILE: &str = "update-failed.json";

/// A staged release that is to be put in place.
pub struct Handover {
    /// The installation that it is staged in.
    pub installation: Installation,
    /// The version that it was signed as.
    pub version: String,
    pub(super) sha256: String,
}

impl Handover {
    /// Forgets any earlier failure, once this release is in place.
    pub fn forget_failure(&self, home: &Home) -> io::Result<()> {
        tracing::info!(version = self.version, "update installed");
        store::remove(&home.join(FAILED_RELEASE_FILE))?;
        Ok(())
    }

    /// Tells the owner that this release could not be installed, and keeps that for the next run.
    pub fn note_failure(&self, home: &Home, cause: &str) -> io::Result<()> {
        tracing::warn!(version = self.version, "update failed, and was rolled back");
        let message = format!("Version {} was not installed: {cause}", self.version);
        adom_os::print_error(&message);
        let failed = FailedRelease { sha256: self.sha256.clone(), message };
        store::save(&home.join(FAILED_RELEASE_FILE), &failed)
    }
}

/// The last release that could not be installed. It is tried again only if someone asks for it.
#[derive(Serialize, Deserialize)]
pub(super) struct FailedRelease {
    /// The SHA-256 of its archive.
    pub sha256: String,
    /// What the owner is told of the failure.
    #[serde(rename = "why")]
    pub message: String,
}

impl FailedRelease {
    /// Reads the record from the state folder, if there is one.
    pub fn load(home: &Home) -> io::Result<Option<Self>> {
        store::load(&home.join(FAILED_RELEASE_FILE))
    }
}

/// Copies the JSON files and the journal into a temporary folder. It blocks.
///
/// A release is tried on this copy, since it may migrate the state to a form that this version
/// cannot read.
pub fn copy_state(home: &Home, journal: &Journal) -> Result<TempDir> {
    let copy = tempfile::tempdir_in(home.root())?;
    for entry in home.root().read_dir()? {
        let name = entry?.file_name();
        if name.to_string_lossy().ends_with(".json") {
            let copied = std::fs::copy(home.join(&name), copy.path().join(&name));
            copied.map_err(|cause| Error::io(name.display(), cause))?;
        }
    }
    journal.copy_into(copy.path())?;
    Ok(copy)
}
