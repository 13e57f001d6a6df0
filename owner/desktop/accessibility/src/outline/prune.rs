//! Decides which controls get a line in the outline.

use std::collections::HashSet;

use crate::{Node, Role};

/// A control that gets a line, and the controls that are indented under it.
pub struct Item<'a> {
    /// The control. Its own `children` are the unpruned ones.
    pub node: &'a Node,
    /// The items to show under it, which may come from several levels down.
    pub children: Vec<Item<'a>>,
}

impl<'a> Item<'a> {
    /// Gives `node` a line, and prunes what is inside it.
    pub fn new(node: &'a Node) -> Self {
        Self { node, children: items_inside(node, &node.name) }
    }
}

/// Returns the items for the children of `parent`. A child that adds nothing is replaced by the
/// items inside it.
///
/// `enclosing_name` is the name on the line that these items will be indented under.
fn items_inside<'a>(parent: &'a Node, enclosing_name: &str) -> Vec<Item<'a>> {
    let mut items = Vec::new();
    for child in &parent.children {
        if !child.showing || child.role.is_decoration() {
            continue;
        }
        if adds_nothing(child, enclosing_name) {
            items.extend(items_inside(child, enclosing_name));
        } else {
            items.push(Item::new(child));
        }
    }
    remove_redundant_labels(&mut items);
    items
}

fn adds_nothing(node: &Node, enclosing_name: &str) -> bool {
    let has_new_name = !node.name.is_empty() && node.name != enclosing_name;
    let has_value = node.value.as_ref().is_some_and(|value| !value.is_empty());
    let has_state = node.checked.is_some() || node.expanded.is_some() || node.settable;
    node.role.is_wrapper() && !has_new_name && !has_value && !has_state
}

/// Removes each label whose text is also the name of a control among `items`.
fn remove_redundant_labels(items: &mut Vec<Item<'_>>) {
    let control_names: HashSet<&str> = items
        .iter()
        .filter(|item| item.node.role != Role::Text)
        .map(|item| item.node.name.as_str())
        .collect();
    items.retain(|item| {
        let is_plain_label = item.node.role == Role::Text && item.children.is_empty();
        let is_redundant = is_plain_label && control_names.contains(item.node.name.as_str());
        !is_redundant
    });
}
