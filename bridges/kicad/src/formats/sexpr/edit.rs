//! Changing parts of a file's text while leaving every other byte as it was.
//!
//! The methods here take the `text` that the node was read from, to locate the node in it.

use std::ops::Range;

use super::node::Node;

/// A replacement of one range of a text.
#[derive(Clone, Debug)]
pub struct Edit {
    range: Range<usize>,
    replacement: String,
}

/// Returns `text` with the edits made. They may be in any order, but must not overlap.
pub fn edited(text: &str, mut edits: Vec<Edit>) -> String {
    edits.sort_by_key(|edit| edit.range.start);

    let mut result = String::new();
    let mut copied_up_to = 0;
    for edit in edits {
        result.push_str(text.get(copied_up_to..edit.range.start).unwrap_or_default());
        result.push_str(&edit.replacement);
        copied_up_to = edit.range.end;
    }
    result.push_str(text.get(copied_up_to..).unwrap_or_default());
    result
}

/// Returns `text` as an atom, in quotes and with escapes.
pub fn quoted(text: &str) -> String {
    let escaped = text
        .replace('\\', "\\\\")
        .replace('"', "\\\"")
        .replace('\n', "\\n")
        .replace('\r', "\\r");
    format!("\"{escaped}\"")
}

impl Node<'_> {
    /// Returns the byte offset at which this node starts in `text`.
    pub fn offset_in(self, text: &str) -> usize {
        // The node is a slice of `text`, so its offset is the distance between their addresses.
        let node_address = self.source().as_ptr().addr();
        node_address.saturating_sub(text.as_ptr().addr())
    }

    /// Returns the edit that puts `replacement` in place of this node.
    pub fn replacing(self, text: &str, replacement: String) -> Edit {
        let start = self.offset_in(text);
        Edit { range: start..start + self.source().len(), replacement }
    }

    /// Returns the edit that adds `item` at the end of this list, on a line of its own.
    pub fn appending(self, text: &str, item: &str) -> Edit {
        let without_bracket = self.source().strip_suffix(')').unwrap_or(self.source());
        let end_of_items = self.offset_in(text) + without_bracket.trim_ascii_end().len();

        let line_ending = if text.contains("\r\n") { "\r\n" } else { "\n" };
        let with_line_feeds = format!("\n\t{}", item.replace("\r\n", "\n"));
        Edit {
            range: end_of_items..end_of_items,
            replacement: with_line_feeds.replace('\n', line_ending),
        }
    }

    /// Returns the edit that puts `item` in place of this list's `(head …)`, or adds it if the list
    /// has none.
    pub fn setting(self, text: &str, head: &str, item: &str) -> Edit {
        match self.find(head) {
            Some(old_item) => old_item.replacing(text, item.to_owned()),
            None => self.appending(text, item),
        }
    }
}

#[cfg(test)]
mod tests {
    use std::path::Path;

    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;
    use crate::formats::sexpr::parse;

    fn root_of(text: &str) -> Node<'_> {
        parse(text, &["a"], Path::new("file")).unwrap()
    }

    proptest! {
        #![proptest_config(ProptestConfig {
            rng_seed: RngSeed::Fixed(7),
            cases: 2000,
            ..ProptestConfig::default()
        })]

        #[test]
        fn appended_text_can_be_read_back_and_the_rest_is_unchanged(
            added in "[ -~é\n\r\t]{0,12}",
            is_crlf: bool,
        ) {
            let before = if is_crlf { "(a  (b 1)\r\n)\r\n" } else { "(a  (b 1)\n)\n" };
            let edit = root_of(before).appending(before, &format!("(c {})", quoted(&added)));

            let after = edited(before, vec![edit.clone()]);

            prop_assert_eq!(root_of(&after).text_of("c"), added);
            prop_assert_eq!(after.replacen(&edit.replacement, "", 1), before);
        }
    }
}
