//! Telling from the start of a file which charset it is in, and whether it is text at all.

use encoding_rs::Encoding;

use super::charset::Charset;

/// The byte-order mark of UTF-32, which is not supported. Its first two bytes are the same as the
/// mark of UTF-16LE.
const UTF_32LE_BOM: &[u8] = b"\xff\xfe\0\0";
/// The most bytes of a UTF-8 character that can be left when its end is cut off.
const MAX_PARTIAL_CHARACTER_BYTES: usize = 3;

/// How a file's text is stored.
#[derive(Clone, Copy, Debug)]
pub struct Format {
    pub charset: Charset,
    /// The length of the byte-order mark, or 0 without one.
    pub bom_length: usize,
    /// Whether the file is full of control bytes. A few NULs, or a run of them, do not make it so.
    pub is_binary: bool,
}

impl Format {
    /// How much of the start of a file [`Self::detect`] examines.
    pub const HEAD_BYTES: usize = 64 << 10;

    /// Returns the format of a file that starts with `bytes`. A byte-order mark overrides the
    /// charset that the caller has named.
    pub fn detect(bytes: &[u8], named_charset: Option<Charset>) -> Self {
        let head = &bytes[..bytes.len().min(Self::HEAD_BYTES)];
        if let Some((charset, bom_length)) = Charset::from_bom(head) {
            return Self { charset, bom_length, is_binary: head.starts_with(UTF_32LE_BOM) };
        }

        let charset = named_charset.unwrap_or(Charset::UTF_8);
        let is_binary = !charset.is_utf16() && looks_binary(head);
        Self { charset, bom_length: 0, is_binary }
    }

    pub fn has_bom(self) -> bool {
        self.bom_length > 0
    }
}

fn looks_binary(head: &[u8]) -> bool {
    // The head may end in the middle of a character.
    let bytes_after_valid_utf8 = head.len() - Encoding::utf8_valid_up_to(head);
    let is_utf8 = bytes_after_valid_utf8 <= MAX_PARTIAL_CHARACTER_BYTES;
    let has_nul = memchr::memchr(0, head).is_some();
    if is_utf8 && !has_nul {
        return false;
    }

    // A run of NULs counts as one byte.
    let mut length = 0;
    let mut control_count = 0;
    let mut follows_nul = false;
    for &byte in head {
        let is_repeated_nul = byte == 0 && follows_nul;
        if !is_repeated_nul {
            length += 1;
            control_count += usize::from(is_control(byte));
        }
        follows_nul = byte == 0;
    }

    let max_controls = if is_utf8 {
        // This may be UTF-16, which can pass for UTF-8. There every second byte is a control byte,
        // so the limit is well below a half.
        length / 4
    } else {
        // This may be compressed data. There one byte in eleven is a control byte, so the limit is
        // well below an eleventh.
        length / 32
    };
    // A single control byte is always allowed.
    if control_count <= max_controls.max(1) {
        return false;
    }

    // A serial log may start with a burst of noise, and is text all the same.
    let is_mostly_clean = bytes_in_clean_lines(head) >= length / 4 * 3;
    !is_mostly_clean
}

/// Adds up the lengths of the lines that hold no control byte.
fn bytes_in_clean_lines(head: &[u8]) -> usize {
    head.split_inclusive(|byte| *byte == b'\n')
        .filter(|line| !line.iter().copied().any(is_control))
        .map(|line| line.len())
        .sum()
}

/// Says whether a byte is a control byte that text does not use. The gaps in the ranges are the
/// bell (7), backspace (8) and escape (27) of terminal logs, and white space (9 to 13).
fn is_control(byte: u8) -> bool {
    matches!(byte, 0..=6 | 14..=26 | 28..=31)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn is_binary(bytes: &[u8]) -> bool {
        Format::detect(bytes, None).is_binary
    }

    #[test]
    fn stray_nuls_and_letters_of_another_charset_do_not_make_a_file_binary() {
        let truncated_log = [&[0; 9000][..], b"started\n"].concat();
        let c_strings = b"sensor ready\n\0".repeat(50);
        let serial_log = [b"\xff\0\xfe\x01".repeat(12), b"boot: stage done\n".repeat(20)].concat();

        assert!(!is_binary(b"a\n\0\nb\n"));
        assert!(!is_binary(b"caf\xe9\0\n"));
        assert!(!is_binary(&truncated_log));
        assert!(!is_binary(&c_strings));
        assert!(!is_binary(&serial_log));
    }

    #[test]
    fn images_unmarked_utf16_and_compressed_data_are_binary() {
        // Knuth's multiplicative hash scatters the bytes, as compression would.
        let random_bytes: Vec<u8> = (0..2000u32)
            .map(|index| (index.wrapping_mul(2_654_435_761) >> 24) as u8)
            .collect();

        assert!(is_binary(b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR\0\0\0\x01"));
        assert!(is_binary(b"R\x001\0,\0"));
        assert!(is_binary(&random_bytes));
    }
}
