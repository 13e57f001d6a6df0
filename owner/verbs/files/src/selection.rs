//! Choosing the files of a tree by a glob.

use std::path::MAIN_SEPARATOR;

use adom_protocol::{Error, Result};
use ignore::overrides::{Override, OverrideBuilder};

const MAX_GLOB_BYTES: usize = 1000;

/// The names that a verb's `glob` argument selects.
pub enum Selection {
    /// No glob was given.
    All,
    /// A glob with no slash is matched against the last part of a name, as in `.gitignore`.
    ByFileName(Override),
    /// A glob with a slash is matched against the whole relative path.
    ByPath(Override),
}

impl Selection {
    /// Compiles a `glob` argument.
    pub fn new(glob: Option<&str>) -> Result<Self> {
        let Some(glob) = glob else { return Ok(Self::All) };
        if glob.len() > MAX_GLOB_BYTES {
            return Err(invalid_glob());
        }

        let matcher = compile(glob).map_err(|_| invalid_glob())?;
        if glob.contains('/') {
            Ok(Self::ByPath(matcher))
        } else {
            Ok(Self::ByFileName(matcher))
        }
    }

    /// Says whether a relative path, with `/` between its folders, is selected.
    pub fn includes(&self, name: &str) -> bool {
        match self {
            Self::All => true,
            Self::ByPath(matcher) => is_match(matcher, name),
            Self::ByFileName(matcher) => {
                let file_name = name.rsplit('/').next().unwrap_or(name);
                is_match(matcher, file_name)
            }
        }
    }
}

fn compile(glob: &str) -> Result<Override, ignore::Error> {
    // On Windows a backslash separates folders, and escapes nothing.
    let glob = glob.trim_start_matches("./").replace(MAIN_SEPARATOR, "/");
    OverrideBuilder::new(".").add(&as_gitignore_line(&glob))?.build()
}

/// Writes a glob as a line of `.gitignore`, in which none of its characters gains a meaning.
///
/// The line starts with `/`, so that a `!` or `#` at the start of the glob stays literal.
fn as_gitignore_line(glob: &str) -> String {
    // A glob of nothing but `**/`, once or repeated, selects every file.
    let is_any_folder = glob.ends_with("**/") && glob.trim_start_matches("**/").is_empty();
    if is_any_folder {
        "/**".to_owned()
    } else if glob.ends_with("**") || glob.ends_with('\\') {
        // Nothing may be appended. `**` spans folders only if it stands alone, and a backslash
        // would escape whatever followed it.
        format!("/{glob}")
    } else {
        // The appended `{}` matches the empty text. It keeps a final space or `/` literal.
        format!("/{glob}{{}}")
    }
}

fn is_match(matcher: &Override, name: &str) -> bool {
    let is_dir = false;
    matcher.matched(name, is_dir).is_whitelist()
}

fn invalid_glob() -> Error {
    Error::invalid("`glob` is not a glob such as *.rs or src/**/*.{c,h}.")
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Asserts that `glob` selects every name in the first list, and none in the second.
    #[track_caller]
    fn assert_selects(glob: &str, included: &[&str], excluded: &[&str]) {
        let selection = Selection::new(Some(glob)).unwrap();
        for name in included {
            assert!(selection.includes(name), "{glob:?} should select {name:?}");
        }
        for name in excluded {
            assert!(!selection.includes(name), "{glob:?} should not select {name:?}");
        }
    }

    #[test]
    fn a_glob_is_matched_against_the_whole_path_only_if_it_has_a_slash() {
        assert_selects("*.c", &["a.c", "src/a.c", ".c"], &["a.C", "a.c/b"]);
        assert_selects("./*.c", &["a.c"], &["src/a.c"]);
        assert_selects("src/*", &["src/a"], &["src", "src/a/b", "lib/src/a"]);
        assert_selects("/a", &[], &["a"]);
        assert_selects("", &[], &["a"]);
    }

    #[test]
    fn braces_classes_and_double_stars_have_their_usual_meanings() {
        assert_selects("src/**/*.{c,h}", &["src/a.c", "src/x/y/a.h"], &["src/a.o", "a.c"]);
        assert_selects("src/**", &["src/a", "src/a/b"], &["src"]);
        assert_selects("**", &["a", "a/b"], &[]);
        assert_selects("**/", &["a", "a/b"], &[]);
        assert_selects("[!a]?", &["bc"], &["ac", "b"]);
    }

    #[test]
    fn what_is_special_only_in_gitignore_is_literal() {
        assert_selects("!a", &["!a"], &["a", "b"]);
        assert_selects("#a#", &["#a#"], &["a"]);
        assert_selects("a ", &["a "], &["a"]);
        assert_selects("src/", &[], &["src", "src/a"]);
    }

    #[test]
    fn a_malformed_or_overlong_glob_is_refused() {
        for glob in ["[a", "{a,b", "{a\\", &"a".repeat(MAX_GLOB_BYTES + 1)] {
            assert!(Selection::new(Some(glob)).is_err(), "{glob}");
        }
    }
}
