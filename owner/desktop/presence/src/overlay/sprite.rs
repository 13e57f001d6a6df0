//! A picture with its place on a monitor, and its conversions for each window system.
//!
//! A [`Canvas`] is the area of one monitor in the pixels that overlays are drawn in. Positions here
//! are in those pixels unless they say otherwise.

use std::ops::Range;

use adom_platform::{Monitor, Point, Rect};
use anyhow::{Context, Result};
use tiny_skia::{Pixmap, PremultipliedColorU8};

use super::layout::{Canvas, scale_outwards};

/// A picture that is ready to be shown.
pub struct Sprite {
    /// The canvas that the picture was drawn for.
    pub canvas: Canvas,
    /// Where the picture goes. It lies within the canvas's area, and has the picture's size.
    pub rect: Rect,
    pub picture: Pixmap,
}

/// A window's place on macOS, in points that grow upwards from the primary monitor's bottom left.
#[derive(Debug, PartialEq)]
#[cfg_attr(not(target_os = "macos"), allow(dead_code))]
pub struct MacFrame {
    pub left: f64,
    pub bottom: f64,
    pub width: f64,
    pub height: f64,
}

impl Sprite {
    /// Places a picture with its top left at `corner`.
    ///
    /// What lies off the canvas is cut away, and what lies in `clear_areas` is made transparent.
    pub fn new(
        canvas: &Canvas,
        corner: Point,
        picture: &Pixmap,
        clear_areas: &[Rect],
    ) -> Result<Self> {
        let whole = Rect { x: corner.x, y: corner.y, w: picture.width(), h: picture.height() };
        let rect = whole
            .intersect(canvas.area)
            .context("The monitor is too small for an overlay.")?;
        let mut picture = crop_or_pad(picture, whole, rect)?;

        for hole in clear_areas.iter().filter_map(|area| area.intersect(rect)) {
            for y in rows(hole) {
                let row = row_indices(rect, hole, y);
                picture.pixels_mut()[row].fill(PremultipliedColorU8::TRANSPARENT);
            }
        }
        Ok(Self { canvas: canvas.clone(), rect, picture })
    }

    /// Converts the sprite for a system that places windows in whole units of several pixels.
    ///
    /// Returns the window's place in such units from the monitor's corner, and the picture padded
    /// to fill that window, so that it is neither stretched nor shifted.
    #[cfg_attr(windows, allow(dead_code))]
    pub fn in_units(&self, pixels_per_unit: f64) -> Result<(Rect, Pixmap)> {
        let area = self.canvas.area;
        let in_pixels = Rect { x: self.rect.x - area.x, y: self.rect.y - area.y, ..self.rect };
        let in_units = scale_outwards(in_pixels, pixels_per_unit.recip());

        let padded = Rect {
            x: (f64::from(in_units.x) * pixels_per_unit).round() as i32,
            y: (f64::from(in_units.y) * pixels_per_unit).round() as i32,
            w: (f64::from(in_units.w) * pixels_per_unit).round() as u32,
            h: (f64::from(in_units.h) * pixels_per_unit).round() as u32,
        };
        let picture = crop_or_pad(&self.picture, in_pixels, padded)?;
        Ok((in_units, picture))
    }

    /// Converts the sprite for macOS. Returns its window's place, and the picture to fill that.
    #[cfg_attr(not(target_os = "macos"), allow(dead_code))]
    pub fn in_points(&self, monitors: &[Monitor]) -> Result<(MacFrame, Pixmap)> {
        let monitor = &self.canvas.monitor;
        let (on_monitor, picture) = self.in_units(monitor.scale)?;

        // The desktop's pixel grid multiplies each monitor's corner by the greatest scale, so
        // dividing by that scale gives the corner in points.
        let max_scale = monitors.iter().map(|other| other.scale).fold(monitor.scale, f64::max);
        let monitor_left = (f64::from(monitor.rect.x) / max_scale).round();
        let monitor_top = (f64::from(monitor.rect.y) / max_scale).round();

        let left = monitor_left + f64::from(on_monitor.x);
        let top = monitor_top + f64::from(on_monitor.y);
        let width = f64::from(on_monitor.w);
        let height = f64::from(on_monitor.h);

        let primary = monitors.iter().find(|other| other.primary).unwrap_or(monitor);
        let primary_height = (f64::from(primary.rect.h) / primary.scale).round();
        let bottom = primary_height - top - height;
        Ok((MacFrame { left, bottom, width, height }, picture))
    }

