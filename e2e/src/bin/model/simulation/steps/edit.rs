//! The step in which a person changes a file directly, with no verb.

use std::path::Path;

use crate::simulation::history::History;
use crate::simulation::machines::Side;
use crate::simulation::tree::{self, HARD_LINKS_FOLDER, Node, Tree};

/// Creates, replaces or deletes something in a side's synchronized folder.
pub fn edit_directly(history: &mut History, side: Side) {
    let root = history.machines.root(side);
    let folder = history.synced_folder(side);
    let before = history.read_tree(side);

    // The path is shortened until it lies in a folder that exists.
    let mut path = history.chooser.path_in(&folder);
    while !has_parent_folder(&before, &path) {
        path.pop();
    }
    let real_path = root.join(&path);

    let node = history.chooser.node_or_deletion();
    history.transcript.push(format!("{side:?} puts {node:?} at {path:?}"));
    let Some(node) = node else {
        tree::remove_from_disk(&real_path);
        return;
    };
    tree::write_to_disk(&real_path, &node);

    if side == Side::Desktop && node.is_file() {
        maybe_add_hard_link(history, &real_path, &root.join(folder));
    }
}

/// Gives a file a second name half of the time, since the daemon overwrites such a file in place.
fn maybe_add_hard_link(history: &mut History, file: &Path, synced_folder: &Path) {
    let adds_link = history.chooser.coin_flip();
    if !adds_link {
        return;
    }
    // The link lies beside the synchronized folder, which puts it on the same disk.
    let links_folder = synced_folder.with_file_name(HARD_LINKS_FOLDER);
    let unique_name = history.chooser.text_count().to_string();
    std::fs::create_dir_all(&links_folder).unwrap();
    std::fs::hard_link(file, links_folder.join(unique_name)).unwrap();
}

fn has_parent_folder(tree: &Tree, path: &Path) -> bool {
    let Some(parent) = path.parent() else {
        return false;
    };
    tree.get(parent).is_some_and(Node::is_folder)
}
