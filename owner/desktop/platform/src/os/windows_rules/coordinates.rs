//! The conversion between physical pixels and the other measures that Windows uses.

use crate::geometry::BYTES_PER_PIXEL;
use crate::{Frame, Point, Rect};

/// Absolute mouse input divides each side of the virtual screen into this many units.
const MOUSE_UNITS: i64 = 65536;
/// Window messages carry coordinates in 16 bits.
const MAX_COORDINATE: u32 = 32767;

/// Converts a pixel to the units of absolute mouse input.
///
/// `screen` is the virtual screen, which is the smallest rectangle that holds every monitor.
pub fn to_absolute_mouse_units(pixel: Point, screen: Rect) -> Point {
    Point {
        x: to_mouse_units(pixel.x, screen.x, screen.w),
        y: to_mouse_units(pixel.y, screen.y, screen.h),
    }
}

fn to_mouse_units(pixel: i32, screen_start: i32, screen_length: u32) -> i32 {
    // Windows rounds down when it converts back to pixels, so this aims at the pixel's middle.
    // Counting in half pixels keeps that a whole number.
    let offset = i64::from(pixel) - i64::from(screen_start);
    let half_pixels_to_middle = 2 * offset + 1;
    let screen_half_pixels = 2 * i64::from(screen_length.max(1));
    let units = half_pixels_to_middle * MOUSE_UNITS / screen_half_pixels;
    units.clamp(0, MOUSE_UNITS - 1) as i32
}

/// Says whether Windows can give a window this place and size.
pub fn is_possible_window(rect: Rect) -> bool {
    let farthest_coordinate = rect.x.unsigned_abs().max(rect.y.unsigned_abs());
    let valid_sides = 1..=MAX_COORDINATE;
    farthest_coordinate <= MAX_COORDINATE
        && valid_sides.contains(&rect.w)
        && valid_sides.contains(&rect.h)
}

/// Returns the outer rectangle that puts the visible part of a window at `wanted`.
///
/// The window's invisible borders are the difference between its present `visible` and `outer`.
pub fn add_borders(wanted: Rect, visible: Rect, outer: Rect) -> Rect {
    let left_border = visible.x.saturating_sub(outer.x);
    let top_border = visible.y.saturating_sub(outer.y);
    let extra_width = outer.w.saturating_sub(visible.w);
    let extra_height = outer.h.saturating_sub(visible.h);
    Rect {
        x: wanted.x.saturating_sub(left_border),
        y: wanted.y.saturating_sub(top_border),
        w: wanted.w.saturating_add(extra_width),
        h: wanted.h.saturating_add(extra_height),
    }
}

/// Enlarges a picture to `target`, as Windows does on screen for a program that ignores scaling.
pub fn stretch(picture: Frame, target: Rect) -> Frame {
    let source = picture.rect;
    if source.w == target.w && source.h == target.h {
        return Frame { rect: target, pixels: picture.pixels };
    }

    let (source_pixels, _) = picture.pixels.as_chunks::<BYTES_PER_PIXEL>();
    let mut pixels = Vec::new();
    for y in 0..target.h {
        let row_start = rescale(y, target.h, source.h) * source.w as usize;
        for x in 0..target.w {
            let index = row_start + rescale(x, target.w, source.w);
            pixels.extend(source_pixels.get(index).copied().unwrap_or_default());
        }
    }
    Frame { rect: target, pixels }
}

/// Converts an offset along a side of `old_length` to the same place along one of `new_length`.
fn rescale(offset: u32, old_length: u32, new_length: u32) -> usize {
    offset as usize * new_length as usize / old_length as usize
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::fixed_seed::fixed_seed;

    fn grey_pixels(levels: &[u8]) -> Vec<u8> {
        levels.iter().flat_map(|&level| [level; BYTES_PER_PIXEL]).collect()
    }

    #[test]
    fn invisible_borders_are_added_around_the_wanted_place() {
        let visible = Rect { x: 107, y: 50, w: 386, h: 293 };
        let outer = Rect { x: 100, y: 50, w: 400, h: 300 };
        let wanted = Rect { x: -800, y: 0, w: 800, h: 600 };

        // The borders are 7 wide on the left, on the right and at the bottom.
        assert_eq!(add_borders(wanted, visible, outer), Rect { x: -807, y: 0, w: 814, h: 607 });
    }

    #[test]
    fn an_empty_or_enormous_rectangle_is_no_window() {
        assert!(is_possible_window(Rect { x: -1920, y: -200, w: 1920, h: 1080 }));
        assert!(!is_possible_window(Rect { x: 5, y: 5, w: 0, h: 4 }));
        assert!(!is_possible_window(Rect { x: i32::MIN, y: 0, w: u32::MAX, h: 9 }));
    }

    #[test]
    fn a_stretched_picture_keeps_its_four_corners() {
        let rect = Rect { x: 0, y: 0, w: 2, h: 2 };
        let small = Frame { rect, pixels: grey_pixels(&[1, 2, 3, 4]) };

        let large = stretch(small, Rect { x: -9, y: 0, w: 4, h: 3 });

        assert_eq!(large.pixels, grey_pixels(&[1, 1, 2, 2, 1, 1, 2, 2, 3, 3, 4, 4]));
    }

    proptest! {
        #![proptest_config(fixed_seed())]

        #[test]
        fn the_pointer_lands_on_the_very_pixel(
            start in -20000..1,
            side in 1..32768u32,
            offset: u32,
        ) {
            let screen = Rect { x: start, y: start, w: side, h: side };
            let pixel = start + (offset % side).cast_signed();

            let units = to_absolute_mouse_units(Point { x: pixel, y: pixel }, screen);

            // This is how Windows converts the units back to a pixel.
            let landed = i64::from(start) + i64::from(units.x) * i64::from(side) / MOUSE_UNITS;
            prop_assert_eq!(landed, i64::from(pixel));
            prop_assert_eq!(units.y, units.x);
        }
    }
}
