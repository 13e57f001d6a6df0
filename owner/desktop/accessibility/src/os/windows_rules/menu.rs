//! The nodes of classic menus, which UI Automation shows only while they are open.
//!
//! A classic menu is one of Win32's own, rather than one that a toolkit draws.

use crate::{Checked, Node, NodeId, Role};

/// Either of these starts the shortcut at the end of a label. The backspace aligns it to the right.
const SHORTCUT_SEPARATORS: [char; 2] = ['\t', '\u{8}'];

/// An item of a classic menu, or the menu bar itself.
#[derive(Debug, Clone, Default)]
pub struct MenuItem {
    /// The text with its access key and shortcut, such as `Save &As...\tCtrl+Shift+S`.
    pub label: String,
    pub has_submenu: bool,
    pub is_separator: bool,
    pub is_enabled: bool,
    pub is_checked: bool,
}

impl MenuItem {
    /// Describes the item. `depth` is 0 for the bar itself, and 1 for the items on it.
    pub fn to_node(&self, id: NodeId, depth: usize) -> Node {
        let role = if depth == 0 {
            Role::MenuBar
        } else if self.is_separator {
            Role::Separator
        } else if self.has_submenu {
            Role::Menu
        } else {
            Role::MenuItem
        };
        Node {
            // Only the bar and the items on it can be seen while the menus are closed.
            showing: depth <= 1,
            enabled: self.is_enabled,
            invokable: role == Role::MenuItem,
            // An item without its check mark looks just like an item that cannot be checked, so
            // neither is reported as unchecked.
            checked: if self.is_checked { Some(Checked::On) } else { None },
            ..Node::new(id, role, display_name(&self.label))
        }
    }
}

/// Returns a label as a person reads it, without its shortcut and the mark of its access key.
fn display_name(label: &str) -> String {
    let text = label.split(SHORTCUT_SEPARATORS).next().unwrap_or_default();
    let text = without_appended_access_key(text).unwrap_or_else(|| text.to_owned());

    // A single ampersand marks the access key, and a doubled one stands for itself.
    let pieces: Vec<_> = text.split("&&").map(|piece| piece.replace('&', "")).collect();
    pieces.join("&").trim().to_owned()
}

/// Removes the `(&F)` by which an East Asian menu adds an access key, if the text has one.
fn without_appended_access_key(text: &str) -> Option<String> {
    let (before, key_and_rest) = text.split_once("(&")?;
    let after_key = key_and_rest.strip_prefix(|key: char| key.is_ascii_alphanumeric())?;
    let after = after_key.strip_prefix(')')?;
    Some(format!("{before}{after}"))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn node_at(depth: usize, item: &MenuItem) -> Node {
        item.to_node(NodeId(String::new()), depth)
    }

    #[test]
    fn a_name_is_what_a_person_reads() {
        assert_eq!(display_name("Save &As...\tCtrl+S"), "Save As...");
        assert_eq!(display_name("Find && &Replace"), "Find & Replace");
        assert_eq!(display_name("開く(&O)..."), "開く...");
        assert_eq!(display_name("Zoom (&fit)"), "Zoom (fit)");
        assert_eq!(display_name("&"), "");
    }

    #[test]
    fn the_bar_and_its_menus_show_and_cannot_be_invoked() {
        let with_submenu = MenuItem { has_submenu: true, ..MenuItem::default() };

        for (depth, role) in [(0, Role::MenuBar), (1, Role::Menu)] {
            let node = node_at(depth, &with_submenu);
            assert_eq!(node.role, role);
            assert!(node.showing);
            assert!(!node.invokable);
        }
    }

    #[test]
    fn a_command_in_a_closed_menu_does_not_show_and_can_be_invoked() {
        let depth_inside_menu = 2;
        let node = node_at(depth_inside_menu, &MenuItem::default());

        assert_eq!(node.role, Role::MenuItem);
        assert!(!node.showing);
        assert!(node.invokable);
    }
}
