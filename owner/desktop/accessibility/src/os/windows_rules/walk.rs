//! The reading of a tree, level by level and within limits.
//!
//! The type `C` is a container: whatever the caller needs in order to list a node's children.

use std::collections::{HashSet, VecDeque};
use std::ops::ControlFlow;

use adom_log::LogError;

use crate::os::failures::gone;
use crate::os::native_rules::flat_tree::FlatTree;
use crate::os::native_rules::limits::{MAX_DEPTH, MAX_SKIPPED};
use crate::{ErrorKind, Limits, Node, NodeId, Result, Tree};

const ROOT_DEPTH: usize = 0;

/// A node that has just been read.
pub struct Found<C> {
    pub node: Node,
    /// This is `None` for a node that cannot have children.
    pub container: Option<C>,
}

impl<C> Found<C> {
    pub fn map_container<D>(self, convert: impl FnOnce(C) -> D) -> Found<D> {
        Found { node: self.node, container: self.container.map(convert) }
    }
}

/// Takes the next child of a container, and says whether to go on with its siblings.
pub type Visit<'a, C> = &'a mut dyn FnMut(Found<C>) -> ControlFlow<()>;

/// Whether a walk got to every node that was wanted.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Coverage {
    Complete,
    Truncated,
}

/// Reads a tree, and passes each wanted node to `keep` with the index of its parent.
///
/// A node's index counts the nodes that were kept before it, and the root's parent is `None`.
/// `is_overdue` can cut the walk short.
pub fn walk<C>(
    root: Found<C>,
    limits: Limits,
    mut list_children: impl FnMut(&C, Visit<C>) -> Result<()>,
    mut keep: impl FnMut(Option<usize>, Node),
    is_overdue: impl Fn() -> bool,
) -> Result<Coverage> {
    let mut state = State {
        limits,
        kept_ids: HashSet::new(),
        skipped_count: 0,
        pending: VecDeque::new(),
    };
    let no_parent = None;
    keep(no_parent, state.accept(root, ROOT_DEPTH));

    while let Some(parent) = state.pending.pop_front() {
        if parent.depth >= limits.max_depth.min(MAX_DEPTH) {
            break;
        }

        let mut is_truncated = false;
        let listed = list_children(&parent.container, &mut |child| {
            is_truncated = is_overdue() || state.is_over_limit(&child.node);
            if is_truncated {
                return ControlFlow::Break(());
            }
            if state.wants(&child.node) {
                keep(Some(parent.index), state.accept(child, parent.depth + 1));
            } else {
                state.skipped_count += 1;
            }
            ControlFlow::Continue(())
        });

        match listed {
            // A failure at the root would look like an empty tree, and a hang affects every
            // control. So both end the walk.
            Err(error) if parent.depth == ROOT_DEPTH || error.kind == ErrorKind::Hung => {
                return Err(error);
            }
            // If a control vanishes or misbehaves during the walk, only its content is left out.
            listed => listed.or_debug("leaving out the content of a control that cannot be read"),
        };
        let has_more_to_read = !state.pending.is_empty();
        if is_truncated || (is_overdue() && has_more_to_read) {
            return Ok(Coverage::Truncated);
        }
    }
    Ok(Coverage::Complete)
}

/// Makes a tree of the nodes that [`walk`] kept, given how it ended. If the application hung, the
/// tree holds what was read until then.
pub fn into_tree(nodes: FlatTree, outcome: Result<Coverage>) -> Result<Tree> {
    let Some(root) = nodes.into_root() else {
        return Err(outcome.err().unwrap_or_else(gone));
    };
    match outcome {
        Ok(coverage) => {
            Ok(Tree { root, truncated: coverage == Coverage::Truncated, timed_out: false })
        }
        Err(error) if error.kind == ErrorKind::Hung => {
            Ok(Tree { root, truncated: false, timed_out: true })
        }
        Err(error) => Err(error),
    }
}

struct Parent<C> {
    container: C,
    /// The index of the container's node.
    index: usize,
    depth: usize,
}

struct State<C> {
    limits: Limits,
    kept_ids: HashSet<NodeId>,
    skipped_count: usize,
    /// The containers whose children have not been listed yet, shallowest first.
    pending: VecDeque<Parent<C>>,
}

impl<C> State<C> {
    /// Says whether a node belongs in the tree. One that comes round a second time does not.
    fn wants(&self, node: &Node) -> bool {
        (self.limits.hidden || node.showing) && !self.kept_ids.contains(&node.id)
    }

    /// Says whether keeping or skipping this node would be one too many.
    fn is_over_limit(&self, node: &Node) -> bool {
        if self.wants(node) {
            self.kept_ids.len() >= self.limits.max_nodes
        } else {
            self.skipped_count >= MAX_SKIPPED
        }
    }

