//! Drawing refs on a screenshot.

use adom_platform::{Frame, Rect};
use font8x8::{BASIC_FONTS, UnicodeFonts};

/// As a frame's pixels are: blue, green, red and padding.
const INK: [u8; 4] = [0x30, 0x10, 0xd0, 0];
const PAPER: [u8; 4] = [0xff, 0xff, 0xff, 0];
const GLYPH: u32 = 8;

pub fn draw(frame: &mut Frame, marks: &[(Rect, String)], zoom: u32) {
    for (Rect { x, y, w, h }, _) in marks.iter().cloned() {
        let (right, bottom) = (
            x.saturating_add_unsigned(w.saturating_sub(zoom)),
            y.saturating_add_unsigned(h.saturating_sub(zoom)),
        );
        for edge in [
            Rect { x, y, w, h: zoom },
            Rect { x, y: bottom, w, h: zoom },
            Rect { x, y, w: zoom, h },
            Rect { x: right, y, w: zoom, h },
        ] {
            fill(frame, edge, INK);
        }
    }
    // Tags go on last, so that no outline runs through one. The right corner hides least of a control's own text.
    for (rect, label) in marks {
        let (w, h) = ((label.len() as u32 * GLYPH + 2) * zoom, (GLYPH + 2) * zoom);
        let tag = Rect {
            x: rect.x.saturating_add_unsigned(rect.w.saturating_sub(w)),
            y: rect.y.saturating_sub_unsigned(h / 3).max(frame.rect.y),
            w,
            h,
        };
        fill(frame, tag, INK);
        for (place, glyph) in
            (0..).zip(label.chars().filter_map(|character| BASIC_FONTS.get(character)))
        {
            let dots = (0..GLYPH).flat_map(|row| (0..GLYPH).map(move |column| (row, column)));
            for (row, column) in
                dots.filter(|(row, column)| glyph[*row as usize] >> column & 1 == 1)
            {
                let (x, y) = (
                    tag.x.saturating_add_unsigned((1 + place * GLYPH + column) * zoom),
                    tag.y.saturating_add_unsigned((1 + row) * zoom),
                );
                fill(frame, Rect { x, y, w: zoom, h: zoom }, PAPER);
            }
        }
    }
}

fn fill(frame: &mut Frame, area: Rect, colour: [u8; 4]) {
    let Some(area) = area.intersect(frame.rect) else { return };
    let (left, top) =
        (area.x.abs_diff(frame.rect.x) as usize, area.y.abs_diff(frame.rect.y) as usize);
    for row in frame
        .pixels
        .as_chunks_mut()
        .0
        .chunks_mut(frame.rect.w as usize)
        .skip(top)
        .take(area.h as usize)
    {
        row[left..left + area.w as usize].fill(colour);
    }
}
