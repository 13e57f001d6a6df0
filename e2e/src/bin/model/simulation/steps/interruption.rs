//! What must hold after a call that was cut short.

use crate::simulation::tree::{Tree, has_content_at};

/// Asserts that everything in `after` is whole: either as it was `before`, or as in the `goal`.
pub fn assert_nothing_is_half_written(after: &Tree, before: &Tree, goal: &Tree) {
    for (path, node) in after {
        let is_whole = has_content_at(before, path, node) || has_content_at(goal, path, node);
        assert!(
            is_whole,
            "{path:?} is {node:?}, between {:?} and {:?}",
            before.get(path),
            goal.get(path)
        );
    }
}
