//! Searching for a pattern in output that arrives a chunk at a time.
//!
//! A *cursor* is a position in a job's output: the number of bytes that came before it. The
//! *window* is the latest part of the output, which is what is searched.

use std::borrow::Cow;

use adom_protocol::text::clipped;
use regex::Regex;

use crate::utf8;

/// How much old output is searched again with each chunk, which limits the length of a match.
const OVERLAP_BYTES: usize = 512 << 10;
/// How much of a long line is shown before the match.
const MAX_BYTES_BEFORE_MATCH: usize = 200;
const MAX_LINE_LENGTH: usize = 500;

/// What to do with a terminal's escape sequences and carriage returns.
#[derive(Clone, Copy, PartialEq)]
pub enum Escapes {
    Keep,
    Strip,
}

/// Converts a job's output to text.
pub fn to_text(bytes: &[u8], escapes: Escapes) -> Cow<'_, str> {
    let text = String::from_utf8_lossy(bytes);
    if escapes == Escapes::Keep {
        return text;
    }
    let stripped = anstream::adapter::strip_str(&text).to_string();
    stripped.replace('\r', "").into()
}

/// A search for one pattern, with the output that it has lately been given.
pub struct Scanner {
    pattern: Regex,
    escapes: Escapes,
    /// The latest output, as bytes, since a chunk may end inside a character or an escape sequence.
    window: Vec<u8>,
    /// The cursor of the window's first byte.
    window_start: u64,
    /// Whether older output has left the window. If so, the search skips the window's first
    /// character, so that `^` does not take the cut for the start of a line.
    is_cut: bool,
}

/// A place where the pattern matched.
#[derive(Debug, PartialEq)]
pub struct Match {
    /// The lines that hold the match, shortened if they are long.
    pub line: String,
    /// The cursor after the last of those lines.
    pub end: u64,
    /// Whether the match reaches the end of an unfinished line, so that more output could undo it.
    pub is_tentative: bool,
}

impl Scanner {
    /// Starts a search of the output from `cursor` on.
    pub fn new(pattern: Regex, escapes: Escapes, cursor: u64) -> Self {
        Self {
            pattern,
            escapes,
            window: Vec::new(),
            window_start: cursor,
            is_cut: false,
        }
    }

    /// Takes the next chunk, and returns the first match in it or in the output shortly before it.
    pub fn scan(&mut self, chunk: &[u8]) -> Option<Match> {
        self.drop_oldest();
        self.window.extend_from_slice(chunk);
        let text = to_text(&self.window, self.escapes);
        let search_start = if self.is_cut { text.ceil_char_boundary(1) } else { 0 };
        let found = self.pattern.find_at(&text, search_start)?;

        let ends_line = found.as_str().ends_with('\n');
        let line_end = if ends_line {
            found.end() - 1
        } else {
            end_of_line(&text, found.end())
        };
        let line_start = start_of_line(&text, found.start());
        let earliest_shown = found.start().saturating_sub(MAX_BYTES_BEFORE_MATCH);
        let shown_start = text.ceil_char_boundary(line_start.max(earliest_shown));
        let line = text[shown_start..line_end].trim_end_matches('\r');

        // Positions in `text` differ from those in the window's bytes, but both have the same line
        // feeds. So the line is found in the bytes by its index.
        let line_index = text[..line_end].matches('\n').count();
        // A replacement character at the end may be a character that has only partly arrived.
        let is_at_end = matches!(&text[found.end()..], "" | "\u{fffd}");
        Some(Match {
            line: clipped(line, MAX_LINE_LENGTH),
            end: self.cursor_after_line(line_index),
            is_tentative: is_at_end && !ends_line,
        })
    }

    /// Returns at most `max_bytes` that end at the cursor `end`, and begin with a whole character.
    pub fn output_before(&self, end: u64, max_bytes: usize) -> &[u8] {
        let end_index = (end - self.window_start) as usize;
        let bytes = &self.window[end_index.saturating_sub(max_bytes)..end_index];
        &bytes[utf8::leading_continuation_bytes(bytes)..]
    }

    fn cursor_after_line(&self, line_index: usize) -> u64 {
        let end_index = match memchr::memchr_iter(b'\n', &self.window).nth(line_index) {
            Some(line_feed) => line_feed + 1,
            None => self.window.len(),
        };
        self.window_start + end_index as u64
    }

    /// Shrinks the window to about [`OVERLAP_BYTES`].
    ///
    /// It cuts at a line feed, because a line feed is never inside a character or an escape
    /// sequence. If that would leave twice `OVERLAP_BYTES` or more, it cuts within the line.
    fn drop_oldest(&mut self) {
        if self.window.len() <= OVERLAP_BYTES {
            return;
        }
        let surplus = self.window.len() - OVERLAP_BYTES;
        let last_line_feed = memchr::memrchr(b'\n', &self.window[..surplus]).unwrap_or(0);
        let extra_bytes_kept = surplus - last_line_feed;
        let is_line_too_long = extra_bytes_kept >= OVERLAP_BYTES;
        let cut = if is_line_too_long { surplus } else { last_line_feed };
        if cut == 0 {
            return;
        }
        self.window.drain(..cut);
        self.window_start += cut as u64;
        self.is_cut = true;
    }
}

fn start_of_line(text: &str, position: usize) -> usize {
    match text[..position].rfind('\n') {
        Some(line_feed) => line_feed + 1,
        None => 0,
    }
}

fn end_of_line(text: &str, position: usize) -> usize {
    match text[position..].find('\n') {
        Some(distance) => position + distance,
        None => text.len(),
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::{Config, RngSeed};

    use super::*;

    fn scanner(pattern: &str, escapes: Escapes) -> Scanner {
        // As for `waitFor`, `^` and `$` match at each line (`m`), which may end in CRLF (`R`).
        let multi_line = Regex::new(&format!("(?mR){pattern}")).unwrap();
        Scanner::new(multi_line, escapes, 0)
    }

    #[test]
    fn the_cut_in_a_long_line_is_not_the_start_of_one_and_memory_stays_bounded() {
        let mut scanner = scanner("^x", Escapes::Keep);
        assert_eq!(scanner.scan(b"y"), None);
        for _ in 0..20 {
            assert_eq!(scanner.scan(&[b'x'; 200_000]), None);
            assert!(scanner.window.len() < 3 * OVERLAP_BYTES);
        }
        assert_eq!(scanner.scan(b"\nx1\n").unwrap().line, "x1");
    }

    proptest! {
        #![proptest_config(Config {
            rng_seed: RngSeed::Fixed(13),
            failure_persistence: None,
            ..Config::default()
        })]

        #[test]
        fn the_same_line_is_found_wherever_the_output_is_split(
            before in "[aé\n]{0,20}",
            chunk_size in 1..12usize,
        ) {
            // The lines `step 1é` and `step 10` are decoys: each matches tentatively if a chunk
            // ends after its `1`. The real match is coloured with escape sequences.
            let through_match =
                format!("{before}\r\nstep 1é\r\nstep 10\r\n\x1b[32mstep\x1b[0m 1\r\n");
            let output = format!("{through_match}after\r\n");
            let mut scanner = scanner("^step 1$", Escapes::Strip);

            let chunks = output.as_bytes().chunks(chunk_size);
            let mut matches = chunks.filter_map(|chunk| scanner.scan(chunk));
            let certain = matches.find(|found| !found.is_tentative).unwrap();
            prop_assert_eq!(certain.line, "step 1");
            prop_assert_eq!(certain.end, through_match.len() as u64);
        }
    }
}
