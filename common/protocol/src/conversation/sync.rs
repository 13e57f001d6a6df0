//! The requests that a desktop makes of the caller while it synchronizes two folders.
//!
//! Every name here is relative to the caller's folder.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

/// One request of a sync.
///
/// The caller answers each `Send…` with a file stream. For `SendThese` the stream holds the files,
/// and for the others it holds a single JSON document.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum SyncStep {
    /// Asks for a listing of the folder.
    SendListing,
    /// Asks what is at these names, which the listing left out as ignored.
    SendStamps(Vec<String>),
    /// Asks for the SHA-256 of these files.
    SendHashes(Vec<String>),
    /// Asks for these files, links and folders themselves, in a push.
    SendThese(Vec<String>),
    /// Tells the caller what to change in a pull. A stream of the files follows.
    Apply(SyncOrders),
    /// Asks how a pull went.
    SendOutcome,
}

/// What the destination of a sync must do to become like the source. Each list is in name order.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct SyncOrders {
    /// The files, links and folders that will arrive.
    pub copy: Vec<String>,
    /// What is in the way, such as a folder where a file will arrive. Each key is the name that
    /// arrives, and its value lists the names to remove first.
    pub clear: BTreeMap<String, Vec<String>>,
    /// The names to remove once everything has arrived.
    pub remove: Vec<String>,
    /// New permission bits, for the names that differ in nothing else.
    pub modes: BTreeMap<String, u32>,
    /// The permission bits of the folder itself, should it have to be made.
    pub root_mode: Option<u32>,
}
