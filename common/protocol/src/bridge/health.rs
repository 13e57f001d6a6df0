//! What a bridge reports about itself and about its application.

use std::path::Path;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::Fields;

/// A function that describes a bundled bridge's application for `status`.
///
/// The function takes the bridge's settings and the bridge's data folder. It runs inside the
/// daemon, on a blocking thread, whether or not the bridge is running.
pub type AppProbe = fn(&Fields, &Path) -> Fields;

/// A bridge's answer to a health check.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Health {
    /// The colour of the bridge's status light.
    #[serde(default)]
    pub led: Led,
    /// The bridge's state in a few words.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub summary: String,
    /// A longer description of that state.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub tooltip: String,
    /// Facts about the bridge's application, such as `installed` and `version`.
    #[serde(default, skip_serializing_if = "Fields::is_empty")]
    pub app: Fields,
}

/// The colour of a bridge's status light.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Led {
    /// The bridge works.
    #[default]
    Green,
    /// The bridge works in part.
    Yellow,
    /// The bridge does not work.
    Red,
    /// The bridge is not running, which only the daemon can report.
    #[serde(alias = "grey")]
    Gray,
}
