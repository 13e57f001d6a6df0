//! Device-independent bitmaps (DIBs), the form in which most Windows programs exchange pictures.
//!
//! A DIB is a header, perhaps some bit masks, perhaps a palette, and then the rows of pixels.

use super::picture::{MAX_PIXELS, OPAQUE, Picture, Rgba};

// These are the offsets of the header's 32-bit fields.
const HEADER_SIZE_FIELD: usize = 0;
const WIDTH_FIELD: usize = 4;
const HEIGHT_FIELD: usize = 8;
/// The low half of this field is the number of planes, and the high half the bits in a pixel.
const PLANES_AND_DEPTH_FIELD: usize = 12;
const COMPRESSION_FIELD: usize = 16;
const PALETTE_LENGTH_FIELD: usize = 32;
// The masks are at these offsets whether they follow a basic header or are part of a longer one.
const RED_MASK_FIELD: usize = 40;
const GREEN_MASK_FIELD: usize = 44;
const BLUE_MASK_FIELD: usize = 48;
const ALPHA_MASK_FIELD: usize = 52;

const FIELD_SIZE: usize = 4;
const BASIC_HEADER_SIZE: usize = 40;
/// A header of this size or more has a mask for alpha.
const ALPHA_HEADER_SIZE: usize = 56;

// These are the two values of the compression field that mean no compression.
const STANDARD_MASKS: u32 = 0;
const OWN_MASKS: u32 = 3;

/// The bits of a pixel's value that hold its red, green, blue and alpha.
type Masks = [u32; 4];

const FIVE_BIT_MASKS: Masks = [0x7C00, 0x03E0, 0x001F, 0];
const EIGHT_BIT_MASKS: Masks = [0xFF_0000, 0xFF00, 0xFF, 0];

/// Encodes a picture with 24 bits per pixel, blended over a white background. It has no alpha,
/// because programs disagree on what a fourth byte means.
pub fn encode(picture: &Picture) -> Vec<u8> {
    const DEPTH: u32 = 24;
    const PLANES: u32 = 1;

    let stride = row_stride(picture.width, DEPTH as usize);
    let size_of_all_rows = stride as u32 * picture.height;
    // These are the header's first fields, in order. The rest are zero.
    let header = [
        BASIC_HEADER_SIZE as u32,
        picture.width,
        picture.height,
        (DEPTH << 16) | PLANES,
        STANDARD_MASKS,
        size_of_all_rows,
    ];
    let mut dib: Vec<_> = header.into_iter().flat_map(u32::to_le_bytes).collect();
    dib.resize(BASIC_HEADER_SIZE, 0);

    // A positive height means that the bottom row comes first.
    for row in picture.pixels.chunks(picture.width.max(1) as usize).rev() {
        let row_end = dib.len() + stride;
        for &[red, green, blue, alpha] in row {
            dib.extend([over_white(blue, alpha), over_white(green, alpha), over_white(red, alpha)]);
        }
        dib.resize(row_end, 0);
    }
    dib
}

/// Blends one channel of a translucent pixel over a white background.
fn over_white(level: u8, alpha: u8) -> u8 {
    let darkness = u16::from(u8::MAX - level) * u16::from(alpha) / u16::from(OPAQUE);
    u8::MAX - darkness as u8
}

/// Decodes a DIB, or returns `None` if it is compressed, too large or damaged.
pub fn decode(dib: &[u8]) -> Option<Picture> {
    let header = Header::parse(dib)?;
    let palette_size = header.palette_length.checked_mul(FIELD_SIZE)?;
    let (palette, data) = dib.get(header.palette_offset..)?.split_at_checked(palette_size)?;

    let stride = row_stride(header.width, header.depth);
    let data = data.get(..stride * header.height as usize)?;
    let mut rows: Vec<_> = data.chunks_exact(stride).collect();
    if header.is_bottom_up {
        rows.reverse();
    }

    let mut pixels = Vec::with_capacity(header.width as usize * rows.len());
    for row in rows {
        for column in 0..header.width as usize {
            let value = pixel_value(row, column, header.depth, palette);
            pixels.push(header.masks.map(|mask| channel(value, mask)));
        }
    }
    fill_in_missing_alpha(&mut pixels);
    Some(Picture { width: header.width, height: header.height, pixels })
}

struct Header {
    width: u32,
    height: u32,
    is_bottom_up: bool,
    /// The number of bits in a pixel.
    depth: usize,
    masks: Masks,
    palette_offset: usize,
    /// The number of colours in the palette.
    palette_length: usize,
}

