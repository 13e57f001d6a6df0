//! A captured picture of a part of the desktop.

use std::fmt;

use crate::geometry::{BYTES_PER_PIXEL, Rect};

/// The pixels of the screen or of one window.
#[derive(Clone, PartialEq, Eq)]
pub struct Frame {
    /// The part of the desktop that the pixels show.
    pub rect: Rect,
    /// Four bytes for each pixel (blue, green, red, unused), row after row with no padding.
    pub pixels: Vec<u8>,
}

impl Frame {
    /// Returns the part that lies within an area of the desktop, or `None` if none does.
    pub fn crop(&self, area: Rect) -> Option<Frame> {
        let cropped = self.rect.intersect(area)?;
        let first_row = cropped.y.abs_diff(self.rect.y) as usize;
        let row_count = cropped.h as usize;
        let first_byte = cropped.x.abs_diff(self.rect.x) as usize * BYTES_PER_PIXEL;
        let end_byte = first_byte + cropped.w as usize * BYTES_PER_PIXEL;

        let full_row_bytes = self.rect.w as usize * BYTES_PER_PIXEL;
        let rows: Vec<_> = self
            .pixels
            .chunks_exact(full_row_bytes)
            .skip(first_row)
            .take(row_count)
            .map(|row| &row[first_byte..end_byte])
            .collect();
        // A frame can be built with fewer pixels than its rectangle needs.
        if rows.len() != row_count {
            return None;
        }
        Some(Frame { rect: cropped, pixels: rows.concat() })
    }
}

/// The pixels are left out, since there are millions.
impl fmt::Debug for Frame {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Frame")
            .field("rect", &self.rect)
            .finish_non_exhaustive()
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::Point;
    use crate::fixed_seed::fixed_seed;

    /// Generates rectangles that lie between -6 and 18 on both axes.
    fn small_rect() -> impl Strategy<Value = Rect> {
        (-6..6, -6..6, 0..12u32, 0..12u32).prop_map(|(x, y, w, h)| Rect { x, y, w, h })
    }

    /// Returns a pixel for each included point, with that point's coordinates as its colour.
    fn pixels_where(is_included: impl Fn(Point) -> bool) -> Vec<u8> {
        let mut pixels = Vec::new();
        for y in -6..18 {
            for x in -6..18 {
                if is_included(Point { x, y }) {
                    pixels.extend([x as u8, y as u8, 0, 0]);
                }
            }
        }
        pixels
    }

    proptest! {
        #![proptest_config(fixed_seed())]

        #[test]
        fn a_crop_holds_exactly_the_shared_pixels(rect in small_rect(), area in small_rect()) {
            let frame = Frame { rect, pixels: pixels_where(|point| rect.contains(point)) };
            let shared = pixels_where(|point| rect.contains(point) && area.contains(point));

            match frame.crop(area) {
                Some(part) => {
                    prop_assert!(!shared.is_empty());
                    prop_assert_eq!(&pixels_where(|point| part.rect.contains(point)), &shared);
                    prop_assert_eq!(part.pixels, shared);
                }
                None => prop_assert!(shared.is_empty()),
            }
        }
    }
}
