//! Between the portable clipboard contents and the forms that Windows keeps them in.

use std::io::Cursor;

use super::dib::{self, MAX_PIXELS, Picture};
use crate::{Error, ErrorKind, Result};

const PNG_END: &[u8] = b"\0\0\0\0IEND\xAE\x42\x60\x82";
/// Formats that mark a secret by being there at all.
const SECRET_MARKS: [&str; 2] =
    ["ExcludeClipboardContentFromMonitorProcessing", "Clipboard Viewer Ignore"];
/// A format that holds a number, which is zero for a secret.
const MAY_BE_KEPT: &str = "CanIncludeInClipboardHistory";

fn unusable(message: &str) -> Error {
    Error::new(ErrorKind::Failed, message)
}

/// Password managers differ in which mark they set. Each closure takes the name of a clipboard format.
pub fn is_secret(
    is_offered: impl Fn(&str) -> bool,
    content: impl Fn(&str) -> Option<Vec<u8>>,
) -> bool {
    let allows = |answer: Vec<u8>| {
        answer
            .first_chunk()
            .is_some_and(|&word| u32::from_le_bytes(word) != 0)
    };
    SECRET_MARKS.into_iter().any(&is_offered)
        || is_offered(MAY_BE_KEPT) && !content(MAY_BE_KEPT).is_some_and(allows)
}

/// UTF-16 with a closing NUL.
pub fn to_wide_text(utf8: &[u8]) -> Result<Vec<u8>> {
    let text = str::from_utf8(utf8).ok().filter(|text| !text.contains('\0'));
    let text =
        text.ok_or_else(|| unusable("text on the clipboard must be UTF-8 with no NUL character"))?;
    Ok(text.encode_utf16().chain([0]).flat_map(u16::to_le_bytes).collect())
}

pub fn from_wide_text(block: &[u8]) -> Vec<u8> {
    let units = block
        .as_chunks()
        .0
        .iter()
        .map(|&pair| u16::from_le_bytes(pair))
        .take_while(|&unit| unit != 0);
    String::from_utf16_lossy(&units.collect::<Vec<_>>()).into_bytes()
}

/// A block of memory may be larger than what was put in it.
pub fn without_padding(mut png: Vec<u8>) -> Vec<u8> {
    if let Some(at) = png.windows(PNG_END.len()).rposition(|bytes| bytes == PNG_END) {
        png.truncate(at + PNG_END.len());
    }
    png
}

pub fn png_to_dib(png: &[u8]) -> Result<Vec<u8>> {
    let picture = read_png(png)
        .ok_or_else(|| unusable("the picture is not a PNG of at most 64 megapixels"))?;
    Ok(dib::encode(&picture))
}

pub fn dib_to_png(dib: &[u8]) -> Result<Vec<u8>> {
    let png = dib::decode(dib).and_then(|picture| write_png(&picture).ok());
    png.ok_or_else(|| unusable("the picture on the clipboard is compressed, too large or damaged"))
}

fn read_png(png: &[u8]) -> Option<Picture> {
    let mut decoder = png::Decoder::new(Cursor::new(png));
    decoder.set_transformations(png::Transformations::normalize_to_color8());
    let mut reader = decoder.read_info().ok()?;
    let (width, height) = reader.info().size();
    if u64::from(width) * u64::from(height) > MAX_PIXELS {
        return None;
    }
    let mut samples = vec![0; reader.output_buffer_size()?];
    let frame = reader
        .next_frame(&mut samples)
        .ok()
        .filter(|frame| (frame.width, frame.height) == (width, height))?;
    let pixels = samples
        .chunks_exact(frame.color_type.samples())
        .map(|pixel| match *pixel {
            [grey] => [grey, grey, grey, 255],
            [grey, alpha] => [grey, grey, grey, alpha],
            [red, green, blue] => [red, green, blue, 255],
            _ => pixel.try_into().unwrap_or_default(),
        });
    Some(Picture { width, height, pixels: pixels.collect() })
}

fn write_png(picture: &Picture) -> Result<Vec<u8>, png::EncodingError> {
    let mut png = Vec::new();
    let mut encoder = png::Encoder::new(&mut png, picture.width, picture.height);
    encoder.set_color(png::ColorType::Rgba);
    encoder.set_compression(png::Compression::Fast);
    let mut writer = encoder.write_header()?;
    writer.write_image_data(picture.pixels.as_flattened())?;
    writer.finish()?;
    Ok(png)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn a_png_survives_a_bitmap_and_padding() {
        let png = write_png(&Picture {
            width: 1,
            height: 2,
            pixels: vec![[1, 2, 3, 255], [4, 5, 6, 255]],
        })
        .unwrap();
        assert_eq!(dib_to_png(&png_to_dib(&png).unwrap()).unwrap(), png);
        assert_eq!(without_padding([&png[..], &[0, 7, 0]].concat()), png);
        assert!(png_to_dib(&png[..40]).is_err());
    }

    #[test]
    fn any_password_managers_mark_makes_a_secret() {
        let with = |format: &str, content: Option<&[u8]>| {
            is_secret(|name| name == format, |_| content.map(<[u8]>::to_vec))
        };
        assert!(SECRET_MARKS.iter().all(|mark| with(mark, Some(&[1, 0, 0, 0]))));
        assert!(with(MAY_BE_KEPT, Some(&[0, 0, 0, 0, 7])) && with(MAY_BE_KEPT, None));
        assert!(!with(MAY_BE_KEPT, Some(&[1, 0, 0, 0])) && !with("PNG", None));
    }

    #[test]
    fn text_that_would_be_cut_short_is_refused() {
        assert!(to_wide_text(b"a\0b").is_err() && to_wide_text(b"\xFF").is_err());
    }

    proptest! {
        #![proptest_config(super::super::seeded())]

        #[test]
        fn text_survives_whatever_follows_it(text in "[^\0]{0,20}", padding: Vec<u8>) {
            prop_assert_eq!(from_wide_text(&[to_wide_text(text.as_bytes()).unwrap(), padding].concat()), text.into_bytes());
        }
    }
}
