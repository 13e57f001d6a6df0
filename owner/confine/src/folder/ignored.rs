//! Which paths in a command's folder git ignores. An undo leaves those alone.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use adom_changes::paths;
use adom_os::path_text;
use adom_transfer::{GitIndexes, Ignores};

use super::git::is_git_name;
use super::step::Kind;

/// The rules of each subfolder, as they were when they were first needed. So a command that
/// rewrites `.gitignore` cannot lose files by that.
pub struct Ignored {
    folder: PathBuf,
    ignores: Ignores,
    /// The subfolders whose rules have been read, as [`Ignores`] spells them.
    read_prefixes: HashSet<String>,
    indexes: GitIndexes,
}

impl Ignored {
    pub fn new(folder: &Path) -> Self {
        Self {
            folder: folder.to_owned(),
            ignores: Ignores::default(),
            read_prefixes: HashSet::new(),
            indexes: GitIndexes::default(),
        }
    }

    /// Says whether git would ignore `path`. It reads the rules of the folders on the way there.
    pub fn contains(&mut self, path: &Path, kind: Kind) -> bool {
        let Ok(relative) = path.strip_prefix(&self.folder) else { return false };
        let mut place = self.folder.clone();
        let mut prefix = String::new();
        for name in relative {
            // No rule applies inside a `.git`, though `.*` would match it.
            if is_git_name(name) {
                return false;
            }
            self.read_rules(&prefix, &place);
            place.push(name);
            prefix.push_str(&path_text::to_text(name));

            let is_folder = place != path || kind == Kind::Folder;
            if self.ignores.find_ignoring_prefix(&prefix, is_folder).is_some() {
                // A rule has no effect on a tracked file. A damaged index may track anything.
                let is_tracked = self.indexes.is_tracked(path).unwrap_or(true);
                return !is_tracked;
            }
            prefix.push('/');
        }
        false
    }

    fn read_rules(&mut self, prefix: &str, subfolder: &Path) {
        if self.read_prefixes.contains(prefix) {
            return;
        }
        self.read_prefixes.insert(prefix.to_owned());
        // A subfolder that does not exist yet has no rules.
        if let Ok(opened) = paths::open_folder(subfolder) {
            self.ignores.read(prefix, &opened);
        }
    }
}
