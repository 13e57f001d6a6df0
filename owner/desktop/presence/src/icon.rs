//! The bridge, drawn on a grid of 16 units so that its straight edges fall on whole pixels in a tray.

use adom_protocol::presence::Mood;
use tiny_skia::{BlendMode, Paint, PathBuilder, Pixmap, Transform};

use crate::paint::{TEAL, WHITE, fill, rounded_box, solid, straight_rgba};

const GRID: f32 = 16.0;
const AMBER: [u8; 4] = [0xe8, 0x8a, 0x00, 0xff];
const GREY: [u8; 4] = [0x80, 0x87, 0x8c, 0xff];

/// The white arch on a rounded teal square, as `side` rows of straight RGBA.
pub fn app_icon(side: u32) -> Vec<u8> {
    draw(side, |picture, grid| tile(picture, grid, &solid(WHITE)))
}

/// Straight RGBA. The system colours a template itself, by its alpha alone.
pub fn tray_icon(mood: Mood, side: u32, is_template: bool) -> Vec<u8> {
    let eraser = Paint { blend_mode: BlendMode::DestinationOut, ..solid(WHITE) };
    let inlay = if is_template { eraser.clone() } else { solid(WHITE) };
    draw(side, |picture, grid| match mood {
        Mood::Idle => bridge(picture, grid, &solid(TEAL)),
        Mood::Active => tile(picture, grid, &inlay),
        Mood::Waiting => {
            bridge(picture, grid, &solid(TEAL));
            fill(picture, PathBuilder::from_circle(12.0, 4.0, 4.9), &eraser, grid);
            fill(picture, PathBuilder::from_circle(12.0, 4.0, 4.0), &solid(AMBER), grid);
            for mark in [[11.1, 1.0, 1.8, 3.2], [11.1, 5.1, 1.8, 1.8]] {
                fill(picture, rounded_box(mark, 0.7), &inlay, grid);
            }
        }
        Mood::Paused => {
            arch(picture, grid, &solid(GREY));
            for left in [5.0, 9.0] {
                fill(picture, rounded_box([left, 8.0, 2.0, 6.0], 0.5), &solid(GREY), grid);
            }
        }
    })
}

fn draw(side: u32, paint: impl FnOnce(&mut Pixmap, Transform)) -> Vec<u8> {
    let Some(mut picture) = Pixmap::new(side, side) else { return Vec::new() };
    let unit = side as f32 / GRID;
    paint(&mut picture, Transform::from_scale(unit, unit));
    straight_rgba(&picture)
}

fn tile(picture: &mut Pixmap, grid: Transform, inlay: &Paint) {
    fill(picture, rounded_box([0.0, 0.0, GRID, GRID], 3.6), &solid(TEAL), grid);
    arch(picture, grid.pre_translate(2.0, 2.0).pre_scale(0.75, 0.75), inlay);
    fill(picture, rounded_box([1.75, 9.0, 12.5, 1.25], 0.5), inlay, grid);
    for left in [6.1, 9.1] {
        fill(picture, rounded_box([left, 4.75, 0.8, 4.75], 0.0), inlay, grid);
    }
}

/// A deck that hangs from the arch.
fn bridge(picture: &mut Pixmap, grid: Transform, paint: &Paint) {
    arch(picture, grid, paint);
    fill(picture, rounded_box([0.0, 10.0, GRID, 2.0], 0.6), paint, grid);
    for left in [6.0, 9.0] {
        fill(picture, rounded_box([left, 3.5, 1.0, 7.0], 0.0), paint, grid);
    }
}

fn arch(picture: &mut Pixmap, grid: Transform, paint: &Paint) {
    let mut path = PathBuilder::new();
    path.move_to(0.8, 14.0);
    path.cubic_to(1.2, 7.0, 4.0, 2.0, 8.0, 2.0);
    path.cubic_to(12.0, 2.0, 14.8, 7.0, 15.2, 14.0);
    path.line_to(13.1, 14.0);
    path.cubic_to(12.7, 8.0, 10.7, 4.0, 8.0, 4.0);
    path.cubic_to(5.3, 4.0, 3.3, 8.0, 2.9, 14.0);
    path.close();
    fill(picture, path.finish(), paint, grid);
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_moods_differ_in_shape_at_the_smallest_size() {
        let outline = |mood| {
            tray_icon(mood, 16, true)
                .chunks(4)
                .map(|pixel| pixel[3] > 127)
                .collect::<Vec<_>>()
        };
        let outlines = [Mood::Idle, Mood::Active, Mood::Waiting, Mood::Paused].map(outline);
        for (index, one) in outlines.iter().enumerate() {
            for other in &outlines[..index] {
                assert!(one.iter().zip(other).filter(|(one, other)| one != other).count() >= 30);
            }
        }
    }

    #[test]
    fn the_app_icon_is_a_rounded_teal_square() {
        let icon = app_icon(64);
        assert_eq!((icon.len(), icon[3]), (64 * 64 * 4, 0));
        assert_eq!(icon[(2 * 64 + 32) * 4..][..4], TEAL);
        assert!(app_icon(0).is_empty());
    }
}
