//! A bridge as agents and the owner see it. A bridge is a program that adds verbs.
//!
//! The comments that name verbs and arguments, such as `sinceOffset`, are also shown to agents.

use adom_protocol::bridge::{Health, Kind};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// The description and state of one bridge.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", default)]
pub struct BridgeView {
    /// The name that the bridge verbs take.
    pub name: String,
    /// The name that the owner sees.
    pub display_name: String,
    /// What the bridge says that it is for.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub description: String,
    /// The version in use.
    pub version: String,
    /// Where this version came from.
    pub source: Provenance,
    /// The manifest or folder that it was installed from.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub installed_from: Option<String>,
    /// Whether its verbs are refused until bridge_resume.
    pub paused: bool,
    /// What the bridge last said of itself, or why it is not running.
    #[serde(flatten)]
    pub health: Health,
    /// The prefixes that its verbs' names start with.
    pub verb_prefixes: Vec<String>,
    /// How it is started, and its process.
    pub spawn: SpawnView,
    /// Where its log ends, as a sinceOffset for bridge_log_read.
    pub log_offset: u64,
}

/// Where a version of a bridge came from.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Provenance {
    /// It is part of the daemon.
    Bundled,
    /// It is an installed version of a bundled bridge.
    Cache,
    /// It was installed, and has no bundled version.
    #[default]
    ThirdParty,
}

/// How a bridge is started, and the process that it has.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct SpawnView {
    /// The kind of program that it is.
    pub kind: Kind,
    /// Whether it is started again as soon as it ends.
    pub persistent: bool,
    /// How many processes it has: 0 or 1.
    pub instance_count: u8,
    /// The port that it listens on, while it runs.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub runtime_port: Option<u16>,
    /// Its process id, while it runs.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub pid: Option<u32>,
}

/// A part of what a bridge has printed.
#[derive(Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct LogExcerpt {
    /// What the bridge printed.
    pub text: String,
    /// The sinceOffset for the next call.
    pub next_offset: u64,
    /// Some output before the text was left out.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub truncated: bool,
    /// More output follows the text.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub more: bool,
}
