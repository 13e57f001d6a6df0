//! Decoding a file of any size as it is read.

use std::io::{self, Read};

use encoding_rs::{Decoder, DecoderResult};

use super::{Charset, Format};

/// Stands in the output for malformed input. No UTF-8 has this byte, so a line that holds it can be told apart.
const MALFORMED: u8 = 0xff;
/// Room for the longest character and for [`MALFORMED`].
const LEAST_ROOM: usize = 8;

pub type Block = [u8; Format::HEAD_BYTES];

/// A file's text as UTF-8, without its byte-order mark, and with each run of NULs shortened.
///
/// A log that was truncated while open can begin with gigabytes of NULs, which would be one line too long to search.
pub struct Utf8Stream<'a, F> {
    file: F,
    pub format: Format,
    decoder: Decoder,
    /// The latest block of the file. It is borrowed so that a search of many files allocates once.
    block: &'a mut Block,
    /// How much of the block is filled, which is all of it unless it is the file's last.
    filled: usize,
    /// Where the block starts in the file.
    block_offset: u64,
    /// How much of the block has been decoded.
    decoded: usize,
    has_ended: bool,
    /// Output for a caller whose buffer was too small for a character.
    held_back: Vec<u8>,
    /// The offset in the file of the first malformed bytes that have been read.
    pub first_malformed: Option<u64>,
}

impl<'a, F: Read> Utf8Stream<'a, F> {
    pub fn open(mut file: F, named: Option<Charset>, block: &'a mut Block) -> io::Result<Self> {
        let filled = fill(block, &mut file)?;
        let format = Format::of(&block[..filled], named);
        Ok(Self {
            file,
            format,
            decoder: format.charset.decoder(),
            block,
            filled,
            block_offset: 0,
            decoded: format.mark_length,
            has_ended: false,
            held_back: Vec::new(),
            first_malformed: None,
        })
    }

    /// Decodes some more into `out`, which has at least [`LEAST_ROOM`] bytes. It gives 0 only at the end.
    fn decode_into(&mut self, out: &mut [u8]) -> io::Result<usize> {
        while !self.has_ended {
            let is_last_block = self.filled < self.block.len();
            let room = out.len() - 1;
            let input = &self.block[self.decoded..self.filled];
            let (outcome, read, mut written) = self.decoder.decode_to_utf8_without_replacement(
                input,
                &mut out[..room],
                is_last_block,
            );
            self.decoded += read;
            match outcome {
                DecoderResult::OutputFull => {}
                DecoderResult::InputEmpty if is_last_block => self.has_ended = true,
                DecoderResult::InputEmpty => {
                    self.block_offset += self.filled as u64;
                    self.decoded = 0;
                    self.filled = fill(self.block, &mut self.file)?;
                }
                DecoderResult::Malformed(length, after) => {
                    let position = self.block_offset + self.decoded as u64;
                    self.first_malformed
                        .get_or_insert(position.saturating_sub(u64::from(length + after)));
                    out[written] = MALFORMED;
                    written += 1;
                }
            }
            if written > 0 {
                return Ok(shorten_nul_runs(&mut out[..written]));
            }
        }
        Ok(0)
    }
}

impl<F: Read> Read for Utf8Stream<'_, F> {
    fn read(&mut self, out: &mut [u8]) -> io::Result<usize> {
        if self.held_back.is_empty() {
            if out.len() >= LEAST_ROOM {
                return self.decode_into(out);
            }
            let mut small = [0; LEAST_ROOM];
            let count = self.decode_into(&mut small)?;
            self.held_back.extend(&small[..count]);
        }
        let count = self.held_back.as_slice().read(out)?;
        self.held_back.drain(..count);
        Ok(count)
    }
}

/// Reads until the block is full or the file ends, and says how much it read.
fn fill(block: &mut Block, file: &mut impl Read) -> io::Result<usize> {
    let mut length = 0;
    while length < block.len() {
        match file.read(&mut block[length..])? {
            0 => break,
            count => length += count,
        }
    }
    Ok(length)
}

/// Leaves one NUL of each run, and gives the new length.
fn shorten_nul_runs(bytes: &mut [u8]) -> usize {
    let Some(first) = memchr::memchr(0, bytes) else {
        return bytes.len();
    };
    let mut length = first + 1;
    for index in first + 1..bytes.len() {
        if bytes[index] != 0 || bytes[length - 1] != 0 {
            bytes[length] = bytes[index];
            length += 1;
        }
    }
    length
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::{Config, RngSeed};

    use super::super::charset_and_text;
    use super::*;

    #[test]
    fn malformed_bytes_are_marked_and_located_and_the_rest_follows() {
        let mut block = [0; Format::HEAD_BYTES];
        let mut stream =
            Utf8Stream::open(&b"a\0\0\0b\n\xb5F\nc\xe2"[..], None, &mut block).unwrap();
        let mut text = Vec::new();
        stream.read_to_end(&mut text).unwrap();
        assert_eq!(text, b"a\0b\n\xffF\nc\xff");
        assert_eq!(stream.first_malformed, Some(6));
    }

    proptest! {
        #![proptest_config(Config { cases: 64, rng_seed: RngSeed::Fixed(22), failure_persistence: None, ..Config::default() })]

        #[test]
        fn text_survives_the_edges_of_blocks_and_buffers((charset, end) in charset_and_text(), room in 1..20usize) {
            let filler_bytes = Format::HEAD_BYTES - 10;
            let text = "x".repeat(if charset.is_utf16() { filler_bytes / 2 } else { filler_bytes }) + &end;
            let bytes = charset.encode(&text).unwrap();
            let mut block = [0; Format::HEAD_BYTES];
            let mut stream = Utf8Stream::open(&bytes[..], Some(charset), &mut block).unwrap();
            let mut read = vec![0; text.len() - end.len()];
            stream.read_exact(&mut read).unwrap();
            let mut buffer = vec![0; room];
            while let count @ 1.. = stream.read(&mut buffer).unwrap() {
                read.extend(&buffer[..count]);
            }
            prop_assert!(read == text.as_bytes());
            prop_assert_eq!(stream.first_malformed, None);
        }
    }
}
