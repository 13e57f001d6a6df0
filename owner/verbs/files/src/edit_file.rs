use std::io::Read;
use std::ops::Range;
use std::path::{Path, PathBuf};

use adom_daemon::{Cx, Plan, Verb, files};
use adom_protocol::{Code, Error, Result};
use adom_transfer::Checked;
use cap_std::fs::File;
use memchr::memmem::Finder;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::text::{self, Charset, Format};
use crate::write_file::Written;

const MAX_BYTES: u64 = 32 << 20;
/// How many matches of an ambiguous `old` are listed.
const MAX_LISTED: usize = 5;

pub fn verb() -> Verb {
    let spec = crate::spec("edit_file", "Replace one piece of text in a file on the desktop, leaving every other byte.")
        .notes("`old` must occur exactly once. In a file with CRLF line ends, write line ends as \\n or \\r\\n; the file's own are kept.")
        .example(r#"{"path":"~/Downloads/notes.txt","old":"Rev B","new":"Rev C"}"#)
        .changes();
    Verb::planned(spec, plan, run)
}

#[derive(Deserialize, JsonSchema)]
struct Args {
    path: String,
    #[schemars(extend("aliases" = ["oldString", "old_string"]))]
    old: String,
    #[schemars(extend("aliases" = ["newString", "new_string"]))]
    new: String,
    /// For a file with no byte-order mark, such as windows-1252 or shift_jis. Default utf-8.
    charset: Option<Charset>,
}

#[derive(Serialize, JsonSchema)]
struct Edited {
    #[serde(flatten)]
    written: Written,
    /// Where the new text starts.
    line: usize,
}

fn plan(args: Args, plan: &mut Plan<'_>) -> Result<(PathBuf, Args)> {
    if args.old.is_empty() {
        return Err(
            Error::invalid("`old` is empty.").hint("write_file makes a file, or adds to one.")
        );
    }
    // Whether the edit puts a key in a certificate's file is known only once it is made, and is checked then.
    let path = plan.write_knowing(&files::expand(&args.path)?, false)?;
    if plan.will_ask() {
        let marked = |mark: &str, text: &str| {
            text.split('\n')
                .map(|line| format!("{mark} {line}"))
                .collect::<Vec<_>>()
                .join("\n")
        };
        plan.show(&[marked("-", &args.old), marked("+", &args.new)].join("\n"));
    }
    Ok((path, args))
}

async fn run(cx: Cx, (path, args): (PathBuf, Args)) -> Result<Edited> {
    cx.blocking(move |cx| edit(cx, &path, &args).map_err(|error| files::about(&path, error)))
        .await
}

fn edit(cx: &Cx, path: &Path, args: &Args) -> Result<Edited> {
    let files = cx.files()?;
    let missing = || Error::new(Code::NOT_FOUND, "No such file");
    // Looking first keeps a mistyped path from leaving new folders behind.
    files.metadata(path)?.ok_or_else(missing)?;
    let mut line = 0;
    let written = files.rewrite(path, |file, out| {
        let bytes = read_whole(file.ok_or_else(missing)?)?;
        let edit = Edit::find(&bytes, &args.old, &args.new, args.charset)?;
        line = edit.line;
        let before = &bytes[..edit.replaced.start];
        let after = &bytes[edit.replaced.end..];
        Ok(Checked::copy(before.chain(&edit.new[..]).chain(after), out)?)
    })?;
    Ok(Edited {
        written: Written { path: path.to_owned(), size: written.size, id: cx.number() },
        line,
    })
}

fn read_whole(file: File) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    file.take(MAX_BYTES + 1).read_to_end(&mut bytes)?;
    if bytes.len() as u64 > MAX_BYTES {
        return Err(Error::new(
            Code::TOO_LARGE,
            format!("It is larger than {} MiB", MAX_BYTES >> 20),
        ));
    }
    Ok(bytes)
}

