//! Exact conversion between text and the bytes of one charset.

use std::borrow::Cow;

use adom_protocol::text::clipped;
use adom_protocol::{Code, Error, Result};
use encoding_rs::{Decoder, DecoderResult, Encoding, ISO_2022_JP, UTF_8, UTF_16BE, UTF_16LE};
use schemars::JsonSchema;
use serde::Deserialize;

/// No charset spends more bytes than this on one character.
const LONGEST_CHARACTER: usize = 4;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(try_from = "String")]
#[schemars(with = "String", description = "")]
pub struct Charset(&'static Encoding);

/// Bytes that are not text in their charset.
#[derive(Debug, PartialEq, Eq)]
pub struct Malformed {
    /// The position of the first of them.
    pub offset: usize,
}

impl TryFrom<String> for Charset {
    type Error = String;

    fn try_from(label: String) -> Result<Self, String> {
        match Encoding::for_label_no_replacement(label.as_bytes()) {
            // What its bytes mean depends on all that came before, so no part can be read or changed alone.
            Some(encoding) if encoding == ISO_2022_JP => Err("ISO-2022-JP is not supported".into()),
            Some(encoding) => Ok(Self(encoding)),
            None => Err(format!(
                "{:?} is not a charset such as utf-8, utf-16le, windows-1252, shift_jis, gbk, big5 or euc-kr",
                clipped(&label, 40)
            )),
        }
    }
}

impl Charset {
    pub const UTF_8: Self = Self(UTF_8);

    /// The charset that a byte-order mark at the start of `bytes` declares, and the length of that mark.
    pub fn from_mark(bytes: &[u8]) -> Option<(Self, usize)> {
        Encoding::for_bom(bytes).map(|(encoding, length)| (Self(encoding), length))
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

    /// The value of one UTF-16 code unit.
    pub(super) fn code_unit(self, bytes: [u8; 2]) -> u16 {
        if self.0 == UTF_16BE {
            u16::from_be_bytes(bytes)
        } else {
            u16::from_le_bytes(bytes)
        }
    }

    /// Decodes all of `bytes`, which must end with a whole character.
    pub fn decode(self, bytes: &[u8]) -> Result<String, Malformed> {
        self.decode_part(bytes, true)
    }

    /// Decodes `bytes`, less any unfinished character at their end, and says how many bytes that took.
    pub fn decode_prefix(self, bytes: &[u8]) -> Result<(String, usize), Malformed> {
        let text = self.decode_part(bytes, false)?;
        let length = self.byte_offset(bytes, text.len()).unwrap_or(bytes.len());
        Ok((text, length))
    }

    fn decode_part(self, bytes: &[u8], is_last: bool) -> Result<String, Malformed> {
        let mut decoder = self.decoder();
        let mut text = String::with_capacity(bytes.len() + LONGEST_CHARACTER);
        let mut position = 0;
        loop {
            let (outcome, read) = decoder.decode_to_string_without_replacement(
                &bytes[position..],
                &mut text,
                is_last,
            );
            position += read;
            match outcome {
                DecoderResult::InputEmpty => return Ok(text),
                DecoderResult::OutputFull => {
                    text.reserve(bytes.len() - position + 2 * LONGEST_CHARACTER)
                }
                DecoderResult::Malformed(length, after) => {
                    let offset = position.saturating_sub(usize::from(length + after));
                    return Err(Malformed { offset });
                }
            }
        }
    }

    /// The position in well-formed `bytes` that matches `text_offset` in their decoded text.
    ///
    /// It is `None` inside a character of the charset, which in Big5 may be a letter together with its accent.
    pub fn byte_offset(self, bytes: &[u8], text_offset: usize) -> Option<usize> {
        if self == Self::UTF_8 {
            return Some(text_offset);
        }
        let mut decoder = self.decoder();
        let mut discarded = vec![0; 16 << 10];
        let mut position = 0;
        let mut decoded = 0;
        while decoded < text_offset {
            // A step this short cannot reach the goal, so the last character is fed one byte at a time.
            let step = ((text_offset - decoded) / (2 * LONGEST_CHARACTER)).clamp(1, 4 << 10);
            let piece = bytes.get(position..position + step)?;
            let (_, read, written) =
                decoder.decode_to_utf8_without_replacement(piece, &mut discarded, false);
            position += read;
            decoded += written;
        }
        (decoded == text_offset).then_some(position)
    }

    /// Encodes `text`, or names the first character that would not read back as itself.
    pub fn encode(self, text: &str) -> Result<Vec<u8>> {
        if let Some(bytes) = self.encode_exactly(text) {
            return Ok(bytes.into_owned());
        }
        let is_missing =
            |character: &char| self.encode_exactly(character.encode_utf8(&mut [0; 4])).is_none();
        let character = text.chars().find(is_missing).unwrap_or(char::REPLACEMENT_CHARACTER);
        let message =
            format!("{} has no {character:?} (U+{:04X})", self.name(), u32::from(character));
        Err(Error::new(Code::UNENCODABLE, message)
            .hint(r#"Use other text, or write the whole file anew with "charset":"utf-8"."#))
    }

    fn encode_exactly(self, text: &str) -> Option<Cow<'_, [u8]>> {
        // The library decodes UTF-16 but does not encode it.
        if self.is_utf16() {
            let to_bytes = if self.0 == UTF_16BE {
                u16::to_be_bytes
            } else {
                u16::to_le_bytes
            };
            return Some(text.encode_utf16().flat_map(to_bytes).collect());
        }
        // Reading it back catches the encoder's substitutes too: Shift-JIS writes a yen sign as a backslash.
        let (bytes, _, _) = self.0.encode(text);
        let read_back = self.0.decode_without_bom_handling_and_without_replacement(&bytes)?;
        let is_exact = read_back == text;
        is_exact.then_some(bytes)
    }

    /// The position after each line feed in `bytes`, which start with a whole character.
    pub fn line_ends(self, bytes: &[u8]) -> impl Iterator<Item = usize> {
        memchr::memchr_iter(b'\n', bytes).filter_map(move |position| {
            if !self.is_utf16() {
                return Some(position + 1);
            }
            let unit_start = position - position % 2;
            let unit = bytes[unit_start..].first_chunk()?;
            (self.code_unit(*unit) == u16::from(b'\n')).then_some(unit_start + 2)
        })
    }
}

#[cfg(test)]
pub mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::{Config, RngSeed};

    use super::*;

    pub fn named(label: &str) -> Charset {
        Charset::try_from(label.to_owned()).unwrap()
    }

    /// A charset, and text in which some characters have bytes that look like other characters.
    pub fn charset_and_text() -> impl Strategy<Value = (Charset, String)> {
        let texts = |label, alphabet: &'static str| (Just(named(label)), alphabet);
        prop_oneof![
            texts("utf-8", "[a\\\\é中😀\r\n]{0,40}"),
            texts("utf-16le", "[aĊ\u{a0a}\u{a00}中😀\r\n]{0,40}"),
            texts("utf-16be", "[aĊ\u{a0a}\u{a00}中😀\r\n]{0,40}"),
            texts("windows-1252", "[a±µ€é\r\n]{0,40}"),
            texts("shift_jis", "[a\\\\表示ソｱ\r\n]{0,40}"),
            texts("gb18030", "[a1中é😀\r\n]{0,40}"),
            texts("big5", "[a\\\\功許\r\n]{0,40}"),
            texts("euc-jp", "[a表示ｱ\r\n]{0,40}"),
        ]
    }

    #[test]
    fn text_that_would_not_read_back_is_refused_by_its_character() {
        assert_eq!(named("sjis").encode("a表").unwrap(), b"a\x95\x5c");
        assert!(named("sjis").encode("100¥").unwrap_err().message.contains("U+00A5"));
        assert!(named("latin1").encode("µ Ω").unwrap_err().message.contains("U+03A9"));
    }

    #[test]
    fn malformed_bytes_are_located() {
        assert_eq!(Charset::UTF_8.decode(b"caf\xe9 noir"), Err(Malformed { offset: 3 }));
        assert_eq!(named("sjis").decode(b"ab\x95"), Err(Malformed { offset: 2 }));
        assert_eq!(named("sjis").decode_prefix(b"ab\x95"), Ok(("ab".into(), 2)));
    }

    proptest! {
        #![proptest_config(Config { rng_seed: RngSeed::Fixed(21), failure_persistence: None, ..Config::default() })]

        #[test]
        fn positions_in_the_text_map_to_positions_in_the_bytes((charset, text) in charset_and_text()) {
            let bytes = charset.encode(&text).unwrap();
            let length_before = |offset| charset.encode(&text[..offset]).unwrap().len();
            for (offset, _) in text.char_indices() {
                prop_assert_eq!(charset.byte_offset(&bytes, offset), Some(length_before(offset)));
            }
            let ends: Vec<_> = text.match_indices('\n').map(|(offset, _)| length_before(offset + 1)).collect();
            prop_assert_eq!(charset.line_ends(&bytes).collect::<Vec<_>>(), ends);
        }
    }
}
