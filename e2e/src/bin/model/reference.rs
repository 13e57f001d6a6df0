//! What each verb should make of a tree, with no disk, log or failure in sight. `None` means that it must refuse.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use crate::tree::{self, Content, Node, Tree};

pub fn write(tree: &Tree, path: &Path, text: &str, appends: bool) -> Option<Tree> {
    let mut tree = with_folders_for(tree, path)?;
    let empty = Node::File { content: Content(String::new()), mode: 0o644, tag: None };
    let Node::File { content, .. } = tree.entry(path.to_owned()).or_insert(empty) else {
        return None;
    };
    if !appends {
        content.0.clear();
    }
    content.0.push_str(text);
    Some(tree)
}

pub fn delete(tree: &Tree, path: &Path, is_recursive: bool) -> Option<Tree> {
    tree.get(path)?;
    if !is_recursive && !tree::inside(tree, path).is_empty() {
        return None;
    }
    Some(without(tree, path))
}

pub fn rename(tree: &Tree, from: &Path, to: &Path, overwrite: bool) -> Option<Tree> {
    let moved = tree.get(from)?;
    let is_obstructed = tree
        .get(to)
        .is_some_and(|there| !overwrite || there.is_folder() || moved.is_folder());
    if to.starts_with(from) || is_obstructed {
        return None;
    }
    let mut after = without(&with_folders_for(tree, to)?, from);
    after.insert(to.to_owned(), moved.clone());
    Some(tree::with_inside(&after, to, &tree::inside(tree, from)))
}

#[derive(Clone, Copy, Debug)]
pub struct SyncFlags {
    pub delete: bool,
    pub overwrite: bool,
}

/// Gives the paths that a sync must leave alone. `agreed` is how both sides stood when they were last alike.
pub fn conflicts(
    source: &Tree,
    destination: &Tree,
    agreed: &Tree,
    flags: SyncFlags,
) -> BTreeSet<PathBuf> {
    let mut conflicts = BTreeSet::new();
    if flags.overwrite {
        return conflicts;
    }
    let was_edited = |path: &Path| {
        agreed
            .get(path)
            .is_some_and(|then| !then.has_content_of(&destination[path]))
    };
    for (path, present) in destination {
        let is_under_conflict = conflicts.iter().any(|conflict| path.starts_with(conflict));
        let is_conflict = match source.get(path) {
            Some(wanted) if wanted.has_content_of(present) => false,
            Some(_) if present.is_folder() => {
                let inside: Vec<_> =
                    destination.keys().filter(|inner| inner.starts_with(path)).collect();
                inside.len() > 1 && !flags.delete
                    || inside.into_iter().any(|inner| was_edited(inner))
            }
            Some(_) => !agreed.contains_key(path) || was_edited(path),
            None => flags.delete && was_edited(path),
        };
        // A folder that the source has replaced is one conflict, while what the source merely lacks is judged by itself.
        let is_under_replaced = path
            .ancestors()
            .skip(1)
            .any(|above| source.get(above).is_some_and(|node| !node.is_folder()));
        if is_conflict && !(is_under_conflict && is_under_replaced) {
            conflicts.insert(path.clone());
        }
    }
    conflicts
}

/// Gives the destination after a sync that left `conflicts` alone.
pub fn sync(
    source: &Tree,
    destination: &Tree,
    conflicts: &BTreeSet<PathBuf>,
    flags: SyncFlags,
) -> Tree {
    let mut after = destination.clone();
    let is_blocked = |path: &Path| {
        path.ancestors()
            .any(|place| conflicts.contains(place) && source.contains_key(place))
    };
    for (path, wanted) in source {
        if is_blocked(path) {
            continue;
        }
        if !wanted.is_folder() {
            after = without(&after, path);
        }
        let mut arriving = wanted.clone();
        // A tag does not travel, and a file that is replaced keeps its own.
        if let Node::File { tag, .. } = &mut arriving {
            *tag = match destination.get(path) {
                Some(Node::File { tag, .. }) => tag.clone(),
                _ => None,
            };
        }
        after.insert(path.clone(), arriving);
    }
    if flags.delete {
        let holds_conflict =
            |path: &Path| conflicts.iter().any(|conflict| conflict.starts_with(path));
        after.retain(|path, _| {
            source.contains_key(path) || is_blocked(path) || holds_conflict(path)
        });
    }
    after
}

/// Gives how both sides stand as agreed after a sync that took the destination from `before` to `destination`.
pub fn agreed_after(agreed: &Tree, source: &Tree, before: &Tree, destination: &Tree) -> Tree {
    let mut next = agreed.clone();
    next.retain(|path, _| before.contains_key(path));
    for (path, node) in source {
        if destination
            .get(path)
            .is_some_and(|present| present.has_content_of(node))
        {
            next.insert(path.clone(), node.clone());
        }
    }
    next
}

fn without(tree: &Tree, doomed: &Path) -> Tree {
    let mut tree = tree.clone();
    tree.retain(|path, _| !path.starts_with(doomed));
    tree
}

fn with_folders_for(tree: &Tree, path: &Path) -> Option<Tree> {
    let mut tree = tree.clone();
    for folder in path.ancestors().skip(1).filter(|folder| *folder != Path::new("")) {
        let node = tree.entry(folder.to_owned()).or_insert(Node::Folder { mode: 0o755 });
        if !node.is_folder() {
            return None;
        }
    }
    Some(tree)
}
