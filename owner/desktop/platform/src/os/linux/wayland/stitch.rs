//! Joins the rectangles and pictures of several monitors into one.

use crate::geometry::BYTES_PER_PIXEL;
use crate::{Frame, Rect};

/// A rectangle with no area.
pub const EMPTY_RECT: Rect = Rect { x: 0, y: 0, w: 0, h: 0 };

/// Returns the smallest rectangle that holds all of these.
pub fn bounding_rect(rects: impl Iterator<Item = Rect>) -> Rect {
    rects.reduce(union).unwrap_or(EMPTY_RECT)
}

/// Returns one picture of all the parts, which is black between them.
pub fn stitch(mut parts: Vec<Frame>) -> Frame {
    if parts.len() == 1 {
        return parts.remove(0);
    }
    let rect = bounding_rect(parts.iter().map(|part| part.rect));
    let pixels = vec![0; rect.w as usize * rect.h as usize * BYTES_PER_PIXEL];
    let mut whole = Frame { rect, pixels };
    for part in parts {
        paste(&mut whole, &part);
    }
    whole
}

/// Copies a picture into a larger one that contains it.
fn paste(whole: &mut Frame, part: &Frame) {
    let first_row = part.rect.y.abs_diff(whole.rect.y) as usize;
    let first_byte = part.rect.x.abs_diff(whole.rect.x) as usize * BYTES_PER_PIXEL;
    let whole_row_bytes = whole.rect.w as usize * BYTES_PER_PIXEL;
    let part_row_bytes = part.rect.w as usize * BYTES_PER_PIXEL;

    for (index, row) in part.pixels.chunks_exact(part_row_bytes).enumerate() {
        let start = (first_row + index) * whole_row_bytes + first_byte;
        whole.pixels[start..start + part_row_bytes].copy_from_slice(row);
    }
}

fn union(one: Rect, other: Rect) -> Rect {
    let x = one.x.min(other.x);
    let y = one.y.min(other.y);
    let width_to_hold = |rect: Rect| rect.x.abs_diff(x).saturating_add(rect.w);
    let height_to_hold = |rect: Rect| rect.y.abs_diff(y).saturating_add(rect.h);
    Rect {
        x,
        y,
        w: width_to_hold(one).max(width_to_hold(other)),
        h: height_to_hold(one).max(height_to_hold(other)),
    }
}
