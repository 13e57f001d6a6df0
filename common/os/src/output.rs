//! Output that is not UTF-8, as some Windows programs write whatever they are asked for.

use encoding_rs::UTF_16LE;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Encoding {
    Utf16,
    /// The console's code page, which is only the likeliest reading.
    Console,
}

impl Encoding {
    /// `None` for UTF-8, and on other systems. `start` may end in the middle of a character.
    pub fn of(start: &[u8]) -> Option<Self> {
        Self::on_windows(start).filter(|_| cfg!(windows))
    }

    fn on_windows(start: &[u8]) -> Option<Self> {
        let has_wide_line_end = start.as_chunks().0.contains(b"\n\0");
        if has_wide_line_end || matches!(start, [0xff, 0xfe, ..] | [1..=255, 0, 1..=255, 0, ..]) {
            return Some(Self::Utf16);
        }
        str::from_utf8(start)
            .is_err_and(|cause| cause.error_len().is_some())
            .then_some(Self::Console)
    }

    /// Also says whether the text may differ from what was meant.
    pub fn decode(self, bytes: &[u8]) -> (String, bool) {
        match self {
            Self::Utf16 => {
                let (text, is_lossy) = UTF_16LE.decode_with_bom_removal(bytes);
                (text.into_owned(), is_lossy)
            }
            Self::Console => (crate::native::decode_console(bytes), true),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn utf16_is_known_with_or_without_its_mark_and_cut_utf8_is_not_taken_for_a_code_page() {
        for text in ["\u{feff}中", "Ubuntu", "中文\r\n"] {
            let bytes: Vec<_> = text.encode_utf16().flat_map(u16::to_le_bytes).collect();
            assert_eq!(
                Encoding::on_windows(&bytes).unwrap().decode(&bytes),
                (text.replace('\u{feff}', ""), false)
            );
        }
        assert_eq!(Encoding::on_windows(&"aé中".as_bytes()[..5]), None);
        assert_eq!(Encoding::on_windows(b"\xb2\xe2\xca\xd4"), Some(Encoding::Console));
    }
}
