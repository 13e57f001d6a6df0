//! A picture in memory, and its conversion from and to PNG.

use std::io::Cursor;

pub const MAX_PIXELS: u64 = 64 << 20;
pub const OPAQUE: u8 = u8::MAX;

/// A pixel's red, green, blue and alpha.
pub type Rgba = [u8; 4];

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Picture {
    pub width: u32,
    pub height: u32,
    /// The pixels, row by row from the top.
    pub pixels: Vec<Rgba>,
}

impl Picture {
    /// Decodes a PNG, or returns `None` if it is damaged or has more than [`MAX_PIXELS`].
    pub fn from_png(png: &[u8]) -> Option<Self> {
        let mut decoder = png::Decoder::new(Cursor::new(png));
        decoder.set_transformations(png::Transformations::normalize_to_color8());
        let mut reader = decoder.read_info().ok()?;
        let (width, height) = reader.info().size();
        if u64::from(width) * u64::from(height) > MAX_PIXELS {
            return None;
        }

        let mut samples = vec![0; reader.output_buffer_size()?];
        let frame = reader.next_frame(&mut samples).ok()?;
        // A frame of an animation may be smaller than the picture.
        if frame.width != width || frame.height != height {
            return None;
        }

        let pixels = samples
            .chunks_exact(frame.color_type.samples())
            .map(to_rgba)
            .collect();
        Some(Self { width, height, pixels })
    }

    pub fn to_png(&self) -> Result<Vec<u8>, png::EncodingError> {
        let mut png = Vec::new();
        let mut encoder = png::Encoder::new(&mut png, self.width, self.height);
        encoder.set_color(png::ColorType::Rgba);
        encoder.set_compression(png::Compression::Fast);

        let mut writer = encoder.write_header()?;
        writer.write_image_data(self.pixels.as_flattened())?;
        writer.finish()?;
        Ok(png)
    }
}

fn to_rgba(samples: &[u8]) -> Rgba {
    match *samples {
        [grey] => [grey, grey, grey, OPAQUE],
        [grey, alpha] => [grey, grey, grey, alpha],
        [red, green, blue] => [red, green, blue, OPAQUE],
        [red, green, blue, alpha] => [red, green, blue, alpha],
        _ => Rgba::default(),
    }
}
