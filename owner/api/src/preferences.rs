//! The owner's settings, which are top-level keys of `config.json`.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// The settings that the owner can change in the main window or in `config.json`.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Preferences {
    /// What agents call this computer. Without it they use the host name.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub client_name: Option<String>,
    /// Whether every agent may do everything without asking.
    pub shell_auto_approve_permanent: bool,
    /// Whether a call is refused unless it names its caller.
    pub require_caller_identity: bool,
    /// How long a prompt waits for an answer. Without it a prompt waits ten minutes.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub approval_timeout_seconds: Option<u32>,
    /// Parts of the names of applications that agents may not see, besides password managers.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub hidden_applications: Vec<String>,
    /// Whether the main window opens each time that the daemon starts.
    pub always_show_window_on_launch: bool,
    /// The colours of the windows.
    pub theme: Theme,
    /// What happens when `update_feed` lists a newer release of the daemon.
    pub update_mode: UpdateMode,
    /// The address of the feed of releases. Without it the daemon never updates itself.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub update_feed: Option<String>,
    /// The Ed25519 key that a release must be signed with, in hexadecimal.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub update_public_key: Option<String>,
}

/// The colour scheme of the windows.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Theme {
    /// Whichever scheme the desktop uses.
    #[default]
    System,
    /// Dark text on a light background.
    Light,
    /// Light text on a dark background.
    Dark,
}

/// What the daemon does about newer releases of itself.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum UpdateMode {
    /// Install them when agents are idle.
    Auto,
    /// Offer them to the owner.
    #[default]
    Prompt,
    /// Do not look for them.
    Off,
}
