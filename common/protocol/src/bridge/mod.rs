//! The contract between the daemon and a bridge, which is a program that adds verbs to it.
//!
//! - `manifest` reads `bridge.json`, which says how to start a bridge and which verbs it has.
//! - `command` is how the daemon passes a call to a bridge.
//! - `callback` is how a bridge calls the daemon in turn.
//! - `health` is what a bridge reports about itself and its application.
//! - `release` and `version` describe a published bridge, and `skill` its guide for agents.

mod callback;
mod command;
mod health;
mod manifest;
mod release;
mod skill;
mod version;

pub use callback::{
    AgentLoopback, AppWindow, AppWindows, Area, BridgeSettings, Callback, FilesWritten,
    GetAgentLoopback, GetSettings, GetSignIn, ListAppWindows, OwnsPort, PermissionRequest,
    PermittedPaths, Placement, PortOwnership, ReportProgress, ReportWrongSetting, SignIn,
    WriteFiles,
};
pub use command::{
    AGENT_FILES, API_VARIABLE, CALL_HEADER, CheckRequest, Command, Context, DATA_VARIABLE, DELIVER,
    TOKEN_HEADER, TOKEN_VARIABLE,
};
pub use health::{AppProbe, Health, Led};
pub use manifest::{Detect, Kind, Manifest, Spawn};
pub use release::Release;
pub use skill::{Skill, Skills};
pub use version::Version;