/// A change to a file's bytes.
#[derive(Debug)]
struct Edit {
    replaced: Range<usize>,
    new: Vec<u8>,
    line: usize,
}

impl Edit {
    /// Matches in the decoded text, but encodes only `new`, so that all other bytes stay as they are.
    fn find(file: &[u8], old: &str, new: &str, named: Option<Charset>) -> Result<Self> {
        let Format { charset, mark_length, is_binary } = Format::of(file, named);
        if is_binary {
            return Err(text::binary());
        }
        let body = &file[mark_length..];
        let text = charset
            .decode(body)
            .map_err(|cause| text::malformed(charset, (mark_length + cause.offset) as u64))?;

        let found = only_match(&text, old)?;
        let start = charset.byte_offset(body, found.start).ok_or_else(no_match)?;
        let end = charset.byte_offset(body, found.end).ok_or_else(no_match)?;
        let new = if uses_crlf(&text, &found) {
            with_crlf(new)
        } else {
            new.to_owned()
        };
        Ok(Self {
            replaced: mark_length + start..mark_length + end,
            new: charset.encode(&new)?,
            line: line_at(&text, found.start),
        })
    }
}

/// The one place where `old` occurs, with its line ends as given or as CRLF.
fn only_match(text: &str, old: &str) -> Result<Range<usize>> {
    let mut found = matches(text, old);
    let old_with_crlf = with_crlf(old);
    if old_with_crlf != old {
        found.extend(matches(text, &old_with_crlf));
    }
    if found.len() <= 1 {
        return found.pop().ok_or_else(no_match);
    }
    let mut lines: Vec<_> = found.iter().map(|place| line_at(text, place.start)).collect();
    lines.sort_unstable();
    lines.truncate(MAX_LISTED);
    Err(Error::new(Code::AMBIGUOUS_MATCH, "`old` occurs more than once")
        .with("lines", lines)
        .hint("Add text from around it until it is unique."))
}

/// The first few places where `needle` occurs without splitting a CRLF. Those that overlap count separately.
fn matches(text: &str, needle: &str) -> Vec<Range<usize>> {
    let splits_crlf =
        |position: usize| text[..position].ends_with('\r') && text[position..].starts_with('\n');
    let finder = Finder::new(needle);
    let mut found = Vec::new();
    let mut from = 0;
    while found.len() < MAX_LISTED {
        let Some(distance) = finder.find(&text.as_bytes()[from..]) else { break };
        let start = from + distance;
        let end = start + needle.len();
        if !splits_crlf(start) && !splits_crlf(end) {
            found.push(start..end);
        }
        from = start + 1;
    }
    found
}

/// Whether the lines of a match end in CRLF. For a match within the file's last line, the line before decides.
fn uses_crlf(text: &str, found: &Range<usize>) -> bool {
    let follows_cr = |line_feed: usize| text[..line_feed].ends_with('\r');
    let matched = &text[found.clone()];
    if matched.contains('\n') {
        return matched
            .match_indices('\n')
            .all(|(offset, _)| follows_cr(found.start + offset));
    }
    let next = text[found.end..].find('\n').map(|offset| found.end + offset);
    next.or_else(|| text.rfind('\n')).is_some_and(follows_cr)
}

fn with_crlf(text: &str) -> String {
    text.replace("\r\n", "\n").replace('\n', "\r\n")
}

fn line_at(text: &str, position: usize) -> usize {
    memchr::memchr_iter(b'\n', &text.as_bytes()[..position]).count() + 1
}

