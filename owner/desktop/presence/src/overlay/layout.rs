//! Decides where on the monitors the captions, the cursor and its label go.
//!
//! Three kinds of pixel are used here, and `Point` and `Rect` serve for the first two:
//!
//! - *Desktop* pixels are those in which the daemon gives positions, such as [`Monitor::rect`].
//! - *Drawn* pixels are those of the overlays' pictures and windows, such as [`Canvas::area`].
//! - *Logical* pixels look the same size on every monitor. Only the constants are in these.

use adom_platform::{Monitor, Point, Rect};

/// The space that captions leave free along a monitor's edges, in logical pixels.
const MARGIN: f32 = 16.0;
/// How far to the right of the cursor's tip its label begins, in logical pixels.
const LABEL_OFFSET_RIGHT: f32 = 14.0;
/// How far below the cursor's tip its label begins, in logical pixels.
const LABEL_OFFSET_BELOW: f32 = 22.0;
/// How far above the cursor's tip its label ends when there is no room below, in logical pixels.
const LABEL_OFFSET_ABOVE: f32 = 6.0;

/// A width and a height in drawn pixels.
#[derive(Clone, Copy)]
pub struct Size {
    pub width: f32,
    pub height: f32,
}

/// The pixels that overlays are drawn in for one monitor.
#[derive(Clone, Debug, PartialEq)]
pub struct Canvas {
    pub monitor: Monitor,
    /// The monitor's place in drawn pixels. This is `monitor.rect`, except under XWayland, which
    /// has coordinates of its own.
    pub area: Rect,
    /// The number of drawn pixels per logical pixel.
    pub scale: f32,
}

impl Canvas {
    /// Returns the canvas of a monitor's own pixels.
    pub fn of(monitor: &Monitor) -> Self {
        Self::stretched(monitor, monitor.rect)
    }

    /// Returns a canvas whose `area` the window system stretches to fill the monitor.
    pub fn stretched(monitor: &Monitor, area: Rect) -> Self {
        let scale = monitor.scale * f64::from(area.w) / f64::from(monitor.rect.w.max(1));
        Self { monitor: monitor.clone(), area, scale: scale as f32 }
    }

    /// Returns the greatest size that leaves the margins free.
    pub fn usable_size(&self) -> Size {
        let margins = 2.0 * MARGIN * self.scale;
        Size {
            width: (self.area.w as f32 - margins).max(1.0),
            height: (self.area.h as f32 - margins).max(1.0),
        }
    }

    /// Returns the top left corner for a caption of this size, all in drawn pixels.
    ///
    /// `middle` is where its middle should be, as fractions of the monitor's width and height. A
    /// caption that would reach into the margin is moved inwards.
    pub fn caption_corner(&self, middle: [f32; 2], width: u32, height: u32) -> Point {
        let [middle_x, middle_y] = middle;
        Point {
            x: self.area.x + self.caption_offset(middle_x, width, self.area.w),
            y: self.area.y + self.caption_offset(middle_y, height, self.area.h),
        }
    }

    /// Returns the top left corner for a label of this size, by the cursor whose tip is at `tip`.
    ///
    /// All of these are in drawn pixels. The label goes below the cursor and to its right, as far
    /// as the monitor allows.
    pub fn label_corner(&self, tip: Point, width: u32, height: u32) -> Point {
        let max_x = self.area.x + self.area.w as i32 - width as i32;
        let max_y = self.area.y + self.area.h as i32 - height as i32;

        let beside = tip.x + self.to_drawn_pixels(LABEL_OFFSET_RIGHT);
        let below = tip.y + self.to_drawn_pixels(LABEL_OFFSET_BELOW);
        let above = tip.y - self.to_drawn_pixels(LABEL_OFFSET_ABOVE) - height as i32;
        Point {
            x: beside.min(max_x).max(self.area.x),
            y: if below <= max_y { below } else { above },
        }
    }

    /// Converts an area from desktop pixels to drawn pixels, rounding outwards.
    ///
    /// What lies off this monitor is cut away, and `None` means that nothing is left.
    pub fn pixels_covering(&self, on_desktop: Rect) -> Option<Rect> {
        let monitor = self.monitor.rect;
        let visible = on_desktop.intersect(monitor)?;
        let relative = Rect { x: visible.x - monitor.x, y: visible.y - monitor.y, ..visible };

        let drawn_per_desktop_pixel = f64::from(self.area.w) / f64::from(monitor.w);
        let covered = scale_outwards(relative, drawn_per_desktop_pixel);
        Some(Rect { x: self.area.x + covered.x, y: self.area.y + covered.y, ..covered })
    }

    /// Returns the offset, in drawn pixels, at which a caption begins along one side of the canvas.
    fn caption_offset(&self, middle: f32, caption_length: u32, side_length: u32) -> i32 {
        let spare_room = side_length.saturating_sub(caption_length) as f32;
        // If there is too little room for both margins, each gets half of what there is.
        let margin = (MARGIN * self.scale).min(spare_room / 2.0);
        let centred = middle * side_length as f32 - caption_length as f32 / 2.0;
        let greatest_offset = spare_room - margin;
        // If `middle` is NaN, `max` replaces it with the margin, which `clamp` would not do.
        centred.max(margin).min(greatest_offset).round() as i32
    }

