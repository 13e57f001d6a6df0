//! The window's copy of the activity log.
//!
//! The log can have 100,000 rows. So the window keeps the ids of all rows that match the filter,
//! and the content of only those near the view.
//!
//! A *search* asks the daemon for the ids, and a *fetch* for the contents. Each request has a
//! serial number, which its reply carries.

use std::collections::HashMap;
use std::ops::Range;

use adom_log::LogError;
use adom_owner_api::{ActivityFilter, ActivityRow, ActivityRows, Request, SearchResult};
use adom_protocol::Reply;

/// This many of the latest rows are searched again after a change. A call's outcome is written
/// later than its row, and the outcome may decide whether the row matches.
const RECHECKED_ROWS: i64 = 2000;
/// This many rows above and below the view are fetched too, so that scrolling shows no gaps.
const PREFETCHED_ROWS: usize = 40;

#[derive(Default)]
pub struct ActivityCache {
    /// The filter of the last search.
    filter: Option<ActivityFilter>,
    /// The ids of the matching rows, newest first. It is `None` until the first search is back.
    ids: Option<Vec<i64>>,
    /// The rows' contents, by id. A row that has been pruned from the log has `None`.
    rows: HashMap<i64, Option<ActivityRow>>,
    /// The highest id in the whole log, as of the last search.
    newest_id: i64,
    /// How many rows have come in at the top since the panel last asked.
    new_row_count: usize,
    pending_search: Option<PendingSearch>,
    pending_fetch: Option<PendingFetch>,
    are_ids_stale: bool,
    are_rows_stale: bool,
}

/// A request for the ids of the matching rows, whose reply is on its way.
struct PendingSearch {
    serial: u64,
    /// Only rows with a higher id than this are searched. With `None`, the whole log is.
    after: Option<i64>,
}

/// A request for the contents of some rows, whose reply is on its way.
struct PendingFetch {
    serial: u64,
    ids: Vec<i64>,
}

impl ActivityCache {
    /// Returns the ids of the matching rows, newest first.
    pub fn ids(&self) -> &[i64] {
        self.ids.as_deref().unwrap_or_default()
    }

    /// Returns the ids at these positions of the list, as far as the list goes.
    pub fn ids_at(&self, positions: Range<usize>) -> &[i64] {
        let ids = self.ids();
        let end = positions.end.min(ids.len());
        ids.get(positions.start..end).unwrap_or_default()
    }

    /// Returns a row's content, if it has been fetched.
    pub fn row(&self, id: i64) -> Option<&ActivityRow> {
        self.rows.get(&id)?.as_ref()
    }

    /// Says whether a search has come back, and found nothing.
    pub fn has_no_matches(&self) -> bool {
        self.ids.as_ref().is_some_and(Vec::is_empty)
    }

    /// Says whether a search is awaiting its reply, so that the number of rows may be about to
    /// change.
    pub fn is_searching(&self) -> bool {
        self.pending_search.is_some()
    }

    /// Returns how many rows have come in at the top since this was last called.
    pub fn take_new_row_count(&mut self) -> usize {
        std::mem::take(&mut self.new_row_count)
    }

    /// Notes that the log may have changed.
    pub fn mark_stale(&mut self) {
        self.are_ids_stale = true;
        self.are_rows_stale = true;
    }

    /// Asks for whatever is missing or stale, with at most one request of each kind on its way.
    ///
    /// `send` sends a request and returns its serial number.
    pub fn refresh(
        &mut self,
        filter: &ActivityFilter,
        in_view: Range<usize>,
        selected: Option<i64>,
        mut send: impl FnMut(Request) -> u64,
    ) {
        if self.pending_search.is_none() {
            self.search_if_needed(filter, &mut send);
        }
        if self.pending_fetch.is_none() {
            self.fetch_if_needed(in_view, selected, &mut send);
        }
    }

    fn search_if_needed(&mut self, filter: &ActivityFilter, send: impl FnOnce(Request) -> u64) {
        // For a new filter, the whole log is searched. After a change to the log, only the latest
        // rows are searched.
        let is_new_filter = self.filter.as_ref() != Some(filter);
        let after = if is_new_filter {
            None
        } else if self.are_ids_stale {
            self.are_ids_stale = false;
            Some((self.newest_id - RECHECKED_ROWS).max(0))
        } else {
            return;
        };
        self.filter = Some(filter.clone());
        let serial = send(Request::Search { filter: filter.clone(), after: after.unwrap_or(0) });
        self.pending_search = Some(PendingSearch { serial, after });
    }

