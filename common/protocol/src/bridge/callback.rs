//! The requests that a bridge sends back to the daemon, and their results.
//!
//! The `bridge_*` verbs of this file exist only for bridges, and agents do not see them.
//!
//! The *served call* is the agent's call that the bridge is working on. Its *scratch folder* is a
//! temporary folder that the daemon makes for that call.

use std::path::{Path, PathBuf};

use schemars::JsonSchema;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::args::Nothing;
use crate::secret::Password;
use crate::{Class, Fields};

/// The arguments of a verb that a bridge calls, tied to that verb's name and result type.
pub trait Callback: Serialize {
    /// The name of the verb that takes these arguments.
    const VERB: &'static str;

    /// The verb's result.
    type Output: DeserializeOwned;
}

/// A request for permissions that the call being served turns out to need.
#[derive(Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct PermissionRequest {
    /// The permission classes that are needed.
    #[schemars(with = "Vec<String>")]
    pub classes: Vec<Class>,
    /// The paths that the bridge will read.
    pub read: Vec<String>,
    /// The paths that the bridge will write.
    pub write: Vec<String>,
    /// The purpose that the owner's prompt shows.
    pub show: Option<String>,
    /// Whether to fail instead of asking the owner.
    pub quietly: bool,
}

impl PermissionRequest {
    /// Asks for one permission class, for a `purpose` that the owner's prompt shows.
    pub fn for_class(class: Class, purpose: impl Into<String>) -> Self {
        Self { classes: vec![class], show: Some(purpose.into()), ..Self::default() }
    }

    /// Asks for permission to read one path.
    pub fn to_read(path: &Path) -> Self {
        Self { read: vec![path.to_string_lossy().into_owned()], ..Self::default() }
    }

    /// Asks for permission to write one path.
    pub fn to_write(path: &Path) -> Self {
        Self { write: vec![path.to_string_lossy().into_owned()], ..Self::default() }
    }
}

impl Callback for PermissionRequest {
    const VERB: &'static str = "bridge_need";
    type Output = PermittedPaths;
}

/// The paths of a granted [`PermissionRequest`], in the same order and with their links resolved.
#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct PermittedPaths {
    /// The paths that the bridge may read.
    pub read: Vec<PathBuf>,
    /// The paths that the bridge may write.
    pub write: Vec<PathBuf>,
}

/// A request to put files from the scratch folder in place, keeping what they replace for undo.
#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct WriteFiles {
    /// The files to write. Each is written whole or not at all.
    pub files: Vec<Placement>,
}

impl Callback for WriteFiles {
    const VERB: &'static str = "bridge_write";
    type Output = FilesWritten;
}

/// One file of a [`WriteFiles`] request.
#[derive(Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Placement {
    /// The file's name in the scratch folder.
    pub from: String,
    /// The path on the desktop to write it to.
    pub to: PathBuf,
    /// Whether the file is one of the application's settings, at a path the caller did not choose.
    #[serde(default)]
    pub is_setting: bool,
}

/// The result of [`WriteFiles`].
#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct FilesWritten {
    /// The id that file_undo takes to undo the write.
    pub id: i64,
}

/// A report of the served call's progress, which `watch` and MCP clients show.
#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct ReportProgress {
    /// Any fields. Clients understand `message`, `progress` and `total`.
    pub report: Fields,
}

impl Callback for ReportProgress {
    const VERB: &'static str = "bridge_progress";
    type Output = Nothing;
}

/// A request for a route to the loopback ports of the calling agent's machine.
#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct GetAgentLoopback {}

impl Callback for GetAgentLoopback {
    const VERB: &'static str = "bridge_agent_loopback";
    type Output = AgentLoopback;
}

/// A port on the desktop that forwards connections to the agent's machine.
///
/// A connection starts with `secret`, and then the agent's port as two big-endian bytes.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct AgentLoopback {
    /// The desktop's loopback port to connect to.
    pub port: u16,
    /// The text that each connection must send first.
    pub secret: String,
}

/// A question: does the product itself use this loopback port?
#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct OwnsPort {
    /// The loopback port to ask about.
    pub port: u16,
}

impl Callback for OwnsPort {
    const VERB: &'static str = "bridge_owns_port";
    type Output = PortOwnership;
}

/// The answer to [`OwnsPort`].
#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct PortOwnership {
    /// Whether the daemon, a tunnel or a bridge listens there, or a `…_port` setting names it.
    pub owned: bool,
}

/// A request for the windows of the bridge's application.
#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct ListAppWindows {}

impl Callback for ListAppWindows {
    const VERB: &'static str = "bridge_windows";
    type Output = AppWindows;
}

/// The result of [`ListAppWindows`].
#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct AppWindows {
    /// The windows of the bridge's application, topmost first.
    pub windows: Vec<AppWindow>,
}

/// One window of a bridge's application.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct AppWindow {
    /// The window's id.
    pub hwnd: u64,
    /// The text of its title bar.
    pub title: String,
    /// The window system's name for its kind. macOS has none.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub class_name: Option<String>,
    /// The id of its process, if known.
    pub pid: Option<u32>,
    /// Its place and size on the screen.
    pub rect: Area,
}

/// A rectangle on the screen.
#[derive(Clone, Copy, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Area {
    /// The left edge.
    pub x: i32,
    /// The top edge.
    pub y: i32,
    /// The width.
    pub w: u32,
    /// The height.
    pub h: u32,
}

/// A request for the owner's settings for this bridge.
#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct GetSettings {}

impl Callback for GetSettings {
    const VERB: &'static str = "bridge_settings";
    type Output = BridgeSettings;
}

/// The result of [`GetSettings`].
#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct BridgeSettings {
    /// The keys of the owner's config that start with one of the bridge's verb prefixes.
    pub settings: Fields,
}

/// A report that a setting has a wrong value.
///
/// The daemon always answers with an error, which names the setting's line in the owner's config.
#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct ReportWrongSetting {
    /// The path of the setting's key in the config.
    pub key: String,
    /// What is wrong with its value.
    pub cause: String,
}

impl Callback for ReportWrongSetting {
    const VERB: &'static str = "bridge_wrong_setting";
    type Output = Nothing;
}

/// A request for one of the owner's saved sign-ins. Only the browser bridge may make it.
#[derive(Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct GetSignIn {
    /// The sign-in's name.
    pub name: String,
    /// The origins of the field's frame, of each frame around that, and of its form's target.
    pub origins: Vec<String>,
    /// Whether the field takes the password. Any other field gets only the user's name.
    pub wants_password: bool,
}

impl Callback for GetSignIn {
    const VERB: &'static str = "bridge_sign_in";
    type Output = SignIn;
}

/// A saved sign-in that the owner has allowed to be used.
#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct SignIn {
    /// The user's name, which may be empty.
    pub username: String,
    /// The password, if it was wanted.
    pub password: Option<Password>,
    /// The only origins that the password may be sent to.
    pub origins: Vec<String>,
}
