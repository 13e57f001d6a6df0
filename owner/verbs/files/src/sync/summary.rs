//! The reply of `sync_dir`: what a sync did, or in a dry run would do.

use adom_protocol::conversation::SyncOrders;
use adom_protocol::{Code, Error};
use adom_transfer::manifest::Manifest;
use adom_transfer::sync::Plan;
use adom_transfer::{EntryState, Problems, Report};
use schemars::JsonSchema;
use serde::Serialize;

const MAX_LISTED_NAMES: usize = 20;

#[derive(Default, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Summary {
    /// How many files and links were copied.
    copied: usize,
    /// Their total size.
    pub bytes: u64,
    /// How many files and links needed no copying.
    unchanged: usize,
    /// How many files, links and folders were removed.
    pub deleted: usize,
    /// How many are only in the destination, and stay since `delete` was not set.
    extra: usize,
    /// The first 20 names that were to be copied, or given a new mode.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    changed: Vec<String>,
    /// The first 20 names that are, or were, only in the destination.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    extra_names: Vec<String>,
    /// The first 20 names that were edited at the destination, and were left as they are.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    conflicts: Vec<String>,
    /// The id to give file_undo, if anything changed.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub id: Option<i64>,
    /// What was not copied, because it is private or is not a file.
    #[serde(skip_serializing_if = "Problems::is_empty")]
    pub skipped: Problems,
    /// What was tried and failed.
    #[serde(skip_serializing_if = "Problems::is_empty")]
    pub errors: Problems,
}

impl Summary {
    /// Fills in the counts and names of what `plan` would do.
    pub fn describe_plan(&mut self, plan: &Plan, source: &Manifest) {
        // The orders are what the destination must do. `clear` lists, for each arriving entry, the
        // names that are in its way. `modes` has the names that need only new permission bits.
        let SyncOrders { copy, clear, remove, modes, .. } = &plan.orders;
        let cleared_count: usize = clear.values().map(Vec::len).sum();
        self.set_copied(copy.iter().filter_map(|name| source.entries.get(name)));
        self.unchanged = plan.count_unchanged(source);
        self.deleted = remove.len() + cleared_count;
        self.extra = plan.extra.len();

        let copied_files = copy.iter().filter(|name| !source.has_folder(name));
        self.changed = first_names(copied_files.chain(modes.keys()));
        self.extra_names = first_names(remove.iter().chain(&plan.extra));
        self.conflicts = first_names(plan.conflicts.iter());
    }

    /// Sets `copied` and `bytes` from the entries that are copied. Folders do not count.
    pub fn set_copied<'a>(&mut self, entries: impl Iterator<Item = &'a EntryState>) {
        self.copied = 0;
        self.bytes = 0;
        for entry in entries {
            if !entry.is_folder() {
                self.copied += 1;
            }
            if let Some(file) = entry.as_file() {
                self.bytes = self.bytes.saturating_add(file.size);
            }
        }
    }

    /// Returns the first error, or else the first conflict, or else the first skipped name.
    pub fn first_problem(&self) -> Option<Error> {
        if let Some(error) = self.errors.first() {
            return Some(error);
        }
        if let Some(name) = self.conflicts.first() {
            return Some(conflict(name));
        }
        // A `Report` turns the first skipped name into an error with a suitable hint.
        let report = Report { skipped: self.skipped.clone(), ..Report::default() };
        report.outcome().err()
    }
}

fn first_names<'a>(names: impl Iterator<Item = &'a String>) -> Vec<String> {
    names.take(MAX_LISTED_NAMES).cloned().collect()
}

fn conflict(name: &str) -> Error {
    let message = format!(
        "{name}: The destination has work there that the source lacks, so it was left as it is."
    );
    let hint = "Merge or move what `conflicts` lists, or add \"overwrite\":true, which keeps it \
                for file_undo.";
    Error::new(Code::CONFLICT, message).hint(hint)
}
