//! From captured pixels to PNG files.

use std::io::Write;

use adom_platform::Frame;
use adom_protocol::{Error, Result};
use fast_image_resize::images::{Image, ImageRef};
use fast_image_resize::{FilterType, PixelType, ResizeAlg, ResizeOptions, Resizer};

use crate::shots::Size;

pub struct Pngs {
    pub full: Vec<u8>,
    pub full_size: Size,
    /// `None` when the full image is small enough already.
    pub safe: Option<Vec<u8>>,
    pub safe_size: Size,
}

/// Encodes the frame, and beside it a copy no longer than `longest_side`.
pub fn encode(frame: &Frame, longest_side: u32) -> Result<Pngs> {
    let full_size = Size { w: frame.rect.w, h: frame.rect.h };
    let scale = (f64::from(longest_side) / f64::from(full_size.w.max(full_size.h))).min(1.0);
    let [w, h] =
        [full_size.w, full_size.h].map(|side| (f64::from(side) * scale).round().max(1.0) as u32);
    let safe_size = Size { w, h };
    std::thread::scope(|scope| {
        let safe = (safe_size != full_size)
            .then(|| scope.spawn(|| png(&resized(frame, safe_size)?, safe_size)));
        let full = png(&frame.pixels, full_size)?;
        let safe = safe
            .map(|thread| {
                thread
                    .join()
                    .unwrap_or_else(|_| Err(Error::internal("resizing failed")))
            })
            .transpose()?;
        Ok(Pngs { full, full_size, safe, safe_size })
    })
}

pub fn resized(frame: &Frame, size: Size) -> Result<Vec<u8>> {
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

/// Row by row, so that a large screen is not held in memory twice.
pub fn png(bgrx: &[u8], size: Size) -> Result<Vec<u8>> {
    let mut file = Vec::new();
    let mut encoder = png::Encoder::new(&mut file, size.w, size.h);
    encoder.set_color(png::ColorType::Rgb);
    encoder.set_compression(png::Compression::Fast);
    let mut writer = encoder.write_header().map_err(Error::internal)?;
    let mut rows = writer.stream_writer_with_size(64 << 10).map_err(Error::internal)?;
    let mut rgb = vec![[0; 3]; size.w as usize];
    for row in bgrx.as_chunks::<4>().0.chunks(rgb.len()) {
        for (out, &[blue, green, red, _]) in rgb.iter_mut().zip(row) {
            *out = [red, green, blue];
        }
        rows.write_all(rgb.as_flattened())?;
    }
    rows.finish()
        .and_then(|()| writer.finish())
        .map_err(Error::internal)?;
    Ok(file)
}

/// A PNG's size and its pixels as RGBA.
pub fn decode(png: &[u8], max_side: u32) -> Result<(Size, Vec<u8>)> {
    let not_png = |cause: png::DecodingError| Error::invalid(format!("That is not a PNG: {cause}"));
    let mut decoder = png::Decoder::new(std::io::Cursor::new(png));
    decoder.set_transformations(
        png::Transformations::ALPHA | png::Transformations::normalize_to_color8(),
    );
    let mut reader = decoder.read_info().map_err(not_png)?;
    let (w, h) = reader.info().size();
    let length = reader.output_buffer_size().filter(|_| w.max(h) <= max_side);
    let mut pixels = vec![
        0;
        length.ok_or_else(|| Error::invalid(format!(
            "The image may be at most {max_side} pixels a side."
        )))?
    ];
    if reader.next_frame(&mut pixels).map_err(not_png)?.color_type == png::ColorType::GrayscaleAlpha
    {
        pixels = pixels
            .as_chunks()
            .0
            .iter()
            .flat_map(|&[grey, alpha]| [grey, grey, grey, alpha])
            .collect();
    }
    Ok((Size { w, h }, pixels))
}
