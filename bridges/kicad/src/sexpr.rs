//! KiCad's S-expressions, read where they lie. No tree is built, so a large board costs no more memory than its
//! text, and an edit can leave every other byte alone.

use std::borrow::Cow;
use std::io::Read;
use std::ops::Range;
use std::path::Path;

use adom_assembly::Point;
use adom_bridge_sdk::{Code, Error, Result};

pub const INVALID: Code = Code::INVALID_FILE;
const MAX_DEPTH: usize = 100;
const MAX_FILE_MIB: u64 = 1024;

/// An atom, or a whole list with its brackets.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Node<'a>(pub &'a str);

/// As it is on the disk, byte-order mark and all.
pub fn read(path: &Path) -> Result<String> {
    let failed = |cause| Error::io(path.display(), cause);
    let found = path.metadata().map_err(failed)?;
    if !found.is_file() || found.len() > MAX_FILE_MIB << 20 {
        return Err(Error::new(
            Code::TOO_LARGE,
            format!("{} is not a file of at most {MAX_FILE_MIB} MiB.", path.display()),
        ));
    }
    let mut bytes = Vec::with_capacity(found.len() as usize);
    std::fs::File::open(path)
        .and_then(|mut file| file.read_to_end(&mut bytes))
        .map_err(failed)?;
    String::from_utf8(bytes).map_err(|_| {
        Error::new(INVALID, format!("{} is not UTF-8, as KiCad's files are.", path.display()))
    })
}

/// KiCad cannot load a file that starts with a byte-order mark, and does not say why.
pub fn require_no_mark(path: &Path) -> Result<()> {
    let mut start = [0; 3];
    let is_read = std::fs::File::open(path)
        .and_then(|mut file| file.read_exact(&mut start))
        .is_ok();
    if is_read && start == "\u{feff}".as_bytes() {
        let message =
            format!("{} starts with a byte-order mark, which KiCad cannot read.", path.display());
        return Err(Error::new(INVALID, message).hint("Save it as UTF-8 with no mark."));
    }
    Ok(())
}

/// The one list that a file holds, whose head is one of `heads`.
pub fn parse<'a>(text: &'a str, heads: &[&str], path: &Path) -> Result<Node<'a>> {
    let refuse = |why: &str| Error::new(INVALID, format!("{} {why}.", path.display()));
    let text = text.trim_start_matches('\u{feff}').trim_ascii_start();
    let first_line = if text.starts_with('#') {
        end_of_line(text.as_bytes(), 0)
    } else {
        0
    };
    let start = Nodes(&text[first_line..]).rest();
    if !heads.contains(&Node(start).head()) {
        return Err(refuse(&format!(
            "does not start with ({}, so it is another program's, or from before KiCad 6",
            heads[0]
        )));
    }
    let end = end_of_list(start.as_bytes()).map_err(refuse)?;
    match Nodes(&start[end..]).rest().trim_end_matches('\0').is_empty() {
        true => Ok(Node(&start[..end])),
        false => Err(refuse("has a closing bracket too many")),
    }
}

pub fn quoted(text: &str) -> String {
    format!(
        "\"{}\"",
        text.replace('\\', "\\\\")
            .replace('"', "\\\"")
            .replace('\n', "\\n")
            .replace('\r', "\\r")
    )
}

/// `text` with each range, of which none overlap, replaced.
pub fn edited(text: &str, mut edits: Vec<(Range<usize>, String)>) -> String {
    edits.sort_by_key(|(range, _)| range.start);
    let (mut result, mut done) = (String::new(), 0);
    for (range, new) in edits {
        result.extend([text.get(done..range.start).unwrap_or_default(), &new]);
        done = range.end;
    }
    result + text.get(done..).unwrap_or_default()
}

fn end_of_string(bytes: &[u8], mut at: usize) -> usize {
    at += 1;
    while at < bytes.len() && bytes[at] != b'"' {
        at += if bytes[at] == b'\\' { 2 } else { 1 };
    }
    bytes.len().min(at + 1)
}

fn end_of_atom(bytes: &[u8], at: usize) -> usize {
    if bytes[at] == b'"' {
        return end_of_string(bytes, at);
    }
    bytes[at..]
        .iter()
        .position(|byte| is_separator(*byte))
        .map_or(bytes.len(), |length| at + length)
}

fn end_of_line(bytes: &[u8], at: usize) -> usize {
    bytes[at..]
        .iter()
        .position(|byte| *byte == b'\n')
        .map_or(bytes.len(), |length| at + length)
}

