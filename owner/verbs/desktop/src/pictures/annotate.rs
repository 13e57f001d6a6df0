//! Draws a border and a label on each control in a screenshot.

use adom_platform::{Frame, Rect};
use font8x8::{BASIC_FONTS, UnicodeFonts};

/// A pixel as a frame stores it: blue, green, red and padding.
type Colour = [u8; 4];

const RED: Colour = [0x30, 0x10, 0xd0, 0];
const WHITE: Colour = [0xff, 0xff, 0xff, 0];

/// The width and height of a character. The font draws each character as a square grid of dots.
const GLYPH_DOTS: u32 = 8;
/// The margin around a label's text.
const MARGIN_DOTS: u32 = 1;

/// A control to mark.
pub struct Mark {
    /// The control's bounds on the screen.
    pub rect: Rect,
    /// The ASCII text to write on it.
    pub label: String,
}

/// Draws the marks. Borders are `zoom` pixels thick, and each dot of the font is that wide.
pub fn draw(frame: &mut Frame, marks: &[Mark], zoom: u32) {
    for mark in marks {
        draw_border(frame, mark.rect, zoom);
    }
    // Labels go on last, so that no border runs through one.
    for mark in marks {
        draw_label(frame, mark, zoom);
    }
}

fn draw_border(frame: &mut Frame, rect: Rect, thickness: u32) {
    let right = rect.x.saturating_add_unsigned(rect.w.saturating_sub(thickness));
    let bottom = rect.y.saturating_add_unsigned(rect.h.saturating_sub(thickness));
    fill(frame, Rect { h: thickness, ..rect }, RED);
    fill(frame, Rect { y: bottom, h: thickness, ..rect }, RED);
    fill(frame, Rect { w: thickness, ..rect }, RED);
    fill(frame, Rect { x: right, w: thickness, ..rect }, RED);
}

fn draw_label(frame: &mut Frame, mark: &Mark, zoom: u32) {
    let width = (mark.label.len() as u32 * GLYPH_DOTS + 2 * MARGIN_DOTS) * zoom;
    let height = (GLYPH_DOTS + 2 * MARGIN_DOTS) * zoom;
    // The label goes in the top right corner, where it hides the least of the control's own text.
    let spare_width = mark.rect.w.saturating_sub(width);
    let x = mark.rect.x.saturating_add_unsigned(spare_width);
    // A third of the label sticks out above the control, as far as the picture has room.
    let y = mark.rect.y.saturating_sub_unsigned(height / 3).max(frame.rect.y);
    fill(frame, Rect { x, y, w: width, h: height }, RED);

    let mut left = x.saturating_add_unsigned(MARGIN_DOTS * zoom);
    let top = y.saturating_add_unsigned(MARGIN_DOTS * zoom);
    for glyph in mark.label.chars().filter_map(|character| BASIC_FONTS.get(character)) {
        draw_glyph(frame, glyph, left, top, zoom);
        left = left.saturating_add_unsigned(GLYPH_DOTS * zoom);
    }
}

/// Draws one character. `glyph` has a byte for each row, whose lowest bit is the leftmost dot.
fn draw_glyph(frame: &mut Frame, glyph: [u8; 8], left: i32, top: i32, zoom: u32) {
    for row in 0..GLYPH_DOTS {
        for column in 0..GLYPH_DOTS {
            let is_set = glyph[row as usize] & (1 << column) != 0;
            if is_set {
                let x = left.saturating_add_unsigned(column * zoom);
                let y = top.saturating_add_unsigned(row * zoom);
                fill(frame, Rect { x, y, w: zoom, h: zoom }, WHITE);
            }
        }
    }
}

/// Paints the part of `area` that the frame shows. `area` is in screen coordinates.
fn fill(frame: &mut Frame, area: Rect, colour: Colour) {
    let Some(area) = area.intersect(frame.rect) else {
        return;
    };
    let left = area.x.abs_diff(frame.rect.x) as usize;
    let right = left + area.w as usize;
    let top = area.y.abs_diff(frame.rect.y) as usize;

    let (pixels, _remainder) = frame.pixels.as_chunks_mut();
    let rows = pixels.chunks_mut(frame.rect.w as usize);
    for row in rows.skip(top).take(area.h as usize) {
        row[left..right].fill(colour);
    }
}
