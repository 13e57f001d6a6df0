//! Reads a tree level by level, within limits.

use std::collections::{HashSet, VecDeque};
use std::ops::ControlFlow;

use crate::{ErrorKind, Limits, Node, Result, Tree};

/// Keeps the code that recurses through a tree within its stack.
const DEEPEST: usize = 200;
/// How many controls that are not showing may be passed over in one walk.
const MOST_SKIPPED: usize = 10_000;

/// Takes a child, with the means to its own children if it may have any, and says whether to go on.
pub type Visit<'a, P> = &'a mut dyn FnMut(Node, Option<P>) -> ControlFlow<()>;

/// Gives `keep` each node with its parent's index, parents first. Says whether any were left out.
pub fn walk<P>(
    root: (Node, Option<P>),
    limits: Limits,
    mut children: impl FnMut(&P, Visit<P>) -> Result<()>,
    mut keep: impl FnMut(usize, Node),
    is_overdue: impl Fn() -> bool,
) -> Result<bool> {
    let mut seen = HashSet::from([root.0.id.clone()]);
    let mut waiting: VecDeque<_> = root.1.map(|parent| (0, 0, parent)).into_iter().collect();
    let (mut skipped, mut is_cut) = (0, false);
    keep(0, root.0);
    while let Some((index, depth, parent)) = waiting.pop_front() {
        if depth >= limits.max_depth.min(DEEPEST) {
            break;
        }
        let listed = children(&parent, &mut |node, inside| {
            let is_wanted = (limits.hidden || node.showing) && !seen.contains(&node.id);
            is_cut = is_overdue()
                || if is_wanted {
                    seen.len() >= limits.max_nodes
                } else {
                    skipped >= MOST_SKIPPED
                };
            if is_cut {
                return ControlFlow::Break(());
            } else if is_wanted {
                waiting.extend(inside.map(|inside| (seen.len(), depth + 1, inside)));
                seen.insert(node.id.clone());
                keep(index, node);
            } else {
                skipped += 1;
            }
            ControlFlow::Continue(())
        });
        match listed {
            // A control that vanishes or misbehaves on the way costs only what is inside it.
            Err(error) if index == 0 || error.kind == ErrorKind::Hung => return Err(error),
            _ if is_cut || is_overdue() && !waiting.is_empty() => return Ok(true),
            _ => {}
        }
    }
    Ok(false)
}

/// Puts together what [`walk`] kept, given how it ended.
pub fn assemble(mut nodes: Vec<(usize, Node)>, outcome: Result<bool>) -> Result<Tree> {
    let timed_out =
        outcome.as_ref().is_err_and(|error| error.kind == ErrorKind::Hung) && !nodes.is_empty();
    let truncated = !timed_out && outcome?;
    while let Some((parent, mut node)) = nodes.pop() {
        node.children.reverse();
        match nodes.get_mut(parent) {
            Some((_, parent)) => parent.children.push(node),
            None => return Ok(Tree { root: node, truncated, timed_out }),
        }
    }
    Err(crate::Error::new(ErrorKind::Gone, "the control no longer exists"))
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::Role;
    use crate::{Error, NodeId};

    const ALL: Limits = Limits { max_nodes: 100, max_depth: 100, hidden: true };

    /// Of `size` nodes, where node n holds 2n + 1 and 2n + 2, and node 2 is not showing.
    fn read(size: usize, limits: Limits, failure: Option<(usize, ErrorKind)>) -> Result<Tree> {
        let node = |n: usize| Node {
            showing: n != 2,
            ..Node::new(NodeId(n.to_string()), Role::Group, String::new())
        };
        let children = |&parent: &usize, visit: Visit<usize>| {
            if let Some((_, kind)) = failure.filter(|(at, _)| *at == parent) {
                return Err(Error::new(kind, ""));
            }
            _ = (2 * parent + 1..size)
                .take(2)
                .try_for_each(|n| visit(node(n), Some(n)));
            Ok(())
        };
        let mut nodes = Vec::new();
        let outcome = walk(
            (node(0), Some(0)),
            limits,
            children,
            |parent, node| nodes.push((parent, node)),
            || false,
        );
        assemble(nodes, outcome)
    }

    fn numbers(node: &Node) -> Vec<usize> {
        [node.id.0.parse().unwrap()]
            .into_iter()
            .chain(node.children.iter().flat_map(numbers))
            .collect()
    }

    #[test]
    fn depth_and_what_is_hidden_are_left_out_unflagged() {
        let tree = read(15, Limits { max_depth: 2, hidden: false, ..ALL }, None).unwrap();
        assert_eq!((numbers(&tree.root), tree.truncated), (vec![0, 1, 3, 4], false));
    }

    #[test]
    fn a_hang_keeps_what_was_read_and_a_lost_root_is_an_error() {
        let hung = read(7, ALL, Some((2, ErrorKind::Hung))).unwrap();
        assert_eq!((numbers(&hung.root), hung.timed_out), (vec![0, 1, 3, 4, 2], true));
        let thinned = read(7, ALL, Some((1, ErrorKind::Gone))).unwrap();
        assert_eq!((numbers(&thinned.root), thinned.timed_out), (vec![0, 1, 2, 5, 6], false));
        assert_eq!(read(7, ALL, Some((0, ErrorKind::Gone))).unwrap_err().kind, ErrorKind::Gone);
    }

    #[test]
    fn siblings_that_run_in_a_ring_end() {
        let node = |name: &str| Node::new(NodeId(name.into()), Role::Group, String::new());
        let ring = |_: &(), visit: Visit<()>| {
            while visit(node("child"), None).is_continue() {}
            Ok(())
        };
        assert_eq!(walk((node("root"), Some(())), ALL, ring, |_, _| {}, || false), Ok(true));
    }

    proptest! {
        #![proptest_config(super::super::seeded())]

        #[test]
        fn the_shallowest_are_kept_and_a_cut_is_flagged(size in 1..40usize, max_nodes in 1..40usize) {
            let tree = read(size, Limits { max_nodes, ..ALL }, None).unwrap();
            let mut kept = numbers(&tree.root);
            kept.sort_unstable();
            prop_assert_eq!((kept, tree.truncated), ((0..size.min(max_nodes)).collect(), size > max_nodes));
        }
    }
}