/// A `#` that starts its line starts a comment.
fn is_comment(bytes: &[u8], at: usize) -> bool {
    bytes[..at]
        .iter()
        .rfind(|byte| !matches!(byte, b' ' | b'\t'))
        .is_some_and(|byte| *byte == b'\n')
}

fn end_of_list(bytes: &[u8]) -> Result<usize, &'static str> {
    let (mut depth, mut at) = (0, 0);
    while at < bytes.len() {
        match bytes[at] {
            b'(' if depth == MAX_DEPTH => return Err("is nested more than 100 deep"),
            b'(' => depth += 1,
            b')' if depth <= 1 => return Ok(at + 1),
            b')' => depth -= 1,
            b'#' if is_comment(bytes, at) => at = end_of_line(bytes, at),
            byte if byte.is_ascii_whitespace() => {}
            _ => at = end_of_atom(bytes, at) - 1,
        }
        at += 1;
    }
    Err("is cut off: a bracket or a quote is never closed")
}

fn is_separator(byte: u8) -> bool {
    byte.is_ascii_whitespace() || byte == b'(' || byte == b')'
}

/// What follows in a list, up to its closing bracket.
pub struct Nodes<'a>(&'a str);

impl<'a> Nodes<'a> {
    fn rest(&self) -> &'a str {
        let (bytes, mut at) = (self.0.as_bytes(), 0);
        while at < bytes.len() {
            match bytes[at] {
                b'#' if is_comment(bytes, at) => at = end_of_line(bytes, at),
                byte if byte.is_ascii_whitespace() => at += 1,
                _ => break,
            }
        }
        &self.0[at..]
    }
}

impl<'a> Iterator for Nodes<'a> {
    type Item = Node<'a>;

    fn next(&mut self) -> Option<Node<'a>> {
        let rest = self.rest();
        let bytes = rest.as_bytes();
        let end = match bytes.first()? {
            b')' => return None,
            b'(' => end_of_list(bytes).unwrap_or(bytes.len()),
            _ => end_of_atom(bytes, 0),
        };
        let (node, rest) = rest.split_at_checked(end)?;
        self.0 = rest;
        Some(Node(node))
    }
}

impl<'a> Node<'a> {
    pub fn is_list(self) -> bool {
        self.0.starts_with('(')
    }

