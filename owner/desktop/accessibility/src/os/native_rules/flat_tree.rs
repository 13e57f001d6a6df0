//! A tree of nodes that is built as a list, so that its reading can stop at any point.

use crate::Node;

struct Entry {
    /// The index of the parent's entry, or `None` for the root.
    parent: Option<usize>,
    node: Node,
}

/// Nodes that are numbered in the order in which they are added, each after its parent.
#[derive(Default)]
pub struct FlatTree {
    entries: Vec<Entry>,
}

impl FlatTree {
    /// Adds a node as the last child of the node at index `parent`. The root has no parent.
    pub fn add(&mut self, parent: Option<usize>, node: Node) {
        self.entries.push(Entry { parent, node });
    }

    /// Nests each node in its parent, and returns the root. It is `None` if nothing was added.
    pub fn into_root(mut self) -> Option<Node> {
        // The entries are taken from the end, so each node has all its children before it moves
        // into its parent. The children arrive in reverse order.
        while let Some(Entry { parent, mut node }) = self.entries.pop() {
            node.children.reverse();
            match parent {
                Some(index) => self.entries[index].node.children.push(node),
                None => return Some(node),
            }
        }
        None
    }
}
