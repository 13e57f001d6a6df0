//! Reading the pixels of a screenshot.

use std::fs::File;
use std::io::BufReader;

/// Two colours match if each of their channels differs by less than this.
const COLOUR_TOLERANCE: u8 = 16;

/// The red, green and blue channels of a pixel.
type Rgb = [u8; 3];

/// A decoded PNG image.
pub struct Picture {
    /// The width and the height, in pixels.
    pub size: [u32; 2],
    /// The pixels, row by row from the top left.
    pixels: Vec<Rgb>,
}

impl Picture {
    /// Decodes an RGB or RGBA file.
    pub fn open(path: &str) -> Self {
        let file = BufReader::new(File::open(path).unwrap());
        let mut reader = png::Decoder::new(file).read_info().unwrap();
        let mut samples = vec![0; reader.output_buffer_size().unwrap()];
        let frame = reader.next_frame(&mut samples).unwrap();

        // A fourth sample is the pixel's opacity, and is dropped.
        let samples_per_pixel = frame.color_type.samples();
        let pixels = samples
            .chunks(samples_per_pixel)
            .map(|pixel| [pixel[0], pixel[1], pixel[2]])
            .collect();
        Self { size: [frame.width, frame.height], pixels }
    }

    /// Returns the colour of one pixel.
    pub fn at(&self, x: u32, y: u32) -> Rgb {
        let [width, _height] = self.size;
        self.pixels[(y * width + x) as usize]
    }

    /// Returns the mean `[x, y]` of the pixels that match `colour`, or `None` if none does.
    pub fn center_of(&self, colour: Rgb) -> Option<[usize; 2]> {
        let width = self.size[0] as usize;
        let mut count = 0;
        let mut x_sum = 0;
        let mut y_sum = 0;
        for (index, pixel) in self.pixels.iter().enumerate() {
            if colours_match(*pixel, colour) {
                count += 1;
                x_sum += index % width;
                y_sum += index / width;
            }
        }

        if count == 0 {
            return None;
        }
        Some([x_sum / count, y_sum / count])
    }
}

fn colours_match(first: Rgb, second: Rgb) -> bool {
    (0..3).all(|channel| first[channel].abs_diff(second[channel]) < COLOUR_TOLERANCE)
}
