//! Finding lines and characters in a text file without reading all of it.

use std::io::{self, Read, Seek, SeekFrom};
use std::ops::Range;

use adom_protocol::{Error, Result};

use super::charset::{Charset, Malformed};
use super::errors::{binary_error, malformed_error};
use super::format::Format;

/// How much of a file is read at a time. It is even, so that no UTF-16 code unit is split.
const BLOCK_BYTES: u64 = 64 << 10;
/// How much [`TextFile::check_charset`] reads at a time.
const CHECKED_BLOCK_BYTES: u64 = 1 << 20;
/// The UTF-16 code units that are the second half of a character.
const LOW_SURROGATES: Range<u16> = 0xdc00..0xe000;
/// The most bytes that follow the first one of a UTF-8 character.
const MAX_CONTINUATION_BYTES: u64 = 3;

/// An open file and its format. All positions are offsets of bytes in the file.
pub struct TextFile<F> {
    file: F,
    pub size: u64,
    pub format: Format,
}

impl<F: Read + Seek> TextFile<F> {
    /// Opens a file and detects its format.
    pub fn open(file: F, named_charset: Option<Charset>) -> io::Result<Self> {
        let mut opened = Self::open_as_bytes(file)?;
        let head = opened.bytes_at(0, Format::HEAD_BYTES as u64)?;
        opened.format = Format::detect(&head, named_charset);
        Ok(opened)
    }

    /// Opens a file without regard to any byte-order mark.
    pub fn open_as_bytes(mut file: F) -> io::Result<Self> {
        let size = file.seek(SeekFrom::End(0))?;
        let format = Format { charset: Charset::UTF_8, bom_length: 0, is_binary: false };
        Ok(Self { file, size, format })
    }

    /// Returns the position of the first character.
    fn text_start(&self) -> u64 {
        self.format.bom_length as u64
    }

    /// Reads `length` bytes from `start`, or fewer at the end of the file.
    pub fn bytes_at(&mut self, start: u64, length: u64) -> io::Result<Vec<u8>> {
        self.file.seek(SeekFrom::Start(start))?;
        let mut bytes = Vec::with_capacity(length.min(self.size) as usize);
        self.file.by_ref().take(length).read_to_end(&mut bytes)?;
        Ok(bytes)
    }

    /// Returns the position of a line, counted from 1, or the file's end if it has fewer lines.
    pub fn line_start(&mut self, line: u64, check_stopped: impl Fn() -> Result<()>) -> Result<u64> {
        let mut position = self.text_start();
        let mut lines_to_skip = line.saturating_sub(1);
        while lines_to_skip > 0 {
            check_stopped()?;
            let block = self.bytes_at(position, BLOCK_BYTES)?;
            for line_end in self.format.charset.line_ends(&block) {
                lines_to_skip -= 1;
                if lines_to_skip == 0 {
                    return Ok(position + line_end as u64);
                }
            }

            let block_length = block.len() as u64;
            position += block_length;
            if block_length < BLOCK_BYTES {
                break;
            }
        }
        Ok(position)
    }

    /// Returns the position of the character that the byte at `offset` is part of.
    pub fn character_start(&mut self, offset: u64) -> Result<u64> {
        if offset <= self.text_start() {
            return Ok(self.text_start());
        }

        // Decoding from an earlier character shows where the last whole one before `offset` ends.
        let boundary = self.boundary_at_or_before(offset - 1)?;
        let bytes = self.bytes_at(boundary, offset - boundary)?;
        match self.format.charset.decode_prefix(&bytes) {
            Ok(decoded) => Ok(boundary + decoded.byte_count as u64),
            Err(malformed) => Err(self.decoding_error(boundary, malformed)),
        }
    }

