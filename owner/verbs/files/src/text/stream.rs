//! Decoding a file of any size as it is read.

use std::io::{self, Read};

use encoding_rs::{Decoder, DecoderResult};

use super::charset::Charset;
use super::format::Format;

/// The byte that is put out in place of malformed input. Valid UTF-8 never has it, so a reader can
/// recognize the line as malformed.
const MALFORMED_MARKER: u8 = 0xff;
/// The size of an output buffer that has room for any character and for the marker.
const MIN_OUTPUT_BYTES: usize = 8;

/// The buffer into which a [`Utf8Stream`] reads its file.
pub type Block = [u8; Format::HEAD_BYTES];

/// A file's text as UTF-8, without its byte-order mark, and with each run of NULs shortened.
///
/// A log that was truncated while open can begin with gigabytes of NULs, which would otherwise be
/// one line that is too long to search.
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
    decoded_bytes: usize,
    has_ended: bool,
    /// The output that is waiting for a reader whose buffer was too small for a character.
    pending: Vec<u8>,
    /// The offset in the file of the first malformed bytes that have been read.
    pub first_malformed: Option<u64>,
}

impl<'a, F: Read> Utf8Stream<'a, F> {
    /// Reads the file's first block, and detects its format from that.
    pub fn open(
        mut file: F,
        named_charset: Option<Charset>,
        block: &'a mut Block,
    ) -> io::Result<Self> {
        let filled = fill(block, &mut file)?;
        let format = Format::detect(&block[..filled], named_charset);
        Ok(Self {
            file,
            format,
            decoder: format.charset.decoder(),
            block,
            filled,
            block_offset: 0,
            decoded_bytes: format.bom_length,
            has_ended: false,
            pending: Vec::new(),
            first_malformed: None,
        })
    }

    /// Decodes some more text, and returns its length, which is 0 only at the end of the file.
    /// `output` has at least [`MIN_OUTPUT_BYTES`].
    fn decode_into(&mut self, output: &mut [u8]) -> io::Result<usize> {
        // The last byte is kept free for the marker.
        let capacity = output.len() - 1;
        while !self.has_ended {
            let is_last_block = self.filled < self.block.len();
            let (result, read, mut written) = self.decoder.decode_to_utf8_without_replacement(
                &self.block[self.decoded_bytes..self.filled],
                &mut output[..capacity],
                is_last_block,
            );
            self.decoded_bytes += read;

            match result {
                DecoderResult::OutputFull => {}
                DecoderResult::InputEmpty if is_last_block => self.has_ended = true,
                DecoderResult::InputEmpty => self.read_next_block()?,
                DecoderResult::Malformed(bad_bytes, bytes_read_after) => {
                    self.note_malformed(bad_bytes + bytes_read_after);
                    output[written] = MALFORMED_MARKER;
                    written += 1;
                }
            }
            if written > 0 {
                return Ok(shorten_nul_runs(&mut output[..written]));
            }
        }
        Ok(0)
    }

    fn read_next_block(&mut self) -> io::Result<()> {
        self.block_offset += self.filled as u64;
        self.decoded_bytes = 0;
        self.filled = fill(self.block, &mut self.file)?;
        Ok(())
    }

    /// Notes malformed input that began `bytes_back` before the decoder's position.
    fn note_malformed(&mut self, bytes_back: u8) {
        if self.first_malformed.is_none() {
            let position = self.block_offset + self.decoded_bytes as u64;
            self.first_malformed = Some(position.saturating_sub(u64::from(bytes_back)));
        }
    }
}

impl<F: Read> Read for Utf8Stream<'_, F> {
    fn read(&mut self, output: &mut [u8]) -> io::Result<usize> {
        if self.pending.is_empty() {
            if output.len() >= MIN_OUTPUT_BYTES {
                return self.decode_into(output);
            }
            // `output` may be too small for a character, so the text is handed over in pieces.
            let mut buffer = [0; MIN_OUTPUT_BYTES];
            let count = self.decode_into(&mut buffer)?;
            self.pending.extend(&buffer[..count]);
        }

        let count = self.pending.as_slice().read(output)?;
        self.pending.drain(..count);
        Ok(count)
    }
}

/// Reads until the block is full or the file ends, and returns how much it read.
fn fill(block: &mut Block, file: &mut impl Read) -> io::Result<usize> {
    let mut length = 0;
    while length < block.len() {
        let count = file.read(&mut block[length..])?;
        if count == 0 {
            break;
        }
        length += count;
    }
    Ok(length)
}

/// Leaves one NUL of each run, and returns the new length.
fn shorten_nul_runs(bytes: &mut [u8]) -> usize {
    let Some(first_nul) = memchr::memchr(0, bytes) else { return bytes.len() };
    let mut length = first_nul + 1;
    for index in first_nul + 1..bytes.len() {
        let is_repeated_nul = bytes[index] == 0 && bytes[length - 1] == 0;
        if !is_repeated_nul {
            bytes[length] = bytes[index];
            length += 1;
        }
    }
    length
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::text::testing::{charset_and_text, seeded};

    #[test]
    fn malformed_bytes_are_marked_and_located_and_the_rest_follows() {
        // 0xb5 at offset 6 starts no character. 0xe2 starts one, but the file ends there.
        let file: &[u8] = b"a\0\0\0b\n\xb5F\nc\xe2";
        let mut block = [0; Format::HEAD_BYTES];
        let named_charset = None;
        let mut stream = Utf8Stream::open(file, named_charset, &mut block).unwrap();

        let mut text = Vec::new();
        stream.read_to_end(&mut text).unwrap();

        assert_eq!(text, b"a\0b\n\xffF\nc\xff");
        assert_eq!(stream.first_malformed, Some(6));
    }

    proptest! {
        #![proptest_config(ProptestConfig { cases: 64, ..seeded(22) })]

        #[test]
        fn text_survives_the_edges_of_blocks_and_buffers(
            (charset, tail) in charset_and_text(),
            buffer_size in 1..20usize,
        ) {
            // The filler stops just short of the first block's end, so the tail crosses it.
            let filler_bytes = Format::HEAD_BYTES - 10;
            let filler_length = if charset.is_utf16() { filler_bytes / 2 } else { filler_bytes };
            let text = "x".repeat(filler_length) + &tail;
            let file = charset.encode(&text).unwrap();
            let mut block = [0; Format::HEAD_BYTES];
            let mut stream = Utf8Stream::open(file.as_slice(), Some(charset), &mut block).unwrap();

            let mut decoded = vec![0; filler_length];
            stream.read_exact(&mut decoded).unwrap();
            let mut buffer = vec![0; buffer_size];
            loop {
                let count = stream.read(&mut buffer).unwrap();
                if count == 0 {
                    break;
                }
                decoded.extend(&buffer[..count]);
            }

            prop_assert!(decoded == text.as_bytes());
            prop_assert_eq!(stream.first_malformed, None);
        }
    }
}
