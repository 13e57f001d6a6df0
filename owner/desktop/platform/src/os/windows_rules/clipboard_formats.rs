//! The conversion between portable clipboard content and the formats that Windows keeps it in.
//!
//! Windows keeps text as UTF-16, which it calls wide, and a picture as a DIB, which is its
//! uncompressed bitmap.

use adom_log::LogError;

use super::dib;
use super::picture::Picture;
use crate::{Error, ErrorKind, Result};

/// The chunk with which every PNG ends.
const PNG_END: &[u8] = b"\0\0\0\0IEND\xAE\x42\x60\x82";
/// These formats mark a secret by being there at all.
const SECRET_MARKS: [&str; 2] =
    ["ExcludeClipboardContentFromMonitorProcessing", "Clipboard Viewer Ignore"];
/// This format says whether the content may be kept in the clipboard's history. It holds a 32-bit
/// number, which is zero for a secret.
const HISTORY_PERMISSION: &str = "CanIncludeInClipboardHistory";

/// Says whether a password manager has marked the content. Password managers differ in which mark
/// they set.
///
/// `is_offered` and `read` each take the name of a clipboard format.
pub fn is_secret(
    is_offered: impl Fn(&str) -> bool,
    read: impl Fn(&str) -> Option<Vec<u8>>,
) -> bool {
    if SECRET_MARKS.into_iter().any(&is_offered) {
        return true;
    }
    if !is_offered(HISTORY_PERMISSION) {
        return false;
    }

    // If the number cannot be read, the content counts as a secret.
    let Some(bytes) = read(HISTORY_PERMISSION) else { return true };
    let Some(&number) = bytes.first_chunk() else { return true };
    u32::from_le_bytes(number) == 0
}

/// Converts UTF-8 to UTF-16 with a closing NUL.
pub fn to_wide_text(utf8: &[u8]) -> Result<Vec<u8>> {
    match str::from_utf8(utf8) {
        Ok(text) if !text.contains('\0') => {
            let units = text.encode_utf16().chain([0]);
            Ok(units.flat_map(u16::to_le_bytes).collect())
        }
        _ => Err(unusable("text on the clipboard must be UTF-8 with no NUL character")),
    }
}

/// Converts UTF-16, up to its first NUL, to UTF-8.
pub fn from_wide_text(block: &[u8]) -> Vec<u8> {
    let (pairs, _odd_byte) = block.as_chunks();
    let units: Vec<_> = pairs
        .iter()
        .map(|&pair| u16::from_le_bytes(pair))
        .take_while(|&unit| unit != 0)
        .collect();
    String::from_utf16_lossy(&units).into_bytes()
}

/// Cuts off what follows a PNG, since a block of memory may be larger than what was put in it.
pub fn without_padding(mut png: Vec<u8>) -> Vec<u8> {
    if let Some(offset) = png.windows(PNG_END.len()).rposition(|bytes| bytes == PNG_END) {
        png.truncate(offset + PNG_END.len());
    }
    png
}

pub fn png_to_dib(png: &[u8]) -> Result<Vec<u8>> {
    let picture = Picture::from_png(png)
        .ok_or_else(|| unusable("the picture is not a PNG of at most 64 megapixels"))?;
    Ok(dib::encode(&picture))
}

pub fn dib_to_png(dib: &[u8]) -> Result<Vec<u8>> {
    let unreadable =
        || unusable("the picture on the clipboard is compressed, too large or damaged");
    let picture = dib::decode(dib).ok_or_else(unreadable)?;
    picture
        .to_png()
        .or_warn("cannot encode the clipboard's picture")
        .ok_or_else(unreadable)
}

fn unusable(message: &str) -> Error {
    Error::new(ErrorKind::Failed, message)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::fixed_seed::fixed_seed;

    /// Judges a clipboard that offers only `format`, with this content.
    fn is_secret_with(format: &str, content: Option<&[u8]>) -> bool {
        is_secret(|name| name == format, |_| content.map(<[u8]>::to_vec))
    }

    #[test]
    fn a_png_survives_a_bitmap_and_padding() {
        let pixels = vec![[1, 2, 3, 255], [4, 5, 6, 255]];
        let png = Picture { width: 1, height: 2, pixels }.to_png().unwrap();
        let dib = png_to_dib(&png).unwrap();
        let padded = [png.as_slice(), &[0, 7, 0]].concat();

        assert_eq!(dib_to_png(&dib).unwrap(), png);
        assert_eq!(without_padding(padded), png);
        let truncated = &png[..40];
        assert!(png_to_dib(truncated).is_err());
    }

    #[test]
    fn any_password_managers_mark_makes_a_secret() {
        for mark in SECRET_MARKS {
            assert!(is_secret_with(mark, Some(&[1, 0, 0, 0])));
        }
        // The first four bytes are the number, and the 7 is padding.
        assert!(is_secret_with(HISTORY_PERMISSION, Some(&[0, 0, 0, 0, 7])));
        assert!(is_secret_with(HISTORY_PERMISSION, None));
        assert!(!is_secret_with(HISTORY_PERMISSION, Some(&[1, 0, 0, 0])));
        assert!(!is_secret_with("PNG", None));
    }

    #[test]
    fn text_that_would_be_cut_short_is_refused() {
        assert!(to_wide_text(b"a\0b").is_err());
        assert!(to_wide_text(b"\xFF").is_err());
    }

    proptest! {
        #![proptest_config(fixed_seed())]

        #[test]
        fn text_survives_whatever_follows_it(text in "[^\0]{0,20}", padding: Vec<u8>) {
            let mut block = to_wide_text(text.as_bytes()).unwrap();
            block.extend(padding);

            prop_assert_eq!(from_wide_text(&block), text.into_bytes());
        }
    }
}
