//! Replacing one piece of a file's text, while every other byte stays as it is.

use std::io::Read;
use std::ops::Range;

use adom_protocol::{Code, Error, Result};
use memchr::memmem::Finder;

use super::charset::Charset;
use super::errors::{binary_error, malformed_error};
use super::format::Format;

/// How many matches of an ambiguous text are listed in the error.
const MAX_LISTED_MATCHES: usize = 5;

/// A change to a file's bytes.
#[derive(Debug)]
pub struct Edit {
    range: Range<usize>,
    replacement: Vec<u8>,
    /// The line on which the change starts, from 1.
    pub line: usize,
}

impl Edit {
    /// Finds the edit that replaces the only occurrence of `old` in `file` with `new`.
    ///
    /// The search is made in the decoded text, but only `new` is encoded.
    pub fn find(file: &[u8], old: &str, new: &str, named_charset: Option<Charset>) -> Result<Self> {
        let Format { charset, bom_length, is_binary } = Format::detect(file, named_charset);
        if is_binary {
            return Err(binary_error());
        }
        let body = &file[bom_length..];
        let text = charset.decode(body).map_err(|malformed| {
            let file_offset = bom_length + malformed.offset;
            malformed_error(charset, file_offset as u64)
        })?;

        let found = find_only_match(&text, old)?;
        // A match does not count if it starts or ends inside one character of the charset.
        let start = charset.byte_offset(body, found.start).ok_or_else(no_match)?;
        let end = charset.byte_offset(body, found.end).ok_or_else(no_match)?;
        let new = if uses_crlf(&text, &found) {
            with_crlf(new)
        } else {
            new.to_owned()
        };
        Ok(Self {
            range: (bom_length + start)..(bom_length + end),
            replacement: charset.encode(&new)?,
            line: line_at(&text, found.start),
        })
    }

    /// Returns the edited content of the `file` that this edit was found in.
    pub fn apply<'a>(&'a self, file: &'a [u8]) -> impl Read + 'a {
        let before = &file[..self.range.start];
        let after = &file[self.range.end..];
        before.chain(self.replacement.as_slice()).chain(after)
    }
}

/// Finds the one place where `old` occurs, with its line ends as given or as CRLF.
fn find_only_match(text: &str, old: &str) -> Result<Range<usize>> {
    let mut matches = first_matches(text, old);
    let old_with_crlf = with_crlf(old);
    if old_with_crlf != old {
        matches.extend(first_matches(text, &old_with_crlf));
    }
    if matches.len() <= 1 {
        return matches.pop().ok_or_else(no_match);
    }

    let mut lines: Vec<_> = matches.iter().map(|found| line_at(text, found.start)).collect();
    lines.sort_unstable();
    lines.truncate(MAX_LISTED_MATCHES);
    Err(Error::new(Code::AMBIGUOUS_MATCH, "`old` occurs more than once")
        .with("lines", lines)
        .hint("Add text from around it until it is unique."))
}

/// Finds the first few occurrences of `needle` that split no CRLF. Overlapping ones all count.
fn first_matches(text: &str, needle: &str) -> Vec<Range<usize>> {
    let finder = Finder::new(needle);
    let mut matches = Vec::new();
    let mut search_start = 0;
    while matches.len() < MAX_LISTED_MATCHES {
        let Some(distance) = finder.find(&text.as_bytes()[search_start..]) else { break };
        let start = search_start + distance;
        let end = start + needle.len();
        if !splits_crlf(text, start) && !splits_crlf(text, end) {
            matches.push(start..end);
        }
        search_start = start + 1;
    }
    matches
}

/// Says whether `position` lies between the two bytes of a CRLF.
fn splits_crlf(text: &str, position: usize) -> bool {
    text[..position].ends_with('\r') && text[position..].starts_with('\n')
}

/// Says whether all the lines of a match end in CRLF. If the match holds no line end, the end of
/// the line that it is on decides.
fn uses_crlf(text: &str, found: &Range<usize>) -> bool {
    let follows_carriage_return = |line_feed: usize| splits_crlf(text, line_feed);
    let matched = &text[found.clone()];
    if matched.contains('\n') {
        let mut line_feeds = matched.match_indices('\n').map(|(offset, _)| found.start + offset);
        return line_feeds.all(follows_carriage_return);
    }

    let nearest_line_feed = match text[found.end..].find('\n') {
        Some(offset) => Some(found.end + offset),
        // The file's last line has no line end, so the line before it decides.
        None => text.rfind('\n'),
    };
    nearest_line_feed.is_some_and(follows_carriage_return)
}

fn with_crlf(text: &str) -> String {
    text.replace("\r\n", "\n").replace('\n', "\r\n")
}

fn line_at(text: &str, position: usize) -> usize {
    let before = &text.as_bytes()[..position];
    memchr::memchr_iter(b'\n', before).count() + 1
}

