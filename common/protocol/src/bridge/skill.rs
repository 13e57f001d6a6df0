//! Bridges' skills: the guides that tell an agent how to use their verbs.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// The desktop's result for `sync_skills`.
#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct Skills {
    /// The skill of each installed bridge that has one.
    pub skills: Vec<Skill>,
}

/// One bridge's guide for agents.
#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct Skill {
    /// The bridge's name.
    pub bridge: String,
    /// The bridge's version.
    pub version: String,
    /// The text of its `SKILL.md`.
    pub text: String,
}
