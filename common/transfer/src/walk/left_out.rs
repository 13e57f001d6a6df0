//! The record of what a walk did not visit, and why.

use std::collections::BTreeSet;

use adom_protocol::{Code, Error};

use crate::{Ignores, Problems};

const CONCEALED_NOTICE: &str = "What arrived in Downloads more than a day ago is left out. Ask \
    for one such file by its path, with a `reason`, or for this folder with request_access.";

/// What a walk met and did not visit. A folder stands for all that is in it.
#[derive(Default)]
pub struct LeftOut {
    /// What the walk's `admit` function refused, and entries of a kind that the walk does not
    /// visit.
    pub skipped: Problems,
    /// What could not be read.
    pub errors: Problems,
    /// Every name that was skipped or could not be read, even beyond the limits of those lists.
    pub names: Vec<String>,
    /// The old downloads that were skipped. They are in none of the lists above, because the caller
    /// may not learn their names.
    pub concealed: Vec<String>,
    /// What matches the caller's patterns, and also `.git` if `.gitignore` files are honoured.
    pub excluded: Vec<String>,
    /// What matches a rule in a `.gitignore` file.
    pub ignored: Vec<String>,
    /// What matches such a rule, but was visited anyway because git tracks it.
    pub tracked: Vec<String>,
    /// The `.gitignore` files whose rules match anything in `ignored` or `tracked`.
    pub ignore_files_in_use: BTreeSet<String>,
    /// The rules of all the `.gitignore` files, or `None` if they are not honoured.
    pub ignores: Option<Ignores>,
}

impl LeftOut {
    /// Returns what to tell the caller, if anything was concealed.
    pub fn concealed_notice(&self) -> Option<&'static str> {
        if self.concealed.is_empty() {
            None
        } else {
            Some(CONCEALED_NOTICE)
        }
    }

    /// Adds to `skipped` one entry for all that was concealed, for a copy that it leaves incomplete.
    pub fn count_concealed_as_skipped(&mut self) {
        if let Some(notice) = self.concealed_notice() {
            self.skipped.add("*", Error::new(Code::NEEDS_APPROVAL, notice));
        }
    }

    pub(super) fn add_skipped(&mut self, name: String, reason: Error) {
        self.skipped.add(&name, reason);
        self.names.push(name);
    }

    pub(super) fn add_error(&mut self, name: String, error: Error) {
        self.errors.add(&name, error);
        self.names.push(name);
    }
}
