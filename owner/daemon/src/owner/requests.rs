//! The owner's requests, and what each gives.

use std::path::PathBuf;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::config::{Preferences, Server};
use crate::connections::ServerView;
use crate::{Activity, Filter, Lasting, Logged, Scope};

#[derive(Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Request {
    /// Gives [`Overview`].
    Status,
    /// Gives [`Approvals`].
    Approvals,
    Approve {
        id: String,
        lasting: Option<Lasting>,
    },
    Deny {
        id: String,
    },
    /// Gives [`Connected`].
    Connect {
        server: Server,
        grant: Vec<Scope>,
    },
    Disconnect {
        name: String,
    },
    /// `to` is a relay's name or `local`, and may be left out when only one relay is paired. Gives [`Granted`].
    Grant {
        scopes: Vec<Scope>,
        to: Option<String>,
        lasting: Lasting,
    },
    /// No scopes means all of them, and no name means everyone's. Gives [`Revoked`].
    Revoke {
        scopes: Vec<Scope>,
        from: Option<String>,
    },
    Share {
        folder: PathBuf,
    },
    Unshare {
        folder: PathBuf,
    },
    /// Gives [`Log`].
    Log {
        limit: u32,
        text: Option<String>,
    },
    Pause,
    Resume,
    /// Dials every enabled relay.
    ConnectAll,
    Configure(Preferences),
    /// The flags of a launch that found the daemon running.
    Relaunch {
        shell_approval: Option<Lasting>,
        exit_with_parent: bool,
    },
    /// Answers the offer of an update.
    Update {
        now: bool,
    },
    /// Ends one grant, as [`Overview`] gave it.
    EndGrant(GrantView),
    /// Gives [`Found`], of the rows above `after`.
    Search {
        filter: Filter,
        after: i64,
    },
    /// Gives [`Rows`].
    Rows(Vec<i64>),
    /// One of the verbs that manage bridges.
    Bridges {
        verb: BridgeVerb,
        args: adom_protocol::Fields,
    },
    /// Starts it, after ending it if it is running.
    RestartBridge {
        name: String,
    },
    /// Takes back a call's changes to files.
    Undo {
        row: i64,
    },
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum BridgeVerb {
    BridgeInstall,
    BridgeUninstall,
    BridgePause,
    BridgeResume,
    BridgeKill,
    BridgeLogRead,
    RefreshBridges,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Found {
    /// Newest first.
    pub rows: Vec<i64>,
    /// Of all rows.
    pub newest: i64,
    /// The content of the first few, so that a new row is never shown blank.
    pub first: Vec<Logged>,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Rows {
    pub rows: Vec<Logged>,
}

#[derive(Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Overview {
    pub name: String,
    pub paused: bool,
    /// The application that embeds the daemon.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub managed_by: Option<String>,
    pub servers: Vec<ServerView>,
    pub grants: Vec<GrantView>,
    pub open_folders: Vec<String>,
    pub tunnels: Vec<String>,
    pub pending: usize,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct GrantView {
    pub to: String,
    pub scope: String,
    /// Absent when it does not expire.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub expires_at: Option<String>,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Approvals {
    pub pending: Vec<PromptView>,
}

/// All of its text is safe to put on a screen.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct PromptView {
    pub id: String,
    pub verb: String,
    pub caller: String,
    pub relay: String,
    pub reason: Option<String>,
    pub detail: String,
    pub needs: Vec<String>,
    /// What a lasting yes lets this relay's agents do.
    pub lasting_allows: Vec<String>,
    /// Set when it asks for a grant, which a plain yes gives for this long.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub grant_for: Option<Lasting>,
    pub irreversible: bool,
    pub expires_at: String,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Connected {
    pub server: ServerView,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Granted {
    pub to: String,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Revoked {
    pub revoked: usize,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Log {
    /// Newest first.
    pub activity: Vec<Activity>,
}
