//! The documents that the CLI sends to the daemon during a sync.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

use crate::Problems;
use crate::manifest::Manifest;

/// What the CLI tells the daemon about the folder on the agent's machine.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Listing {
    /// The folder's path, by which the daemon finds its record of earlier syncs.
    pub folder: String,
    /// Whether the folder is a mirror that `set_project_watch` keeps up to date. A sync removes
    /// from a mirror only what earlier syncs brought.
    pub is_mirror: bool,
    /// What is in the folder.
    pub manifest: Manifest,
}

/// The SHA-256 hashes of some of one machine's files, by name. An unreadable file has none.
pub type Hashes = BTreeMap<String, String>;

/// What came of carrying out a plan's orders at the destination.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Outcome {
    /// The names that were to be copied and did not arrive.
    pub missing: BTreeSet<String>,
    /// When the work ended, in microseconds since 1970 by the destination's clock.
    pub finished_at: Option<i64>,
    /// How many files, links and folders were removed.
    pub deleted: usize,
    /// What was tried and failed.
    pub errors: Problems,
    /// What the call had no permission to change.
    pub skipped: Problems,
}