    fn all(self) -> Nodes<'a> {
        Nodes(self.0.strip_prefix('(').unwrap_or_default())
    }

    pub fn head(self) -> &'a str {
        let start = self.all().rest();
        &start[..start.bytes().position(is_separator).unwrap_or(start.len())]
    }

    /// What comes after its head.
    pub fn items(self) -> Nodes<'a> {
        let mut all = self.all();
        all.next();
        all
    }

    pub fn each(self, head: &str) -> impl Iterator<Item = Node<'a>> {
        self.items().filter(move |item| item.head() == head)
    }

    pub fn find(self, head: &str) -> Option<Node<'a>> {
        self.each(head).next()
    }

    /// Like [`Self::find`], but what is missing is an empty node.
    pub fn get(self, head: &str) -> Node<'a> {
        self.find(head).unwrap_or_default()
    }

    /// An atom's text.
    pub fn text(self) -> Cow<'a, str> {
        let Some(inner) = self.0.strip_prefix('"') else {
            return if self.is_list() { "" } else { self.0 }.into();
        };
        let inner = inner.strip_suffix('"').unwrap_or(inner);
        if !inner.contains('\\') {
            return inner.into();
        }
        let (mut text, mut characters) = (String::new(), inner.chars());
        while let Some(next) = characters.next() {
            text.extend(match (next, (next == '\\').then(|| characters.next()).flatten()) {
                (_, Some('n')) => Some('\n'),
                (_, Some('r')) => Some('\r'),
                (_, Some('t')) => Some('\t'),
                (plain, escaped) => escaped.or(Some(plain)),
            });
        }
        text.into()
    }

    /// The text of an item, counted from the one after the head.
    pub fn word(self, index: usize) -> Cow<'a, str> {
        self.items().nth(index).unwrap_or_default().text()
    }

    pub fn number(self, index: usize) -> Option<f64> {
        self.word(index)
            .parse()
            .ok()
            .filter(|number: &f64| number.is_finite())
    }

    pub fn point(self) -> Option<Point> {
        Some([self.number(0)?, self.number(1)?])
    }

    /// The text in `(head text)`.
    pub fn value(self, head: &str) -> Cow<'a, str> {
        self.get(head).word(0)
    }

    /// Versions write a flag as `flag`, `(flag)` or `(flag yes)`.
    pub fn has(self, flag: &str) -> bool {
        self.items()
            .any(|item| item.0 == flag || item.head() == flag && item.word(0) != "no")
    }

    /// Its `(property name value)` items.
    pub fn properties(self) -> impl Iterator<Item = (Cow<'a, str>, Cow<'a, str>)> {
        self.each("property")
            .map(|property| (property.word(0), property.word(1)))
    }

    pub fn property(self, name: &str) -> Cow<'a, str> {
        self.properties()
            .find(|(own, _)| own == name)
            .map(|(_, value)| value)
            .unwrap_or_default()
    }

    pub fn uuid(self) -> Cow<'a, str> {
        self.items()
            .find(|item| ["uuid", "tstamp"].contains(&item.head()))
            .unwrap_or_default()
            .word(0)
    }

    /// Where it is in the text that it was read from.
    pub fn span_in(self, text: &str) -> Range<usize> {
        let start = self.0.as_ptr().addr().saturating_sub(text.as_ptr().addr());
        start..start + self.0.len()
    }

    /// The edit that puts `item` in place of this list's `(head …)`, or adds it if there is none.
    pub fn setting(self, text: &str, head: &str, item: &str) -> (Range<usize>, String) {
        match self.find(head) {
            Some(old) => (old.span_in(text), item.to_owned()),
            None => self.appending(text, item),
        }
    }

    /// The edit that adds `item` at the end of this list, on a line of its own.
    pub fn appending(self, text: &str, item: &str) -> (Range<usize>, String) {
        let end = self.span_in(text).start
            + self.0.strip_suffix(')').unwrap_or(self.0).trim_ascii_end().len();
        let line_end = if text.contains("\r\n") { "\r\n" } else { "\n" };
        (end..end, format!("\n\t{}", item.replace("\r\n", "\n")).replace('\n', line_end))
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn root(text: &str) -> Result<Node<'_>> {
        parse(text, &["a"], Path::new("f"))
    }

    #[test]
    fn marks_comments_and_line_ends_change_nothing() {
        for text in [
            "(a (b \"x)\\\"\" 2) #PWR (c))",
            "\u{feff}# note (\r\n(a\r\n  # (d\r\n (b \"x)\\\"\" 2) #PWR\r\n(c))\r\n",
        ] {
            let root = root(text).unwrap();
            assert_eq!(
                (&*root.value("b"), root.get("b").number(1), &*root.word(1)),
                ("x)\"", Some(2.0), "#PWR")
            );
            assert!(root.has("c") && !root.has("d"));
        }
    }

    #[test]
    fn what_is_wrong_with_a_file_is_named() {
        let deep = format!("(a {}", "(".repeat(200));
        for (text, cause) in [
            ("(a (b)", "cut off"),
            ("(a \")", "cut off"),
            ("(a) b)", "too many"),
            ("<eagle>", "another program"),
            ("", "another program"),
            (&deep, "nested"),
        ] {
            assert!(root(text).unwrap_err().message.contains(cause), "{text}");
        }
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: proptest::test_runner::RngSeed::Fixed(7), cases: 2000, ..ProptestConfig::default() })]

        #[test]
        fn any_text_comes_back_from_an_edit_and_the_rest_stays(word in "[ -~é\n\r\t]{0,12}", is_crlf: bool) {
            let text = if is_crlf { "(a  (b 1)\r\n)\r\n" } else { "(a  (b 1)\n)\n" };
            let (range, new) = root(text).unwrap().appending(text, &format!("(c {})", quoted(&word)));
            let result = edited(text, vec![(range, new.clone())]);
            prop_assert_eq!(root(&result).unwrap().value("c"), word);
            prop_assert_eq!(result.replacen(&new, "", 1), text);
        }

        #[test]
        fn nothing_makes_it_panic_or_loop(text in "\\(a[()\"\\\\# \né1]{0,30}") {
            fn count(node: Node) -> usize {
                let _ = (node.head(), node.text(), node.point());
                1 + node.items().map(count).sum::<usize>()
            }
            prop_assert!(count(Node(&text)) <= text.len());
            prop_assert!(root(&text).map_or(0, count) <= text.len());
        }
    }
}
