//! The reference model: what each verb should do to a tree, with no disk, log or failure involved.
//!
//! A function returns `None` where the verb must refuse.
//!
//! A *tree* is a folder as plain data. A file's *tag* is one extended attribute.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use super::tree::{Content, Node, Tree, has_content_at, subtree, with_subtree};

const NEW_FILE_MODE: u32 = 0o644;
const NEW_FOLDER_MODE: u32 = 0o755;

/// The arguments of `write_file`.
pub struct WriteFile {
    pub path: PathBuf,
    pub text: String,
    pub append: bool,
}

/// The arguments of `delete_file`.
pub struct DeleteFile {
    pub path: PathBuf,
    pub recursive: bool,
}

/// The arguments of `move_file`.
pub struct MoveFile {
    pub from: PathBuf,
    pub to: PathBuf,
    pub overwrite: bool,
}

/// The options of `sync_dir`.
#[derive(Clone, Copy, Debug)]
pub struct SyncFlags {
    /// Whether to delete what the source lacks.
    pub delete: bool,
    /// Whether to replace even what was edited at the destination.
    pub overwrite: bool,
}

/// A call of `sync_dir`, with the two folders as they are before it.
pub struct SyncDir {
    pub source: Tree,
    pub destination: Tree,
    pub flags: SyncFlags,
}

/// Returns the tree after `write_file`.
pub fn write_file(before: &Tree, call: &WriteFile) -> Option<Tree> {
    let mut after = with_parent_folders(before, &call.path)?;
    let empty_file = Node::File { content: Content(String::new()), mode: NEW_FILE_MODE, tag: None };
    let node = after.entry(call.path.clone()).or_insert(empty_file);
    let Node::File { content, .. } = node else {
        return None;
    };

    if !call.append {
        content.0.clear();
    }
    content.0.push_str(&call.text);
    Some(after)
}

/// Returns the tree after `delete_file`.
pub fn delete_file(before: &Tree, call: &DeleteFile) -> Option<Tree> {
    if !before.contains_key(&call.path) {
        return None;
    }
    let has_contents = !subtree(before, &call.path).is_empty();
    if has_contents && !call.recursive {
        return None;
    }
    Some(without(before, &call.path))
}

/// Returns the tree after `move_file`.
pub fn move_file(before: &Tree, call: &MoveFile) -> Option<Tree> {
    let MoveFile { from, to, overwrite } = call;
    let moved = before.get(from)?;
    if to.starts_with(from) {
        return None;
    }
    if let Some(existing) = before.get(to) {
        let may_replace = *overwrite && !existing.is_folder() && !moved.is_folder();
        if !may_replace {
            return None;
        }
    }

    let with_parents = with_parent_folders(before, to)?;
    let mut after = without(&with_parents, from);
    after.insert(to.clone(), moved.clone());
    Some(with_subtree(&after, to, &subtree(before, from)))
}

impl SyncDir {
    /// Returns the paths that the sync must leave alone and report.
    ///
    /// `baseline` holds each path as it was when the two sides last agreed on it.
    pub fn conflicts(&self, baseline: &Tree) -> BTreeSet<PathBuf> {
        let mut conflicts = BTreeSet::new();
        if self.flags.overwrite {
            return conflicts;
        }

        for (path, present) in &self.destination {
            // Where the source has a file or a link in place of a folder, the folder is reported as
            // one conflict, and its contents are not. In any other folder, each path is reported.
            let is_inside_conflict = conflicts.iter().any(|conflict| path.starts_with(conflict));
            if is_inside_conflict && self.is_inside_replaced_folder(path) {
                continue;
            }
            if self.would_lose_work(path, present, baseline) {
                conflicts.insert(path.clone());
            }
        }
        conflicts
    }

    /// Returns the destination after a sync that left `conflicts` alone.
    pub fn destination_after(&self, conflicts: &BTreeSet<PathBuf>) -> Tree {
        let mut after = self.destination.clone();
        for (path, wanted) in &self.source {
            if self.is_blocked(path, conflicts) {
                continue;
            }
            // A file or a link may replace a folder, whose contents then go too.
            if !wanted.is_folder() {
                after = without(&after, path);
            }

            // A tag is not copied, and a file that is replaced keeps its own.
            let mut copy = wanted.clone();
            if let Node::File { tag, .. } = &mut copy {
                *tag = tag_at(&self.destination, path);
            }
            after.insert(path.clone(), copy);
        }

        if self.flags.delete {
            after.retain(|path, _| self.survives_deletion(path, conflicts));
        }
        after
    }

