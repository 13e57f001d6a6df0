//! The `name`, `contains` and `role` arguments, and the search for controls that match them.

use std::collections::{BTreeSet, HashSet};

use adom_accessibility::{Node, Tree};
use adom_daemon::Cx;
use adom_protocol::text::nearest;
use adom_protocol::{Code, Error, Result};
use schemars::JsonSchema;
use serde::Deserialize;

use super::app_window::{ALL_CONTROLS, AppWindow, SHOWING_CONTROLS, require_complete};
use super::refs;

/// The arguments that describe a control. A control must match all of them that are given.
#[derive(Clone, Default, Deserialize, JsonSchema)]
pub struct Filter {
    /// The control's whole name, in any letter case.
    pub name: Option<String>,
    /// Part of the control's name.
    pub contains: Option<String>,
    /// The role as desktop_snapshot shows it, such as button, edit, checkbox, tab or menuitem.
    pub role: Option<String>,
}

impl Filter {
    /// Returns whether the call has any of the three arguments.
    pub fn is_given(&self) -> bool {
        self.name.is_some() || self.contains.is_some() || self.role.is_some()
    }

    /// Returns the controls at or below `root` that match, in reading order.
    ///
    /// A label is left out if it only repeats the name of another match.
    pub fn matches<'a>(&self, root: &'a Node) -> Vec<&'a Node> {
        let mut matches: Vec<_> = root.descendants().collect();
        if let Some(role) = &self.role {
            matches.retain(|node| node.role.has_name(role));
        }
        if let Some(name) = &self.name {
            let name = normalized_name(name);
            matches.retain(|node| normalized_name(&node.name) == name);
        }
        if let Some(part) = &self.contains {
            let part = part.to_lowercase();
            matches.retain(|node| node.name.to_lowercase().contains(&part));
        }
        remove_redundant_labels(&mut matches);
        matches
    }

    /// Reads the tree that will be searched. The tree includes hidden controls only if no visible
    /// control matches.
    pub(crate) fn read_tree_to_search(&self, cx: &Cx, window: &AppWindow) -> Result<Tree> {
        let showing = window.read_tree(cx, SHOWING_CONTROLS)?;
        require_complete(&showing)?;
        if !self.matches(&showing.root).is_empty() {
            return Ok(showing);
        }

        let all = window.read_tree(cx, ALL_CONTROLS)?;
        require_complete(&all)?;
        Ok(all)
    }

    /// Creates the error for a search of `tree` that found nothing, with controls of similar names.
    pub(crate) fn not_found(&self, cx: &Cx, window: &AppWindow, tree: &Tree) -> Error {
        let names: BTreeSet<&str> = tree
            .root
            .descendants()
            .map(|node| node.name.as_str())
            .filter(|name| !name.is_empty())
            .collect();
        let similar_names = match self.name.as_ref().or(self.contains.as_ref()) {
            Some(wanted) => nearest(wanted, names),
            None => Vec::new(),
        };
        let similar_controls = tree
            .root
            .descendants()
            .filter(|node| similar_names.contains(&node.name.as_str()));

        let caveat = if tree.truncated { ", as far as it was read" } else { "" };
        let message = format!("No such control is in {:?}{caveat}.", window.title());
        Error::new(Code::CONTROL_NOT_FOUND, message)
            .with("candidates", refs::candidates(cx, window, similar_controls))
            .hint("desktop_snapshot shows what is there. A dialog is a window of its own.")
    }
}

/// Returns a name in lower case, without the final ellipsis or colon that menus and forms add.
pub fn normalized_name(name: &str) -> String {
    name.trim()
        .trim_end_matches(['…', '.', ':'])
        .trim_end()
        .to_lowercase()
}

fn remove_redundant_labels(matches: &mut Vec<&Node>) {
    let control_names: HashSet<_> = matches
        .iter()
        .filter(|node| !is_label(node))
        .map(|node| normalized_name(&node.name))
        .collect();
    matches.retain(|node| {
        let is_redundant = is_label(node) && control_names.contains(&normalized_name(&node.name));
        !is_redundant
    });
}

/// Returns whether a node only shows something, and cannot be pressed.
fn is_label(node: &Node) -> bool {
    node.role.is_passive() && !node.invokable
}

#[cfg(test)]
mod tests {
    use adom_accessibility::{NodeId, Role};

    use super::*;

    fn node(role: Role, name: &str) -> Node {
        Node {
            invokable: role == Role::Button,
            settable: role == Role::Edit,
            ..Node::new(NodeId(name.into()), role, name.into())
        }
    }

    /// Searches a small form, and returns the roles of the matches.
    fn matching_roles(filter: Filter) -> Vec<Role> {
        let children = vec![
            node(Role::Text, "Name:"),
            node(Role::Edit, "Name"),
            node(Role::Button, "Save As…"),
            node(Role::Text, "Saved"),
        ];
        let form = Node { children, ..node(Role::Window, "W") };
        filter.matches(&form).iter().map(|node| node.role).collect()
    }

    fn named(name: &str) -> Filter {
        Filter { name: Some(name.into()), ..Filter::default() }
    }

    #[test]
    fn a_label_gives_way_to_its_control() {
        assert_eq!(matching_roles(named("name")), [Role::Edit]);
    }

    #[test]
    fn a_name_matches_in_any_letter_case_and_with_either_ellipsis() {
        assert_eq!(matching_roles(named("save as...")), [Role::Button]);
    }

    #[test]
    fn part_of_a_name_matches_as_contains_but_not_as_name() {
        let containing = Filter { contains: Some("SAVE".into()), ..Filter::default() };

        assert_eq!(matching_roles(containing), [Role::Button, Role::Text]);
        assert_eq!(matching_roles(named("Save")), []);
    }
}
