//! What a transfer tells the agent: a line for each thing that it named, and for each that went wrong.

use adom_os::path_text;
use adom_protocol::{Code, Error, Result};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{Checked, path_under};

const MAX_LISTED: usize = 50;

/// A file, or a folder with all that was in it.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Moved {
    pub name: String,
    pub path: String,
    pub size: u64,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub sha256: Option<String>,
    /// The size in MiB, rounded up.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub chunks: Option<u64>,
    /// For a folder.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub file_count: Option<u64>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Problem {
    pub path: String,
    #[schemars(with = "String")]
    pub error_code: Code,
    pub error: String,
}

/// The first problems. When there are too many to list, the last entry says so.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(transparent)]
#[schemars(with = "Vec<Problem>")]
pub struct Problems {
    listed: Vec<Problem>,
    #[serde(skip)]
    unlisted: u64,
}

impl Problems {
    pub fn add(&mut self, path: impl Into<String>, error: Error) {
        if self.listed.len() < MAX_LISTED {
            return self.listed.push(Problem {
                path: path.into(),
                error_code: error.code,
                error: error.message,
            });
        }
        self.unlisted += 1;
        self.listed.truncate(MAX_LISTED);
        let error = format!("{} more are not listed.", self.unlisted);
        self.listed
            .push(Problem { path: "…".into(), error_code: Code::TRUNCATED, error });
    }

    pub fn extend(&mut self, other: Self) {
        self.unlisted += other.unlisted.saturating_sub(1);
        // Both ends of a transfer may report the same file.
        let is_new = |problem: &Problem| !self.listed.contains(problem);
        for problem in other.listed.into_iter().filter(is_new).collect::<Vec<_>>() {
            self.add(problem.path, Error::new(problem.error_code, problem.error));
        }
    }

    /// The same problems, with their paths put under a folder.
    #[must_use]
    pub fn under(mut self, folder: &str) -> Self {
        for problem in self.listed.iter_mut().take(MAX_LISTED) {
            problem.path = format!("{folder}/{}", problem.path);
        }
        self
    }

    pub fn is_empty(&self) -> bool {
        self.listed.is_empty()
    }

    pub fn first(&self) -> Option<Error> {
        let first = self.listed.first()?;
        let others = if self.listed.len() > 1 {
            " There are other errors too."
        } else {
            ""
        };
        Some(Error::new(
            first.error_code.clone(),
            format!("{}: {}.{others}", first.path, first.error.trim_end_matches('.')),
        ))
    }

    /// Just their paths, where the reason goes without saying.
    pub fn paths(&self) -> Vec<String> {
        self.listed.iter().map(|problem| problem.path.clone()).collect()
    }

    pub fn iter(&self) -> impl Iterator<Item = &Problem> {
        self.listed.iter()
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Report {
    /// What arrived.
    #[serde(default)]
    pub files: Vec<Moved>,
    /// What was tried and failed.
    #[serde(default)]
    pub errors: Problems,
    /// What was left out of a folder, because it is private or cannot travel.
    #[serde(default, skip_serializing_if = "Problems::is_empty")]
    pub skipped: Problems,
}

impl Report {
    /// Counts a file toward the top-level item that it belongs to. Items must come in order.
    pub fn count_file(&mut self, name: &str, content: &Checked) {
        let Some(item) = self.top_level_item(name) else { return };
        item.size += content.size;
        if item.name == name {
            item.sha256 = Some(content.sha256.clone());
            item.chunks = Some(content.size.div_ceil(1 << 20));
        } else {
            *item.file_count.get_or_insert(0) += 1;
        }
    }

    /// Counts a link, as a file that has no content.
    pub fn count_link(&mut self, name: &str) {
        let Some(item) = self.top_level_item(name) else { return };
        if item.name != name {
            *item.file_count.get_or_insert(0) += 1;
        }
    }

    pub fn count_folder(&mut self, name: &str) {
        if let Some(item) = self.top_level_item(name) {
            item.file_count.get_or_insert(0);
        }
    }

    fn top_level_item(&mut self, name: &str) -> Option<&mut Moved> {
        let top = name.split('/').next().unwrap_or(name);
        if self.files.last().is_none_or(|last| last.name != top) {
            self.files.push(Moved { name: top.to_owned(), ..Moved::default() });
        }
        self.files.last_mut()
    }

    /// Counts the files and links, and not the folders.
    pub fn file_count(&self) -> u64 {
        self.files.iter().map(|moved| moved.file_count.unwrap_or(1)).sum()
    }

    /// Fills in where each item was saved.
    pub fn saved_in(&mut self, folder: &std::path::Path) {
        for moved in &mut self.files {
            moved.path = path_text::to_text(path_under(folder, &moved.name));
        }
    }

    /// Gives the report if everything arrived, and otherwise [`Self::outcome`] with the report beside it.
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
        if error.code == Code::NEEDS_APPROVAL {
            return Err(error.hint(
                "Leave out what `skipped` lists with `exclude`, or name it in request_access.",
            ));
        }
        Err(error.hint("Leave out what `skipped` lists with `exclude`."))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn long_lists_are_cut_and_say_by_how_much() {
        let [mut first, mut second] = [(); 2].map(|()| Problems::default());
        (0..10).for_each(|_| first.add("a", Error::invalid("no")));
        (0..70).for_each(|_| second.add("b", Error::invalid("no")));
        first.extend(second);
        assert_eq!(first.iter().count(), MAX_LISTED + 1);
        assert_eq!(first.iter().last().unwrap().error, "30 more are not listed.");
    }
}
