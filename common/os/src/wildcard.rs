//! Simple patterns, in which `*` stands for any text and `?` for any one character.
//!
//! Nothing else is special, so the brackets in a name such as `D[0]` or `Photos [old]` are plain.

use std::path::PathBuf;

use adom_log::LogError;

/// A pattern that a whole name either matches or does not.
#[derive(Clone, Debug)]
pub struct Wildcard {
    pattern: glob::Pattern,
    ignores_case: bool,
}

impl Wildcard {
    /// Makes a pattern in which letter case matters.
    pub fn new(pattern: &str) -> Self {
        // The translation leaves nothing that a glob could find malformed.
        let pattern = glob::Pattern::new(&as_glob(pattern)).unwrap_or_default();
        Self { pattern, ignores_case: false }
    }

    /// Makes a pattern in which letter case does not matter, in any alphabet.
    pub fn ignoring_case(pattern: &str) -> Self {
        Self { ignores_case: true, ..Self::new(&lower_case(pattern)) }
    }

    /// Says whether the whole of `name` matches.
    pub fn matches(&self, name: &str) -> bool {
        if self.ignores_case {
            self.pattern.matches(&lower_case(name))
        } else {
            self.pattern.matches(name)
        }
    }
}

/// Lists the existing paths that match `pattern`. A `*` stays within one name of the path.
pub fn matching_paths(pattern: &str) -> impl Iterator<Item = PathBuf> + use<> {
    let no_literal_start = "";
    paths_matching_glob(no_literal_start, &as_glob(pattern))
}

/// Lists the existing paths that start with `literal_start` and go on to match `pattern`.
///
/// This pattern has the full glob syntax, in which `**` and brackets have a meaning too.
pub(crate) fn paths_matching_glob(
    literal_start: &str,
    pattern: &str,
) -> impl Iterator<Item = PathBuf> + use<> {
    let whole_pattern = glob::Pattern::escape(literal_start) + pattern;
    let search = glob::glob(&whole_pattern).or_warn("cannot parse a pattern for paths");
    // A malformed pattern has no match, and neither has a folder that cannot be read.
    let results = search.into_iter().flatten();
    results.filter_map(Result::ok)
}

/// Translates a pattern to glob syntax, where brackets and `**` would have a meaning.
fn as_glob(pattern: &str) -> String {
    let mut glob = String::new();
    for character in pattern.chars() {
        match character {
            // A run of stars means the same as one.
            '*' if glob.ends_with('*') => {}
            // A glob spells a plain bracket as a set that holds only that bracket.
            '[' => glob.push_str("[[]"),
            ']' => glob.push_str("[]]"),
            other => glob.push(other),
        }
    }
    glob
}

/// Unlike `str::to_lowercase`, this treats a letter alike wherever it stands in a word.
fn lower_case(text: &str) -> String {
    text.chars().flat_map(char::to_lowercase).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_star_and_the_question_mark_are_special() {
        assert!(Wildcard::new("D[0]*").matches("D[0]/P"));
        assert!(!Wildcard::new("D[0]").matches("D0"));
        assert!(Wildcard::new("a***b").matches("ab"));
        assert!(Wildcard::new("caf?").matches("café"));
        assert!(!Wildcard::new("R?").matches("R10"));
    }

    #[test]
    fn case_is_ignored_only_on_request() {
        assert!(Wildcard::ignoring_case("ÉT*").matches("été"));
        assert!(!Wildcard::new("ÉT*").matches("été"));
    }

    #[test]
    fn a_folder_with_brackets_in_its_name_is_searched() {
        let root = tempfile::tempdir().unwrap();
        let program = root.path().join("Tools [x64]/1.2");
        std::fs::create_dir_all(&program).unwrap();

        let pattern = format!("{}/Tools [x64]/*", root.path().display());
        assert_eq!(matching_paths(&pattern).collect::<Vec<_>>(), [program]);
    }

    #[test]
    fn a_full_glob_has_its_meaning_only_after_the_literal_start() {
        let root = tempfile::tempdir().unwrap();
        let start = root.path().join("Tools [x64]");
        let program = start.join("vendor/suite/v2");
        std::fs::create_dir_all(&program).unwrap();

        let found = paths_matching_glob(start.to_str().unwrap(), "/**/v[0-9]");
        assert_eq!(found.collect::<Vec<_>>(), [program]);
    }
}
