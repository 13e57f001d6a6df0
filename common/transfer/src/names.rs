//! The names inside a transfer, which are relative paths with `/` between folders.

use std::collections::{HashMap, HashSet};
use std::path::{Component, Path, PathBuf};

use adom_os::names::fold;
use adom_os::path_text;
use adom_protocol::text::clipped;
use adom_protocol::{Code, Error, Result};
use schemars::JsonSchema;
use serde::Deserialize;

const MAX_QUOTED_NAME_LENGTH: usize = 200;

/// A file to send, as the caller names it.
#[derive(Debug, Deserialize, JsonSchema)]
#[serde(untagged)]
pub enum SentPath {
    /// A path by itself.
    Plain(String),
    /// An object that holds the path.
    Object {
        /// The file or folder to send.
        path: String,
    },
}

/// Refuses a name that could lead out of the folder that it is saved in.
pub fn check_relative(name: &str) -> Result<()> {
    if name.split('/').all(is_plain_part) {
        return Ok(());
    }
    let quoted = clipped(name, MAX_QUOTED_NAME_LENGTH);
    Err(Error::new(Code::UNSAFE_NAME, format!("{quoted:?} is not a plain relative name.")))
}

/// Says whether this system takes `part` for one ordinary name, unlike `..`, or `C:` on Windows.
fn is_plain_part(part: &str) -> bool {
    let Some(Component::Normal(first)) = Path::new(part).components().next() else { return false };
    // `first` is shorter than `part` if this system sees a separator in it, such as `\` on Windows.
    first == part && !part.contains('\0')
}

/// Returns the real path of `name` in a transfer of the folder `root`.
pub fn path_under(root: &Path, name: &str) -> PathBuf {
    let mut path = root.to_owned();
    path.extend(name.split('/').map(path_text::to_path));
    path
}

/// Yields the folders that a name is in, outermost first: `a` and `a/b` for `a/b/c`.
pub fn folders_above(name: &str) -> impl Iterator<Item = &str> {
    name.match_indices('/').map(|(slash, _)| &name[..slash])
}

/// A source of names that differ even on a disk that ignores case and the composition of accents.
#[derive(Default)]
pub struct UniqueNames {
    /// The names that have been handed out, case-folded.
    taken: HashSet<String>,
    /// The last number that was added to each case-folded name.
    last_numbers: HashMap<String, u32>,
}

impl UniqueNames {
    /// Returns `wanted` if it is free, and otherwise a numbered name such as `notes (2).txt`.
    pub fn claim(&mut self, wanted: &str) -> String {
        let (stem, extensions) = split_extensions(wanted);
        let mut name = wanted.to_owned();
        loop {
            let was_free = self.taken.insert(fold(&name));
            if was_free {
                return name;
            }
            // The plain name counts as number 1, so the first numbered one is 2.
            let number = self.last_numbers.entry(fold(wanted)).or_insert(1);
            *number += 1;
            name = format!("{stem} ({number}){extensions}");
        }
    }
}

/// Splits `a.tar.gz` into `a` and `.tar.gz`. A leading dot belongs to the stem.
fn split_extensions(name: &str) -> (&str, &str) {
    for (index, _dot) in name.match_indices('.') {
        let is_leading = index == 0;
        if !is_leading {
            return name.split_at(index);
        }
    }
    (name, "")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_plain_relative_names_pass() {
        for name in ["", "/etc/x", "../x", "a/../../x", "a//b", "a/", ".", "a/./b", "a\0b"] {
            assert!(check_relative(name).is_err(), "{name:?}");
        }
        check_relative("Büro/..notes/a b.txt").unwrap();
    }

    #[test]
    fn no_two_names_are_alike() {
        let mut names = UniqueNames::default();

        assert_eq!(names.claim("a.tar.gz"), "a.tar.gz");
        assert_eq!(names.claim("A.tar.gz"), "A (2).tar.gz");
        assert_eq!(names.claim("a (2).tar.gz"), "a (2) (2).tar.gz");
        assert_eq!(names.claim(".env"), ".env");
        assert_eq!(names.claim(".env"), ".env (2)");
    }
}
