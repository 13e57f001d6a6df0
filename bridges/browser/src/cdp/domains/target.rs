//! The `Target` domain: a browser's tabs, frames and workers, and attaching to them.
//!
//! Attaching to a target makes a protocol session, whose id addresses commands to that target.

use serde::de::IgnoredAny;
use serde::{Deserialize, Serialize};

use crate::cdp::command::Command;

/// A tab, a frame in a process of its own, or a worker.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct TargetInfo {
    pub target_id: String,
    #[serde(rename = "type")]
    pub kind: TargetKind,
    /// The kind of a special page, such as a prerendered one. An ordinary tab has none.
    pub subtype: Option<String>,
    pub url: String,
    pub title: String,
    /// The target that opened this one. It is empty if none did.
    pub opener_id: String,
    /// The profile that the target belongs to.
    pub browser_context_id: String,
}

/// The kinds of target that the bridge tells apart.
#[derive(Default, PartialEq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum TargetKind {
    Page,
    Iframe,
    #[default]
    #[serde(other)]
    Other,
}

/// Lists the browser's targets.
#[derive(Serialize)]
pub struct GetTargets {}

impl Command for GetTargets {
    const METHOD: &'static str = "Target.getTargets";
    type Reply = TargetList;
}

/// The reply to [`GetTargets`].
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct TargetList {
    pub target_infos: Vec<TargetInfo>,
}

/// Chooses whether new and changed targets are reported.
#[derive(Serialize)]
pub struct SetDiscoverTargets {
    pub discover: bool,
}

impl Command for SetDiscoverTargets {
    const METHOD: &'static str = "Target.setDiscoverTargets";
    type Reply = IgnoredAny;
}

/// Chooses whether new targets are attached to as they appear.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct SetAutoAttach {
    auto_attach: bool,
    wait_for_debugger_on_start: bool,
    /// Whether each session's messages share the browser's connection. Our client needs them to.
    flatten: bool,
}

impl Command for SetAutoAttach {
    const METHOD: &'static str = "Target.setAutoAttach";
    type Reply = IgnoredAny;
}

impl SetAutoAttach {
    /// Attaches to each new target, and keeps it paused until it is told to run.
    pub const PAUSED: Self =
        Self { auto_attach: true, wait_for_debugger_on_start: true, flatten: true };
}

/// Attaches to a target. Its protocol session is reported in an event.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct AttachToTarget<'a> {
    target_id: &'a str,
    /// Whether the session's messages share the browser's connection. Our client needs them to.
    flatten: bool,
}

impl Command for AttachToTarget<'_> {
    const METHOD: &'static str = "Target.attachToTarget";
    type Reply = Attachment;
}

/// The reply to [`AttachToTarget`].
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Attachment {
    pub session_id: String,
}

/// Ends a protocol session.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct DetachFromTarget {
    pub session_id: String,
}

impl Command for DetachFromTarget {
    const METHOD: &'static str = "Target.detachFromTarget";
    type Reply = IgnoredAny;
}

impl<'a> AttachToTarget<'a> {
    /// Attaches to the target with this id.
    pub fn new(target_id: &'a str) -> Self {
        Self { target_id, flatten: true }
    }
}

/// Opens a tab.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct CreateTarget<'a> {
    pub url: &'a str,
    /// Whether the tab gets a window of its own. When false, it is not sent, and the browser then
    /// opens a window only if it has none.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub new_window: bool,
    /// The profile to open it in.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub browser_context_id: Option<&'a str>,
}

impl Command for CreateTarget<'_> {
    const METHOD: &'static str = "Target.createTarget";
    type Reply = CreatedTarget;
}

/// The reply to [`CreateTarget`].
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct CreatedTarget {
    pub target_id: String,
}

/// Brings a tab and its window to the front.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct ActivateTarget<'a> {
    pub target_id: &'a str,
}

impl Command for ActivateTarget<'_> {
    const METHOD: &'static str = "Target.activateTarget";
    type Reply = IgnoredAny;
}

/// Closes a tab.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct CloseTarget<'a> {
    pub target_id: &'a str,
}

impl Command for CloseTarget<'_> {
    const METHOD: &'static str = "Target.closeTarget";
    type Reply = IgnoredAny;
}
