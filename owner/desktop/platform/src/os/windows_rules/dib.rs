//! Device-independent bitmaps, the form in which most Windows programs exchange pictures.

const INFO_HEADER: usize = 40;
/// A header of this size or more has a mask for alpha.
const HEADER_WITH_ALPHA: usize = 56;
const UNCOMPRESSED: u32 = 0;
const BIT_FIELDS: u32 = 3;
pub const MAX_PIXELS: u64 = 64 << 20;

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Picture {
    pub width: u32,
    pub height: u32,
    /// Red, green, blue and alpha, top row first.
    pub pixels: Vec<[u8; 4]>,
}

fn stride(width: u32, bits: usize) -> usize {
    (width as usize * bits).div_ceil(32) * 4
}

/// 24 bits a pixel over white, because programs disagree on what a fourth byte means.
pub fn encode(picture: &Picture) -> Vec<u8> {
    let stride = stride(picture.width, 24);
    let (one_plane_of_24_bits, size) = (24 << 16 | 1, stride as u32 * picture.height);
    let header = [
        INFO_HEADER as u32,
        picture.width,
        picture.height,
        one_plane_of_24_bits,
        UNCOMPRESSED,
        size,
    ];
    let mut dib: Vec<_> = header.into_iter().flat_map(u32::to_le_bytes).collect();
    dib.resize(INFO_HEADER, 0);
    for row in picture.pixels.chunks(picture.width.max(1) as usize).rev() {
        let end = dib.len() + stride;
        dib.extend(row.iter().flat_map(|&[red, green, blue, alpha]| {
            [blue, green, red]
                .map(|value| 255 - (u16::from(255 - value) * u16::from(alpha) / 255) as u8)
        }));
        dib.resize(end, 0);
    }
    dib
}

/// `None` for one that is compressed, too large or damaged.
pub fn decode(dib: &[u8]) -> Option<Picture> {
    let word = |at: usize| Some(u32::from_le_bytes(*dib.get(at..)?.first_chunk()?));
    let (header, width, signed_height) = (word(0)? as usize, word(4)?, word(8)?.cast_signed());
    let (height, bits, compression) =
        (signed_height.unsigned_abs(), word(12)? as usize >> 16, word(16)?);
    let area = u64::from(width) * u64::from(height);
    if header < INFO_HEADER || !(1..=MAX_PIXELS).contains(&area) {
        return None;
    }
    let masks = match (compression, bits) {
        (UNCOMPRESSED, 16) => [0x7C00, 0x03E0, 0x001F, 0],
        (UNCOMPRESSED, 1 | 4 | 8 | 24 | 32) => [0xFF_0000, 0xFF00, 0xFF, 0],
        (BIT_FIELDS, 16 | 32) => [
            word(40)?,
            word(44)?,
            word(48)?,
            if header >= HEADER_WITH_ALPHA { word(52)? } else { 0 },
        ],
        _ => return None,
    };
    // The masks follow a short header, and some programs repeat them after a long one.
    let masks_follow =
        compression == BIT_FIELDS && dib.get(header..)?.starts_with(dib.get(40..52)?);
    let palette_at = header + if masks_follow { 12 } else { 0 };
    let colours = match word(32)? {
        0 if bits <= 8 => 1 << bits,
        count => count as usize,
    };
    let (palette, data) = dib.get(palette_at..)?.split_at_checked(colours.checked_mul(4)?)?;
    let stride = stride(width, bits);
    let mut rows: Vec<_> = data.get(..stride * height as usize)?.chunks_exact(stride).collect();
    if signed_height > 0 {
        rows.reverse();
    }
    let pixel = |row: &[u8], x: usize| {
        let value = if bits <= 8 {
            let index =
                usize::from(row[x * bits / 8]) >> (8 - bits - x * bits % 8) & ((1 << bits) - 1);
            palette
                .as_chunks()
                .0
                .get(index)
                .map_or(0, |&colour| u32::from_le_bytes(colour))
        } else {
            row[x * bits / 8..][..bits / 8]
                .iter()
                .rev()
                .fold(0, |value, &byte| value << 8 | u32::from(byte))
        };
        masks.map(|mask| channel(value, mask))
    };
    let mut pixels: Vec<_> = rows
        .iter()
        .flat_map(|row| (0..width as usize).map(|x| pixel(row, x)))
        .collect();
    // Alpha that is zero throughout was never filled in.
    if pixels.iter().all(|pixel| pixel[3] == 0) {
        pixels.iter_mut().for_each(|pixel| pixel[3] = 255);
    }
    Some(Picture { width, height, pixels })
}

