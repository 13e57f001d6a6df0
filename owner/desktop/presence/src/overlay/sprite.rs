//! A picture and its place, in the forms that window systems take.

use adom_platform::{Monitor, Point, Rect};
use anyhow::{Context, Result};
use tiny_skia::{Pixmap, PremultipliedColorU8};

use super::layout::{Canvas, enclosing};

pub struct Sprite {
    pub canvas: Canvas,
    /// Within the canvas's area.
    pub rect: Rect,
    pub picture: Pixmap,
}

impl Sprite {
    /// Cuts away what lies off the canvas or in `clear`.
    pub fn new(canvas: &Canvas, corner: Point, picture: &Pixmap, clear: &[Rect]) -> Result<Self> {
        let whole = Rect { x: corner.x, y: corner.y, w: picture.width(), h: picture.height() };
        let rect = whole
            .intersect(canvas.area)
            .context("The monitor is too small for an overlay.")?;
        let mut picture = reframed(picture, whole, rect)?;
        for hole in clear.iter().filter_map(|area| area.intersect(rect)) {
            for y in hole.y..hole.y + hole.h as i32 {
                picture.pixels_mut()[row_within(rect, hole, y)]
                    .fill(PremultipliedColorU8::TRANSPARENT);
            }
        }
        Ok(Self { canvas: canvas.clone(), rect, picture })
    }

    /// For systems that place windows in whole units of `density` pixels: the place in such units from the
    /// monitor's corner, and the picture padded to fill it, so that it is neither stretched nor shifted.
    #[cfg_attr(windows, allow(dead_code))]
    pub fn in_units(&self, density: f64) -> Result<(Rect, Pixmap)> {
        let area = self.canvas.area;
        let rect = Rect { x: self.rect.x - area.x, y: self.rect.y - area.y, ..self.rect };
        let units = enclosing(rect, density.recip());
        let [x, y] = [units.x, units.y].map(|at| (f64::from(at) * density).round() as i32);
        let [w, h] = [units.w, units.h].map(|side| (f64::from(side) * density).round() as u32);
        Ok((units, reframed(&self.picture, rect, Rect { x, y, w, h })?))
    }

    /// In AppKit's points, which grow upwards from the primary monitor's bottom left corner.
    #[cfg_attr(not(target_os = "macos"), allow(dead_code))]
    pub fn in_points(&self, monitors: &[Monitor]) -> Result<([f64; 4], Pixmap)> {
        let Monitor { rect, scale, .. } = self.canvas.monitor;
        let (units, picture) = self.in_units(scale)?;
        // The desktop's pixel grid multiplies each monitor's corner by the greatest scale.
        let spread = monitors.iter().map(|monitor| monitor.scale).fold(scale, f64::max);
        let primary = monitors
            .iter()
            .find(|monitor| monitor.primary)
            .unwrap_or(&self.canvas.monitor);
        let [left, top] = [(rect.x, units.x), (rect.y, units.y)]
            .map(|(corner, offset)| (f64::from(corner) / spread).round() + f64::from(offset));
        let bottom = (f64::from(primary.rect.h) / primary.scale).round() - top - f64::from(units.h);
        Ok(([left, bottom, units.w.into(), units.h.into()], picture))
    }

    /// The runs of pixels, row by row from the sprite's corner, that are at least this opaque.
    #[cfg_attr(not(target_os = "linux"), allow(dead_code))]
    pub fn outline(&self, least_alpha: u8) -> Vec<Rect> {
        let is_inside = |pixel: &PremultipliedColorU8| pixel.alpha() >= least_alpha;
        let mut runs = Vec::new();
        for (row, y) in self.picture.pixels().chunks(self.rect.w as usize).zip(0..) {
            let mut x = 0;
            for run in row.chunk_by(|one, next| is_inside(one) == is_inside(next)) {
                if run.first().is_some_and(is_inside) {
                    runs.push(Rect { x, y, w: run.len() as u32, h: 1 });
                }
                x += run.len() as i32;
            }
        }
        runs
    }
}

/// What `frame` sees of a picture that lies at `place`.
fn reframed(picture: &Pixmap, place: Rect, frame: Rect) -> Result<Pixmap> {
    let mut seen = Pixmap::new(frame.w, frame.h).context("An overlay has no size.")?;
    if let Some(shared) = place.intersect(frame) {
        for y in shared.y..shared.y + shared.h as i32 {
            let source = &picture.pixels()[row_within(place, shared, y)];
            seen.pixels_mut()[row_within(frame, shared, y)].copy_from_slice(source);
        }
    }
    Ok(seen)
}

/// The indices, among the pixels of `whole`, of one row of `part`.
fn row_within(whole: Rect, part: Rect, y: i32) -> std::ops::Range<usize> {
    let start = y.abs_diff(whole.y) as usize * whole.w as usize + part.x.abs_diff(whole.x) as usize;
    start..start + part.w as usize
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::overlay::layout::tests::canvas;

    fn block(canvas: &Canvas, x: i32, y: i32, clear: &[Rect]) -> Sprite {
        let mut picture = Pixmap::new(4, 2).unwrap();
        picture.fill(tiny_skia::Color::WHITE);
        Sprite::new(canvas, Point { x, y }, &picture, clear).unwrap()
    }

    #[test]
    fn nothing_is_left_off_the_canvas_or_in_a_clear_area() {
        let sprite = block(&canvas(0, 1.0), -1, 799, &[Rect { x: 1, y: 0, w: 1, h: u32::MAX }]);
        assert_eq!(sprite.rect, Rect { x: 0, y: 799, w: 3, h: 1 });
        assert_eq!(sprite.outline(1), [0, 2].map(|x| Rect { x, y: 0, w: 1, h: 1 }));
    }

    #[test]
    fn a_picture_between_units_is_padded() {
        let (units, picture) = block(&canvas(1000, 2.0), 1003, 4, &[]).in_units(2.0).unwrap();
        assert_eq!(units, Rect { x: 1, y: 2, w: 3, h: 1 });
        let first_row: Vec<_> = picture.pixels()[..6].iter().map(|pixel| pixel.alpha()).collect();
        assert_eq!(first_row, [0, 255, 255, 255, 255, 0]);
    }

    #[test]
    fn points_grow_upwards_on_a_plain_monitor_beside_a_retina_one() {
        let (retina, plain) = (canvas(0, 2.0), canvas(1000, 1.0));
        let monitors = [retina.monitor.clone(), plain.monitor.clone()];
        assert_eq!(
            block(&retina, 10, 0, &[]).in_points(&monitors).unwrap().0,
            [5.0, 399.0, 2.0, 1.0]
        );
        assert_eq!(
            block(&plain, 1010, 500, &[]).in_points(&monitors).unwrap().0,
            [510.0, -102.0, 4.0, 2.0]
        );
    }
}
