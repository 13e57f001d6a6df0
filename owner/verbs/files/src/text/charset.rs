//! Exact conversion between text and the bytes of one charset.

use std::borrow::Cow;

use adom_protocol::text::clipped;
use adom_protocol::{Code, Error, Result};
use encoding_rs::{Decoder, DecoderResult, Encoding, ISO_2022_JP, UTF_8, UTF_16BE, UTF_16LE};
use schemars::JsonSchema;
use serde::Deserialize;

/// No charset spends more bytes than this on one character.
const MAX_CHARACTER_BYTES: usize = 4;
/// The most bytes that [`Charset::byte_offset`] decodes in one step.
const MAX_STEP_BYTES: usize = 4 << 10;
/// A generous bound on the bytes of text that one byte of input can add.
const MAX_TEXT_BYTES_PER_BYTE: usize = 2 * MAX_CHARACTER_BYTES;
const MAX_QUOTED_LABEL_LENGTH: usize = 40;

/// A character encoding, which a caller names by one of the labels that browsers know.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(try_from = "String")]
#[schemars(with = "String", description = "")]
pub struct Charset(&'static Encoding);

/// The text that the start of some bytes decodes to.
#[derive(Debug, PartialEq, Eq)]
pub struct Decoded {
    pub text: String,
    /// How many of the bytes the text was made from.
    pub byte_count: usize,
}

/// The error for bytes that are not text in their charset.
#[derive(Debug, PartialEq, Eq)]
pub struct Malformed {
    /// The position of the first bad byte.
    pub offset: usize,
}

impl TryFrom<String> for Charset {
    type Error = String;

    fn try_from(label: String) -> Result<Self, String> {
        let Some(encoding) = Encoding::for_label_no_replacement(label.as_bytes()) else {
            return Err(format!(
                "{:?} is not a charset such as utf-8, utf-16le, windows-1252, shift_jis, gbk, big5 \
                 or euc-kr",
                clipped(&label, MAX_QUOTED_LABEL_LENGTH)
            ));
        };
        // In ISO-2022-JP the meaning of a byte depends on all that came before it. So no part of a
        // file can be read or changed alone.
        if encoding == ISO_2022_JP {
            return Err("ISO-2022-JP is not supported".into());
        }
        Ok(Self(encoding))
    }
}

impl Charset {
    pub const UTF_8: Self = Self(UTF_8);

    /// Returns the charset of the byte-order mark that `bytes` start with, and the mark's length.
    pub fn from_bom(bytes: &[u8]) -> Option<(Self, usize)> {
        let (encoding, length) = Encoding::for_bom(bytes)?;
        Some((Self(encoding), length))
    }

    pub fn name(self) -> &'static str {
        self.0.name()
    }

    pub fn is_utf16(self) -> bool {
        self.0 == UTF_16LE || self.0 == UTF_16BE
    }

    pub(super) fn is_single_byte(self) -> bool {
        self.0.is_single_byte()
    }

    pub(super) fn decoder(self) -> Decoder {
        self.0.new_decoder_without_bom_handling()
    }

    /// Reads one UTF-16 code unit in this charset's byte order.
    pub(super) fn code_unit(self, bytes: [u8; 2]) -> u16 {
        if self.0 == UTF_16BE {
            u16::from_be_bytes(bytes)
        } else {
            u16::from_le_bytes(bytes)
        }
    }

    /// Decodes all of `bytes`, which must end with a whole character.
    pub fn decode(self, bytes: &[u8]) -> Result<String, Malformed> {
        self.decode_until(bytes, Ending::EndOfText)
    }

    /// Decodes `bytes`, except for an unfinished character at their end.
    pub fn decode_prefix(self, bytes: &[u8]) -> Result<Decoded, Malformed> {
        let text = self.decode_until(bytes, Ending::MoreMayFollow)?;
        let byte_count = self.byte_offset(bytes, text.len()).unwrap_or(bytes.len());
        Ok(Decoded { text, byte_count })
    }

    fn decode_until(self, bytes: &[u8], ending: Ending) -> Result<String, Malformed> {
        let is_last = ending == Ending::EndOfText;
        let mut decoder = self.decoder();
        let mut text = String::with_capacity(bytes.len() + MAX_CHARACTER_BYTES);
        let mut position = 0;
        loop {
            let input = &bytes[position..];
            let (result, read) =
                decoder.decode_to_string_without_replacement(input, &mut text, is_last);
            position += read;
            match result {
                DecoderResult::InputEmpty => return Ok(text),
                DecoderResult::OutputFull => {
                    let remaining = bytes.len() - position;
                    let room_for_two_characters = 2 * MAX_CHARACTER_BYTES;
                    text.reserve(remaining + room_for_two_characters);
                }
                DecoderResult::Malformed(bad_bytes, bytes_read_after) => {
                    let bytes_back = usize::from(bad_bytes + bytes_read_after);
                    let offset = position.saturating_sub(bytes_back);
                    return Err(Malformed { offset });
                }
            }
        }
    }

    /// Converts an offset in the decoded text of well-formed `bytes` to an offset in those bytes.
    ///
    /// It returns `None` if the offset is inside one character of the charset. For example, one
    /// character of Big5 may decode to a letter and a separate accent.
    pub fn byte_offset(self, bytes: &[u8], text_offset: usize) -> Option<usize> {
        if self == Self::UTF_8 {
            return Some(text_offset);
        }

        let mut decoder = self.decoder();
        let mut scratch = vec![0; MAX_STEP_BYTES * MAX_CHARACTER_BYTES];
        let mut bytes_read = 0;
        let mut text_length = 0;
        let is_last = false;
        while text_length < text_offset {
            // A step this short cannot overshoot. Near the goal, the steps shrink to one byte.
            let distance = text_offset - text_length;
            let step = (distance / MAX_TEXT_BYTES_PER_BYTE).clamp(1, MAX_STEP_BYTES);
            let input = bytes.get(bytes_read..bytes_read + step)?;
            let (_, read, written) =
                decoder.decode_to_utf8_without_replacement(input, &mut scratch, is_last);
            bytes_read += read;
            text_length += written;
        }
        if text_length == text_offset {
            Some(bytes_read)
        } else {
            None
        }
    }

    /// Encodes `text`. The error names the first character that would not read back as itself.
    pub fn encode(self, text: &str) -> Result<Vec<u8>> {
        if let Some(bytes) = self.encode_exactly(text) {
            return Ok(bytes.into_owned());
        }

        let character = text
            .chars()
            .find(|character| !self.can_encode(*character))
            .unwrap_or(char::REPLACEMENT_CHARACTER);
        let code_point = u32::from(character);
        let message = format!("{} has no {character:?} (U+{code_point:04X})", self.name());
        Err(Error::new(Code::UNENCODABLE, message)
            .hint(r#"Use other text, or write the whole file anew with "charset":"utf-8"."#))
    }

    fn can_encode(self, character: char) -> bool {
        let mut buffer = [0; MAX_CHARACTER_BYTES];
        self.encode_exactly(character.encode_utf8(&mut buffer)).is_some()
    }

    fn encode_exactly(self, text: &str) -> Option<Cow<'_, [u8]>> {
        // The library decodes UTF-16 but does not encode it.
        if self.0 == UTF_16BE {
            return Some(text.encode_utf16().flat_map(u16::to_be_bytes).collect());
        }
        if self.0 == UTF_16LE {
            return Some(text.encode_utf16().flat_map(u16::to_le_bytes).collect());
        }

        // The bytes are decoded again and compared with the text. This also catches a character
        // that the encoder silently replaces: Shift-JIS writes a yen sign as a backslash.
        let (bytes, _encoding, _had_errors) = self.0.encode(text);
        let read_back = self.0.decode_without_bom_handling_and_without_replacement(&bytes)?;
        if read_back != text {
            return None;
        }
        Some(bytes)
    }

    /// Yields the position after each line feed in `bytes`, which start with a whole character.
    pub fn line_ends(self, bytes: &[u8]) -> impl Iterator<Item = usize> {
        memchr::memchr_iter(b'\n', bytes).filter_map(move |index| self.line_end_at(bytes, index))
    }

    /// Returns the end of the line feed whose byte 0x0A is at `index`. In UTF-16 that byte may be
    /// half of some other character, and then this returns `None`.
    fn line_end_at(self, bytes: &[u8], index: usize) -> Option<usize> {
        if !self.is_utf16() {
            return Some(index + 1);
        }
        // A code unit is two bytes, and starts at an even position.
        let unit_start = index - index % 2;
        let unit = bytes[unit_start..].first_chunk()?;
        let is_line_feed = self.code_unit(*unit) == u16::from(b'\n');
        if is_line_feed { Some(unit_start + 2) } else { None }
    }
}

/// What comes after the bytes that are being decoded.
#[derive(PartialEq)]
enum Ending {
    EndOfText,
    MoreMayFollow,
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::text::testing::{charset, charset_and_text, seeded};

    #[test]
    fn text_that_would_not_read_back_is_refused_by_its_character() {
        assert_eq!(charset("sjis").encode("a表").unwrap(), b"a\x95\x5c");
        assert!(charset("sjis").encode("100¥").unwrap_err().message.contains("U+00A5"));
        assert!(
            charset("latin1")
                .encode("µ Ω")
                .unwrap_err()
                .message
                .contains("U+03A9")
        );
    }

    #[test]
    fn malformed_bytes_are_located() {
        assert_eq!(Charset::UTF_8.decode(b"caf\xe9 noir"), Err(Malformed { offset: 3 }));
        // In Shift-JIS, 0x95 is the first half of a character.
        assert_eq!(charset("sjis").decode(b"ab\x95"), Err(Malformed { offset: 2 }));
    }

    #[test]
    fn a_prefix_stops_before_an_unfinished_character() {
        let decoded = charset("sjis").decode_prefix(b"ab\x95");
        assert_eq!(decoded, Ok(Decoded { text: "ab".into(), byte_count: 2 }));
    }

    proptest! {
        #![proptest_config(seeded(21))]

        #[test]
        fn positions_in_the_text_map_to_positions_in_the_bytes(
            (charset, text) in charset_and_text(),
        ) {
            let bytes = charset.encode(&text).unwrap();
            let bytes_before = |offset| charset.encode(&text[..offset]).unwrap().len();
            for (offset, _) in text.char_indices() {
                prop_assert_eq!(charset.byte_offset(&bytes, offset), Some(bytes_before(offset)));
            }

            let line_feeds = text.match_indices('\n');
            let expected: Vec<_> = line_feeds.map(|(offset, _)| bytes_before(offset + 1)).collect();
            prop_assert_eq!(charset.line_ends(&bytes).collect::<Vec<_>>(), expected);
        }
    }
}
