//! A folder as plain data, and the way between that and a real folder.

use std::collections::BTreeMap;
use std::fmt;
use std::fs::Permissions;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::{Path, PathBuf};

const TAG: &str = "user.tag";
/// A folder of this name holds the second names of hard-linked files, and is no part of a tree.
pub const TWINS: &str = "twins";

/// Everything in a folder, by its path from there.
pub type Tree = BTreeMap<PathBuf, Node>;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Node {
    /// `tag` is an extended attribute.
    File {
        content: Content,
        mode: u32,
        tag: Option<Vec<u8>>,
    },
    Link(PathBuf),
    Folder {
        mode: u32,
    },
}

/// A file's text. A failure shows only its first word and its length.
#[derive(Clone, PartialEq, Eq)]
pub struct Content(pub String);

impl fmt::Debug for Content {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}+{}", self.0.split(' ').next().unwrap_or_default(), self.0.len())
    }
}

impl Node {
    pub fn is_folder(&self) -> bool {
        matches!(self, Self::Folder { .. })
    }

    /// Says whether two nodes hold the same work, whatever their modes and tags.
    pub fn has_content_of(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::File { content, .. }, Self::File { content: other, .. }) => content == other,
            (Self::Folder { .. }, Self::Folder { .. }) => true,
            _ => self == other,
        }
    }
}

pub fn read(root: &Path) -> Tree {
    let mut tree = Tree::new();
    read_into(&mut tree, root, Path::new(""));
    tree
}

fn read_into(tree: &mut Tree, root: &Path, folder: &Path) {
    for entry in root.join(folder).read_dir().unwrap() {
        let entry = entry.unwrap();
        if entry.file_name() == TWINS {
            continue;
        }
        let path = entry.path();
        let name = folder.join(entry.file_name());
        let metadata = entry.metadata().unwrap();
        let mode = metadata.permissions().mode() & 0o777;
        let node = if metadata.is_symlink() {
            Node::Link(path.read_link().unwrap())
        } else if metadata.is_dir() {
            read_into(tree, root, &name);
            Node::Folder { mode }
        } else {
            let content = Content(std::fs::read_to_string(&path).unwrap());
            Node::File { content, mode, tag: xattr::get(&path, TAG).unwrap_or_default() }
        };
        tree.insert(name, node);
    }
}

/// Puts `node` at a real path, in place of whatever is there. A file is rewritten where it is, as an editor may.
pub fn put(path: &Path, node: &Node) {
    let is_file = path.symlink_metadata().is_ok_and(|found| found.is_file());
    if !is_file || !matches!(node, Node::File { .. }) {
        remove(path);
    }
    match node {
        Node::File { content, mode, tag } => {
            std::fs::write(path, &content.0).unwrap();
            std::fs::set_permissions(path, Permissions::from_mode(*mode)).unwrap();
            if let Some(tag) = tag {
                // Before Linux 6.6 these disks have no such attributes, and the histories go without.
                let _ = xattr::set(path, TAG, tag);
            }
        }
        Node::Link(target) => symlink(target, path).unwrap(),
        Node::Folder { mode } => {
            std::fs::create_dir(path).unwrap();
            std::fs::set_permissions(path, Permissions::from_mode(*mode)).unwrap();
        }
    }
}

pub fn remove(path: &Path) {
    match path.symlink_metadata() {
        Ok(found) if found.is_dir() => std::fs::remove_dir_all(path).unwrap(),
        Ok(_) => std::fs::remove_file(path).unwrap(),
        Err(_) => {}
    }
}

/// Gives what is inside `folder`, by its paths from there.
pub fn inside(tree: &Tree, folder: &Path) -> Tree {
    let mut part = Tree::new();
    for (path, node) in tree {
        if let Ok(way) = path.strip_prefix(folder)
            && path != folder
        {
            part.insert(way.to_owned(), node.clone());
        }
    }
    part
}

/// Gives `tree` with `part` in place of what is inside `folder`.
pub fn with_inside(tree: &Tree, folder: &Path, part: &Tree) -> Tree {
    let mut whole = tree.clone();
    whole.retain(|path, _| path == folder || !path.starts_with(folder));
    whole.extend(part.iter().map(|(way, node)| (folder.join(way), node.clone())));
    whole
}
