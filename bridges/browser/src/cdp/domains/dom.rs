//! The `DOM` domain: the nodes of a page's document.
//!
//! A *backend node id* is the browser's own number for a node. An *object id* refers to the node's
//! JavaScript object.

use std::path::PathBuf;

use serde::de::IgnoredAny;
use serde::{Deserialize, Serialize};

use super::runtime::RemoteObject;
use crate::cdp::command::Command;

/// Finds the JavaScript object of a node. It is refused if the node has left the page.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct ResolveNode {
    pub backend_node_id: u64,
}

impl Command for ResolveNode {
    const METHOD: &'static str = "DOM.resolveNode";
    type Reply = ResolvedNode;
}

/// The reply to [`ResolveNode`].
#[derive(Default, Deserialize)]
#[serde(default)]
pub struct ResolvedNode {
    pub object: RemoteObject,
}

/// Reads the facts about a node.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct DescribeNode {
    pub backend_node_id: u64,
}

impl Command for DescribeNode {
    const METHOD: &'static str = "DOM.describeNode";
    type Reply = DescribedNode;
}

/// The reply to [`DescribeNode`].
#[derive(Default, Deserialize)]
#[serde(default)]
pub struct DescribedNode {
    pub node: NodeDescription,
}

/// The facts about a node.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct NodeDescription {
    /// The frame that an `<iframe>` holds. It is empty for other nodes.
    pub frame_id: String,
}

/// Chooses the files of an `<input type=file>`.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct SetFileInputFiles<'a> {
    pub object_id: &'a str,
    pub files: &'a [PathBuf],
}

impl Command for SetFileInputFiles<'_> {
    const METHOD: &'static str = "DOM.setFileInputFiles";
    type Reply = IgnoredAny;
}
