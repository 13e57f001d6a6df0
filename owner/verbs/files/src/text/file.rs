//! Finding one's way in a text file without reading all of it.

use std::io::{self, Read, Seek, SeekFrom};

use adom_protocol::Result;

use super::{Charset, Malformed};

/// How much of a file is read at a time. It is even, so that no UTF-16 code unit is split.
const BLOCK_BYTES: u64 = 64 << 10;

/// What the start of a file says of how its text is stored.
#[derive(Clone, Copy, Debug)]
pub struct Format {
    pub charset: Charset,
    /// The length of the byte-order mark, or 0 without one.
    pub mark_length: usize,
    /// The file is full of control bytes. A few NULs, or a run of them, do not make it so.
    pub is_binary: bool,
}

impl Format {
    /// How much of the start of a file [`Self::of`] looks at.
    pub const HEAD_BYTES: usize = BLOCK_BYTES as usize;

    pub fn of(bytes: &[u8], named: Option<Charset>) -> Self {
        let head = &bytes[..bytes.len().min(Self::HEAD_BYTES)];
        if let Some((charset, mark_length)) = Charset::from_mark(head) {
            // The mark of UTF-32, which is not supported, begins as that of UTF-16 does.
            let is_binary = head.starts_with(b"\xff\xfe\0\0");
            return Self { charset, mark_length, is_binary };
        }
        let charset = named.unwrap_or(Charset::UTF_8);
        Self {
            charset,
            mark_length: 0,
            is_binary: !charset.is_utf16() && is_binary(head),
        }
    }
}

fn is_binary(head: &[u8]) -> bool {
    // The head may end inside a character.
    let is_utf8 = encoding_rs::Encoding::utf8_valid_up_to(head) + 3 >= head.len();
    if is_utf8 && memchr::memchr(0, head).is_none() {
        return false;
    }
    let mut length = 0;
    let mut controls = 0;
    let mut follows_nul = false;
    for &byte in head {
        if byte != 0 || !follows_nul {
            length += 1;
            controls += usize::from(is_control(byte));
        }
        follows_nul = byte == 0;
    }
    // One byte in eleven of compressed data is a control byte, and every second one of UTF-16.
    let tolerated = if is_utf8 { length / 4 } else { length / 32 };
    controls > tolerated.max(1) && !is_mostly_clean_lines(head, length)
}

/// A serial log may start with a burst of noise, and is text all the same.
fn is_mostly_clean_lines(head: &[u8], length: usize) -> bool {
    let lines = head.split_inclusive(|byte| *byte == b'\n');
    let clean_lines = lines.filter(|line| !line.iter().any(|byte| is_control(*byte)));
    clean_lines.map(<[u8]>::len).sum::<usize>() >= length / 4 * 3
}

fn is_control(byte: u8) -> bool {
    matches!(byte, 0..=6 | 14..=26 | 28..=31)
}

/// An open file and its format. All positions are offsets of bytes in the file.
pub struct TextFile<F> {
    file: F,
    pub size: u64,
    pub format: Format,
}

impl<F: Read + Seek> TextFile<F> {
    pub fn open(file: F, named: Option<Charset>) -> io::Result<Self> {
        let mut opened = Self::open_as_bytes(file)?;
        let head = opened.bytes_at(0, BLOCK_BYTES)?;
        opened.format = Format::of(&head, named);
        Ok(opened)
    }

    /// Opens a file without regard to any byte-order mark.
    pub fn open_as_bytes(mut file: F) -> io::Result<Self> {
        let size = file.seek(SeekFrom::End(0))?;
        Ok(Self { file, size, format: Format::of(&[], None) })
    }

    /// The position of the first character.
    pub fn text_start(&self) -> u64 {
        self.format.mark_length as u64
    }

    /// Reads `length` bytes from `start`, or fewer at the end of the file.
    pub fn bytes_at(&mut self, start: u64, length: u64) -> io::Result<Vec<u8>> {
        self.file.seek(SeekFrom::Start(start))?;
        let mut bytes = Vec::with_capacity(length.min(self.size) as usize);
        self.file.by_ref().take(length).read_to_end(&mut bytes)?;
        Ok(bytes)
    }

    /// The position of a line, counted from 1, or the end of the file if it has fewer lines.
    pub fn line_start(&mut self, line: u64, check_stopped: impl Fn() -> Result<()>) -> Result<u64> {
        let mut position = self.text_start();
        let mut lines_to_skip = line.saturating_sub(1);
        while lines_to_skip > 0 {
            check_stopped()?;
            let block = self.bytes_at(position, BLOCK_BYTES)?;
            for end in self.format.charset.line_ends(&block) {
                lines_to_skip -= 1;
                if lines_to_skip == 0 {
                    return Ok(position + end as u64);
                }
            }
            position += block.len() as u64;
            if (block.len() as u64) < BLOCK_BYTES {
                break;
            }
        }
        Ok(position)
    }

