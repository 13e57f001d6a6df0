//! Keeping a long list's answer small.

use adom_protocol::args::OneOrMany;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use wildmatch::WildMatch;

const DEFAULT_LIMIT: usize = 50;
const MAX_LIMIT: usize = 2000;

/// To be flattened into a verb's arguments.
#[derive(Clone, Copy, Debug, Default, Deserialize, JsonSchema)]
pub struct Paging {
    /// Rows to pass over.
    #[serde(default)]
    pub offset: usize,
    /// Default 50, at most 2000.
    pub limit: Option<usize>,
}

/// To be flattened into its result.
#[derive(Clone, Copy, Debug, Default, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Page {
    /// Rows that fit, on all pages.
    pub total: usize,
    /// The `offset` of the next page, if there is one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub next_offset: Option<usize>,
}

impl Paging {
    pub fn take<T>(self, rows: impl IntoIterator<Item = T>) -> (Vec<T>, Page) {
        let (limit, mut total) = (self.limit.unwrap_or(DEFAULT_LIMIT).min(MAX_LIMIT), 0);
        let wanted = self.offset..self.offset.saturating_add(limit);
        let counted = rows.into_iter().inspect(|_| total += 1).enumerate();
        let kept = counted
            .filter(|(at, _)| wanted.contains(at))
            .map(|(_, row)| row)
            .collect();
        (kept, Page { total, next_offset: Some(wanted.end).filter(|next| *next < total) })
    }
}

/// Names, with `*` and `?`, in any letter case. With none, everything fits.
#[derive(Debug, Default)]
pub struct Patterns(Vec<WildMatch>);

impl Patterns {
    pub fn new(given: Option<OneOrMany<String>>) -> Self {
        Self(
            given
                .into_iter()
                .flat_map(OneOrMany::into_vec)
                .map(|name| WildMatch::new_case_insensitive(&name))
                .collect(),
        )
    }

    pub fn are_given(&self) -> bool {
        !self.0.is_empty()
    }

    pub fn fit(&self, name: &str) -> bool {
        self.0.is_empty() || self.0.iter().any(|pattern| pattern.matches(name))
    }

    pub fn fit_any<S: AsRef<str>>(&self, names: impl IntoIterator<Item = S>) -> bool {
        self.0.is_empty() || names.into_iter().any(|name| self.fit(name.as_ref()))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn following_next_offset_gives_every_row_once() {
        for count in [0, 6, 7] {
            let (mut seen, mut next) = (Vec::new(), Some(0));
            while let Some(offset) = next {
                let (rows, page) = Paging { offset, limit: Some(3) }.take(0..count);
                assert_eq!(page.total, count);
                seen.extend(rows);
                next = page.next_offset;
            }
            assert_eq!(seen, Vec::from_iter(0..count));
        }
        assert!(Paging { offset: usize::MAX, limit: None }.take(0..3).0.is_empty());
    }
}
