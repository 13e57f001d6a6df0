//! The latest output of a job, kept in memory and addressed by cursor.
//!
//! A *cursor* is a position in a job's output: the number of bytes that came before it.

use std::collections::VecDeque;

use crate::utf8;

const MAX_KEPT_BYTES: usize = 512 << 10;

/// The end of what a job has written.
#[derive(Default)]
pub struct Output {
    kept: VecDeque<u8>,
    /// The cursor of the first kept byte.
    start: u64,
}

/// Whether the job may still add to its output.
#[derive(Clone, Copy, PartialEq)]
pub enum Stream {
    Open,
    Ended,
}

/// A part of the output that is cut only between characters.
#[derive(Debug)]
pub struct Slice {
    pub bytes: Vec<u8>,
    /// How many bytes lie between the cursor that was asked for and the start of `bytes`.
    pub dropped: u64,
    /// The cursor after `bytes`.
    pub end: u64,
}

impl Output {
    /// Adds new output, and drops the oldest that is over the limit.
    pub fn push(&mut self, bytes: &[u8]) {
        let surplus = (self.kept.len() + bytes.len()).saturating_sub(MAX_KEPT_BYTES);
        let dropped_old = surplus.min(self.kept.len());
        let dropped_new = surplus - dropped_old;
        self.kept.drain(..dropped_old);
        self.kept.extend(&bytes[dropped_new..]);
        self.start += surplus as u64;
    }

    /// Returns the cursor after the last byte.
    pub fn end(&self) -> u64 {
        self.start + self.kept.len() as u64
    }

    /// Returns all that is kept from `cursor` on, which may begin or end inside a character.
    pub fn bytes_from(&self, cursor: u64) -> Vec<u8> {
        self.kept.range(self.index_of(cursor)..).copied().collect()
    }

    /// Returns at most `max_bytes` of whole characters from `cursor` on.
    ///
    /// While the stream is open, a character that has only partly arrived is held back.
    pub fn slice(&self, cursor: u64, max_bytes: usize, stream: Stream) -> Slice {
        let cursor = cursor.min(self.end());
        let mut index = self.index_of(cursor);
        // A read from cursor 0 is at the start of the output. Any other may start inside a
        // character.
        if cursor > 0 {
            index += utf8::leading_continuation_bytes(self.kept.range(index..));
        }

        let mut bytes: Vec<u8> = self.kept.range(index..).take(max_bytes).copied().collect();
        let reaches_end = index + bytes.len() == self.kept.len();
        let more_may_follow = stream == Stream::Open || !reaches_end;
        if more_may_follow {
            // An unfinished character is left for the next read.
            bytes.truncate(bytes.len() - utf8::trailing_incomplete_bytes(&bytes));
        }

        let start = self.start + index as u64;
        Slice { dropped: start - cursor, end: start + bytes.len() as u64, bytes }
    }

    /// Returns the position in `kept` that is nearest to `cursor`.
    fn index_of(&self, cursor: u64) -> usize {
        (cursor.clamp(self.start, self.end()) - self.start) as usize
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::{Config, RngSeed};

    use super::*;

    #[test]
    fn only_the_latest_is_kept_and_the_loss_is_counted() {
        let mut output = Output::default();
        output.push(b"first");
        output.push(&vec![b'x'; MAX_KEPT_BYTES + 10]);

        let slice = output.slice(2, usize::MAX, Stream::Ended);
        // From cursor 2, the last 3 bytes of "first" are gone, and so are the 10 over the limit.
        assert_eq!(slice.dropped, 3 + 10);
        assert_eq!(slice.bytes.len(), MAX_KEPT_BYTES);
        assert_eq!(slice.end, output.end());
    }

    proptest! {
        #![proptest_config(Config {
            rng_seed: RngSeed::Fixed(12),
            failure_persistence: None,
            ..Config::default()
        })]

        #[test]
        fn reading_as_it_arrives_gives_the_text_exactly(
            text in "[aé中😀]{0,40}",
            chunk_size in 1..9usize,
            max_bytes in utf8::MAX_CHARACTER_BYTES..12usize,
        ) {
            let mut output = Output::default();
            let mut cursor = 0;
            let mut read = String::new();

            // The empty chunks add extra reads, so that a reader that has fallen behind can catch
            // up.
            let empty_chunks = std::iter::repeat_n(&[][..], 60);
            for chunk in text.as_bytes().chunks(chunk_size).chain(empty_chunks) {
                output.push(chunk);
                let slice = output.slice(cursor, max_bytes, Stream::Open);
                prop_assert_eq!(slice.dropped, 0);
                read += str::from_utf8(&slice.bytes).unwrap();
                cursor = slice.end;
            }
            prop_assert_eq!(read, text);
        }
    }
}