fn channel(value: u32, mask: u32) -> u8 {
    (u64::from(value & mask) * 255).checked_div(mask.into()).unwrap_or(0) as u8
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn dib(
        header: u32,
        width: u32,
        height: i32,
        bits: u32,
        compression: u32,
        rest: &[u32],
    ) -> Vec<u8> {
        let start =
            [header, width, height.cast_unsigned(), bits << 16 | 1, compression, 0, 0, 0, 0, 0];
        start.iter().chain(rest).flat_map(|word| word.to_le_bytes()).collect()
    }

    #[test]
    fn a_screenshot_with_unfilled_alpha_is_opaque_and_may_run_top_down() {
        let screenshot =
            dib(40, 1, -2, 32, BIT_FIELDS, &[0xFF_0000, 0xFF00, 0xFF, 0x01_0203, 0x04_0506]);
        assert_eq!(decode(&screenshot).unwrap().pixels, [[1, 2, 3, 255], [4, 5, 6, 255]]);
    }

    #[test]
    fn a_long_header_gives_alpha_whether_or_not_its_masks_are_repeated() {
        let masks = [0xFF_0000, 0xFF00, 0xFF, 0xFF00_0000];
        for repeated in [&masks[..0], &masks[..3]] {
            let rest = [&masks, &[0; 17][..], repeated, &[0x8001_0203]].concat();
            assert_eq!(
                decode(&dib(124, 1, 1, 32, BIT_FIELDS, &rest)).unwrap().pixels,
                [[1, 2, 3, 128]]
            );
        }
    }

    #[test]
    fn palettes_and_sixteen_bits_are_read() {
        let (red, blue) = ([255, 0, 0, 255], [0, 0, 255, 255]);
        assert_eq!(
            decode(&dib(40, 2, 1, 1, UNCOMPRESSED, &[0xFF_0000, 0xFF, 0x40]))
                .unwrap()
                .pixels,
            [red, blue]
        );
        assert_eq!(
            decode(&dib(40, 2, 1, 16, UNCOMPRESSED, &[0x001F_7C00]))
                .unwrap()
                .pixels,
            [red, blue]
        );
    }

    #[test]
    fn transparency_becomes_white() {
        let clear = Picture { width: 1, height: 1, pixels: vec![[9, 9, 9, 0]] };
        assert_eq!(decode(&encode(&clear)).unwrap().pixels, [[255; 4]]);
    }

    proptest! {
        #![proptest_config(super::super::seeded())]

        #[test]
        fn an_opaque_picture_survives(width in 1..9u32, height in 1..5u32, colours: [[u8; 3]; 32]) {
            let pixels = colours.iter().take((width * height) as usize).map(|&[r, g, b]| [r, g, b, 255]).collect();
            let picture = Picture { width, height, pixels };
            prop_assert_eq!(decode(&encode(&picture)), Some(picture));
        }

        #[test]
        fn damage_never_panics(
            bits in prop::sample::select(vec![0, 1, 4, 8, 16, 24, 32]),
            compression in 0..4u32,
            rest in prop::collection::vec(any::<u32>(), 0..300),
            (at, byte) in (0..40usize, any::<u8>()),
        ) {
            let mut damaged = dib(40, 5, 3, bits, compression, &rest);
            damaged[at] = byte;
            if let Some(picture) = decode(&damaged) {
                prop_assert_eq!(picture.pixels.len(), (picture.width * picture.height) as usize);
            }
        }
    }
}