impl Header {
    fn parse(dib: &[u8]) -> Option<Self> {
        let size = field(dib, HEADER_SIZE_FIELD)? as usize;
        let width = field(dib, WIDTH_FIELD)?;
        let signed_height = field(dib, HEIGHT_FIELD)?.cast_signed();
        let height = signed_height.unsigned_abs();
        let pixel_count = u64::from(width) * u64::from(height);
        if size < BASIC_HEADER_SIZE || !(1..=MAX_PIXELS).contains(&pixel_count) {
            return None;
        }

        let depth = field(dib, PLANES_AND_DEPTH_FIELD)? as usize >> 16;
        let compression = field(dib, COMPRESSION_FIELD)?;
        let masks = match (compression, depth) {
            (STANDARD_MASKS, 16) => FIVE_BIT_MASKS,
            (STANDARD_MASKS, 1 | 4 | 8 | 24 | 32) => EIGHT_BIT_MASKS,
            (OWN_MASKS, 16 | 32) => read_masks(dib, size)?,
            _ => return None,
        };

        let mut palette_offset = size;
        if compression == OWN_MASKS {
            // Masks that follow the header lie before the palette, and are skipped. They always
            // follow a basic header. A longer header contains them, but some programs repeat them.
            let colour_masks = dib.get(RED_MASK_FIELD..ALPHA_MASK_FIELD)?;
            if dib.get(size..)?.starts_with(colour_masks) {
                palette_offset += colour_masks.len();
            }
        }
        // A length of 0 stands for a full palette, if the pixels are indexes into one.
        let palette_length = match field(dib, PALETTE_LENGTH_FIELD)? {
            0 if uses_palette(depth) => 1 << depth,
            stated => stated as usize,
        };

        let is_bottom_up = signed_height > 0;
        Some(Self {
            width,
            height,
            is_bottom_up,
            depth,
            masks,
            palette_offset,
            palette_length,
        })
    }
}

fn read_masks(dib: &[u8], header_size: usize) -> Option<Masks> {
    let red = field(dib, RED_MASK_FIELD)?;
    let green = field(dib, GREEN_MASK_FIELD)?;
    let blue = field(dib, BLUE_MASK_FIELD)?;
    let alpha = if header_size >= ALPHA_HEADER_SIZE {
        field(dib, ALPHA_MASK_FIELD)?
    } else {
        0
    };
    Some([red, green, blue, alpha])
}

/// Reads the little-endian 32-bit number at `offset`.
fn field(bytes: &[u8], offset: usize) -> Option<u32> {
    let field = bytes.get(offset..)?.first_chunk()?;
    Some(u32::from_le_bytes(*field))
}

/// Returns the bytes in a row, which is padded to whole 32-bit words.
fn row_stride(width: u32, depth: usize) -> usize {
    (width as usize * depth).div_ceil(32) * FIELD_SIZE
}

fn uses_palette(depth: usize) -> bool {
    depth <= 8
}

/// Returns the number from which the masks take a pixel's channels.
fn pixel_value(row: &[u8], column: usize, depth: usize, palette: &[u8]) -> u32 {
    let bit_offset = column * depth;
    let byte_offset = bit_offset / 8;
    if !uses_palette(depth) {
        let little_endian = &row[byte_offset..byte_offset + depth / 8];
        return little_endian
            .iter()
            .rev()
            .fold(0, |value, &byte| (value << 8) | u32::from(byte));
    }

    // Where a byte holds several pixels, the leftmost is in its highest bits.
    let shift = 8 - depth - bit_offset % 8;
    let index_mask: usize = (1 << depth) - 1;
    let palette_index = (usize::from(row[byte_offset]) >> shift) & index_mask;
    field(palette, palette_index * FIELD_SIZE).unwrap_or(0)
}

/// Scales the bits under `mask` to the range of a byte. An empty mask gives 0.
fn channel(value: u32, mask: u32) -> u8 {
    let scaled = u64::from(value & mask) * u64::from(u8::MAX);
    scaled.checked_div(mask.into()).unwrap_or(0) as u8
}

