//! The first and last bytes of a stream, and their rendering as text.

use std::collections::VecDeque;

use adom_os::output::{DecodedText, Encoding};

use crate::utf8;

/// The head and tail of a stream, which together stay within a limit.
pub struct Excerpt {
    max_bytes: usize,
    head: Vec<u8>,
    tail: VecDeque<u8>,
    /// The length of the whole stream so far.
    total_bytes: u64,
}

/// Output that has been decoded.
#[derive(Debug, PartialEq)]
pub struct Decoded {
    pub text: String,
    /// Whether some bytes were not Unicode, so that the text does not give them exactly.
    pub is_lossy: bool,
}

impl Excerpt {
    /// Makes an empty excerpt that will keep at most `max_bytes`.
    pub fn new(max_bytes: usize) -> Self {
        Self { max_bytes, head: Vec::new(), tail: VecDeque::new(), total_bytes: 0 }
    }

    /// Takes in the next bytes of the stream.
    pub fn push(&mut self, bytes: &[u8]) {
        self.total_bytes += bytes.len() as u64;
        let max_head = self.max_bytes / 2;
        let max_tail = self.max_bytes - max_head;

        let room_in_head = max_head - self.head.len();
        let (for_head, rest) = bytes.split_at(bytes.len().min(room_in_head));
        self.head.extend_from_slice(for_head);

        let for_tail = &rest[rest.len().saturating_sub(max_tail)..];
        self.tail.extend(for_tail);
        let surplus = self.tail.len().saturating_sub(max_tail);
        self.tail.drain(..surplus);
    }

    /// Says whether the middle of the stream has been dropped.
    pub fn is_truncated(&self) -> bool {
        self.total_bytes > self.max_bytes as u64
    }

    /// Says whether the stream will be over the limit once `bytes` have been added.
    pub fn would_truncate(&self, bytes: &[u8]) -> bool {
        self.total_bytes + bytes.len() as u64 > self.max_bytes as u64
    }

    /// Returns the head followed by the tail.
    pub fn kept_bytes(&self) -> Vec<u8> {
        self.head.iter().chain(&self.tail).copied().collect()
    }

    /// Returns the excerpt as text, with a notice in place of what was dropped.
    pub fn decode(&self) -> Decoded {
        let mut bytes = self.kept_bytes();
        // The encoding is guessed from consecutive bytes, so only the head is used if the middle
        // was dropped. `Encoding::of` returns `None` for UTF-8.
        let sample = if self.is_truncated() { &self.head } else { &bytes };
        if let Some(encoding) = Encoding::of(sample) {
            return self.decode_as(encoding);
        }
        if self.is_truncated() {
            self.insert_notice(&mut bytes);
        }
        Decoded {
            text: String::from_utf8_lossy(&bytes).into_owned(),
            is_lossy: str::from_utf8(&bytes).is_err(),
        }
    }

    /// Puts the notice between the head and the tail. A character that was split counts as dropped.
    fn insert_notice(&self, kept: &mut Vec<u8>) {
        let head_end = self.head.len() - utf8::invalid_suffix(&self.head).len();
        let tail_start = self.head.len() + utf8::leading_continuation_bytes(&self.tail);
        let shown_bytes = head_end + (kept.len() - tail_start);
        let notice = omission_notice(self.total_bytes - shown_bytes as u64);
        kept.splice(head_end..tail_start, notice.bytes());
    }

    /// Decodes output that is not UTF-8.
    fn decode_as(&self, encoding: Encoding) -> Decoded {
        let bytes = self.kept_bytes();
        if !self.is_truncated() {
            let DecodedText { text, is_lossy } = encoding.decode(&bytes);
            return Decoded { text, is_lossy };
        }

        // Both ends keep whole 16-bit units, in case the encoding is UTF-16.
        let head_length = round_down_to_even(self.head.len());
        let tail_length = round_down_to_even(self.tail.len());
        let tail_start = bytes.len() - tail_length;
        let DecodedText { text: head, is_lossy } = encoding.decode(&bytes[..head_length]);
        let tail = encoding.decode(&bytes[tail_start..]).text;
        let shown_bytes = head_length + tail_length;
        let notice = omission_notice(self.total_bytes - shown_bytes as u64);
        Decoded { text: format!("{head}{notice}{tail}"), is_lossy }
    }
}

fn round_down_to_even(length: usize) -> usize {
    length - length % 2
}

fn omission_notice(omitted_bytes: u64) -> String {
    format!("\n[… {omitted_bytes} bytes omitted …]\n")
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::{Config, RngSeed};

    use super::*;

    #[test]
    fn utf16_is_cut_between_its_units() {
        let bytes: Vec<u8> = "abcdéfgh".encode_utf16().flat_map(u16::to_le_bytes).collect();
        // Of the 16 bytes, each end keeps 5, which hold two whole units. So 8 are omitted.
        let mut excerpt = Excerpt::new(10);
        excerpt.push(&bytes);

        let expected = Decoded { text: format!("ab{}gh", omission_notice(8)), is_lossy: false };
        assert_eq!(excerpt.decode_as(Encoding::Utf16), expected);
    }

    proptest! {
        #![proptest_config(Config {
            rng_seed: RngSeed::Fixed(8),
            failure_persistence: None,
            ..Config::default()
        })]

        #[test]
        fn text_is_whole_or_its_cut_is_counted_exactly(
            text in "[aé中😀]{0,60}",
            max_bytes in 8..100usize,
            chunk_size in 1..40usize,
        ) {
            let mut excerpt = Excerpt::new(max_bytes);
            for chunk in text.as_bytes().chunks(chunk_size) {
                excerpt.push(chunk);
            }
            let decoded = excerpt.decode();

            prop_assert!(!decoded.is_lossy);
            prop_assert!(excerpt.kept_bytes().len() <= max_bytes);
            if text.len() <= max_bytes {
                prop_assert_eq!(decoded.text, text);
                return Ok(());
            }
            let lines: Vec<_> = decoded.text.split('\n').collect();
            let [head, notice, tail] = lines[..] else { panic!("{}", decoded.text) };
            let omitted = text.len() - head.len() - tail.len();
            prop_assert!(text.starts_with(head));
            prop_assert!(text.ends_with(tail));
            prop_assert_eq!(notice, format!("[… {} bytes omitted …]", omitted));
        }
    }
}