    /// Counts a node as kept and queues its container, and returns the node.
    fn accept(&mut self, found: Found<C>, depth: usize) -> Node {
        let index = self.kept_ids.len();
        self.kept_ids.insert(found.node.id.clone());
        if let Some(container) = found.container {
            self.pending.push_back(Parent { container, index, depth });
        }
        found.node
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::os::native_rules::fixed_seed::fixed_seed;
    use crate::{Error, Role};

    const ALL: Limits = Limits { max_nodes: 100, max_depth: 100, hidden: true };
    /// The number of the only node that is not showing.
    const HIDDEN_NODE: usize = 2;

    /// A binary tree of numbered nodes, in which node n holds 2n + 1 and 2n + 2.
    struct BinaryTree {
        size: usize,
        /// The node whose children cannot be listed, and the error that this gives.
        failure: Option<(usize, ErrorKind)>,
    }

    impl BinaryTree {
        fn of_size(size: usize) -> Self {
            Self { size, failure: None }
        }

        fn failing_at(self, number: usize, kind: ErrorKind) -> Self {
            Self { failure: Some((number, kind)), ..self }
        }

        fn read(&self, limits: Limits) -> Result<Tree> {
            let mut nodes = FlatTree::default();
            let list_children =
                |&parent: &usize, visit: Visit<usize>| self.list_children(parent, visit);
            let keep = |parent, node| nodes.add(parent, node);
            let outcome = walk(numbered_node(0), limits, list_children, keep, never_overdue);
            into_tree(nodes, outcome)
        }

        fn list_children(&self, parent: usize, visit: Visit<usize>) -> Result<()> {
            if let Some((number, kind)) = self.failure
                && number == parent
            {
                return Err(Error::new(kind, ""));
            }
            let first_child = 2 * parent + 1;
            for child in (first_child..self.size).take(2) {
                let flow = visit(numbered_node(child));
                if flow.is_break() {
                    break;
                }
            }
            Ok(())
        }
    }

    fn never_overdue() -> bool {
        false
    }

    fn numbered_node(number: usize) -> Found<usize> {
        let mut node = Node::new(NodeId(number.to_string()), Role::Group, String::new());
        node.showing = number != HIDDEN_NODE;
        Found { node, container: Some(number) }
    }

    /// Lists the numbers of a node and of everything inside it, each parent before its children.
    fn numbers(node: &Node) -> Vec<usize> {
        let mut listed = vec![node.id.0.parse().unwrap()];
        for child in &node.children {
            listed.extend(numbers(child));
        }
        listed
    }

    #[test]
    fn what_is_too_deep_or_hidden_is_left_out_without_a_flag() {
        let limits = Limits { max_depth: 2, hidden: false, ..ALL };

        let tree = BinaryTree::of_size(15).read(limits).unwrap();

        assert_eq!(numbers(&tree.root), [0, 1, 3, 4]);
        assert!(!tree.truncated);
    }

    #[test]
    fn a_hang_keeps_what_was_read() {
        let tree = BinaryTree::of_size(7)
            .failing_at(2, ErrorKind::Hung)
            .read(ALL)
            .unwrap();

        assert_eq!(numbers(&tree.root), [0, 1, 3, 4, 2]);
        assert!(tree.timed_out);
    }

    #[test]
    fn a_vanished_control_costs_only_its_content() {
        let tree = BinaryTree::of_size(7)
            .failing_at(1, ErrorKind::Gone)
            .read(ALL)
            .unwrap();

        assert_eq!(numbers(&tree.root), [0, 1, 2, 5, 6]);
        assert!(!tree.timed_out);
    }

    #[test]
    fn a_vanished_root_is_an_error() {
        let error = BinaryTree::of_size(7)
            .failing_at(0, ErrorKind::Gone)
            .read(ALL)
            .unwrap_err();

        assert_eq!(error.kind, ErrorKind::Gone);
    }

    #[test]
    fn siblings_that_run_in_a_loop_end() {
        let list_for_ever = |_: &usize, visit: Visit<usize>| {
            while visit(Found { container: None, ..numbered_node(1) }).is_continue() {}
            Ok(())
        };

        let keep_nothing = |_parent, _node| {};
        let outcome = walk(numbered_node(0), ALL, list_for_ever, keep_nothing, never_overdue);

        assert_eq!(outcome, Ok(Coverage::Truncated));
    }

    proptest! {
        #![proptest_config(fixed_seed())]

        #[test]
        fn the_shallowest_nodes_are_kept_and_a_cut_is_flagged(
            size in 1..40usize,
            max_nodes in 1..40usize,
        ) {
            let tree = BinaryTree::of_size(size).read(Limits { max_nodes, ..ALL }).unwrap();

            let mut kept = numbers(&tree.root);
            kept.sort_unstable();
            prop_assert_eq!(kept, (0..size.min(max_nodes)).collect::<Vec<_>>());
            prop_assert_eq!(tree.truncated, size > max_nodes);
        }
    }
}