    /// Returns whether making `path` match the source would lose work done at the destination.
    fn would_lose_work(&self, path: &Path, present: &Node, baseline: &Tree) -> bool {
        let Some(wanted) = self.source.get(path) else {
            return self.flags.delete && self.was_edited(path, baseline);
        };
        if wanted.has_same_content(present) {
            return false;
        }
        if present.is_folder() {
            return self.is_folder_protected(path, baseline);
        }
        let is_new = !baseline.contains_key(path);
        is_new || self.was_edited(path, baseline)
    }

    /// Returns whether a folder at the destination must stay, although the source has a file or a
    /// link in its place.
    fn is_folder_protected(&self, folder: &Path, baseline: &Tree) -> bool {
        let has_contents = !subtree(&self.destination, folder).is_empty();
        if has_contents && !self.flags.delete {
            return true;
        }
        self.destination
            .keys()
            .filter(|path| path.starts_with(folder))
            .any(|path| self.was_edited(path, baseline))
    }

    /// Returns whether the baseline has `path`, with other content than the destination's.
    fn was_edited(&self, path: &Path, baseline: &Tree) -> bool {
        match baseline.get(path) {
            Some(original) => !original.has_same_content(&self.destination[path]),
            None => false,
        }
    }

    /// Returns whether the source has a file or a link in place of a folder above `path`.
    fn is_inside_replaced_folder(&self, path: &Path) -> bool {
        let folders_above = path.ancestors().skip(1);
        folders_above
            .filter_map(|folder| self.source.get(folder))
            .any(|node| !node.is_folder())
    }

    /// Returns whether a conflict at `path`, or at a folder above it, stops `path` from being
    /// copied.
    fn is_blocked(&self, path: &Path, conflicts: &BTreeSet<PathBuf>) -> bool {
        // A conflict at a path that the source lacks stops a deletion, and not a copy.
        path.ancestors()
            .any(|ancestor| conflicts.contains(ancestor) && self.source.contains_key(ancestor))
    }

    /// Returns whether `path` stays at the destination in spite of the `delete` option.
    fn survives_deletion(&self, path: &Path, conflicts: &BTreeSet<PathBuf>) -> bool {
        let holds_conflict = conflicts.iter().any(|conflict| conflict.starts_with(path));
        self.source.contains_key(path) || self.is_blocked(path, conflicts) || holds_conflict
    }

    /// Returns the baseline after this sync has left the destination as `destination_after`.
    pub fn baseline_after(&self, baseline: &Tree, destination_after: &Tree) -> Tree {
        let mut next = baseline.clone();
        // The product forgets a path only once a sync starts with it missing from the destination.
        next.retain(|path, _| self.destination.contains_key(path));
        for (path, node) in &self.source {
            if has_content_at(destination_after, path, node) {
                next.insert(path.clone(), node.clone());
            }
        }
        next
    }
}

/// Returns the tag of the file at `path`, if there is a file and it has one.
fn tag_at(tree: &Tree, path: &Path) -> Option<Vec<u8>> {
    match tree.get(path) {
        Some(Node::File { tag, .. }) => tag.clone(),
        _ => None,
    }
}

/// Returns a copy of `tree` without `removed` and all that is under it.
fn without(tree: &Tree, removed: &Path) -> Tree {
    let mut result = tree.clone();
    result.retain(|path, _| !path.starts_with(removed));
    result
}

/// Returns a copy of `tree` with every folder above `path`, unless something else is in the way.
fn with_parent_folders(tree: &Tree, path: &Path) -> Option<Tree> {
    let mut result = tree.clone();
    for parent in path.ancestors().skip(1) {
        let is_root = parent.as_os_str().is_empty();
        if is_root {
            break;
        }
        let new_folder = Node::Folder { mode: NEW_FOLDER_MODE };
        let node = result.entry(parent.to_owned()).or_insert(new_folder);
        if !node.is_folder() {
            return None;
        }
    }
    Some(result)
}
