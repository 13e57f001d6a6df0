//! Everything that the owner can ask of the daemon.

use std::path::PathBuf;

use adom_protocol::Fields;
use serde::{Deserialize, Serialize};

use crate::activity::ActivityFilter;
use crate::credentials::NewCredential;
use crate::grants::{GrantDuration, GrantView, Scope};
use crate::preferences::Preferences;
use crate::relays::Server;

/// A request from one of the owner's commands or windows. No agent can make one.
///
/// A variant's comment names the type of its reply. If it names none, the reply carries no data.
#[derive(Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Request {
    /// Asks for an [`Overview`](crate::Overview) of the daemon.
    Status,
    /// Asks for the pending prompts, as [`Approvals`](crate::Approvals).
    Approvals,
    /// Approves a prompt.
    Approve {
        /// The prompt's id, in any letter case.
        id: String,
        /// How long to grant what the prompt needs. Without it, the owner allows just what the
        /// prompt asks for: one call, or a grant for the time that the prompt names.
        #[serde(rename = "lasting")]
        duration: Option<GrantDuration>,
    },
    /// Approves a prompt that offers a narrow grant, but grants full control in its place.
    GiveFullControl {
        /// The prompt's id, in any letter case.
        id: String,
        /// How long the full control lasts.
        #[serde(rename = "lasting")]
        duration: GrantDuration,
    },
    /// Denies a prompt.
    Deny {
        /// The prompt's id, in any letter case.
        id: String,
    },
    /// Pairs with a relay. The reply is [`Connected`](crate::Connected).
    Connect {
        /// The relay to add. It replaces any paired relay that has the same name or key.
        server: Server,
        /// What the relay's agents may always do without asking.
        grant: Vec<Scope>,
    },
    /// Forgets a relay and its grants.
    Disconnect {
        /// The relay's name.
        name: String,
    },
    /// Gives grants. The reply is [`Granted`](crate::Granted).
    Grant {
        /// What to allow.
        scopes: Vec<Scope>,
        /// A relay's name, `local` or `bridges`. It may be left out when only one relay is paired.
        to: Option<String>,
        /// How long the grants last.
        #[serde(rename = "lasting")]
        duration: GrantDuration,
    },
    /// Ends grants. The reply is [`Revoked`](crate::Revoked).
    Revoke {
        /// The scopes to take back. An empty list takes back all of them.
        scopes: Vec<Scope>,
        /// Whose grants to end. Without it, everyone's grants are ended.
        from: Option<String>,
    },
    /// Lets every agent use a folder, except for its secrets and start-up files.
    Share {
        /// The folder's absolute path.
        folder: PathBuf,
    },
    /// Stops sharing a folder.
    Unshare {
        /// The folder's absolute path.
        folder: PathBuf,
    },
    /// Asks for the saved sign-ins, as [`Credentials`](crate::Credentials).
    Credentials,
    /// Saves a sign-in, in place of any with its name. The reply is a
    /// [`CredentialView`](crate::CredentialView).
    AddCredential(NewCredential),
    /// Removes a saved sign-in.
    RemoveCredential {
        /// The sign-in's name.
        name: String,
    },
    /// Asks for the most recent calls, as an [`ActivityLog`](crate::ActivityLog).
    Log {
        /// The maximum number of calls to list.
        limit: u32,
        /// Text that each listed call must mention.
        text: Option<String>,
    },
    /// Stops all agents' calls, and refuses new ones.
    Pause,
    /// Ends the pause.
    Resume,
    /// Dials every enabled relay, even one that does not connect automatically.
    ConnectAll,
    /// Replaces the owner's settings.
    Configure(Preferences),
    /// Passes on the flags of a second launch, which found the daemon already running.
    Relaunch {
        /// How long `--shell-approval` allows every agent everything, if that flag was given.
        shell_approval: Option<GrantDuration>,
        /// Whether the daemon is to end when the application that manages it has gone.
        exit_with_parent: bool,
    },
    /// Answers the offer of an update.
    Update {
        /// Whether to install the update. If not, the offer is dismissed.
        now: bool,
    },
    /// Ends one of the grants in an [`Overview`](crate::Overview).
    EndGrant(GrantView),
    /// Searches the activity log. The reply is a [`SearchResult`](crate::SearchResult).
    Search {
        /// The conditions that a row must meet.
        filter: ActivityFilter,
        /// Only the rows with a higher number than this are searched.
        after: i64,
    },
    /// Asks for the rows with these numbers, as [`ActivityRows`](crate::ActivityRows).
    Rows(Vec<i64>),
    /// Calls one of the verbs that manage bridges. The reply is that verb's.
    Bridges {
        /// The verb to call.
        verb: BridgeVerb,
        /// The verb's arguments.
        args: Fields,
    },
    /// Starts a bridge, after ending its process if it has one.
    RestartBridge {
        /// The bridge's name.
        name: String,
    },
    /// Takes back the changes that one call made to files.
    Undo {
        /// The call's row in the activity log.
        row: i64,
    },
}

/// A verb that the owner's windows use to manage bridges.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum BridgeVerb {
    /// Installs or replaces a bridge.
    BridgeInstall,
    /// Removes an installed bridge.
    BridgeUninstall,
    /// Makes a bridge's verbs fail at once.
    BridgePause,
    /// Lets a paused bridge's verbs run again.
    BridgeResume,
    /// Ends a bridge's process.
    BridgeKill,
    /// Reads what a bridge has printed.
    BridgeLogRead,
    /// Updates bridges from the addresses that they were installed from.
    RefreshBridges,
}

impl BridgeVerb {
    /// Returns the name under which the daemon knows the verb.
    pub fn name(self) -> &'static str {
        match self {
            Self::BridgeInstall => "bridge_install",
            Self::BridgeUninstall => "bridge_uninstall",
            Self::BridgePause => "bridge_pause",
            Self::BridgeResume => "bridge_resume",
            Self::BridgeKill => "bridge_kill",
            Self::BridgeLogRead => "bridge_log_read",
            Self::RefreshBridges => "refresh_bridges",
        }
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_duration_travels_under_the_name_lasting() {
        let request = Request::Approve { id: "a1".into(), duration: Some(GrantDuration::HOUR) };

        assert_eq!(json!(request), json!({ "approve": { "id": "a1", "lasting": "1h" } }));
    }
}