/// Makes a picture opaque if its alpha is zero throughout, which means that it was never filled in.
fn fill_in_missing_alpha(pixels: &mut [Rgba]) {
    if pixels.iter().all(|&[.., alpha]| alpha == 0) {
        for [.., alpha] in pixels {
            *alpha = OPAQUE;
        }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::fixed_seed::fixed_seed;

    const RED: Rgba = [255, 0, 0, 255];
    const BLUE: Rgba = [0, 0, 255, 255];

    #[derive(Clone, Copy)]
    struct TestHeader {
        size: u32,
        width: u32,
        height: i32,
        depth: u32,
        compression: u32,
    }

    const ONE_PIXEL: TestHeader =
        TestHeader { size: 40, width: 1, height: 1, depth: 32, compression: OWN_MASKS };

    /// Makes a DIB from the fields of a basic header and the 32-bit words that follow them.
    fn dib(header: TestHeader, rest: &[u32]) -> Vec<u8> {
        let TestHeader { size, width, height, depth, compression } = header;
        let fields = [size, width, height.cast_unsigned(), (depth << 16) | 1, compression];
        let unused_fields = [0; 5];
        let words = [&fields, &unused_fields, rest].concat();
        words.into_iter().flat_map(u32::to_le_bytes).collect()
    }

    fn decoded_pixels(dib: &[u8]) -> Vec<Rgba> {
        decode(dib).unwrap().pixels
    }

    #[test]
    fn a_screenshot_with_unfilled_alpha_is_opaque_and_may_run_top_down() {
        let header = TestHeader { height: -2, ..ONE_PIXEL };
        let masks_and_rows = [0xFF_0000, 0xFF00, 0xFF, 0x01_0203, 0x04_0506];

        assert_eq!(decoded_pixels(&dib(header, &masks_and_rows)), [[1, 2, 3, 255], [4, 5, 6, 255]]);
    }

    #[test]
    fn a_long_header_gives_alpha_whether_or_not_its_masks_are_repeated() {
        // The longest header has 124 bytes: the basic 40, four masks, and 17 more words.
        let header = TestHeader { size: 124, ..ONE_PIXEL };
        let masks = [0xFF_0000, 0xFF00, 0xFF, 0xFF00_0000];
        let rest_of_header = [0; 17];

        for repeated_masks in [&[], &masks[..3]] {
            let rest = [&masks[..], &rest_of_header, repeated_masks, &[0x8001_0203]].concat();
            assert_eq!(decoded_pixels(&dib(header, &rest)), [[1, 2, 3, 128]]);
        }
    }

    #[test]
    fn a_palette_is_read() {
        let header = TestHeader { width: 2, depth: 1, compression: STANDARD_MASKS, ..ONE_PIXEL };
        // The palette is red and blue, and the row's first two bits pick one of each.
        let palette_and_row = [0xFF_0000, 0xFF, 0b0100_0000];

        assert_eq!(decoded_pixels(&dib(header, &palette_and_row)), [RED, BLUE]);
    }

    #[test]
    fn sixteen_bit_pixels_are_read() {
        let header = TestHeader { width: 2, depth: 16, compression: STANDARD_MASKS, ..ONE_PIXEL };

        let red_then_blue = 0x001F_7C00;
        assert_eq!(decoded_pixels(&dib(header, &[red_then_blue])), [RED, BLUE]);
    }

    #[test]
    fn transparency_becomes_white() {
        let clear = Picture { width: 1, height: 1, pixels: vec![[9, 9, 9, 0]] };

        assert_eq!(decoded_pixels(&encode(&clear)), [[255; 4]]);
    }

    proptest! {
        #![proptest_config(fixed_seed())]

        #[test]
        fn an_opaque_picture_survives(width in 1..9u32, height in 1..5u32, colours: [[u8; 3]; 32]) {
            let pixels = colours[..(width * height) as usize]
                .iter()
                .map(|&[red, green, blue]| [red, green, blue, OPAQUE])
                .collect();
            let picture = Picture { width, height, pixels };

            prop_assert_eq!(decode(&encode(&picture)), Some(picture));
        }

        #[test]
        fn a_damaged_header_never_causes_a_panic(
            depth in prop::sample::select(vec![0, 1, 4, 8, 16, 24, 32]),
            compression in 0..4u32,
            rest in prop::collection::vec(any::<u32>(), 0..300),
            damaged_offset in 0..BASIC_HEADER_SIZE,
            damaged_byte: u8,
        ) {
            let header = TestHeader { size: 40, width: 5, height: 3, depth, compression };
            let mut damaged = dib(header, &rest);
            damaged[damaged_offset] = damaged_byte;

            if let Some(picture) = decode(&damaged) {
                prop_assert_eq!(picture.pixels.len(), (picture.width * picture.height) as usize);
            }
        }
    }
}
