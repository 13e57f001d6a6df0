//! The activity log, which records each call that an agent made.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// One call in the activity log.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Activity {
    /// When the call began.
    pub at: String,
    /// The call's id, for get_deferred_result.
    pub call_id: String,
    /// The relay that it came through, or `local`, `owner` or `bridges`.
    pub relay: String,
    /// The name that the caller gave.
    pub caller: String,
    /// The verb that was called.
    pub verb: String,
    /// The reason that the caller gave.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
    /// What the call asked for, as the owner saw it.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub detail: String,
    /// `waiting`, `running`, `ok`, `failed` or an error code.
    pub outcome: String,
    /// How long it took. Absent until it ends.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub duration_ms: Option<i64>,
}

/// A call with its place in the activity log.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct ActivityRow {
    /// The number of the row, which is also the id under which its file changes are undone.
    pub row: i64,
    /// The call that the row records.
    pub activity: Activity,
    /// Whether the call's file changes have been undone, or `None` if it made none.
    pub is_undone: Option<bool>,
}

/// The conditions of a search in the activity log. The default matches every call.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct ActivityFilter {
    /// Text that the call must mention, in any letter case.
    pub text: String,
    /// The topics that the call's verb may have, or `None` for any topic. A topic is the group
    /// that a verb is listed under, such as `shell` or a bridge's name.
    pub topics: Option<Vec<String>>,
    /// The kind of call to look for.
    pub kind: ActivityKind,
}

/// A kind of call that a search can be narrowed to.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum ActivityKind {
    /// Every call.
    #[default]
    All,
    /// The calls that changed files.
    FileChanges,
    /// The calls that were refused or failed.
    Problems,
}
