//! Choosing files in a tree by a glob.

use adom_protocol::{Error, Result};
use globset::{GlobBuilder, GlobMatcher};

/// As in `.gitignore`, a glob with no slash is matched against the last part of a name.
pub struct Selection(Option<(GlobMatcher, bool)>);

impl Selection {
    pub fn new(glob: Option<&str>) -> Result<Self> {
        let compile = |glob: &str| {
            let built = GlobBuilder::new(glob.trim_start_matches("./"))
                .literal_separator(true)
                .build();
            let built = built.ok().filter(|_| glob.len() <= 1000).ok_or_else(|| {
                Error::invalid("`glob` is not a glob such as *.rs or src/**/*.{c,h}.")
            })?;
            Ok((built.compile_matcher(), glob.contains('/')))
        };
        glob.map(compile).transpose().map(Self)
    }

    pub fn includes(&self, name: &str) -> bool {
        self.0.as_ref().is_none_or(|(glob, is_whole)| {
            glob.is_match(if *is_whole {
                name
            } else {
                name.rsplit('/').next().unwrap_or(name)
            })
        })
    }
}
