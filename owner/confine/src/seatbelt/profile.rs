//! A Seatbelt profile's rules about files: their text, and what they say about a path.
//!
//! No path is ever a part of the text. Each is handed to `sandbox-exec` as a parameter, so no name
//! can change what the profile means.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use regex::Regex;

const BASE: &str = include_str!("base.sb");

/// One thing that a command can do at a path.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Operation {
    /// Learning that it exists, and its size and times.
    Examine,
    /// Reading, listing or running it.
    Read,
    /// Copying it in one step, which for a folder copies all that is in it.
    Clone,
    /// Changing its content or its properties.
    Change,
    /// Changing its content, which is one part of [`Self::Change`]. It is only ever denied.
    Overwrite,
    /// Making it, or moving something there.
    Create,
    /// Removing it, or moving it away.
    Remove,
}

/// What is at a path.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Node {
    File,
    Folder,
    Link,
    Pipe,
}

/// A condition on the path of an operation.
#[derive(Clone)]
pub enum Filter {
    /// It is this path.
    At(PathBuf),
    /// It is this path, or inside it.
    Within(PathBuf),
    Matches(Arc<Pattern>),
    Is(Node),
    Not(Box<Filter>),
    All(Vec<Filter>),
    Any(Vec<Filter>),
}

/// A regular expression, in the syntax that Seatbelt and the `regex` crate have in common.
pub struct Pattern {
    text: String,
    compiled: OnceLock<Option<Regex>>,
}

/// Rules in their order. The last that fits an operation decides it, and with none it is denied.
#[derive(Default)]
pub struct Profile(Vec<Rule>);

struct Rule {
    is_allowed: bool,
    operations: &'static [Operation],
    /// The rule fits if any of these does.
    filters: Vec<Filter>,
}

/// A profile as `sandbox-exec` takes it.
pub struct Source {
    pub text: String,
    /// The values of the parameters `P0`, `P1` and so on.
    paths: Vec<PathBuf>,
}

impl Operation {
    /// Returns Seatbelt's names for this. It puts a rule for one operation before any rule for a
    /// wildcard, whatever their order. So a wildcard comes only with all else that rules name in it.
    fn names(self) -> &'static str {
        match self {
            Self::Examine => "file-read-metadata file-test-existence",
            Self::Read => "file-read-data file-read-xattr file-map-executable process-exec*",
            Self::Clone => "file-clone",
            Self::Change => "file-write*",
            Self::Overwrite => "file-write-data",
            Self::Create => "file-write-create",
            Self::Remove => "file-write-unlink",
        }
    }
}

impl Node {
    fn name(self) -> &'static str {
        match self {
            Self::File => "REGULAR-FILE",
            Self::Folder => "DIRECTORY",
            Self::Link => "SYMLINK",
            Self::Pipe => "FIFO",
        }
    }
}

impl Filter {
    pub fn matching(text: String) -> Self {
        Self::Matches(Arc::new(Pattern { text, compiled: OnceLock::new() }))
    }

    pub fn negated(self) -> Self {
        Self::Not(Box::new(self))
    }

    pub fn fits(&self, path: &Path, node: Node) -> bool {
        match self {
            Self::At(place) => path == place,
            Self::Within(place) => path.starts_with(place),
            Self::Matches(pattern) => {
                let regex = pattern.compiled.get_or_init(|| Regex::new(&pattern.text).ok());
                regex
                    .as_ref()
                    .is_some_and(|regex| regex.is_match(&path.to_string_lossy()))
            }
            Self::Is(wanted) => node == *wanted,
            Self::Not(filter) => !filter.fits(path, node),
            Self::All(filters) => filters.iter().all(|filter| filter.fits(path, node)),
            Self::Any(filters) => filters.iter().any(|filter| filter.fits(path, node)),
        }
    }
}

impl Profile {
    pub fn allow(&mut self, operations: &'static [Operation], filters: Vec<Filter>) {
        self.0.push(Rule { is_allowed: true, operations, filters });
    }

    pub fn deny(&mut self, operations: &'static [Operation], filters: Vec<Filter>) {
        self.0.push(Rule { is_allowed: false, operations, filters });
    }

    /// Says what Seatbelt will decide about `operation` on the `node` at a resolved `path`.
    pub fn allows(&self, operation: Operation, path: &Path, node: Node) -> bool {
        let deciding = self.0.iter().rev().find(|rule| {
            let is_within_change =
                operation == Operation::Overwrite && rule.operations.contains(&Operation::Change);
            (is_within_change || rule.operations.contains(&operation))
                && rule.filters.iter().any(|filter| filter.fits(path, node))
        });
        deciding.is_some_and(|rule| rule.is_allowed)
    }

    /// Writes the whole profile, which lets a command connect only to `proxy_port`.
    pub fn source(&self, proxy_port: u16) -> Source {
        let mut source = Source { text: BASE.to_owned(), paths: Vec::new() };
        source.text +=
            &format!("(allow network-outbound (remote tcp \"localhost:{proxy_port}\"))\n");
        for Rule { is_allowed, operations, filters } in &self.0 {
            // To Seatbelt, a rule without a filter is about every path.
            if filters.is_empty() {
                continue;
            }
            let verdict = if *is_allowed { "allow" } else { "deny" };
            let names: Vec<_> = operations.iter().map(|operation| operation.names()).collect();
            source.write_list(&format!("{verdict} {}", names.join(" ")), filters);
            source.text.push('\n');
        }
        source
    }
}

impl Source {
    /// Returns the arguments that give `sandbox-exec` the parameters.
    pub fn definitions(&self) -> Vec<OsString> {
        let mut arguments = Vec::new();
        for (index, path) in self.paths.iter().enumerate() {
            let mut argument = OsString::from(format!("-DP{index}="));
            argument.push(path);
            arguments.push(argument);
        }
        arguments
    }

    fn write_list(&mut self, head: &str, filters: &[Filter]) {
        self.text += &format!("({head}");
        for filter in filters {
            self.text += "\n  ";
            self.write_filter(filter);
        }
        self.text.push(')');
    }

    fn write_filter(&mut self, filter: &Filter) {
        match filter {
            Filter::At(path) => self.write_path("literal", path),
            Filter::Within(path) => self.write_path("subpath", path),
            Filter::Matches(pattern) => self.text += &format!("(regex #\"{}\")", pattern.text),
            Filter::Is(node) => self.text += &format!("(vnode-type {})", node.name()),
            Filter::Not(inner) => self.write_list("require-not", std::slice::from_ref(inner)),
            Filter::All(filters) => self.write_list("require-all", filters),
            Filter::Any(filters) => self.write_list("require-any", filters),
        }
    }

    fn write_path(&mut self, filter_name: &str, path: &Path) {
        let known = self.paths.iter().position(|other| other == path);
        let index = known.unwrap_or(self.paths.len());
        if known.is_none() {
            self.paths.push(path.to_owned());
        }
        self.text += &format!("({filter_name} (param \"P{index}\"))");
    }
}
