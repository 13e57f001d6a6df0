//! The activity as the window knows it: the numbers of all rows that fit, and the content of those near the view.

use std::collections::HashMap;
use std::ops::Range;

use adom_owner_api::{ActivityFilter, ActivityRow, ActivityRows, Request, SearchResult};
use adom_protocol::Reply;

/// So many of the latest rows are searched again, since a call's outcome comes after its row.
const UNSETTLED_ROWS: i64 = 2000;
const ROWS_BESIDE_THE_VIEW: usize = 40;

#[derive(Default)]
pub struct Feed {
    /// Newest first. `None` until the first search is back.
    pub rows: Option<Vec<i64>>,
    /// `None` for a row that has been pruned.
    pub contents: HashMap<i64, Option<ActivityRow>>,
    /// How many rows have come in at the top since this was last taken.
    pub arrivals: usize,
    filter: Option<ActivityFilter>,
    newest: i64,
    /// What is on its way, by serial: a search above a row, and the content of rows.
    searching: Option<(u64, i64)>,
    fetching: Option<(u64, Vec<i64>)>,
    are_rows_stale: bool,
    are_contents_stale: bool,
}

impl Feed {
    pub fn note_change(&mut self, has_changed: bool) {
        self.are_rows_stale |= has_changed;
        self.are_contents_stale |= has_changed;
    }

    /// Whether the number of rows is about to be learnt anew.
    pub fn is_searching(&self) -> bool {
        self.searching.is_some()
    }

    /// Asks for what is missing or stale, one question of each kind at a time.
    pub fn refresh(
        &mut self,
        filter: &ActivityFilter,
        view: Range<usize>,
        selected: Option<i64>,
        mut ask: impl FnMut(Request) -> u64,
    ) {
        let is_new = self.filter.as_ref() != Some(filter);
        if self.searching.is_none() && (is_new || std::mem::take(&mut self.are_rows_stale)) {
            let after = if is_new {
                0
            } else {
                (self.newest - UNSETTLED_ROWS).max(0)
            };
            self.filter = Some(filter.clone());
            self.searching = Some((
                ask(Request::Search { filter: filter.clone(), after }),
                if is_new { -1 } else { after },
            ));
        }
        let rows = self.rows.iter().flatten().copied();
        let is_missing = rows
            .clone()
            .take(view.end)
            .skip(view.start)
            .any(|row| !self.contents.contains_key(&row));
        if self.fetching.is_none() && (std::mem::take(&mut self.are_contents_stale) || is_missing) {
            let near: Vec<_> = rows
                .take(view.end + ROWS_BESIDE_THE_VIEW)
                .skip(view.start.saturating_sub(ROWS_BESIDE_THE_VIEW))
                .chain(selected)
                .collect();
            self.fetching = Some((ask(Request::Rows(near.clone())), near));
        }
    }

    /// Gives the reply back if it is not to one of these questions.
    pub fn take(&mut self, serial: u64, reply: Reply) -> Option<Reply> {
        if let Some((_, after)) = self.searching.take_if(|(asked, _)| *asked == serial) {
            let SearchResult { mut rows, newest, first } = reply.into_result().ok()?;
            self.contents
                .extend(first.into_iter().map(|logged| (logged.row, Some(logged))));
            self.arrivals += if after < 0 {
                0
            } else {
                rows.iter().take_while(|row| **row > self.newest).count()
            };
            rows.extend(self.rows.iter().flatten().filter(|row| **row <= after));
            (self.rows, self.newest) = (Some(rows), newest);
        } else if let Some((_, asked)) = self.fetching.take_if(|(asked, _)| *asked == serial) {
            self.contents
                .retain(|row, _| self.newest - row < ROWS_BESIDE_THE_VIEW as i64);
            self.contents.extend(asked.into_iter().map(|row| (row, None)));
            self.contents.extend(
                reply
                    .into_result::<ActivityRows>()
                    .ok()?
                    .rows
                    .into_iter()
                    .map(|logged| (logged.row, Some(logged))),
            );
        } else {
            return Some(reply);
        }
        None
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Answers whatever the feed asks from a record of `count` rows, and gives the most that it asked for at once.
    fn serve(feed: &mut Feed, filter: &ActivityFilter, count: i64) -> usize {
        let mut replies = Vec::new();
        feed.refresh(filter, 50_000..50_020, None, |request| {
            replies.push(match request {
                Request::Search { after, .. } => (
                    (count - after) as usize,
                    Reply::of(SearchResult {
                        rows: (after + 1..=count).rev().collect(),
                        newest: count,
                        first: Vec::new(),
                    }),
                ),
                Request::Rows(rows) => (rows.len(), Reply::of(ActivityRows { rows: Vec::new() })),
                other => panic!("{other:?}"),
            });
            replies.len() as u64
        });
        (1..)
            .zip(replies)
            .map(|(serial, (size, reply))| {
                feed.take(serial, reply).map_or(size, |_| panic!("unclaimed"))
            })
            .max()
            .unwrap_or(0)
    }

    #[test]
    fn a_long_record_is_read_once_and_then_only_near_its_top_and_the_view() {
        let (mut feed, filter) = (Feed::default(), ActivityFilter::default());
        assert_eq!([(); 3].map(|()| serve(&mut feed, &filter, 100_000)), [100_000, 100, 0]);
        feed.note_change(true);
        assert_eq!((serve(&mut feed, &filter, 100_003), feed.arrivals), (2003, 3));
        assert!(feed.rows.unwrap().into_iter().eq((1..=100_003).rev()));
    }
}
