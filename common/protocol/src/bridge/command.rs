//! How the daemon starts a bridge and passes calls to it: variables, headers and the request body.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use crate::Fields;

/// The header that carries the bridge's token, on the daemon's requests and on callbacks alike.
pub const TOKEN_HEADER: &str = "x-adom-bridge-token";
/// The header that identifies a call. A callback that forwards it has that call's permissions.
pub const CALL_HEADER: &str = "x-adom-call-token";

/// The environment variable that holds the token that the daemon and the bridge share.
pub const TOKEN_VARIABLE: &str = "ADOM_BRIDGE_TOKEN";
/// The environment variable that holds the URL to which the bridge sends callbacks.
pub const API_VARIABLE: &str = "ADOM_DIRECT_API_URL";
/// The environment variable that holds the path of the bridge's data folder.
pub const DATA_VARIABLE: &str = "ADOM_BRIDGE_DATA";

/// The argument that lists files on the caller's machine. The bridge is given copies of them.
pub const AGENT_FILES: &str = "agentFiles";
/// The result field that lists the files in [`Context::scratch`] that go to the caller.
pub const DELIVER: &str = "_deliver";

/// The body of `POST /command`, which asks a bridge or the daemon to run a verb.
#[derive(Debug, Serialize, Deserialize)]
pub struct Command {
    /// The verb's name.
    pub command: String,
    /// The verb's arguments.
    #[serde(default)]
    pub args: Fields,
    /// What the daemon provides for the call. Only a verb that the manifest declares gets it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub context: Option<Context>,
}

/// What the daemon provides for one call of a declared verb.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Context {
    /// An empty folder that is removed when the call ends.
    pub scratch: PathBuf,
    /// The caller's authenticated identity. Unlike the caller's name, it cannot be made up.
    pub principal: String,
}

/// The body of `POST /check`, which asks a bridge whether a call could work, before the owner is
/// asked about it. Only a bridge whose manifest has `spawn.checksCalls` gets it.
#[derive(Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct CheckRequest {
    /// The verb's name.
    pub command: String,
    /// The verb's arguments, with their paths resolved but not yet permitted.
    pub args: Fields,
    /// The caller's authenticated identity.
    pub principal: String,
    /// The name that the caller gave its thread.
    pub thread: Option<String>,
    /// The bridge's keys in the owner's config.
    pub settings: Fields,
}
