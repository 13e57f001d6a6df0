//! The keys of `bridge.json`.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::de::IgnoredAny;
use serde::{Deserialize, Serialize};

use super::timeouts::Timeouts;
use crate::Fields;
use crate::bridge::version::Version;

/// The content of `bridge.json`. Unknown keys are ignored.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Manifest {
    /// The name by which the bridge is installed. Its permission is `app:<name>`.
    pub name: String,
    /// The bridge's version, which is `0` if the manifest gives none.
    #[serde(default)]
    pub version: Version,
    /// The name that the owner sees.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub display_name: Option<String>,
    /// One sentence that says what the bridge is for.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub description: Option<String>,
    /// How to start the bridge.
    pub spawn: Spawn,
    /// Another place to give [`Spawn::health_endpoint`]. The one in `spawn` wins if both are given.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub health_endpoint: Option<String>,
    /// The bridge gets every verb whose name starts with one of these. Each ends in an underscore.
    #[serde(default)]
    pub verb_prefixes: Vec<String>,
    /// The names of the bridge's verbs.
    #[serde(default)]
    pub verbs: Vec<String>,
    /// The verbs that are described in full. Each entry is a `VerbSpec`, less its default fields.
    #[serde(default)]
    pub declarations: Vec<Fields>,
    /// The verb that reports on a call which goes on after its timeout.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub status_verb: Option<String>,
    /// The timeouts of the verbs that do not declare one.
    #[serde(default, skip_serializing)]
    pub timeouts: Timeouts,
    /// Whether the bridge runs on each operating system, by that system's name.
    #[serde(default, skip_serializing)]
    pub platforms: BTreeMap<String, Platform>,
    /// The programming languages that the bridge is written in.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub languages: Vec<String>,
    /// How to recognize the bridge's application.
    #[serde(default)]
    pub detect: Detect,
}

impl Manifest {
    /// Returns the URL path of the bridge's health check, which starts with a slash.
    pub fn health_path(&self) -> String {
        let in_spawn = self.spawn.health_endpoint.as_deref();
        let at_top_level = self.health_endpoint.as_deref();
        let endpoint = in_spawn.or(at_top_level).unwrap_or("health");
        format!("/{}", endpoint.trim_start_matches('/'))
    }

    /// Returns the reason why the bridge does not run on this system, if the manifest says so.
    pub fn unsupported(&self) -> Option<&str> {
        match self.platforms.get(std::env::consts::OS)? {
            Platform::Described { supported: false, reason } => {
                Some(reason.as_deref().unwrap_or("its manifest says so"))
            }
            _ => None,
        }
    }
}

/// How to recognize the application that a bridge is for.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Detect {
    /// The application's name.
    pub host_app: String,
    /// For each operating system, patterns for the paths where the application may be installed.
    ///
    /// A pattern may start with `~`, and may hold `%VARIABLES%`.
    pub paths: Fields,
    /// The `app` names that its windows have in a window list.
    ///
    /// The permission `app:<bridge>` covers the bridge's input to those windows, and an agent's
    /// input to their dialogs.
    pub windows: Vec<String>,
}

impl Detect {
    /// Says whether a window with this `app` name is the application's, whatever the letter case.
    pub fn owns_window(&self, app: &str) -> bool {
        let app = app.to_lowercase();
        let app = app.trim_end_matches(".exe");
        self.windows.iter().any(|name| name.to_lowercase() == app)
    }
}

/// How the daemon starts a bridge.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Spawn {
    /// What runs the entry point.
    pub kind: Kind,
    /// The file to run, within the bridge's folder.
    pub entrypoint: String,
    /// The port to listen on. With 0, the daemon chooses one.
    #[serde(default)]
    pub port: u16,
    /// The URL path of the health check. The default is `/health`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub health_endpoint: Option<String>,
    /// Whether the bridge, once it has been used, is started again whenever it exits.
    #[serde(default)]
    pub persistent: bool,
    /// Whether the bridge drops a call whose connection closes, and exits when its input ends.
    #[serde(default)]
    pub cooperative: bool,
    /// Whether the bridge answers `POST /check`, which comes before the owner is asked about a call.
    #[serde(default)]
    pub checks_calls: bool,
}

/// The kind of program that a bridge is.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Kind {
    /// An executable, which runs by itself.
    #[default]
    Exe,
    /// A Python script.
    Python,
    /// A Node.js script.
    Node,
}

/// An entry of the manifest's `platforms`.
#[derive(Clone, Debug, Deserialize)]
#[serde(untagged)]
pub enum Platform {
    /// A statement about one operating system.
    Described { supported: bool, reason: Option<String> },
    /// Anything else, such as a comment.
    Other(IgnoredAny),
}