fn no_match() -> Error {
    Error::new(Code::NO_MATCH, "`old` does not occur in it")
        .hint("read_file shows the text; spaces and letter case must agree.")
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::sample::select;

    use super::*;
    use crate::text::testing::{charset, charset_and_text, seeded};

    fn edited_in(charset: Option<Charset>, file: &[u8], old: &str, new: &str) -> Vec<u8> {
        let edit = Edit::find(file, old, new, charset).unwrap();
        let mut edited = Vec::new();
        edit.apply(file).read_to_end(&mut edited).unwrap();
        edited
    }

    fn edited(file: &[u8], old: &str, new: &str) -> Vec<u8> {
        edited_in(None, file, old, new)
    }

    fn error_code(file: &[u8], old: &str, new: &str) -> Code {
        Edit::find(file, old, new, None).unwrap_err().code
    }

    #[test]
    fn what_cannot_be_done_exactly_is_refused() {
        assert_eq!(error_code(b"aaa", "aa", ""), Code::AMBIGUOUS_MATCH);
        assert_eq!(error_code(b"a", "b", ""), Code::NO_MATCH);
        // These are windows-1252 and Shift-JIS, but no charset is named.
        assert_eq!(error_code(b"caf\xe9 a", " a", "é"), Code::NOT_TEXT);
        assert_eq!(error_code(b"// \x95\\", "\\", "/"), Code::NOT_TEXT);
    }

    #[test]
    fn a_file_that_is_not_utf8_is_edited_in_the_named_charset() {
        let western = Some(charset("windows-1252"));
        let edited = edited_in(western, b"caf\xe9 x\r\nb\nc", "x\nb", "y\nz");
        assert_eq!(edited, b"caf\xe9 y\r\nz\nc");
    }

    #[test]
    fn a_crlf_is_never_split_and_new_lines_end_as_their_neighbours_do() {
        // A `\n` in `old` matches a whole CRLF, and a `\r` never matches half of one.
        assert_eq!(edited(b"a\r\nb\r\nc\n", "\nb", ""), b"a\r\nc\n");
        assert_eq!(error_code(b"a\r\nb\n", "a\r", "x"), Code::NO_MATCH);
        assert_eq!(error_code(b"a\r\nb\nb", "\nb", ""), Code::AMBIGUOUS_MATCH);

        // The line of `a` ends in CRLF, and the line of `b` in a bare line feed.
        assert_eq!(edited(b"a\r\nb\n", "a", "x\ny"), b"x\r\ny\r\nb\n");
        assert_eq!(edited(b"a\r\nb\n", "b", "x\ny"), b"a\r\nx\ny\n");
    }

    #[test]
    fn a_character_with_two_encodings_keeps_the_one_that_it_has() {
        // Shift-JIS has `≒` at both 87 90 and 81 E0, and encoders write 81 E0. The bytes 95 5C
        // are one character, although 5C on its own is a backslash.
        let edited = edited_in(Some(charset("shift_jis")), b"\x87\x90 \x95\\ \\", "\\", "/");
        assert_eq!(edited, b"\x87\x90 \x95\\ /");
    }

    /// How a file is encoded.
    #[derive(Clone, Copy, Debug)]
    enum Encoding {
        Utf8,
        Utf8WithBom,
        Utf16Le,
        Utf16Be,
    }

    const ENCODINGS: &[Encoding] =
        &[Encoding::Utf8, Encoding::Utf8WithBom, Encoding::Utf16Le, Encoding::Utf16Be];
    const LINE_ENDS: &[&str] = &["\n", "\r\n"];

    /// Returns a file that holds an empty line, which shows its line end, and then `text`.
    fn file_bytes(text: &str, encoding: Encoding, line_end: &str) -> Vec<u8> {
        let text = format!("\n{text}").replace('\n', line_end);
        let with_bom = format!("\u{feff}{text}");
        match encoding {
            Encoding::Utf8 => text.into_bytes(),
            Encoding::Utf8WithBom => with_bom.into_bytes(),
            Encoding::Utf16Le => with_bom.encode_utf16().flat_map(u16::to_le_bytes).collect(),
            Encoding::Utf16Be => with_bom.encode_utf16().flat_map(u16::to_be_bytes).collect(),
        }
    }

    proptest! {
        #![proptest_config(seeded(11))]

        #[test]
        fn an_edit_is_the_same_however_the_file_was_saved(
            before in "[aé中\n]{0,8}",
            // Only `old` has a `!`, so it occurs once in the file.
            old in "[bé\n]{0,4}!",
            new in "[cé\n]{0,4}",
            after in "[aé中\n]{0,8}",
            encoding in select(ENCODINGS),
            line_end in select(LINE_ENDS),
        ) {
            let file = file_bytes(&format!("{before}{old}{after}"), encoding, line_end);
            let expected = file_bytes(&format!("{before}{new}{after}"), encoding, line_end);

            prop_assert_eq!(edited(&file, &old, &new), expected);
        }

        #[test]
        fn an_edit_in_any_charset_changes_only_its_match(
            (charset, text) in charset_and_text(),
            position in 0..40usize,
        ) {
            let (before, after) = text.split_at(text.floor_char_boundary(position));
            let new = text.replace(['\r', '\n'], "");
            // The generated text has no angle brackets, so this occurs only once.
            let old = format!("<{new}>");
            let file = charset.encode(&format!("{before}{old}{after}")).unwrap();
            let expected = charset.encode(&format!("{before}{new}{after}")).unwrap();

            prop_assert_eq!(edited_in(Some(charset), &file, &old, &new), expected);
        }
    }
}
