//! A tree of nodes that is built as a list, so that it is whole at whatever point a walk stops.

use crate::Node;

/// The index of the first node that is added, which is the root.
pub const ROOT: usize = 0;

struct Entry {
    parent: usize,
    node: Node,
}

/// Nodes that are numbered in the order in which they are added, each after its parent.
#[derive(Default)]
pub struct FlatTree {
    entries: Vec<Entry>,
}

impl FlatTree {
    /// Adds a node as the last child of the node at index `parent`. The root passes [`ROOT`].
    pub fn add(&mut self, parent: usize, node: Node) {
        self.entries.push(Entry { parent, node });
    }

    /// Nests each node in its parent, and returns the root. It is `None` if nothing was added.
    pub fn into_root(mut self) -> Option<Node> {
        // Going backwards gives each node all of its children before it is moved, last child first.
        loop {
            let Entry { parent, mut node } = self.entries.pop()?;
            node.children.reverse();
            match self.entries.get_mut(parent) {
                Some(parent) => parent.node.children.push(node),
                None => return Some(node),
            }
        }
    }
}