    /// Returns the horizontal runs of pixels whose alpha is at least `min_alpha`.
    ///
    /// They are listed row by row, and measured from the sprite's own corner.
    #[cfg_attr(not(target_os = "linux"), allow(dead_code))]
    pub fn opaque_runs(&self, min_alpha: u8) -> Vec<Rect> {
        let is_opaque = |pixel: &PremultipliedColorU8| pixel.alpha() >= min_alpha;
        let mut runs = Vec::new();
        for (y, row) in self.picture.pixels().chunks(self.rect.w as usize).enumerate() {
            let mut x = 0;
            for run in row.chunk_by(|pixel, next| is_opaque(pixel) == is_opaque(next)) {
                if run.first().is_some_and(is_opaque) {
                    runs.push(Rect { x, y: y as i32, w: run.len() as u32, h: 1 });
                }
                x += run.len() as i32;
            }
        }
        runs
    }
}

/// Returns a picture of the area `to`, given a picture of the area `from`. The rest is transparent.
fn crop_or_pad(picture: &Pixmap, from: Rect, to: Rect) -> Result<Pixmap> {
    let mut result = Pixmap::new(to.w, to.h).context("An overlay has no size.")?;
    if let Some(shared) = from.intersect(to) {
        for y in rows(shared) {
            let source = &picture.pixels()[row_indices(from, shared, y)];
            result.pixels_mut()[row_indices(to, shared, y)].copy_from_slice(source);
        }
    }
    Ok(result)
}

fn rows(rect: Rect) -> Range<i32> {
    rect.y..rect.y + rect.h as i32
}

/// Returns where row `y` of `part` lies among the pixels of a picture of `whole`.
fn row_indices(whole: Rect, part: Rect, y: i32) -> Range<usize> {
    let row = y.abs_diff(whole.y) as usize;
    let column = part.x.abs_diff(whole.x) as usize;
    let start = row * whole.w as usize + column;
    start..start + part.w as usize
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::overlay::layout::tests::canvas;

    /// Returns a white sprite of 4 by 2 pixels with its corner at `x` and `y`.
    ///
    /// Each test's `canvas(left_edge, scale)` is a monitor of 1000 by 800 pixels.
    fn white_block(canvas: &Canvas, x: i32, y: i32, clear_areas: &[Rect]) -> Sprite {
        let mut picture = Pixmap::new(4, 2).unwrap();
        picture.fill(tiny_skia::Color::WHITE);
        Sprite::new(canvas, Point { x, y }, &picture, clear_areas).unwrap()
    }

    #[test]
    fn nothing_is_left_off_the_canvas_or_in_a_clear_area() {
        let clear_column = Rect { x: 1, y: 0, w: 1, h: u32::MAX };
        let sprite = white_block(&canvas(0, 1.0), -1, 799, &[clear_column]);

        // The block hangs one pixel over the left edge, and one over the bottom edge.
        assert_eq!(sprite.rect, Rect { x: 0, y: 799, w: 3, h: 1 });
        let pixel_at = |x| Rect { x, y: 0, w: 1, h: 1 };
        let min_alpha = 1;
        assert_eq!(sprite.opaque_runs(min_alpha), [pixel_at(0), pixel_at(2)]);
    }

    #[test]
    fn a_picture_between_units_is_padded() {
        let sprite = white_block(&canvas(1000, 2.0), 1003, 4, &[]);
        let (in_units, picture) = sprite.in_units(2.0).unwrap();

        // The block covers the monitor's pixels 3 to 6, which lie in its units 1 to 3.
        assert_eq!(in_units, Rect { x: 1, y: 2, w: 3, h: 1 });
        let first_row: Vec<_> = picture.pixels()[..6].iter().map(|pixel| pixel.alpha()).collect();
        assert_eq!(first_row, [0, 255, 255, 255, 255, 0]);
    }

    #[test]
    fn points_grow_upwards_on_a_plain_monitor_beside_a_retina_one() {
        let retina = canvas(0, 2.0);
        let plain = canvas(1000, 1.0);
        let monitors = [retina.monitor.clone(), plain.monitor.clone()];

        // The primary monitor is 400 points high, and the plain one begins 500 points to the right.
        let (on_retina, _) = white_block(&retina, 10, 0, &[]).in_points(&monitors).unwrap();
        assert_eq!(on_retina, MacFrame { left: 5.0, bottom: 399.0, width: 2.0, height: 1.0 });
        let (on_plain, _) = white_block(&plain, 1010, 500, &[]).in_points(&monitors).unwrap();
        assert_eq!(on_plain, MacFrame { left: 510.0, bottom: -102.0, width: 4.0, height: 2.0 });
    }
}