fn no_match() -> Error {
    Error::new(Code::NO_MATCH, "`old` does not occur in it")
        .hint("read_file shows the text; spaces and letter case must agree.")
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::{Config, RngSeed};

    use super::*;
    use crate::text::{charset_and_text, named};

    fn edited_in(charset: Option<Charset>, file: &[u8], old: &str, new: &str) -> Result<Vec<u8>> {
        let edit = Edit::find(file, old, new, charset)?;
        Ok([&file[..edit.replaced.start], &edit.new, &file[edit.replaced.end..]].concat())
    }

    fn edited(file: &[u8], old: &str, new: &str) -> Result<Vec<u8>> {
        edited_in(None, file, old, new)
    }

    #[test]
    fn what_cannot_be_done_exactly_is_refused() {
        let code = |file, old, new| edited(file, old, new).unwrap_err().code.as_str().to_owned();
        assert_eq!(
            [code(b"aaa", "aa", ""), code(b"a", "b", ""), code(b"caf\xe9 a", " a", "é")],
            ["ambiguous_match", "no_match", "not_text"]
        );
        assert_eq!(code(b"// \x95\\", "\\", "/"), "not_text");
        let western = Some(named("windows-1252"));
        assert_eq!(
            edited_in(western, b"caf\xe9 x\r\nb\nc", "x\nb", "y\nz").unwrap(),
            b"caf\xe9 y\r\nz\nc"
        );
    }

    #[test]
    fn a_crlf_is_never_split_and_new_lines_end_as_their_neighbours_do() {
        assert_eq!(edited(b"a\r\nb\r\nc\n", "\nb", "").unwrap(), b"a\r\nc\n");
        assert_eq!(edited(b"a\r\nb\n", "a\r", "x").unwrap_err().code.as_str(), "no_match");
        assert_eq!(edited(b"a\r\nb\nb", "\nb", "").unwrap_err().code.as_str(), "ambiguous_match");
        assert_eq!(edited(b"a\r\nb\n", "a", "x\ny").unwrap(), b"x\r\ny\r\nb\n");
        assert_eq!(edited(b"a\r\nb\n", "b", "x\ny").unwrap(), b"a\r\nx\ny\n");
    }

    #[test]
    fn a_character_with_two_spellings_keeps_the_one_that_it_has() {
        // Shift-JIS has this sign at both 87 90 and 81 E0, and encoders write the second.
        let edited = edited_in(Some(named("shift_jis")), b"\x87\x90 \x95\\ \\", "\\", "/");
        assert_eq!(edited.unwrap(), b"\x87\x90 \x95\\ /");
    }

    proptest! {
        #![proptest_config(Config { rng_seed: RngSeed::Fixed(11), failure_persistence: None, ..Config::default() })]

        #[test]
        fn an_edit_is_the_same_however_the_file_was_saved(parts in ["[aé中\n]{0,8}", "[bé\n]{0,4}", "[cé\n]{0,4}", "[aé中\n]{0,8}"], form in 0..8u8) {
            let save = |text: String| -> Vec<u8> {
                let text = format!("{}\n{text}", if form >= 2 { "\u{feff}" } else { "" });
                let text = if form % 2 == 1 { text.replace('\n', "\r\n") } else { text };
                match form / 2 {
                    2 => text.encode_utf16().flat_map(u16::to_le_bytes).collect(),
                    3 => text.encode_utf16().flat_map(u16::to_be_bytes).collect(),
                    _ => text.into(),
                }
            };
            let [before, old, new, after] = parts;
            let file = save(format!("{before}{old}!{after}"));
            prop_assert_eq!(edited(&file, &format!("{old}!"), &new).unwrap(), save(format!("{before}{new}{after}")));
        }

        #[test]
        fn an_edit_in_any_charset_changes_only_its_match((charset, text) in charset_and_text(), cut in 0..40usize) {
            let (before, after) = text.split_at(text.floor_char_boundary(cut));
            let letters = text.replace(['\r', '\n'], "");
            let file = charset.encode(&format!("{before}<{letters}>{after}")).unwrap();
            let edited = edited_in(Some(charset), &file, &format!("<{letters}>"), &letters).unwrap();
            prop_assert_eq!(edited, charset.encode(&format!("{before}{letters}{after}")).unwrap());
        }
    }
}
