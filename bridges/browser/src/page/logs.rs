//! The console messages and the requests that a tab remembers.

use std::collections::VecDeque;

use schemars::JsonSchema;
use serde::Serialize;

const MAX_ENTRIES: usize = 1000;

/// A message in a page's console.
#[derive(Clone, Serialize, JsonSchema)]
pub struct ConsoleMessage {
    /// Its kind, such as log, warning or error.
    pub level: String,
    /// What it says.
    pub text: String,
}

/// A request that a page has made.
#[derive(Clone, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct LoggedRequest {
    /// The id with which its response can be read.
    pub request_id: String,
    /// The HTTP method.
    pub method: String,
    /// The address asked for.
    pub url: String,
    /// What it is for, such as Document or Fetch.
    #[serde(rename = "type")]
    pub resource_type: String,
    /// The response's HTTP status, once there is one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub status: Option<u64>,
    /// Why it failed, if it did.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub error: Option<String>,
    /// The protocol session of the frame that made it, which holds its response.
    #[serde(skip)]
    pub cdp_session: String,
}

/// A log that keeps only its latest entries.
pub struct RecentEntries<T> {
    /// The entries that are kept, oldest first.
    pub entries: VecDeque<T>,
    /// How many older entries have been dropped.
    pub dropped_count: usize,
}

impl<T> Default for RecentEntries<T> {
    fn default() -> Self {
        Self { entries: VecDeque::new(), dropped_count: 0 }
    }
}

impl<T> RecentEntries<T> {
    /// Adds an entry, and drops the oldest if the log is full.
    pub fn push(&mut self, entry: T) {
        if self.entries.len() == MAX_ENTRIES {
            self.entries.pop_front();
            self.dropped_count += 1;
        }
        self.entries.push_back(entry);
    }

    /// Returns how many entries there have ever been.
    pub fn total_count(&self) -> usize {
        self.dropped_count + self.entries.len()
    }
}
