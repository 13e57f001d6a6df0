//! The `Accessibility` domain: a page as a screen reader sees it.
//!
//! `Ax` is the DevTools protocol's abbreviation of accessibility.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::cdp::command::Command;

/// Reads every accessibility node of one frame.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct GetFullAxTree<'a> {
    pub frame_id: &'a str,
}

impl Command for GetFullAxTree<'_> {
    const METHOD: &'static str = "Accessibility.getFullAXTree";
    type Reply = AxTree;
}

/// The nodes of one frame.
#[derive(Default, Deserialize)]
#[serde(default)]
pub struct AxTree {
    /// The nodes in a flat list, with the root first.
    pub nodes: Vec<AxNode>,
}

/// One node of an accessibility tree.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct AxNode {
    pub node_id: String,
    /// Whether a screen reader skips this node. Its children may still matter.
    pub ignored: bool,
    pub role: AxValue,
    pub name: AxValue,
    pub value: AxValue,
    pub properties: Vec<AxProperty>,
    pub child_ids: Vec<String>,
    /// The DOM node that this one stands for, if there is one.
    #[serde(rename = "backendDOMNodeId")]
    pub backend_node_id: Option<u64>,
}

impl AxNode {
    /// Returns the value of the property called `name`, or null if the node lacks it.
    pub fn property(&self, name: &str) -> &Value {
        match self.properties.iter().find(|property| property.name == name) {
            Some(property) => &property.value.json,
            None => &Value::Null,
        }
    }

    /// Says whether the property called `name` is present and true.
    pub fn has_flag(&self, name: &str) -> bool {
        self.property(name).as_bool() == Some(true)
    }
}

/// A state of a node, such as `focused` or `valuemax`.
#[derive(Default, Deserialize)]
#[serde(default)]
pub struct AxProperty {
    name: String,
    value: AxValue,
}

/// A string, a number or a boolean. It is null if the node has no such value.
#[derive(Default, Deserialize)]
#[serde(default)]
pub struct AxValue {
    #[serde(rename = "value")]
    pub json: Value,
}

impl AxValue {
    /// Returns the value if it is a string, and otherwise the empty string.
    pub fn text(&self) -> &str {
        self.json.as_str().unwrap_or_default()
    }
}
