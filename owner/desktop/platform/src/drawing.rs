//! Paints rectangles and ASCII text on a captured picture.

use font8x8::{BASIC_FONTS, UnicodeFonts};

use crate::{Frame, Point, Rect};

/// A pixel as a frame stores it: blue, green, red and padding.
pub type Colour = [u8; 4];

/// The width and height of a character. The font draws each character as a square grid of dots.
pub const GLYPH_DOTS: u32 = 8;

impl Frame {
    /// Paints the part of `area` that the frame shows. `area` is in screen coordinates.
    pub fn fill(&mut self, area: Rect, colour: Colour) {
        let Some(area) = area.intersect(self.rect) else {
            return;
        };
        let left = area.x.abs_diff(self.rect.x) as usize;
        let right = left + area.w as usize;
        let top = area.y.abs_diff(self.rect.y) as usize;

        let (pixels, _remainder) = self.pixels.as_chunks_mut();
        let rows = pixels.chunks_exact_mut(self.rect.w as usize);
        for row in rows.skip(top).take(area.h as usize) {
            row[left..right].fill(colour);
        }
    }

    /// Writes one line from its top left `corner`. Each dot of the font is `zoom` pixels wide.
    pub fn write(&mut self, text: &str, corner: Point, zoom: u32, colour: Colour) {
        let mut corner = corner;
        for glyph in text.chars().filter_map(|character| BASIC_FONTS.get(character)) {
            self.draw_glyph(glyph, corner, zoom, colour);
            corner.x = corner.x.saturating_add_unsigned(GLYPH_DOTS * zoom);
        }
    }

    /// Draws one character. `glyph` has a byte for each row, whose lowest bit is the leftmost dot.
    fn draw_glyph(&mut self, glyph: [u8; 8], corner: Point, zoom: u32, colour: Colour) {
        for row in 0..GLYPH_DOTS {
            for column in 0..GLYPH_DOTS {
                let is_set = glyph[row as usize] & (1 << column) != 0;
                if is_set {
                    let x = corner.x.saturating_add_unsigned(column * zoom);
                    let y = corner.y.saturating_add_unsigned(row * zoom);
                    self.fill(Rect { x, y, w: zoom, h: zoom }, colour);
                }
            }
        }
    }
}
