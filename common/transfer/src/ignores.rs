//! What a walk leaves out on purpose: the names in `.gitignore` files, and the caller's own patterns.

use std::collections::{BTreeMap, HashMap};
use std::io::Read;

use adom_protocol::text::clipped;
use adom_protocol::{Error, Result};
use cap_std::fs::Dir;
use ignore::gitignore::{Gitignore, GitignoreBuilder};

use crate::disk;

pub const IGNORE_FILE: &str = ".gitignore";
const MAX_FILE_BYTES: u64 = 1 << 20;
const MAX_PATTERNS: usize = 1000;

/// The `.gitignore` files of a folder, at every depth. Those above it are not read.
#[derive(Default)]
pub struct Ignores {
    /// Each file's text, by the folder that it is in: empty for the top, and otherwise ending in `/`.
    pub texts: BTreeMap<String, String>,
    matchers: HashMap<String, Gitignore>,
}

impl Ignores {
    pub fn from_texts(texts: &BTreeMap<String, String>) -> Self {
        let mut ignores = Self::default();
        for (prefix, text) in texts {
            ignores.learn(prefix, text.clone());
        }
        ignores
    }

    /// Learns the rules of the folder at `prefix`, if it has any that can be read.
    pub fn read(&mut self, prefix: &str, folder: &Dir) {
        let Ok((file, _)) = disk::open_file(folder, IGNORE_FILE.as_ref()) else { return };
        let mut bytes = Vec::new();
        let outcome = file.take(MAX_FILE_BYTES).read_to_end(&mut bytes);
        if outcome.is_ok() {
            self.learn(prefix, encoding_rs::UTF_8.decode(&bytes).0.into_owned());
        }
    }

    fn learn(&mut self, prefix: &str, text: String) {
        let mut builder = GitignoreBuilder::new(".");
        for line in text.lines() {
            // Git too passes over a line that it cannot understand.
            let _ = builder.add_line(None, line);
        }
        self.matchers
            .insert(prefix.to_owned(), builder.build().unwrap_or_else(|_| Gitignore::empty()));
        self.texts.insert(prefix.to_owned(), text);
    }

    /// Gives the folder of the file that ignores this very name, if one does. The nearest that speaks of it decides.
    pub fn ignoring_folder<'a>(&self, name: &'a str, is_folder: bool) -> Option<&'a str> {
        let starts = name.rmatch_indices('/').map(|(slash, _)| slash + 1).chain([0]);
        for start in starts {
            let (prefix, rest) = name.split_at(start);
            let Some(matcher) = self.matchers.get(prefix) else { continue };
            let verdict = matcher.matched(rest, is_folder);
            if verdict.is_ignore() {
                return Some(prefix);
            }
            if verdict.is_whitelist() {
                return None;
            }
        }
        None
    }
}

/// The `exclude` argument of a transfer: patterns in the syntax of `.gitignore`, from the top of the folder.
#[derive(Clone, Default)]
pub struct Exclusions(Option<Gitignore>);

impl Exclusions {
    pub fn new(patterns: &[String]) -> Result<Self> {
        if patterns.is_empty() {
            return Ok(Self::default());
        }
        if patterns.len() > MAX_PATTERNS {
            return Err(Error::invalid(format!("`exclude` has at most {MAX_PATTERNS} patterns.")));
        }
        let invalid = |cause: ignore::Error| {
            Error::invalid(format!("`exclude`: {}", clipped(&cause.to_string(), 300)))
        };
        let mut builder = GitignoreBuilder::new(".");
        for pattern in patterns {
            builder.add_line(None, pattern).map_err(invalid)?;
        }
        Ok(Self(Some(builder.build().map_err(invalid)?)))
    }

    pub fn excludes(&self, name: &str, is_folder: bool) -> bool {
        self.0
            .as_ref()
            .is_some_and(|matcher| matcher.matched(name, is_folder).is_ignore())
    }
}
