//! Checking that a whole file is one complete list of the expected kind.

use std::path::Path;

use adom_bridge_sdk::{Code, Error, Result};

use super::node::Node;
use super::scan::{ListError, end_of_line, end_of_list, skip_blank};
use crate::formats::files::without_byte_order_mark;

/// Returns the one list that a file's `text` holds. Its head, which is its first word, must be one
/// of `heads`.
///
/// `path` is used only to name the file in an error.
pub fn parse<'a>(text: &'a str, heads: &[&str], path: &Path) -> Result<Node<'a>> {
    let invalid =
        |reason: &str| Error::new(Code::INVALID_FILE, format!("{} {reason}.", path.display()));

    let mut text = without_byte_order_mark(text).trim_ascii_start();
    // `skip_blank` recognizes a comment by the line break before it. A comment on the first line
    // has no such break, so it is skipped here.
    if text.starts_with('#') {
        text = &text[end_of_line(text.as_bytes(), 0)..];
    }
    let text = skip_blank(text);
    if !heads.contains(&Node::new(text).head()) {
        let reason = format!(
            "does not start with ({}, so it is another program's, or from before KiCad 6",
            heads[0]
        );
        return Err(invalid(&reason));
    }

    let end = end_of_list(text.as_bytes()).map_err(|error| match error {
        ListError::TooDeep => invalid("is nested more than 100 deep"),
        ListError::Unclosed => invalid("is cut off: a bracket or a quote is never closed"),
    })?;
    let (list, trailer) = text.split_at(end);
    // Only blanks, comments and a padding of NUL bytes may follow the list.
    let leftover = skip_blank(trailer).trim_end_matches('\0');
    if !leftover.is_empty() {
        return Err(invalid("has a closing bracket too many"));
    }
    Ok(Node::new(list))
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    fn parse_list_a(text: &str) -> Result<Node<'_>> {
        parse(text, &["a"], Path::new("file"))
    }

    /// Reads a node and everything in it, and returns how many nodes that is.
    fn read_all(node: Node) -> usize {
        std::hint::black_box((node.head(), node.text(), node.point()));
        1 + node.items().map(read_all).sum::<usize>()
    }

    #[test]
    fn byte_order_marks_comments_and_line_endings_change_nothing() {
        let plain = "(a (b \"x)\\\"\" 2) #PWR (c))";
        let decorated = "\u{feff}# note (\r\n(a\r\n  # (d\r\n (b \"x)\\\"\" 2) #PWR\r\n(c))\r\n";

        for text in [plain, decorated] {
            let root = parse_list_a(text).unwrap();

            assert_eq!(root.text_of("b"), "x)\"");
            assert_eq!(root.child("b").number_at(1), Some(2.0));
            assert_eq!(root.text_at(1), "#PWR");
            assert!(root.has_flag("c"));
            assert!(!root.has_flag("d"));
        }
    }

    #[test]
    fn the_error_says_what_is_wrong_with_a_file() {
        // Lists may be nested 100 deep.
        let too_deep = format!("(a {}", "(".repeat(200));
        for (text, expected) in [
            ("(a (b)", "cut off"),
            ("(a \")", "cut off"),
            ("(a) b)", "too many"),
            ("<eagle>", "another program"),
            ("", "another program"),
            (&too_deep, "nested"),
        ] {
            let error = parse_list_a(text).unwrap_err();
            assert!(error.message.contains(expected), "{text}");
        }
    }

    proptest! {
        #![proptest_config(ProptestConfig {
            rng_seed: RngSeed::Fixed(7),
            cases: 2000,
            ..ProptestConfig::default()
        })]

        #[test]
        fn no_text_causes_a_panic_or_an_endless_loop(text in "\\(a[()\"\\\\# \né1]{0,30}") {
            // Every node takes at least one byte, so a text cannot have more nodes than bytes.
            prop_assert!(read_all(Node::new(&text)) <= text.len());
            if let Ok(root) = parse_list_a(&text) {
                prop_assert!(read_all(root) <= text.len());
            }
        }
    }
}
