//! Draws a border and a label on each control in a screenshot.

use adom_platform::{Colour, Frame, GLYPH_DOTS, Point, Rect};

const RED: Colour = [0x30, 0x10, 0xd0, 0];
const WHITE: Colour = [0xff, 0xff, 0xff, 0];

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
    frame.fill(Rect { h: thickness, ..rect }, RED);
    frame.fill(Rect { y: bottom, h: thickness, ..rect }, RED);
    frame.fill(Rect { w: thickness, ..rect }, RED);
    frame.fill(Rect { x: right, w: thickness, ..rect }, RED);
}

fn draw_label(frame: &mut Frame, mark: &Mark, zoom: u32) {
    let width = (mark.label.len() as u32 * GLYPH_DOTS + 2 * MARGIN_DOTS) * zoom;
    let height = (GLYPH_DOTS + 2 * MARGIN_DOTS) * zoom;
    // The label goes in the top right corner, where it hides the least of the control's own text.
    let spare_width = mark.rect.w.saturating_sub(width);
    let x = mark.rect.x.saturating_add_unsigned(spare_width);
    // A third of the label sticks out above the control, as far as the picture has room.
    let y = mark.rect.y.saturating_sub_unsigned(height / 3).max(frame.rect.y);
    frame.fill(Rect { x, y, w: width, h: height }, RED);

    let corner = Point {
        x: x.saturating_add_unsigned(MARGIN_DOTS * zoom),
        y: y.saturating_add_unsigned(MARGIN_DOTS * zoom),
    };
    frame.write(&mark.label, corner, zoom, WHITE);
}
