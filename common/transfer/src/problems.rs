//! A bounded list of the paths that an operation could not handle, each with the reason.

use adom_protocol::{Code, Error};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

const MAX_LISTED: usize = 50;

/// A path that could not be handled.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Problem {
    /// The file or folder.
    pub path: String,
    /// The error's code.
    #[schemars(with = "String")]
    pub error_code: Code,
    /// What went wrong.
    pub error: String,
}

/// The first problems. When there are too many to list, the last entry says so.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(transparent)]
#[schemars(with = "Vec<Problem>")]
pub struct Problems {
    // Up to `MAX_LISTED` problems. If there were more, they are followed by a *summary*, which is
    // an entry that says how many are not listed.
    listed: Vec<Problem>,
    #[serde(skip)]
    unlisted_count: u64,
}

impl Problems {
    /// Adds a problem, or only counts it if the list is full.
    pub fn add(&mut self, path: impl Into<String>, error: Error) {
        if self.listed.len() < MAX_LISTED {
            let Error { code, message, .. } = error;
            self.listed
                .push(Problem { path: path.into(), error_code: code, error: message });
            return;
        }

        // The old summary, if there is one, is replaced by one with the new count.
        self.unlisted_count += 1;
        self.listed.truncate(MAX_LISTED);
        self.listed.push(Problem {
            path: "…".into(),
            error_code: Code::TRUNCATED,
            error: format!("{} more are not listed.", self.unlisted_count),
        });
    }

    /// Adds the problems of `other` that are not here already.
    pub fn extend(&mut self, other: Self) {
        // If `other` has a summary, the loop below counts that summary as one unlisted problem.
        let counted_by_loop = u64::from(other.unlisted_count > 0);
        self.unlisted_count += other.unlisted_count - counted_by_loop;

        // Both ends of a transfer may report the same file.
        let mut new_problems = other.listed;
        new_problems.retain(|problem| !self.listed.contains(problem));
        for problem in new_problems {
            self.add(problem.path, Error::new(problem.error_code, problem.error));
        }
    }

    /// Returns the same problems, with `folder` put in front of their paths.
    #[must_use]
    pub fn under(mut self, folder: &str) -> Self {
        // This stops before the summary, which has no real path.
        for problem in self.listed.iter_mut().take(MAX_LISTED) {
            problem.path = format!("{folder}/{}", problem.path);
        }
        self
    }

    /// Says whether nothing has gone wrong.
    pub fn is_empty(&self) -> bool {
        self.listed.is_empty()
    }

    /// Returns the first problem as an error, whose message says if there are others.
    pub fn first(&self) -> Option<Error> {
        let first = self.listed.first()?;
        let mut message = format!("{}: {}.", first.path, first.error.trim_end_matches('.'));
        if self.listed.len() > 1 {
            message.push_str(" There are other errors too.");
        }
        Some(Error::new(first.error_code.clone(), message))
    }

    /// Returns only the paths, for a list in which the reason is always the same.
    pub fn paths(&self) -> Vec<String> {
        self.listed.iter().map(|problem| problem.path.clone()).collect()
    }

    /// Yields the listed problems in the order in which they were added.
    pub fn iter(&self) -> impl Iterator<Item = &Problem> {
        self.listed.iter()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn repeated(path: &str, count: usize) -> Problems {
        let mut problems = Problems::default();
        for _ in 0..count {
            problems.add(path, Error::invalid("no"));
        }
        problems
    }

    #[test]
    fn long_lists_are_cut_and_say_by_how_much() {
        let mut problems = repeated("a", 10);
        // With the 10 above, that is 30 more than can be listed.
        problems.extend(repeated("b", MAX_LISTED + 20));

        assert_eq!(problems.iter().count(), MAX_LISTED + 1);
        assert_eq!(problems.iter().last().unwrap().error, "30 more are not listed.");
    }
}
