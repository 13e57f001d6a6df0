//! What a transfer tells the agent: an entry for each path that it named, and for each problem.

use std::path::Path;

use adom_os::path_text;
use adom_protocol::{Code, Result};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{Checksum, Problems, path_under};

const MIB: u64 = 1 << 20;

/// A file that was transferred, or a folder with all that was in it.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct TransferredItem {
    /// The name that it was saved under.
    pub name: String,
    /// The full path at which it was saved.
    pub path: String,
    /// The size in bytes, which for a folder is the total of its files.
    pub size: u64,
    /// A file's SHA-256 hash.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub sha256: Option<String>,
    /// A file's size in MiB, rounded up.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub chunks: Option<u64>,
    /// How many files and links a folder holds.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub file_count: Option<u64>,
}

impl TransferredItem {
    fn count_file_inside(&mut self) {
        self.file_count = Some(self.file_count.unwrap_or(0) + 1);
    }
}

/// How a transfer went.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[schemars(description = "")]
pub struct Report {
    /// The files and folders that arrived.
    #[serde(default)]
    pub files: Vec<TransferredItem>,
    /// What was tried and failed.
    #[serde(default)]
    pub errors: Problems,
    /// What was left out of a folder, because it is private or cannot be copied.
    #[serde(default, skip_serializing_if = "Problems::is_empty")]
    pub skipped: Problems,
}

impl Report {
    /// Counts a file toward the top-level item that it belongs to, which for `a/b/c` is `a`.
    ///
    /// Everything in one item must be counted before the next item begins.
    pub fn count_file(&mut self, name: &str, checksum: &Checksum) {
        let item = self.top_level_item(name);
        item.size += checksum.size;
        let is_top_level = item.name == name;
        if is_top_level {
            item.sha256 = Some(checksum.sha256.clone());
            item.chunks = Some(checksum.size.div_ceil(MIB));
        } else {
            item.count_file_inside();
        }
    }

    /// Counts a link, as a file that has no content.
    pub fn count_link(&mut self, name: &str) {
        let item = self.top_level_item(name);
        let is_top_level = item.name == name;
        if !is_top_level {
            item.count_file_inside();
        }
    }

    /// Notes a folder, so that it is listed even if it stays empty.
    pub fn count_folder(&mut self, name: &str) {
        let item = self.top_level_item(name);
        item.file_count.get_or_insert(0);
    }

    /// Returns the item for the first part of `name`. Items are counted one after another, so it is
    /// either the last item in the list or a new one.
    fn top_level_item(&mut self, name: &str) -> &mut TransferredItem {
        let top_name = name.split('/').next().unwrap_or(name);
        let is_latest = self.files.last().is_some_and(|item| item.name == top_name);
        if !is_latest {
            let name = top_name.to_owned();
            self.files
                .push(TransferredItem { name, ..TransferredItem::default() });
        }
        let last_index = self.files.len() - 1;
        &mut self.files[last_index]
    }

    /// Returns how many files and links arrived, at any depth.
    pub fn file_count(&self) -> u64 {
        // An item without a count is itself one file or link.
        self.files.iter().map(|item| item.file_count.unwrap_or(1)).sum()
    }

    /// Fills in each item's path, given the folder that they were all saved in.
    pub fn saved_in(&mut self, folder: &Path) {
        for item in &mut self.files {
            item.path = path_text::to_text(path_under(folder, &item.name));
        }
    }

    /// Returns the report if everything arrived, and otherwise an error that carries the report.
    pub fn into_result(self) -> Result<Self> {
        match self.outcome() {
            Ok(()) => Ok(self),
            Err(error) => Err(error.with_all(&self)),
        }
    }

    /// Fails unless everything arrived. The first problem stands for the whole call.
    pub fn outcome(&self) -> Result<()> {
        if let Some(error) = self.errors.first() {
            return Err(error);
        }
        let Some(error) = self.skipped.first() else { return Ok(()) };
        let hint = if error.code == Code::NEEDS_APPROVAL {
            "Leave out what `skipped` lists with `exclude`, or name it in request_access."
        } else {
            "Leave out what `skipped` lists with `exclude`."
        };
        Err(error.hint(hint))
    }
}
