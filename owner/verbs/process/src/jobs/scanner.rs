//! Looking for a pattern in output that comes a piece at a time.

use std::borrow::Cow;

use regex::Regex;

/// How much that has been searched is searched again with the next piece, and so how long a match can be.
const OVERLAP_BYTES: usize = 512 << 10;
const SHOWN_BEFORE: usize = 200;
const SHOWN_BYTES: usize = 500;

/// A job's output as text. With `strips_terminal`, it has no escape sequences or carriage returns.
pub fn text_of(bytes: &[u8], strips_terminal: bool) -> Cow<'_, str> {
    let text = String::from_utf8_lossy(bytes);
    if !strips_terminal {
        return text;
    }
    anstream::adapter::strip_str(&text)
        .to_string()
        .replace('\r', "")
        .into()
}

pub struct Scanner {
    pattern: Regex,
    strips_terminal: bool,
    /// The latest output, kept as bytes since a piece may end inside a character or an escape sequence.
    window: Vec<u8>,
    /// The cursor of the window's first byte.
    start: u64,
    /// Older output has left the window, so its first character is there only to show what came before the rest.
    is_cut: bool,
}

#[derive(Debug, PartialEq)]
pub struct Sighting {
    /// The lines that hold the match, shortened if they are long.
    pub line: String,
    /// The cursor after the last of those lines.
    pub end: u64,
    /// The match reaches the end of an unfinished line, so more output could undo it.
    pub is_tentative: bool,
}

impl Scanner {
    pub fn new(pattern: Regex, strips_terminal: bool, cursor: u64) -> Self {
        Self {
            pattern,
            strips_terminal,
            window: Vec::new(),
            start: cursor,
            is_cut: false,
        }
    }

    /// The cursor after all that it has been given.
    pub fn end(&self) -> u64 {
        self.start + self.window.len() as u64
    }

    /// Takes the next piece of output, and gives the first match in it or in what came shortly before.
    pub fn scan(&mut self, piece: &[u8]) -> Option<Sighting> {
        self.drop_oldest();
        self.window.extend_from_slice(piece);
        let text = text_of(&self.window, self.strips_terminal);
        let from = if self.is_cut { text.ceil_char_boundary(1) } else { 0 };
        let found = self.pattern.find_at(&text, from)?;

        let is_line_ended = found.as_str().ends_with('\n');
        let last = found.end() - usize::from(is_line_ended);
        let line_start = text[..found.start()].rfind('\n').map_or(0, |feed| feed + 1);
        let line_end = text[last..].find('\n').map_or(text.len(), |feed| last + feed);
        let shown_from =
            text.ceil_char_boundary(line_start.max(found.start().saturating_sub(SHOWN_BEFORE)));
        let line = text[shown_from..line_end].trim_end_matches('\r');

        // The text has the same line feeds as the bytes, though not at the same positions.
        let lines_before = text[..line_end].matches('\n').count();
        let line_feed = memchr::memchr_iter(b'\n', &self.window).nth(lines_before);
        let may_be_cut_character = &text[found.end()..] == "\u{fffd}";
        Some(Sighting {
            line: adom_protocol::text::clipped(line, SHOWN_BYTES),
            end: line_feed.map_or(self.end(), |feed| self.start + feed as u64 + 1),
            is_tentative: !is_line_ended && (found.end() == text.len() || may_be_cut_character),
        })
    }

    /// At most `limit` bytes that end at the cursor `end`, and begin with a whole character.
    pub fn output_before(&self, end: u64, limit: usize) -> &[u8] {
        let before = &self.window[..(end - self.start) as usize];
        let last = &before[before.len().saturating_sub(limit)..];
        let split = last.iter().take(3).take_while(|byte| **byte & 0xc0 == 0x80).count();
        &last[split..]
    }

    /// Cuts at a line feed where there is one, since that is in no character or escape sequence.
    fn drop_oldest(&mut self) {
        if self.window.len() <= OVERLAP_BYTES {
            return;
        }
        let surplus = self.window.len() - OVERLAP_BYTES;
        let line_feed = memchr::memrchr(b'\n', &self.window[..surplus]);
        let cut = match line_feed {
            Some(feed) if surplus - feed < OVERLAP_BYTES => feed,
            None if surplus < OVERLAP_BYTES => return,
            _ => surplus,
        };
        self.window.drain(..cut);
        self.start += cut as u64;
        self.is_cut |= cut > 0;
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::{Config, RngSeed};

    use super::*;

    fn scanner(pattern: &str, strips_terminal: bool) -> Scanner {
        Scanner::new(Regex::new(&format!("(?mR){pattern}")).unwrap(), strips_terminal, 0)
    }

    #[test]
    fn the_cut_in_a_long_line_is_not_the_start_of_one_and_memory_stays_bounded() {
        let mut scanner = scanner("^x", false);
        assert_eq!(scanner.scan(b"y"), None);
        for _ in 0..20 {
            assert_eq!(scanner.scan(&[b'x'; 200_000]), None);
            assert!(scanner.window.len() < 3 * OVERLAP_BYTES);
        }
        assert_eq!(scanner.scan(b"\nx1\n").unwrap().line, "x1");
    }

    proptest! {
        #![proptest_config(Config { rng_seed: RngSeed::Fixed(13), failure_persistence: None, ..Config::default() })]

        #[test]
        fn the_same_line_is_found_wherever_the_output_is_split(before in "[aé\n]{0,20}", step in 1..12usize) {
            let through_match = format!("{before}\r\nstep 1é\r\nstep 10\r\n\x1b[32mstep\x1b[0m 1\r\n");
            let output = format!("{through_match}after\r\n");
            let mut scanner = scanner("^step 1$", true);
            let mut sightings = output.as_bytes().chunks(step).filter_map(|piece| scanner.scan(piece));
            let certain = sightings.find(|sighting| !sighting.is_tentative).unwrap();
            prop_assert_eq!((certain.line.as_str(), certain.end), ("step 1", through_match.len() as u64));
        }
    }
}
