//! What a walk leaves out on purpose: the names in `.gitignore` files, and the caller's patterns.

use std::collections::{BTreeMap, HashMap};
use std::io::Read;

use adom_log::LogError;
use adom_protocol::text::clipped;
use adom_protocol::{Error, Result};
use cap_std::fs::Dir;
use ignore::Match;
use ignore::gitignore::{Gitignore, GitignoreBuilder};

use crate::disk;

pub const IGNORE_FILE: &str = ".gitignore";
const MAX_IGNORE_FILE_BYTES: u64 = 1 << 20;
const MAX_PATTERNS: usize = 1000;
const MAX_PATTERN_ERROR_LENGTH: usize = 300;

/// The `.gitignore` files of a folder, at every depth. Those above the folder are not read.
///
/// Each file is known by its *prefix*, which is the relative path of its folder with a final `/`.
/// The prefix of the top folder's file is empty.
#[derive(Default)]
pub struct Ignores {
    /// Each file's text, by its prefix.
    pub texts: BTreeMap<String, String>,
    matchers: HashMap<String, Gitignore>,
}

impl Ignores {
    /// Rebuilds the rules from the [`Self::texts`] that the other machine has read.
    pub fn from_texts(texts: &BTreeMap<String, String>) -> Self {
        let mut ignores = Self::default();
        for (prefix, text) in texts {
            ignores.add(prefix, text.clone());
        }
        ignores
    }

    /// Adds the rules of the folder at `prefix`, if it has any that can be read.
    pub fn read(&mut self, prefix: &str, folder: &Dir) {
        let Ok((file, _)) = disk::open_file(folder, IGNORE_FILE.as_ref()) else { return };
        let mut bytes = Vec::new();
        if let Err(error) = file.take(MAX_IGNORE_FILE_BYTES).read_to_end(&mut bytes) {
            tracing::warn!(%error, "cannot read a .gitignore file");
            return;
        }
        // Decoding drops a byte-order mark, which would spoil the first rule.
        let (text, _encoding, _had_errors) = encoding_rs::UTF_8.decode(&bytes);
        self.add(prefix, text.into_owned());
    }

    fn add(&mut self, prefix: &str, text: String) {
        let mut builder = GitignoreBuilder::new(".");
        for line in text.lines() {
            // Git too skips a line that it cannot understand.
            builder
                .add_line(None, line)
                .or_debug("cannot parse a line of a .gitignore file");
        }
        let matcher = builder.build().or_warn("cannot compile a .gitignore file");
        self.matchers
            .insert(prefix.to_owned(), matcher.unwrap_or_else(Gitignore::empty));
        self.texts.insert(prefix.to_owned(), text);
    }

    /// Returns the prefix of the `.gitignore` that ignores the relative path `name`, if one does.
    ///
    /// The nearest `.gitignore` that mentions the name decides. This does not check whether a
    /// folder above the name is ignored.
    pub fn find_ignoring_prefix<'a>(&self, name: &'a str, is_folder: bool) -> Option<&'a str> {
        // For `a/b/c`, the prefixes are `a/b/`, `a/` and the empty one, in that order.
        let subfolder_prefix_lengths = name.rmatch_indices('/').map(|(slash, _)| slash + 1);
        let top_prefix_length = 0;
        for prefix_length in subfolder_prefix_lengths.chain([top_prefix_length]) {
            let (prefix, rest) = name.split_at(prefix_length);
            let Some(matcher) = self.matchers.get(prefix) else { continue };
            match matcher.matched(rest, is_folder) {
                Match::Ignore(_) => return Some(prefix),
                Match::Whitelist(_) => return None,
                Match::None => {}
            }
        }
        None
    }
}

/// The compiled `exclude` argument of a transfer. The default excludes nothing.
#[derive(Clone, Default)]
pub struct Exclusions(Option<Gitignore>);

impl Exclusions {
    /// Compiles patterns as if they were the lines of a `.gitignore` at the top of the folder.
    pub fn new(patterns: &[String]) -> Result<Self> {
        if patterns.is_empty() {
            return Ok(Self::default());
        }
        if patterns.len() > MAX_PATTERNS {
            return Err(Error::invalid(format!("`exclude` has at most {MAX_PATTERNS} patterns.")));
        }

        let mut builder = GitignoreBuilder::new(".");
        for pattern in patterns {
            builder.add_line(None, pattern).map_err(invalid_pattern)?;
        }
        let matcher = builder.build().map_err(invalid_pattern)?;
        Ok(Self(Some(matcher)))
    }

    /// Says whether the patterns leave out this name.
    pub fn excludes(&self, name: &str, is_folder: bool) -> bool {
        let Some(matcher) = &self.0 else { return false };
        matcher.matched(name, is_folder).is_ignore()
    }
}

fn invalid_pattern(cause: ignore::Error) -> Error {
    let cause = cause.to_string();
    Error::invalid(format!("`exclude`: {}", clipped(&cause, MAX_PATTERN_ERROR_LENGTH)))
}