    fn to_drawn_pixels(&self, logical_length: f32) -> i32 {
        (logical_length * self.scale).round() as i32
    }
}

/// Multiplies a rectangle by `factor`, and rounds its edges outwards to whole numbers.
pub fn scale_outwards(rect: Rect, factor: f64) -> Rect {
    let left = (f64::from(rect.x) * factor).floor();
    let top = (f64::from(rect.y) * factor).floor();
    let right = ((f64::from(rect.x) + f64::from(rect.w)) * factor).ceil();
    let bottom = ((f64::from(rect.y) + f64::from(rect.h)) * factor).ceil();
    Rect {
        x: left as i32,
        y: top as i32,
        w: (right - left) as u32,
        h: (bottom - top) as u32,
    }
}

/// Returns the canvas of the primary monitor, or the first if none is primary.
pub fn primary(canvases: &[Canvas]) -> Option<&Canvas> {
    let primary = canvases.iter().find(|canvas| canvas.monitor.primary);
    primary.or(canvases.first())
}

/// Returns the canvas nearest to a point in desktop pixels, and the nearest drawn pixel on it.
pub fn locate(canvases: &[Canvas], point: Point) -> Option<(&Canvas, Point)> {
    let canvas = canvases
        .iter()
        .min_by_key(|canvas| distance(point, nearest_pixel(canvas.monitor.rect, point)))?;

    let nearest = nearest_pixel(canvas.monitor.rect, point);
    let drawn = canvas.pixels_covering(Rect { x: nearest.x, y: nearest.y, w: 1, h: 1 })?;
    Some((canvas, Point { x: drawn.x, y: drawn.y }))
}

fn nearest_pixel(rect: Rect, point: Point) -> Point {
    let last_x = rect.x + rect.w as i32 - 1;
    let last_y = rect.y + rect.h as i32 - 1;
    Point { x: point.x.min(last_x).max(rect.x), y: point.y.min(last_y).max(rect.y) }
}

/// Returns the Manhattan distance between two points.
fn distance(from: Point, to: Point) -> u64 {
    u64::from(from.x.abs_diff(to.x)) + u64::from(from.y.abs_diff(to.y))
}

#[cfg(test)]
pub mod tests {
    use super::*;

    /// Returns the canvas of a 1000 by 800 monitor whose left edge is at `x`. At 0 it is primary.
    pub fn canvas(x: i32, scale: f64) -> Canvas {
        let rect = Rect { x, y: 0, w: 1000, h: 800 };
        Canvas::of(&Monitor { name: String::new(), rect, scale, primary: x == 0 })
    }

    #[test]
    fn a_caption_is_centred_or_moved_in_to_the_margin() {
        let corner = |middle| canvas(-1000, 2.0).caption_corner(middle, 200, 100);
        // The monitor spans x from -1000 to 0. At scale 2 its margin is 32 drawn pixels.
        assert_eq!(corner([0.5, 0.5]), Point { x: -600, y: 350 });
        assert_eq!(corner([0.0, 1.0]), Point { x: -968, y: 668 });
        assert_eq!(corner([f32::NAN, f32::INFINITY]), Point { x: -968, y: 668 });
    }

    #[test]
    fn a_caption_too_large_for_the_margins_shares_what_is_left() {
        // The caption is 10 narrower than the monitor, and taller than it.
        assert_eq!(canvas(0, 1.0).caption_corner([1.0, 1.0], 990, 900), Point { x: 5, y: 0 });
    }

    #[test]
    fn a_label_stays_on_the_monitor() {
        let corner = |x, y| canvas(0, 1.0).label_corner(Point { x, y }, 100, 20);
        // The label begins 14 to the right of the tip, and 22 below it.
        assert_eq!(corner(10, 10), Point { x: 24, y: 32 });
        // Here it ends at the monitor's right edge, and 6 above the tip.
        assert_eq!(corner(990, 790), Point { x: 900, y: 764 });
    }

    #[test]
    fn a_point_off_the_desktop_goes_to_the_nearest_monitor() {
        let canvases = [canvas(-1000, 2.0), canvas(0, 1.0)];
        let [left, right] = &canvases;
        assert_eq!(primary(&canvases), Some(right));

        let on_left = Point { x: -1, y: 5 };
        assert_eq!(locate(&canvases, on_left), Some((left, on_left)));
        let far_away = Point { x: i32::MAX, y: i32::MIN };
        assert_eq!(locate(&canvases, far_away), Some((right, Point { x: 999, y: 0 })));
    }

    #[test]
    fn a_coarser_grid_halves_the_scale_and_rounds_areas_outwards() {
        let monitor = canvas(1000, 2.0).monitor;
        let coarse = Canvas::stretched(&monitor, Rect { x: 500, y: 0, w: 500, h: 400 });
        assert_eq!(coarse.scale, 1.0);

        let covered = coarse.pixels_covering(Rect { x: 1001, y: 1, w: 2, h: 2 });
        assert_eq!(covered, Some(Rect { x: 500, y: 0, w: 2, h: 2 }));
    }
}
