//! Paging and filtering, so that a verb which lists things can keep its result small.

use adom_os::wildcard::Wildcard;
use adom_protocol::args::OneOrMany;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

const DEFAULT_LIMIT: usize = 50;
const MAX_LIMIT: usize = 2000;

/// The arguments that choose a page of rows. Flatten it into the verb's arguments.
#[derive(Clone, Copy, Debug, Default, Deserialize, JsonSchema)]
pub struct Paging {
    /// How many rows to skip.
    #[serde(default)]
    pub offset: usize,
    /// How many rows to return. Default 50, at most 2000.
    pub limit: Option<usize>,
}

/// The result fields that place a page among all rows. Flatten it into the verb's result.
#[derive(Clone, Copy, Debug, Default, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Page {
    /// How many rows match, on all pages.
    pub total: usize,
    /// The `offset` of the next page, if there is one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub next_offset: Option<usize>,
}

impl Paging {
    /// Returns the rows of the chosen page, and that page's place among all `rows`.
    pub fn take<T>(self, rows: impl IntoIterator<Item = T>) -> (Vec<T>, Page) {
        let limit = self.limit.unwrap_or(DEFAULT_LIMIT).min(MAX_LIMIT);
        let end = self.offset.saturating_add(limit);

        let mut page_rows = Vec::new();
        let mut total = 0;
        for row in rows {
            let row_index = total;
            if (self.offset..end).contains(&row_index) {
                page_rows.push(row);
            }
            total += 1;
        }

        let next_offset = if end < total { Some(end) } else { None };
        (page_rows, Page { total, next_offset })
    }
}

/// A filter on names, made of patterns with `*` and `?` in which letter case does not matter.
///
/// A filter with no patterns lets every name through.
#[derive(Debug, Default)]
pub struct Patterns {
    wildcards: Vec<Wildcard>,
}

impl Patterns {
    /// Makes a filter from an optional argument that holds one pattern or several.
    pub fn new(argument: Option<OneOrMany<String>>) -> Self {
        let patterns = argument.map(OneOrMany::into_vec).unwrap_or_default();
        let wildcards = patterns.iter().map(|pattern| Wildcard::ignoring_case(pattern));
        Self { wildcards: wildcards.collect() }
    }

    /// Says whether the caller gave any pattern.
    pub fn are_given(&self) -> bool {
        !self.wildcards.is_empty()
    }

    /// Says whether the filter lets `name` through.
    pub fn matches(&self, name: &str) -> bool {
        self.wildcards.is_empty() || self.wildcards.iter().any(|pattern| pattern.matches(name))
    }

    /// Says whether the filter lets a thing with several `names` through. One match is enough.
    pub fn matches_any<S: AsRef<str>>(&self, names: impl IntoIterator<Item = S>) -> bool {
        self.wildcards.is_empty() || names.into_iter().any(|name| self.matches(name.as_ref()))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn following_next_offset_gives_every_row_once() {
        const PAGE_SIZE: usize = 3;

        for row_count in [0, 2 * PAGE_SIZE, 2 * PAGE_SIZE + 1] {
            let mut seen = Vec::new();
            let mut next_offset = Some(0);
            while let Some(offset) = next_offset {
                let (rows, page) = Paging { offset, limit: Some(PAGE_SIZE) }.take(0..row_count);
                assert_eq!(page.total, row_count);
                seen.extend(rows);
                next_offset = page.next_offset;
            }
            assert_eq!(seen, (0..row_count).collect::<Vec<_>>());
        }
    }

    #[test]
    fn the_largest_offset_gives_no_rows() {
        let (rows, _) = Paging { offset: usize::MAX, limit: None }.take(0..3);
        assert!(rows.is_empty());
    }
}
