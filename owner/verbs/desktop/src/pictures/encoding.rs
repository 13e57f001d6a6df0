//! Resizes captured pixels, and converts between pixels and PNG files.

use std::io::{Cursor, Write};

use adom_platform::Frame;
use adom_protocol::{Error, Result};
use fast_image_resize::images::{Image, ImageRef};
use fast_image_resize::{FilterType, PixelType, ResizeAlg, ResizeOptions, Resizer};
use png::{ColorType, Compression, Transformations};

use crate::geometry::{Size, scaled};

const PNG_BUFFER_BYTES: usize = 64 * 1024;

/// A frame as a PNG at full size, and as a "safe" copy that is small enough for a model to read.
pub struct EncodedFrame {
    /// The PNG at full size.
    pub full: Vec<u8>,
    /// The size of the frame.
    pub full_size: Size,
    /// The smaller PNG, or `None` if the full one is small enough.
    pub safe: Option<Vec<u8>>,
    /// The size of the smaller PNG, or of the full one if there is no other.
    pub safe_size: Size,
}

/// Encodes a frame. If a side is longer than `max_safe_side`, a second thread also encodes a copy
/// that is shrunk to fit.
pub fn encode_frame(frame: &Frame, max_safe_side: u32) -> Result<EncodedFrame> {
    let full_size = Size::of(frame.rect);
    let safe_size = shrunk_to_fit(full_size, max_safe_side);
    if safe_size == full_size {
        let full = encode_png(&frame.pixels, full_size)?;
        return Ok(EncodedFrame { full, full_size, safe: None, safe_size });
    }

    std::thread::scope(|scope| {
        let resizing = scope.spawn(|| encode_resized(frame, safe_size));
        let full = encode_png(&frame.pixels, full_size)?;
        let safe = match resizing.join() {
            Ok(encoded) => encoded?,
            Err(_panic) => return Err(Error::internal("resizing failed")),
        };
        Ok(EncodedFrame { full, full_size, safe: Some(safe), safe_size })
    })
}

fn shrunk_to_fit(size: Size, max_side: u32) -> Size {
    let scale = (f64::from(max_side) / f64::from(size.longest_side())).min(1.0);
    Size { w: scaled(size.w, scale).max(1), h: scaled(size.h, scale).max(1) }
}

/// Scales a frame to `size`, and encodes the result as a PNG.
pub fn encode_resized(frame: &Frame, size: Size) -> Result<Vec<u8>> {
    let pixels = resize(frame, size)?;
    encode_png(&pixels, size)
}

fn resize(frame: &Frame, size: Size) -> Result<Vec<u8>> {
    let source = ImageRef::new(frame.rect.w, frame.rect.h, &frame.pixels, PixelType::U8x4)
        .map_err(Error::internal)?;
    let mut resized = Image::new(size.w, size.h, PixelType::U8x4);
    // Hamming keeps small text sharp at little cost. The fourth byte is padding, not alpha.
    let options = ResizeOptions::new()
        .resize_alg(ResizeAlg::Convolution(FilterType::Hamming))
        .use_alpha(false);
    Resizer::new()
        .resize(&source, &mut resized, &options)
        .map_err(Error::internal)?;
    Ok(resized.into_vec())
}

/// Encodes pixels of four bytes each: blue, green, red and padding.
///
/// It converts one row at a time, so that a large screen is not held in memory twice.
fn encode_png(bgrx: &[u8], size: Size) -> Result<Vec<u8>> {
    let mut file = Vec::new();
    let mut encoder = png::Encoder::new(&mut file, size.w, size.h);
    encoder.set_color(ColorType::Rgb);
    encoder.set_compression(Compression::Fast);
    let mut writer = encoder.write_header().map_err(Error::internal)?;
    let mut stream = writer
        .stream_writer_with_size(PNG_BUFFER_BYTES)
        .map_err(Error::internal)?;

    let width = size.w as usize;
    let (pixels, _remainder) = bgrx.as_chunks::<4>();
    let mut rgb_row = vec![[0; 3]; width];
    for row in pixels.chunks(width) {
        for (rgb, &[blue, green, red, _padding]) in rgb_row.iter_mut().zip(row) {
            *rgb = [red, green, blue];
        }
        stream.write_all(rgb_row.as_flattened())?;
    }

    stream.finish().map_err(Error::internal)?;
    writer.finish().map_err(Error::internal)?;
    Ok(file)
}

/// The content of a PNG file.
pub struct DecodedPng {
    /// The size of the image.
    pub size: Size,
    /// Four bytes for each pixel, row by row: red, green, blue and alpha.
    pub rgba: Vec<u8>,
}

/// Decodes a PNG, unless one of its sides is longer than `max_side`.
pub fn decode_png(file: &[u8], max_side: u32) -> Result<DecodedPng> {
    let mut decoder = png::Decoder::new(Cursor::new(file));
    // With these, every PNG decodes to 8-bit channels with alpha: either RGBA, or grey and alpha.
    decoder.set_transformations(Transformations::ALPHA | Transformations::normalize_to_color8());
    let mut reader = decoder.read_info().map_err(not_a_png)?;

    let (w, h) = reader.info().size();
    let size = Size { w, h };
    let length = match reader.output_buffer_size() {
        Some(length) if size.longest_side() <= max_side => length,
        _ => {
            let message = format!("The image may be at most {max_side} pixels a side.");
            return Err(Error::invalid(message));
        }
    };

    let mut pixels = vec![0; length];
    let info = reader.next_frame(&mut pixels).map_err(not_a_png)?;
    if info.color_type == ColorType::GrayscaleAlpha {
        pixels = grey_to_rgba(&pixels);
    }
    Ok(DecodedPng { size, rgba: pixels })
}

fn grey_to_rgba(grey_and_alpha: &[u8]) -> Vec<u8> {
    let (pixels, _remainder) = grey_and_alpha.as_chunks();
    pixels
        .iter()
        .flat_map(|&[grey, alpha]| [grey, grey, grey, alpha])
        .collect()
}

fn not_a_png(cause: png::DecodingError) -> Error {
    Error::invalid(format!("That is not a PNG: {cause}"))
}