    /// Returns a position, not past `offset`, where a character starts in a well-formed file.
    fn boundary_at_or_before(&mut self, offset: u64) -> io::Result<u64> {
        let charset = self.format.charset;
        if charset.is_single_byte() {
            Ok(offset)
        } else if charset.is_utf16() {
            self.utf16_boundary(offset)
        } else if charset == Charset::UTF_8 {
            self.utf8_boundary(offset)
        } else {
            self.east_asian_boundary(offset)
        }
    }

    fn utf16_boundary(&mut self, offset: u64) -> io::Result<u64> {
        // A code unit is two bytes, and starts at an even position.
        let unit_start = offset - offset % 2;
        let bytes = self.bytes_at(unit_start, 2)?;
        let Some(unit_bytes) = bytes.first_chunk() else { return Ok(unit_start) };
        let unit = self.format.charset.code_unit(*unit_bytes);
        if LOW_SURROGATES.contains(&unit) {
            return Ok(unit_start.saturating_sub(2));
        }
        Ok(unit_start)
    }

    fn utf8_boundary(&mut self, offset: u64) -> io::Result<u64> {
        let start = offset.saturating_sub(MAX_CONTINUATION_BYTES).max(self.text_start());
        let end = offset + 1;
        let bytes = self.bytes_at(start, end - start)?;
        let last_character_start = bytes.iter().rposition(|byte| !is_utf8_continuation(*byte));
        Ok(start + last_character_start.unwrap_or(0) as u64)
    }

    /// Searches backward for a byte below 0x30 (the digit `0`). Such a byte is always a whole
    /// character. In the East Asian charsets, any higher byte may be a later part of a character.
    fn east_asian_boundary(&mut self, offset: u64) -> io::Result<u64> {
        let mut end = offset + 1;
        while end > 0 {
            let start = end.saturating_sub(BLOCK_BYTES);
            let block = self.bytes_at(start, end - start)?;
            if let Some(index) = block.iter().rposition(|byte| *byte < b'0') {
                return Ok(start + index as u64);
            }
            end = start;
        }
        Ok(0)
    }

    /// Fails if the text is not in its charset. It reads blocks backward from the end, and judges
    /// by the first one that is not pure ASCII.
    pub fn check_charset(&mut self, check_stopped: impl Fn() -> Result<()>) -> Result<()> {
        let mut end = self.size;
        while end > self.text_start() {
            check_stopped()?;
            let rough_start = end.saturating_sub(CHECKED_BLOCK_BYTES).max(self.text_start());
            let start = self.boundary_at_or_before(rough_start)?;
            let block = self.bytes_at(start, end - start)?;
            // ASCII is valid in any charset but UTF-16, so a block of it proves nothing.
            if !block.is_ascii() {
                return match self.format.charset.decode(&block) {
                    Ok(_) => Ok(()),
                    Err(malformed) => Err(self.decoding_error(start, malformed)),
                };
            }
            end = start;
        }
        Ok(())
    }

    /// Returns the error for bytes that were read from `start` and did not decode.
    pub fn decoding_error(&self, start: u64, malformed: Malformed) -> Error {
        if self.format.is_binary {
            return binary_error();
        }
        malformed_error(self.format.charset, start + malformed.offset as u64)
    }
}

fn is_utf8_continuation(byte: u8) -> bool {
    (0x80..=0xbf).contains(&byte)
}

#[cfg(test)]
mod tests {
    use std::io::Cursor;

    use super::*;

    /// Checks the charset of a file that has `start` and then megabytes of ASCII.
    fn check_long_file(start: &[u8]) -> Result<()> {
        let bytes = [start, &b"plain line\n".repeat(300_000)].concat();
        let named_charset = None;
        let mut file = TextFile::open(Cursor::new(bytes), named_charset).unwrap();
        file.check_charset(|| Ok(()))
    }

    #[test]
    fn one_malformed_byte_is_found_however_much_ascii_follows() {
        assert_eq!(check_long_file("10µF".as_bytes()), Ok(()));

        let error = check_long_file(b"10\xb5F").unwrap_err();
        assert!(error.message.ends_with("at byte 2"));
    }
}
