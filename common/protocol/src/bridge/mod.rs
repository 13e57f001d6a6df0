//! The contract between the daemon and a bridge.

mod manifest;
mod version;

use std::path::{Path, PathBuf};

pub use manifest::{Detect, Kind, Manifest, Release, Spawn};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
pub use version::Version;

use crate::{Class, Fields};

/// Proves that a request is from the daemon, or a callback from the bridge.
pub const TOKEN_HEADER: &str = "x-adom-bridge-token";
/// Names the call that a callback serves.
pub const CALL_HEADER: &str = "x-adom-call-token";

pub const TOKEN_VARIABLE: &str = "ADOM_BRIDGE_TOKEN";
pub const API_VARIABLE: &str = "ADOM_DIRECT_API_URL";
pub const DATA_VARIABLE: &str = "ADOM_BRIDGE_DATA";

/// The argument that lists files on the caller's machine. The bridge is given copies of them.
pub const AGENT_FILES: &str = "agentFiles";
/// The field of a result that lists files in the scratch folder, for the caller.
pub const DELIVER: &str = "_deliver";

/// The body of `POST /command`.
#[derive(Debug, Serialize, Deserialize)]
pub struct Command {
    pub command: String,
    #[serde(default)]
    pub args: Fields,
    /// Only for a declared verb.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub context: Option<Context>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Context {
    /// An empty folder that is removed when the call ends.
    pub scratch: PathBuf,
    /// Who the call is proved to come from, unlike the caller's name.
    pub principal: String,
}

/// Finds what `status` says of a bundled bridge's application, given the bridge's settings and its data folder.
///
/// It runs on a blocking thread of the daemon, whether or not the bridge is running.
pub type AppProbe = fn(&Fields, &Path) -> Fields;

/// What a bridge says of itself.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Health {
    #[serde(default)]
    pub led: Led,
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub summary: String,
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub tooltip: String,
    /// What `status` says of its application, such as `installed` and `version`.
    #[serde(default, skip_serializing_if = "Fields::is_empty")]
    pub app: Fields,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Led {
    #[default]
    Green,
    Yellow,
    Red,
    /// Not running, which only the daemon can say.
    #[serde(alias = "grey")]
    Gray,
}

/// The arguments of `bridge_need`: more that the call being served turns out to need.
#[derive(Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Wants {
    #[schemars(with = "Vec<String>")]
    pub classes: Vec<Class>,
    pub read: Vec<String>,
    pub write: Vec<String>,
    /// What the prompt says that it is for.
    pub show: Option<String>,
    /// Fail rather than ask.
    pub quietly: bool,
}

/// What `bridge_windows` gives: the windows of the bridge's application, topmost first.
#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct AppWindows {
    pub windows: Vec<AppWindow>,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct AppWindow {
    pub hwnd: u64,
    pub title: String,
    /// The window system's name for its kind. macOS has none.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub class_name: Option<String>,
    pub pid: Option<u32>,
    pub rect: Area,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Area {
    pub x: i32,
    pub y: i32,
    pub w: u32,
    pub h: u32,
}

/// What `bridge_agent_loopback` gives. A connection to `port` that starts with `secret` and two big-endian bytes
/// leads to that port of the agent's machine.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct AgentLoopback {
    pub port: u16,
    pub secret: String,
}

/// The paths of [`Wants`], with their links resolved.
#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct Cleared {
    pub read: Vec<PathBuf>,
    pub write: Vec<PathBuf>,
}

/// The arguments of `bridge_write`, which puts files in place whole and keeps what they replace.
#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct Writes {
    pub files: Vec<Placement>,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Placement {
    /// A name in the scratch folder.
    pub from: String,
    pub to: PathBuf,
    /// It is among the application's own settings, at a place that the caller did not choose.
    #[serde(default)]
    pub is_setting: bool,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct Written {
    /// For file_undo.
    pub id: i64,
}

/// What the desktop's `sync_skills` gives.
#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct Skills {
    pub skills: Vec<Skill>,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct Skill {
    pub bridge: String,
    pub version: String,
    /// Its `SKILL.md`.
    pub text: String,
}
