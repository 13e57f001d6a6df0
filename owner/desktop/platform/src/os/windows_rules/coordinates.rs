//! Between physical pixels and the other measures that Windows uses.

use crate::geometry::BYTES_PER_PIXEL;
use crate::{Frame, Point, Rect};

/// Absolute mouse input divides each side of the virtual screen into this many steps.
const STEPS: i64 = 65536;
/// Window messages carry coordinates in 16 bits.
const MAX_COORDINATE: u32 = 32767;

/// Edges that are the wrong way round give an empty rectangle.
pub fn between(left: i32, top: i32, right: i32, bottom: i32) -> Rect {
    Rect {
        x: left,
        y: top,
        w: right.max(left).abs_diff(left),
        h: bottom.max(top).abs_diff(top),
    }
}

/// Aims at the middle of the pixel, since Windows rounds down on the way back.
pub fn mouse_steps(point: Point, screen: Rect) -> (i32, i32) {
    let steps = |at: i32, start: i32, length: u32| {
        let halves = 2 * (i64::from(at) - i64::from(start)) + 1;
        (halves * STEPS / (2 * i64::from(length.max(1)))).clamp(0, STEPS - 1) as i32
    };
    (steps(point.x, screen.x, screen.w), steps(point.y, screen.y, screen.h))
}

pub fn is_possible_window(Rect { x, y, w, h }: Rect) -> bool {
    w > 0
        && h > 0
        && [x.unsigned_abs(), y.unsigned_abs(), w, h]
            .iter()
            .all(|&n| n <= MAX_COORDINATE)
}

/// Where to put a window's invisible borders, now at `outer` around `visible`, for it to be seen at `wanted`.
pub fn with_borders(wanted: Rect, visible: Rect, outer: Rect) -> Rect {
    Rect {
        x: wanted.x.saturating_sub(visible.x.saturating_sub(outer.x)),
        y: wanted.y.saturating_sub(visible.y.saturating_sub(outer.y)),
        w: wanted.w.saturating_add(outer.w.saturating_sub(visible.w)),
        h: wanted.h.saturating_add(outer.h.saturating_sub(visible.h)),
    }
}

/// Enlarges a picture to `rect`, as Windows does on screen for a program that is unaware of scaling.
pub fn stretched(picture: Frame, rect: Rect) -> Frame {
    let from = picture.rect;
    if (from.w, from.h) == (rect.w, rect.h) {
        return Frame { rect, ..picture };
    }
    let source = picture.pixels.as_chunks::<BYTES_PER_PIXEL>().0;
    let scaled = |at: u32, from: u32, to: u32| at as usize * from as usize / to as usize;
    let pixel = |x, y| {
        let index = scaled(y, from.h, rect.h) * from.w as usize + scaled(x, from.w, rect.w);
        source.get(index).copied().unwrap_or_default()
    };
    Frame {
        rect,
        pixels: (0..rect.h)
            .flat_map(|y| (0..rect.w).flat_map(move |x| pixel(x, y)))
            .collect(),
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn invisible_borders_are_added_around_the_wanted_place() {
        let (visible, outer) = (between(107, 50, 493, 343), between(100, 50, 500, 350));
        assert_eq!(
            with_borders(between(-800, 0, 0, 600), visible, outer),
            between(-807, 0, 7, 607)
        );
    }

    #[test]
    fn extreme_edges_are_no_window() {
        assert!(is_possible_window(between(-1920, -200, 0, 880)));
        assert!(!is_possible_window(between(5, 5, 0, 9)));
        assert!(!is_possible_window(between(i32::MIN, 0, i32::MAX, 9)));
    }

    #[test]
    fn a_stretched_picture_keeps_its_four_corners() {
        let pixels =
            |values: &[u8]| values.iter().flat_map(|&value| [value; 4]).collect::<Vec<_>>();
        let small = Frame { rect: between(0, 0, 2, 2), pixels: pixels(&[1, 2, 3, 4]) };
        assert_eq!(
            stretched(small, between(-9, 0, -5, 3)).pixels,
            pixels(&[1, 1, 2, 2, 1, 1, 2, 2, 3, 3, 4, 4])
        );
    }

    proptest! {
        #![proptest_config(super::super::seeded())]

        #[test]
        fn the_pointer_lands_on_the_very_pixel(x in -20000..1, w in 1..32768u32, offset: u32) {
            let at = x + (offset % w).cast_signed();
            let (across, down) = mouse_steps(Point { x: at, y: at }, Rect { x, y: x, w, h: w });
            prop_assert_eq!(across, down);
            prop_assert_eq!(i64::from(x) + i64::from(across) * i64::from(w) / STEPS, i64::from(at));
        }
    }
}
