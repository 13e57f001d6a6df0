//! The fields of the daemon's replies to the owner's requests.

use serde::{Deserialize, Serialize};

use crate::activity::{Activity, ActivityRow};
use crate::grants::GrantView;
use crate::prompts::PromptView;
use crate::relays::ServerView;

/// A summary of the daemon: who is connected, and what they may do.
#[derive(Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Overview {
    /// What agents call this computer.
    pub name: String,
    /// Whether the owner has paused all agents.
    pub paused: bool,
    /// The name of the application that manages the daemon, such as Adom Hydrogen, if one does.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub managed_by: Option<String>,
    /// The paired relays.
    pub servers: Vec<ServerView>,
    /// The grants that are in force.
    pub grants: Vec<GrantView>,
    /// The folders that agents may use without a grant: Downloads, and then the shared ones.
    pub open_folders: Vec<String>,
    /// A line that describes each open tunnel.
    pub tunnels: Vec<String>,
    /// How many prompts await the owner.
    pub pending: usize,
}

/// The reply to a request for the pending prompts.
#[derive(Debug, Serialize, Deserialize)]
pub struct Approvals {
    /// The prompts that await the owner, oldest first.
    pub pending: Vec<PromptView>,
}

/// The reply to a request to pair with a relay.
#[derive(Debug, Serialize, Deserialize)]
pub struct Connected {
    /// The relay, after the first attempt to connect to it if the daemon is running.
    pub server: ServerView,
}

/// The reply to a request to give grants.
#[derive(Debug, Serialize, Deserialize)]
pub struct Granted {
    /// The name of whoever received them.
    pub to: String,
}

/// The reply to a request to end grants.
#[derive(Debug, Serialize, Deserialize)]
pub struct Revoked {
    /// How many grants were ended.
    pub revoked: usize,
}

/// The reply to a request for the most recent calls.
#[derive(Debug, Serialize, Deserialize)]
pub struct ActivityLog {
    /// The calls, newest first.
    pub activity: Vec<Activity>,
}

/// The reply to a search of the activity log.
#[derive(Debug, Serialize, Deserialize)]
pub struct SearchResult {
    /// The numbers of the rows that match, newest first.
    pub rows: Vec<i64>,
    /// The number of the newest row in the whole log, from which the next search can go on.
    pub newest: i64,
    /// The content of the first few matches, so that a new row is never shown blank.
    pub first: Vec<ActivityRow>,
}

/// The reply to a request for rows of the activity log.
#[derive(Debug, Serialize, Deserialize)]
pub struct ActivityRows {
    /// The requested rows, except those that have been dropped from the log.
    pub rows: Vec<ActivityRow>,
}
