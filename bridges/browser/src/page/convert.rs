//! Converting a frame's accessibility nodes into the vocabulary that desktop controls have.
//!
//! An [`AxNode`] is the browser's node, and a [`Node`] is ours. A *backend node id* is the
//! browser's number for the DOM node behind an [`AxNode`].

use std::collections::HashMap;

use adom_accessibility::{Checked, Node, NodeId, Range, Role};
use serde_json::Value;

use super::frame::Frame;
use crate::cdp::accessibility::AxNode;

/// How deeply nodes may nest. Without a limit, a page could overflow the stack.
const MAX_DEPTH: usize = 200;
/// The character with which the browser masks a password.
const MASK: char = '•';

/// The conversion of one frame's nodes.
pub struct Converter<'a> {
    frame: &'a Frame,
    nodes_by_id: HashMap<&'a str, &'a AxNode>,
    /// The converted content of each `<iframe>`, by that element's backend node id.
    iframe_contents: HashMap<u64, Node>,
}

impl<'a> Converter<'a> {
    /// Prepares to convert `nodes`, and to graft `iframe_contents` under their `<iframe>` elements.
    pub fn new(frame: &'a Frame, nodes: &'a [AxNode], iframe_contents: HashMap<u64, Node>) -> Self {
        let nodes_by_id = nodes.iter().map(|node| (node.node_id.as_str(), node)).collect();
        Self { frame, nodes_by_id, iframe_contents }
    }

    /// Converts the frame's root node with all its descendants.
    pub fn convert_root(mut self, root: &AxNode) -> Node {
        let depth = 0;
        self.convert(root, depth)
    }

    fn convert(&mut self, source: &AxNode, depth: usize) -> Node {
        let role = role_of(source);
        let name = if source.ignored { "" } else { source.name.text().trim() };
        let mut node = Node::new(self.id_of(source), role, name.to_owned());
        copy_state(source, &mut node);

        // Under these roles, the children are the browser's internal parts or copies of the value.
        let is_leaf = matches!(role, Role::Text | Role::Edit | Role::Spinner);
        if !is_leaf && depth < MAX_DEPTH {
            node.children = self.convert_children(source, depth + 1);
        }
        if let Some(backend_node_id) = source.backend_node_id {
            let iframe_content = self.iframe_contents.remove(&backend_node_id);
            node.children.extend(iframe_content);
        }

        match role {
            // A cell is named after its content, which would then be shown twice.
            Role::Cell | Role::Header if !node.children.is_empty() => node.name.clear(),
            // A row is named after the first named thing in it, so that a reader can recognize it.
            Role::Row => node.name = first_name_within(&node).unwrap_or("…").to_owned(),
            _ => {}
        }
        node
    }

    fn convert_children(&mut self, parent: &AxNode, depth: usize) -> Vec<Node> {
        let mut children = Vec::new();
        for child_id in &parent.child_ids {
            let Some(&child) = self.nodes_by_id.get(child_id.as_str()) else {
                continue;
            };
            let is_decoration = matches!(child.role.text(), "ListMarker" | "LineBreak");
            if !is_decoration {
                children.push(self.convert(child, depth));
            }
        }
        children
    }

    fn id_of(&self, source: &AxNode) -> NodeId {
        match source.backend_node_id {
            Some(backend_node_id) => self.frame.node_id(backend_node_id),
            // This node has no DOM node. The prefix `ax` keeps its number from being mistaken for a
            // backend node id.
            None => NodeId(format!("{}/ax{}", self.frame.id, source.node_id)),
        }
    }
}

/// Translates the browser's name for a role. It returns `None` for a role that only groups others.
pub fn role_named(browser_role: &str) -> Option<Role> {
    let role = match browser_role {
        "alert" => Role::Alert,
        "banner" => Role::Banner,
        "button" | "DisclosureTriangle" => Role::Button,
        "cell" | "gridcell" => Role::Cell,
        "checkbox" | "switch" => Role::CheckBox,
        "columnheader" | "rowheader" => Role::Header,
        "combobox" => Role::ComboBox,
        "dialog" | "alertdialog" => Role::Dialog,
        "form" => Role::Form,
        "heading" => Role::Heading,
        "image" => Role::Image,
        "link" => Role::Link,
        "list" | "listbox" => Role::List,
        "main" => Role::Main,
        "menu" => Role::Menu,
        "menubar" => Role::MenuBar,
        "menuitem" | "menuitemcheckbox" | "menuitemradio" => Role::MenuItem,
        "navigation" => Role::Navigation,
        "option" => Role::ListItem,
        "progressbar" => Role::ProgressBar,
        "radio" => Role::RadioButton,
        "RootWebArea" => Role::Document,
        "row" => Role::Row,
        "separator" => Role::Separator,
        "slider" => Role::Slider,
        "spinbutton" => Role::Spinner,
        "StaticText" => Role::Text,
        "tab" => Role::Tab,
        "table" | "grid" => Role::Table,
        "tablist" => Role::TabList,
        "textbox" | "searchbox" | "Date" | "DateTime" | "InputTime" | "ColorWell" => Role::Edit,
        "toolbar" => Role::ToolBar,
        "tree" => Role::Tree,
        "treeitem" => Role::TreeItem,
        _ => return None,
    };
    Some(role)
}

fn role_of(source: &AxNode) -> Role {
    if !source.ignored
        && let Some(role) = role_named(source.role.text())
    {
        return role;
    }
    // The browser has no role for a `contenteditable` element. Its descendants are editable too,
    // but only the element itself takes the focus.
    let is_content_editable =
        source.property("editable").is_string() && source.has_flag("focusable");
    if is_content_editable { Role::Edit } else { Role::Group }
}

/// Copies the value and the states, such as focused and checked.
fn copy_state(source: &AxNode, node: &mut Node) {
    let value = match &source.value.json {
        Value::Null => None,
        Value::String(text) => Some(text.clone()),
        other => Some(other.to_string()),
    };
    node.password = node.role == Role::Edit && value.as_deref().is_some_and(is_masked);
    node.value = if node.password { None } else { value };

    node.enabled = !source.has_flag("disabled");
    node.focused = source.has_flag("focused") && node.role != Role::Document;
    node.checked = checked_state(source);
    node.expanded = source.property("expanded").as_bool();
    node.selected = source.property("selected").as_bool();
    node.range = range_of(source);
}

fn is_masked(value: &str) -> bool {
    !value.is_empty() && value.chars().all(|character| character == MASK)
}

/// Returns the state of a check box or of a toggle button.
fn checked_state(source: &AxNode) -> Option<Checked> {
    let checked = source.property("checked").as_str();
    let pressed = source.property("pressed").as_str();
    match checked.or(pressed)? {
        "true" => Some(Checked::On),
        "mixed" => Some(Checked::Mixed),
        _ => Some(Checked::Off),
    }
}

fn range_of(source: &AxNode) -> Option<Range> {
    let value = source.value.json.as_f64()?;
    let minimum = source.property("valuemin").as_f64()?;
    let maximum = source.property("valuemax").as_f64()?;
    if minimum >= maximum {
        return None;
    }
    Some(Range { value, minimum, maximum })
}

/// Returns the first name among a node's descendants.
fn first_name_within(node: &Node) -> Option<&str> {
    node.children.iter().find_map(|child| {
        if child.name.is_empty() {
            first_name_within(child)
        } else {
            Some(child.name.as_str())
        }
    })
}
