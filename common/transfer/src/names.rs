//! Names inside a transfer: relative, with `/` between folders.

use std::collections::{HashMap, HashSet};
use std::path::{Component, Path, PathBuf};

use adom_os::names::fold;
use adom_os::path_text;
use adom_protocol::text::clipped;
use adom_protocol::{Code, Error, Result};

/// A file to send, as the caller names it.
#[derive(Debug, serde::Deserialize, schemars::JsonSchema)]
#[serde(untagged)]
pub enum SentPath {
    Plain(String),
    Object { path: String },
}

/// Refuses a name that could lead out of the folder that it is saved in.
pub fn check_relative(name: &str) -> Result<()> {
    let is_plain = |part: &str| {
        let mut components = Path::new(part).components();
        matches!(components.next(), Some(Component::Normal(whole)) if whole == part)
            && !part.contains('\0')
    };
    if name.split('/').all(is_plain) {
        return Ok(());
    }
    Err(Error::new(
        Code::UNSAFE_NAME,
        format!("{:?} is not a plain relative name.", clipped(name, 200)),
    ))
}

/// Gives the path of the name `name` in a transfer of the folder `root`.
pub fn path_under(root: &Path, name: &str) -> PathBuf {
    let mut path = root.to_owned();
    path.extend(name.split('/').map(path_text::to_path));
    path
}

/// Gives the folders that a name is in, outermost first: `a` and `a/b` for `a/b/c`.
pub fn folders_above(name: &str) -> impl Iterator<Item = &str> {
    name.match_indices('/').map(|(slash, _)| &name[..slash])
}

/// Hands out names that differ even on a disk that ignores case and the composition of accents.
#[derive(Default)]
pub struct Names {
    taken: HashSet<String>,
    copies: HashMap<String, u32>,
}

impl Names {
    /// `wanted`, or `stem (2).ext` and so on.
    pub fn claim(&mut self, wanted: &str) -> String {
        let dot = wanted
            .char_indices()
            .skip(1)
            .find(|(_, c)| *c == '.')
            .map_or(wanted.len(), |(at, _)| at);
        let (stem, extension) = wanted.split_at(dot);
        let mut name = wanted.to_owned();
        while !self.taken.insert(fold(&name)) {
            let copy = self.copies.entry(fold(wanted)).or_insert(1);
            *copy += 1;
            name = format!("{stem} ({copy}){extension}");
        }
        name
    }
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
        let mut names = Names::default();
        let given =
            ["a.tar.gz", "A.tar.gz", "a (2).tar.gz", ".env", ".env"].map(|name| names.claim(name));
        assert_eq!(given, ["a.tar.gz", "A (2).tar.gz", "a (2) (2).tar.gz", ".env", ".env (2)"]);
    }
}
