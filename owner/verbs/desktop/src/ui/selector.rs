//! The one way in which every verb names a control. It never guesses among several.

use adom_accessibility::{Node, Tree};
use adom_daemon::Cx;
use adom_protocol::text::nearest;
use adom_protocol::{Code, Error, Result};
use schemars::JsonSchema;
use serde::Deserialize;

use super::control::candidates;
use super::{HUNG, NOT_FOUND, Surface, refs};
use crate::aim::Aim;

#[derive(Clone, Default, Deserialize, JsonSchema)]
pub struct Filter {
    /// The control's whole name, in any letter case.
    pub name: Option<String>,
    /// Part of its name.
    pub contains: Option<String>,
    /// As desktop_snapshot shows it, such as button, edit, checkbox, tab or menuitem.
    pub role: Option<String>,
}

#[derive(Deserialize, JsonSchema)]
pub struct Selector {
    /// From desktop_snapshot. With it, nothing else is needed.
    #[serde(rename = "ref")]
    pub reference: Option<String>,
    #[serde(flatten)]
    pub aim: Aim,
    #[serde(flatten)]
    pub filter: Filter,
    /// Which of several matches, from 0.
    pub nth: Option<usize>,
}

/// A node and all below it, in reading order.
pub fn descendants(root: &Node) -> impl Iterator<Item = &Node> {
    let mut waiting = vec![root];
    std::iter::from_fn(move || {
        waiting
            .pop()
            .inspect(|node| waiting.extend(node.children.iter().rev()))
    })
}

/// A name without what menus and forms add to it.
pub fn plain(name: &str) -> String {
    name.trim()
        .trim_end_matches(['…', '.', ':'])
        .trim_end()
        .to_lowercase()
}

impl Filter {
    pub fn is_given(&self) -> bool {
        self.name.is_some() || self.contains.is_some() || self.role.is_some()
    }

    /// The matches, less labels that only repeat the name of a control among them.
    pub fn matches<'a>(&self, root: &'a Node) -> Vec<&'a Node> {
        let (name, part) =
            (self.name.as_deref().map(plain), self.contains.as_deref().map(str::to_lowercase));
        let fits = |node: &&Node| {
            self.role.as_ref().is_none_or(|role| node.role.has_name(role))
                && name.as_ref().is_none_or(|name| *name == plain(&node.name))
                && part
                    .as_ref()
                    .is_none_or(|part| node.name.to_lowercase().contains(part))
        };
        let mut matches: Vec<_> = descendants(root).filter(fits).collect();
        let is_label = |node: &Node| node.role.is_passive() && !node.invokable;
        let controls: std::collections::HashSet<_> = matches
            .iter()
            .filter(|node| !is_label(node))
            .map(|node| plain(&node.name))
            .collect();
        matches.retain(|node| !is_label(node) || !controls.contains(&plain(&node.name)));
        matches
    }

    /// The tree to take matches from: what is showing, unless only something hidden matches.
    pub fn search(&self, cx: &Cx, surface: &Surface) -> Result<Tree> {
        let showing = surface.tree(cx, false)?;
        if showing.timed_out || !self.matches(&showing.root).is_empty() {
            Ok(showing)
        } else {
            surface.tree(cx, true)
        }
    }

    pub fn not_found(&self, cx: &Cx, surface: &Surface, tree: &Tree) -> Error {
        let names: std::collections::BTreeSet<_> = descendants(&tree.root)
            .map(|node| node.name.as_str())
            .filter(|name| !name.is_empty())
            .collect();
        let near = self
            .name
            .as_ref()
            .or(self.contains.as_ref())
            .map(|name| nearest(name, names))
            .unwrap_or_default();
        let alike = descendants(&tree.root).filter(|node| near.contains(&node.name.as_str()));
        Error::new(
            NOT_FOUND,
            format!(
                "No such control is in {:?}{}.",
                surface.title(),
                if tree.truncated { ", as far as it was read" } else { "" }
            ),
        )
        .with("candidates", candidates(cx, surface, alike))
        .hint("desktop_snapshot shows what is there. A dialog is a window of its own.")
    }
}

/// A part of a tree cannot show that a match is the only one.
pub fn require_whole(tree: Tree) -> Result<Tree> {
    if tree.timed_out {
        return Err(Error::new(HUNG, "The application stopped answering.").hint("Try again."));
    }
    Ok(tree)
}

impl Selector {
    /// The one control that is meant, without its children. For a blocking thread.
    pub fn one(&self, cx: &Cx) -> Result<(Surface, Node)> {
        if let Some(reference) = &self.reference {
            return refs::resolve(cx, reference);
        } else if !self.filter.is_given() || !self.aim.is_given() {
            return Err(Error::invalid(
                "Give `ref`; or `window` or `hwnd`, with `name`, `contains` or `role`.",
            ));
        }
        let surface = Surface::find(cx, &self.aim)?;
        let tree = require_whole(self.filter.search(cx, &surface)?)?;
        let matches = self.filter.matches(&tree.root);
        match (
            self.nth
                .map_or(matches.first().filter(|_| matches.len() == 1), |nth| matches.get(nth)),
            matches.len(),
        ) {
            (Some(node), _) => Ok((surface, Node { children: Vec::new(), ..(*node).clone() })),
            (None, 0) => Err(self.filter.not_found(cx, &surface, &tree)),
            (None, count) => Err(Error::new(
                if self.nth.is_some() {
                    NOT_FOUND
                } else {
                    Code::AMBIGUOUS_SELECTOR
                },
                format!("{count} controls match."),
            )
            .with("candidates", candidates(cx, &surface, matches))
            .hint("Give one's ref, or its place in this list as `nth`.")),
        }
    }
}

#[cfg(test)]
mod tests {
    use adom_accessibility::Role;

    use super::*;

    fn node(role: Role, name: &str, children: Vec<Node>) -> Node {
        let plain = Node::new(adom_accessibility::NodeId(name.into()), role, name.into());
        Node {
            invokable: role == Role::Button,
            settable: role == Role::Edit,
            children,
            ..plain
        }
    }

    #[test]
    fn a_label_gives_way_to_its_control_and_names_match_as_people_write_them() {
        let children = vec![
            node(Role::Text, "Name:", vec![]),
            node(Role::Edit, "Name", vec![]),
            node(Role::Button, "Save As…", vec![]),
            node(Role::Text, "Saved", vec![]),
        ];
        let root = node(Role::Window, "W", children);
        let roles = |name: Option<&str>, contains: Option<&str>| {
            let filter = Filter {
                name: name.map(Into::into),
                contains: contains.map(Into::into),
                role: None,
            };
            filter.matches(&root).iter().map(|node| node.role).collect::<Vec<_>>()
        };
        assert_eq!(
            [roles(Some("name"), None), roles(Some("save as..."), None)],
            [[Role::Edit], [Role::Button]]
        );
        assert_eq!(
            (roles(None, Some("SAVE")), roles(Some("Save"), None)),
            (vec![Role::Button, Role::Text], vec![])
        );
    }
}
