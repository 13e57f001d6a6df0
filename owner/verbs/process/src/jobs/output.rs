//! The latest output of a job, addressed by how many bytes it has written in all.

use std::collections::VecDeque;

const KEPT_BYTES: usize = 512 << 10;

#[derive(Default)]
pub struct Output {
    kept: VecDeque<u8>,
    /// The cursor of the first byte kept.
    start: u64,
}

/// A stretch of output, cut only between characters.
#[derive(Debug)]
pub struct Stretch {
    pub bytes: Vec<u8>,
    /// How much after the given cursor is not in it.
    pub dropped: u64,
    pub cursor: u64,
}

impl Output {
    pub fn add(&mut self, bytes: &[u8]) {
        let surplus = (self.kept.len() + bytes.len()).saturating_sub(KEPT_BYTES);
        let from_kept = surplus.min(self.kept.len());
        self.kept.drain(..from_kept);
        self.kept.extend(&bytes[surplus - from_kept..]);
        self.start += surplus as u64;
    }

    pub fn end(&self) -> u64 {
        self.start + self.kept.len() as u64
    }

    /// All that is kept from `cursor` on, whether or not it begins and ends with whole characters.
    pub fn exactly_after(&self, cursor: u64) -> Vec<u8> {
        let from = cursor.clamp(self.start, self.end()) - self.start;
        self.kept.range(from as usize..).copied().collect()
    }

    /// At most `limit` bytes from `cursor` on. Unless `is_final`, a character that is still arriving is held back.
    pub fn after(&self, cursor: u64, limit: usize, is_final: bool) -> Stretch {
        let cursor = cursor.min(self.end());
        let mut from = (cursor.max(self.start) - self.start) as usize;
        from += self
            .kept
            .range(from..)
            .take(3)
            .take_while(|byte| cursor + from as u64 > 0 && **byte & 0xc0 == 0x80)
            .count();
        let mut bytes: Vec<u8> = self.kept.range(from..).take(limit).copied().collect();
        if !is_final || from + bytes.len() < self.kept.len() {
            let tail = bytes.utf8_chunks().last().map_or(&[][..], |chunk| chunk.invalid());
            let is_unfinished =
                str::from_utf8(tail).is_err_and(|cause| cause.error_len().is_none());
            bytes.truncate(bytes.len() - if is_unfinished { tail.len() } else { 0 });
        }
        let first = self.start + from as u64;
        Stretch { dropped: first - cursor, cursor: first + bytes.len() as u64, bytes }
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
        output.add(b"first");
        output.add(&vec![b'x'; KEPT_BYTES + 10]);
        let stretch = output.after(2, usize::MAX, true);
        assert_eq!(
            (stretch.dropped, stretch.bytes.len(), stretch.cursor),
            (13, KEPT_BYTES, output.end())
        );
    }

    proptest! {
        #![proptest_config(Config { rng_seed: RngSeed::Fixed(12), failure_persistence: None, ..Config::default() })]

        #[test]
        fn reading_as_it_arrives_gives_the_text_exactly(text in "[aé中😀]{0,40}", step in 1..9usize, limit in 4..12usize) {
            let (mut output, mut cursor, mut read) = (Output::default(), 0, String::new());
            for chunk in text.as_bytes().chunks(step).chain(std::iter::repeat_n(&[][..], 60)) {
                output.add(chunk);
                let stretch = output.after(cursor, limit, false);
                prop_assert_eq!(stretch.dropped, 0);
                read += str::from_utf8(&stretch.bytes).unwrap();
                cursor = stretch.cursor;
            }
            prop_assert_eq!(read, text);
        }
    }
}