    /// The position of the character that the byte at `offset` is part of.
    pub fn character_start(&mut self, offset: u64) -> Result<u64> {
        if offset <= self.text_start() {
            return Ok(self.text_start());
        }
        let boundary = self.boundary_at_or_before(offset - 1)?;
        let between = self.bytes_at(boundary, offset - boundary)?;
        match self.format.charset.decode_prefix(&between) {
            Ok((_, length)) => Ok(boundary + length as u64),
            Err(malformed) => Err(self.malformed(boundary, malformed)),
        }
    }

    /// A position, not past `offset`, at which a character is sure to start if the file is well formed.
    fn boundary_at_or_before(&mut self, offset: u64) -> io::Result<u64> {
        let charset = self.format.charset;
        if charset.is_single_byte() {
            return Ok(offset);
        }
        if charset.is_utf16() {
            let unit_start = offset - offset % 2;
            let unit = self
                .bytes_at(unit_start, 2)?
                .first_chunk()
                .map_or(0, |unit| charset.code_unit(*unit));
            let is_low_surrogate = (0xdc00..0xe000).contains(&unit);
            return Ok(if is_low_surrogate {
                unit_start.saturating_sub(2)
            } else {
                unit_start
            });
        }
        if charset == Charset::UTF_8 {
            let from = offset.saturating_sub(3).max(self.text_start());
            let bytes = self.bytes_at(from, offset + 1 - from)?;
            let lead = bytes.iter().rposition(|byte| byte & 0xc0 != 0x80);
            return Ok(from + lead.unwrap_or(0) as u64);
        }
        // In the East Asian charsets, only a byte below '0' is never the later part of a character.
        let mut end = offset + 1;
        while end > 0 {
            let from = end.saturating_sub(BLOCK_BYTES);
            let block = self.bytes_at(from, end - from)?;
            if let Some(position) = block.iter().rposition(|byte| *byte < b'0') {
                return Ok(from + position as u64);
            }
            end = from;
        }
        Ok(0)
    }

    /// Fails if the text is not in its charset. It reads back from the end only until it has seen more than ASCII.
    pub fn check_charset(&mut self, check_stopped: impl Fn() -> Result<()>) -> Result<()> {
        let mut end = self.size;
        while end > self.text_start() {
            check_stopped()?;
            let about = end.saturating_sub(16 * BLOCK_BYTES).max(self.text_start());
            let from = self.boundary_at_or_before(about)?;
            let block = self.bytes_at(from, end - from)?;
            if !block.is_ascii() {
                return match self.format.charset.decode(&block) {
                    Ok(_) => Ok(()),
                    Err(malformed) => Err(self.malformed(from, malformed)),
                };
            }
            end = from;
        }
        Ok(())
    }

    /// The error for bytes that were read from `start` and did not decode.
    pub fn malformed(&self, start: u64, malformed: Malformed) -> adom_protocol::Error {
        if self.format.is_binary {
            return super::binary();
        }
        super::malformed(self.format.charset, start + malformed.offset as u64)
    }
}

#[cfg(test)]
mod tests {
    use std::io::Cursor;

    use super::*;

    #[test]
    fn stray_nuls_and_foreign_letters_do_not_make_a_file_binary() {
        let truncated_log = [&[0; 9000][..], b"started\n"].concat();
        let c_strings = b"sensor ready\n\0".repeat(50);
        let serial_log = [b"\xff\0\xfe\x01".repeat(12), b"boot: stage done\n".repeat(20)].concat();
        for text in [&b"a\n\0\nb\n"[..], b"caf\xe9\0\n", &truncated_log, &c_strings, &serial_log] {
            assert!(!Format::of(text, None).is_binary, "{text:?}");
        }
        let compressed: Vec<u8> = (0..2000u32)
            .map(|n| (n.wrapping_mul(2_654_435_761) >> 24) as u8)
            .collect();
        for binary in [&b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR\0\0\0\x01"[..], b"R\x001\0,\0", &compressed]
        {
            assert!(Format::of(binary, None).is_binary, "{binary:?}");
        }
    }

    #[test]
    fn one_foreign_byte_is_found_however_much_ascii_follows() {
        let check = |first: &[u8]| {
            let bytes = [first, &b"plain line\n".repeat(300_000)].concat();
            TextFile::open(Cursor::new(bytes), None)
                .unwrap()
                .check_charset(|| Ok(()))
        };
        assert_eq!(check("10µF".as_bytes()), Ok(()));
        assert!(check(b"10\xb5F").unwrap_err().message.ends_with("at byte 2"));
    }
}
