//! Classic menus, which UI Automation shows only while they are open.

use crate::{Checked, Node, NodeId, Role};

#[derive(Debug, Clone, Default)]
pub struct Item {
    /// Such as `Save &As...\tCtrl+Shift+S`.
    pub label: String,
    pub has_submenu: bool,
    pub is_separator: bool,
    pub is_enabled: bool,
    pub is_checked: bool,
}

impl Item {
    /// `depth` is 0 for the bar itself.
    pub fn node(&self, id: NodeId, depth: usize) -> Node {
        let role = match depth {
            0 => Role::MenuBar,
            _ if self.is_separator => Role::Separator,
            _ if self.has_submenu => Role::Menu,
            _ => Role::MenuItem,
        };
        Node {
            showing: depth <= 1,
            enabled: self.is_enabled,
            invokable: role == Role::MenuItem,
            // An item without its mark looks like one that can have none.
            checked: self.is_checked.then_some(Checked::On),
            ..Node::new(id, role, name(&self.label))
        }
    }
}

/// Without the shortcut and the mark of the access key, which East Asian menus add as `(&F)`.
fn name(label: &str) -> String {
    let text = label.split(['\t', '\u{8}']).next().unwrap_or_default();
    let without_added_key = text.split_once("(&").and_then(|(before, rest)| {
        let after = rest
            .strip_prefix(|key: char| key.is_ascii_alphanumeric())?
            .strip_prefix(')')?;
        Some(format!("{before}{after}"))
    });
    let pieces = without_added_key.as_deref().unwrap_or(text).split("&&");
    pieces
        .map(|piece| piece.replace('&', ""))
        .collect::<Vec<_>>()
        .join("&")
        .trim()
        .to_owned()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_is_what_a_person_reads() {
        let labels = ["Save &As...\tCtrl+S", "Find && &Replace", "開く(&O)...", "Zoom (&fit)", "&"];
        assert_eq!(labels.map(name), ["Save As...", "Find & Replace", "開く...", "Zoom (fit)", ""]);
    }

    #[test]
    fn only_a_command_is_invoked_and_only_the_bar_shows() {
        let describe = |has_submenu, depth| {
            let node = Item { has_submenu, ..Item::default() }.node(NodeId(String::new()), depth);
            (node.role, node.showing, node.invokable)
        };
        assert_eq!(describe(true, 0), (Role::MenuBar, true, false));
        assert_eq!(describe(true, 1), (Role::Menu, true, false));
        assert_eq!(describe(false, 2), (Role::MenuItem, false, true));
    }
}
