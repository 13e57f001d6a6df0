//! A folder as plain data, and the conversions between that and a real folder.

use std::collections::BTreeMap;
use std::fmt;
use std::fs::Permissions;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::{Path, PathBuf};

use adom_log::LogError;

/// The folder in which the test makes its hard links to files. A [`Tree`] leaves this folder out.
pub const HARD_LINKS_FOLDER: &str = "twins";

const TAG_ATTRIBUTE: &str = "user.tag";
const PERMISSION_BITS: u32 = 0o777;

/// Everything under a folder, keyed by relative path.
pub type Tree = BTreeMap<PathBuf, Node>;

/// One entry of a tree.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Node {
    File {
        content: Content,
        mode: u32,
        /// The value of one extended attribute, if the file has it.
        tag: Option<Vec<u8>>,
    },
    /// A symbolic link to this target.
    Link(PathBuf),
    Folder {
        mode: u32,
    },
}

impl Node {
    pub fn is_file(&self) -> bool {
        matches!(self, Self::File { .. })
    }

    pub fn is_link(&self) -> bool {
        matches!(self, Self::Link(_))
    }

    pub fn is_folder(&self) -> bool {
        matches!(self, Self::Folder { .. })
    }

    /// Returns whether two nodes are equal apart from their modes and tags.
    pub fn has_same_content(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::File { content: ours, .. }, Self::File { content: theirs, .. }) => {
                ours == theirs
            }
            (Self::Folder { .. }, Self::Folder { .. }) => true,
            _ => self == other,
        }
    }
}

/// A file's text. To keep failures short, its debug form has only its first word and its length.
#[derive(Clone, PartialEq, Eq)]
pub struct Content(pub String);

impl fmt::Debug for Content {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let first_word = self.0.split(' ').next().unwrap_or_default();
        write!(formatter, "{first_word}+{}", self.0.len())
    }
}

/// Returns whether `tree` has something at `path` with the same content as `node`.
pub fn has_content_at(tree: &Tree, path: &Path, node: &Node) -> bool {
    tree.get(path).is_some_and(|found| found.has_same_content(node))
}

/// Returns whether `tree` has something at any path with the same content as `node`.
pub fn has_content_anywhere(tree: &Tree, node: &Node) -> bool {
    tree.values().any(|found| found.has_same_content(node))
}

/// Returns what is inside `folder`, with paths relative to it.
pub fn subtree(tree: &Tree, folder: &Path) -> Tree {
    let mut contents = Tree::new();
    for (path, node) in tree {
        if let Ok(relative) = path.strip_prefix(folder)
            && path != folder
        {
            contents.insert(relative.to_owned(), node.clone());
        }
    }
    contents
}

/// Returns a copy of `tree` in which `folder` holds `contents` and nothing else.
pub fn with_subtree(tree: &Tree, folder: &Path, contents: &Tree) -> Tree {
    let mut result = tree.clone();
    result.retain(|path, _| {
        let is_inside = path.starts_with(folder) && path != folder;
        !is_inside
    });
    for (relative, node) in contents {
        result.insert(folder.join(relative), node.clone());
    }
    result
}

/// Reads a real folder.
pub fn read_from_disk(root: &Path) -> Tree {
    let mut tree = Tree::new();
    read_folder_into(&mut tree, root, Path::new(""));
    tree
}

/// Adds everything under `folder`, which is relative to `root`, to `tree`.
fn read_folder_into(tree: &mut Tree, root: &Path, folder: &Path) {
    for entry in root.join(folder).read_dir().unwrap() {
        let entry = entry.unwrap();
        if entry.file_name() == HARD_LINKS_FOLDER {
            continue;
        }
        let real_path = entry.path();
        let relative = folder.join(entry.file_name());
        let metadata = entry.metadata().unwrap();
        let mode = metadata.permissions().mode() & PERMISSION_BITS;

        let node = if metadata.is_symlink() {
            Node::Link(real_path.read_link().unwrap())
        } else if metadata.is_dir() {
            read_folder_into(tree, root, &relative);
            Node::Folder { mode }
        } else {
            let content = Content(std::fs::read_to_string(&real_path).unwrap());
            let tag = xattr::get(&real_path, TAG_ATTRIBUTE).unwrap_or_default();
            Node::File { content, mode, tag }
        };
        tree.insert(relative, node);
    }
}

/// Creates `node` at a real path, in place of whatever is there.
///
/// A file that replaces a file is rewritten in place, as some editors do.
pub fn write_to_disk(path: &Path, node: &Node) {
    let is_file_there = path.symlink_metadata().is_ok_and(|found| found.is_file());
    let rewrites_in_place = is_file_there && node.is_file();
    if !rewrites_in_place {
        remove_from_disk(path);
    }

    match node {
        Node::File { content, mode, tag } => {
            std::fs::write(path, &content.0).unwrap();
            set_mode(path, *mode);
            if let Some(tag) = tag {
                // Before Linux 6.6, tmpfs has no such attributes, so there the files stay untagged.
                xattr::set(path, TAG_ATTRIBUTE, tag).or_debug("cannot tag a file");
            }
        }
        Node::Link(target) => symlink(target, path).unwrap(),
        Node::Folder { mode } => {
            std::fs::create_dir(path).unwrap();
            set_mode(path, *mode);
        }
    }
}

/// Removes whatever is at a real path, if anything is.
pub fn remove_from_disk(path: &Path) {
    let Ok(metadata) = path.symlink_metadata() else {
        return;
    };
    if metadata.is_dir() {
        std::fs::remove_dir_all(path).unwrap();
    } else {
        std::fs::remove_file(path).unwrap();
    }
}

fn set_mode(path: &Path, mode: u32) {
    std::fs::set_permissions(path, Permissions::from_mode(mode)).unwrap();
}
