//! The decoding of output that is not UTF-8, which some Windows programs write even when they are
//! asked for UTF-8.

use encoding_rs::UTF_16LE;

use crate::native;

const UTF16_BYTE_ORDER_MARK: [u8; 2] = [0xff, 0xfe];
const UTF16_LINE_FEED: [u8; 2] = [b'\n', 0];

/// An encoding other than UTF-8 in which a program has written its output.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Encoding {
    /// Little-endian UTF-16, with or without a byte-order mark.
    Utf16,
    /// The console's code page. This is only the likeliest guess.
    Console,
}

/// A program's output, decoded.
pub struct DecodedText {
    /// The output, with U+FFFD for what could not be decoded.
    pub text: String,
    /// Whether the text may differ from what the program meant.
    pub is_lossy: bool,
}

impl Encoding {
    /// Guesses the encoding from the start of the output, which may end inside a character.
    ///
    /// Returns `None` for UTF-8, and always on systems other than Windows.
    pub fn of(start: &[u8]) -> Option<Self> {
        if cfg!(windows) { Self::guess(start) } else { None }
    }

    fn guess(start: &[u8]) -> Option<Self> {
        if looks_like_utf16(start) {
            return Some(Self::Utf16);
        }
        match str::from_utf8(start) {
            Ok(_) => None,
            // An error with no length is a character that was cut off at the end.
            Err(error) if error.error_len().is_none() => None,
            Err(_) => Some(Self::Console),
        }
    }

    /// Decodes `bytes` from this encoding.
    pub fn decode(self, bytes: &[u8]) -> DecodedText {
        match self {
            Self::Utf16 => {
                let (text, is_lossy) = UTF_16LE.decode_with_bom_removal(bytes);
                DecodedText { text: text.into_owned(), is_lossy }
            }
            Self::Console => DecodedText { text: native::decode_console(bytes), is_lossy: true },
        }
    }
}

fn looks_like_utf16(start: &[u8]) -> bool {
    let (units, _odd_byte) = start.as_chunks();
    // In UTF-16, a Latin character is its one-byte code followed by a zero byte.
    let starts_with_two_latin_units = matches!(start, [1..=255, 0, 1..=255, 0, ..]);

    start.starts_with(&UTF16_BYTE_ORDER_MARK)
        || starts_with_two_latin_units
        || units.contains(&UTF16_LINE_FEED)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn utf16_is_recognized_with_or_without_its_byte_order_mark() {
        for text in ["\u{feff}中", "Ubuntu", "中文\r\n"] {
            let bytes: Vec<_> = text.encode_utf16().flat_map(u16::to_le_bytes).collect();

            let decoded = Encoding::guess(&bytes).unwrap().decode(&bytes);

            assert_eq!(decoded.text, text.replace('\u{feff}', ""));
            assert!(!decoded.is_lossy);
        }
    }

    #[test]
    fn only_invalid_utf8_is_taken_for_a_code_page() {
        let whole = "aé中".as_bytes();
        let cut_inside_a_character = &whole[..whole.len() - 1];

        assert_eq!(Encoding::guess(cut_inside_a_character), None);
        let chinese_in_gbk = b"\xb2\xe2\xca\xd4";
        assert_eq!(Encoding::guess(chinese_in_gbk), Some(Encoding::Console));
    }
}
