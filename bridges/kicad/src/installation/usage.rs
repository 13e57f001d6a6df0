//! Learning from `--help` which subcommands and flags the installed `kicad-cli` has.

use std::collections::HashMap;
use std::path::PathBuf;

use adom_bridge_sdk::{Cx, Result};
use parking_lot::Mutex;

use super::kicad::Kicad;
use super::process::run_cli;

/// The synopsis of one command, such as `[--help] [--output OUTPUT_DIR] {drc,export}`.
#[derive(Clone, Debug)]
pub struct Usage {
    synopsis: String,
}

/// A flag that a command takes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Flag<'a> {
    /// Its name, without the dashes.
    pub name: &'a str,
    /// What the help calls its value, such as `OUTPUT_DIR`. A switch has none.
    pub value_name: Option<&'a str>,
}

#[derive(Default)]
struct UsageCache {
    usages: Mutex<HashMap<CacheKey, Usage>>,
}

#[derive(PartialEq, Eq, Hash)]
struct CacheKey {
    installation: PathBuf,
    version: String,
    command: Vec<String>,
}

impl Usage {
    /// Returns the usage of a `command` such as `pcb export`. KiCad is asked only the first time.
    pub async fn of(cx: &Cx, kicad: &Kicad, command: &[&str]) -> Result<Self> {
        let cache = cx.host.state::<UsageCache>();
        let key = CacheKey {
            installation: kicad.path.clone(),
            version: kicad.version.clone(),
            command: command.iter().map(|&word| word.to_owned()).collect(),
        };
        let cached = cache.usages.lock().get(&key).cloned();
        if let Some(usage) = cached {
            return Ok(usage);
        }

        let output = run_cli(cx, kicad, command, ["--help".into()]).await?;
        let usage = Self::from_help(&output.require_success()?);
        cache.usages.lock().insert(key, usage.clone());
        Ok(usage)
    }

    /// Keeps only the paragraph with the synopsis, which is the same in every language.
    fn from_help(help: &str) -> Self {
        let from_synopsis = help.lines().skip_while(|line| !line.contains("[--help]"));
        Self {
            synopsis: from_synopsis.take_while(|line| !line.trim().is_empty()).collect(),
        }
    }

    /// Returns the names of the subcommands.
    pub fn subcommands(&self) -> Vec<&str> {
        let inside_braces = self.synopsis.split(['{', '}']).nth(1);
        match inside_braces {
            Some(list) => list.split(',').collect(),
            None => Vec::new(),
        }
    }

    /// Returns the flags, in the order of the help.
    pub fn flags(&self) -> impl Iterator<Item = Flag<'_>> {
        // Each flag is written as `[--name]` or `[--name VALUE]`. The first piece precedes them.
        self.synopsis.split("[--").skip(1).map(|rest| {
            let inside_brackets = rest.split(']').next().unwrap_or_default();
            match inside_brackets.split_once(' ') {
                Some((name, value_name)) => Flag { name, value_name: Some(value_name) },
                None => Flag { name: inside_brackets, value_name: None },
            }
        })
    }

    /// Returns whether the command takes the flag called `name`.
    pub fn has_flag(&self, name: &str) -> bool {
        self.flags().any(|flag| flag.name == name)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn flags_and_subcommands_are_read_from_the_synopsis_alone() {
        // The help is in German, with a wrapped synopsis. `--other` is in a later paragraph.
        let help =
            "Aufruf: x [--help] [--output OUTPUT_DIR]\r\n  [--mirror] {a,b}\r\n\r\n [--other]";

        let usage = Usage::from_help(help);

        let expected = [
            Flag { name: "help", value_name: None },
            Flag { name: "output", value_name: Some("OUTPUT_DIR") },
            Flag { name: "mirror", value_name: None },
        ];
        assert_eq!(usage.flags().collect::<Vec<_>>(), expected);
        assert_eq!(usage.subcommands(), ["a", "b"]);
    }
}
