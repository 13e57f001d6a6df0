//! The relays that this computer is paired with. The config and the verbs call them servers.

use adom_protocol::{Fields, JoinToken, PublicKey, Result};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// A relay's id is made of this many bytes from the start of its key.
const ID_BYTES: usize = 6;

/// A paired relay, as `config.json` stores it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Server {
    /// The owner's name for the relay. Names are compared in any letter case.
    pub name: String,
    /// The relay's `ws://` or `wss://` address.
    pub url: String,
    /// The join token, which holds the relay's key and the secret that admits this computer.
    pub auth_token: String,
    /// A command that reaches the relay's machine, used in place of dialling `url`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub via: Option<String>,
    /// Whether the daemon connects to the relay without being asked to.
    #[serde(default = "default_true")]
    pub auto_connect: bool,
    /// Whether the daemon may connect to the relay at all.
    #[serde(default = "default_true")]
    pub enabled: bool,
    /// The JSON fields that this release does not know, which are kept when the file is rewritten.
    #[serde(flatten)]
    pub unknown: Fields,
}

fn default_true() -> bool {
    true
}

impl Server {
    /// Describes a relay that is enabled, and is dialled directly and automatically.
    pub fn new(name: String, url: String, auth_token: String) -> Self {
        Self {
            name,
            url,
            auth_token,
            via: None,
            auto_connect: true,
            enabled: true,
            unknown: Fields::new(),
        }
    }

    /// Parses the join token.
    pub fn token(&self) -> Result<JoinToken> {
        self.auth_token.parse()
    }

    /// Returns a short id that lasts as long as the relay's key. It is empty if the token is bad.
    pub fn id(&self) -> String {
        match self.token() {
            Ok(JoinToken { relay: PublicKey(key_bytes), .. }) => {
                hex::encode(&key_bytes[..ID_BYTES])
            }
            Err(_) => String::new(),
        }
    }
}

/// A relay and the state of the link to it, without its token.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ServerView {
    /// The owner's name for the relay.
    pub name: String,
    /// The relay's address.
    pub url: String,
    /// The start of the relay's key.
    pub id: String,
    /// Whether the desktop dials it unasked.
    pub auto_connect: bool,
    /// Whether the desktop may dial it.
    pub enabled: bool,
    /// Whether the link is up.
    pub connected: bool,
    /// How many links are up: 0 or 1.
    pub client_count: u8,
    /// The state of the link.
    pub status: LinkStatus,
    /// Why the last attempt failed.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub last_error: Option<String>,
}

/// The state of the link to a relay.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum LinkStatus {
    /// The link is up.
    Connected,
    /// The desktop is dialling, or will retry.
    Reconnecting,
    /// The desktop is not dialling.
    #[default]
    Disconnected,
}