    fn fetch_if_needed(
        &mut self,
        in_view: Range<usize>,
        selected: Option<i64>,
        send: impl FnOnce(Request) -> u64,
    ) {
        let has_gap = self
            .ids_at(in_view.clone())
            .iter()
            .any(|id| !self.rows.contains_key(id));
        if !has_gap && !self.are_rows_stale {
            return;
        }
        self.are_rows_stale = false;

        let first = in_view.start.saturating_sub(PREFETCHED_ROWS);
        let mut ids = self.ids_at(first..in_view.end + PREFETCHED_ROWS).to_vec();
        ids.extend(selected);
        let serial = send(Request::Rows(ids.clone()));
        self.pending_fetch = Some(PendingFetch { serial, ids });
    }

    /// Says whether the reply with this serial number is to one of the cache's requests.
    pub fn awaits(&self, serial: u64) -> bool {
        let is_search = self
            .pending_search
            .as_ref()
            .is_some_and(|search| search.serial == serial);
        let is_fetch = self
            .pending_fetch
            .as_ref()
            .is_some_and(|fetch| fetch.serial == serial);
        is_search || is_fetch
    }

    /// Takes in a reply that the cache [`awaits`](Self::awaits).
    pub fn receive(&mut self, serial: u64, reply: Reply) {
        let search = self.pending_search.take_if(|search| search.serial == serial);
        if let Some(search) = search {
            self.receive_search(&search, reply);
        } else if let Some(fetch) = self.pending_fetch.take() {
            self.receive_rows(fetch, reply);
        }
    }

    fn receive_search(&mut self, search: &PendingSearch, reply: Reply) {
        let result = reply
            .into_result::<SearchResult>()
            .or_warn("cannot search the activity");
        let Some(result) = result else { return };
        // The reply brings the content of its first few rows, so that a new row is never blank.
        let first_matches = result.first;
        self.keep(first_matches);

        let mut ids = result.rows;
        // A search of only the latest rows says nothing of the older ones, so those ids are kept.
        if let Some(after) = search.after {
            let new_ids = ids.iter().take_while(|id| **id > self.newest_id);
            self.new_row_count += new_ids.count();
            let not_searched = self.ids().iter().filter(|id| **id <= after);
            ids.extend(not_searched);
        }
        self.ids = Some(ids);
        self.newest_id = result.newest;
    }

    fn receive_rows(&mut self, fetch: PendingFetch, reply: Reply) {
        // The contents from earlier fetches are dropped. Only the newest rows stay, so that going
        // back to the top shows them at once.
        let newest_dropped_id = self.newest_id - PREFETCHED_ROWS as i64;
        self.rows.retain(|id, _| *id > newest_dropped_id);

        // Every requested row is first marked as pruned, and the reply then overwrites those that
        // still exist. So a pruned row does not count as a gap that needs another fetch.
        for id in fetch.ids {
            self.rows.insert(id, None);
        }
        let result = reply
            .into_result::<ActivityRows>()
            .or_warn("cannot read the activity");
        if let Some(result) = result {
            self.keep(result.rows);
        }
    }

    fn keep(&mut self, rows: Vec<ActivityRow>) {
        for row in rows {
            self.rows.insert(row.row, Some(row));
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const IN_VIEW: Range<usize> = 50_000..50_020;

    /// Refreshes the cache once, and answers its requests from a log of `log_length` rows.
    ///
    /// Returns how many rows its largest request covered.
    fn refresh(cache: &mut ActivityCache, log_length: i64) -> usize {
        let mut requests = Vec::new();
        cache.refresh(&ActivityFilter::default(), IN_VIEW, None, |request| {
            requests.push(request);
            requests.len() as u64
        });

        let mut largest = 0;
        for (serial, request) in (1..).zip(requests) {
            let reply = match request {
                Request::Search { after, .. } => {
                    let rows: Vec<_> = (after + 1..=log_length).rev().collect();
                    largest = largest.max(rows.len());
                    Reply::of(SearchResult { rows, newest: log_length, first: Vec::new() })
                }
                Request::Rows(ids) => {
                    largest = largest.max(ids.len());
                    Reply::of(ActivityRows { rows: Vec::new() })
                }
                other => panic!("{other:?}"),
            };
            assert!(cache.awaits(serial));
            cache.receive(serial, reply);
        }
        largest
    }

    #[test]
    fn a_long_log_is_read_once_and_then_only_near_its_top_and_the_view() {
        let mut cache = ActivityCache::default();
        assert_eq!(refresh(&mut cache, 100_000), 100_000, "all the ids");
        let near_view = IN_VIEW.len() + 2 * PREFETCHED_ROWS;
        assert_eq!(refresh(&mut cache, 100_000), near_view, "the rows near the view");
        assert_eq!(refresh(&mut cache, 100_000), 0);

        cache.mark_stale();
        // The log has grown by three rows.
        assert_eq!(refresh(&mut cache, 100_003), RECHECKED_ROWS as usize + 3);
        assert_eq!(cache.take_new_row_count(), 3);
        assert!(cache.ids().iter().copied().eq((1..=100_003).rev()));
    }
}
