//! Where things go.

use adom_platform::{Monitor, Point, Rect};

/// In logical pixels, as are the label's offsets from the pointer's tip.
const MARGIN: f32 = 16.0;
const LABEL_RIGHT: f32 = 14.0;
const LABEL_BELOW: f32 = 22.0;
const LABEL_ABOVE: f32 = 6.0;

/// A monitor as it is drawn on.
#[derive(Clone, Debug, PartialEq)]
pub struct Canvas {
    pub monitor: Monitor,
    /// The pixels that are drawn. Only under XWayland are they other than the monitor's own.
    pub area: Rect,
    /// Drawn pixels per logical pixel.
    pub scale: f32,
}

impl Canvas {
    pub fn of(monitor: &Monitor) -> Self {
        Self::stretched(monitor, monitor.rect)
    }

    pub fn stretched(monitor: &Monitor, area: Rect) -> Self {
        let scale = monitor.scale * f64::from(area.w) / f64::from(monitor.rect.w.max(1));
        Self { monitor: monitor.clone(), area, scale: scale as f32 }
    }

    /// The greatest size that leaves the margin free.
    pub fn room(&self) -> [f32; 2] {
        [self.area.w, self.area.h].map(|side| (side as f32 - 2.0 * MARGIN * self.scale).max(1.0))
    }

    pub fn caption_corner(&self, middle: [f32; 2], [width, height]: [u32; 2]) -> Point {
        let along = |fraction: f32, size: u32, side: u32| {
            let slack = side.saturating_sub(size) as f32;
            let margin = (MARGIN * self.scale).min(slack / 2.0);
            (fraction * side as f32 - size as f32 / 2.0)
                .max(margin)
                .min(slack - margin)
                .round() as i32
        };
        let Rect { x, y, w, h } = self.area;
        Point { x: x + along(middle[0], width, w), y: y + along(middle[1], height, h) }
    }

    /// Below the pointer and to its right, as far as the monitor allows.
    pub fn label_corner(&self, tip: Point, [width, height]: [u32; 2]) -> Point {
        let scaled = |length: f32| (length * self.scale).round() as i32;
        let Rect { x, y, w, h } = self.area;
        let (last_x, last_y) = (x + w as i32 - width as i32, y + h as i32 - height as i32);
        let (below, above) =
            (tip.y + scaled(LABEL_BELOW), tip.y - scaled(LABEL_ABOVE) - height as i32);
        Point {
            x: (tip.x + scaled(LABEL_RIGHT)).min(last_x).max(x),
            y: if below <= last_y { below } else { above },
        }
    }

    /// Every drawn pixel that touches this part of the desktop.
    pub fn cover(&self, part: Rect) -> Option<Rect> {
        let Rect { x, y, w, h } = part.intersect(self.monitor.rect)?;
        let ratio = f64::from(self.area.w) / f64::from(self.monitor.rect.w);
        let covered =
            enclosing(Rect { x: x - self.monitor.rect.x, y: y - self.monitor.rect.y, w, h }, ratio);
        Some(Rect { x: self.area.x + covered.x, y: self.area.y + covered.y, ..covered })
    }
}

/// The least rectangle of whole units that holds `rect` times `factor`.
pub fn enclosing(rect: Rect, factor: f64) -> Rect {
    let span = |start: i32, length: u32| {
        let first = (f64::from(start) * factor).floor();
        (first as i32, (((f64::from(start) + f64::from(length)) * factor).ceil() - first) as u32)
    };
    let ((x, w), (y, h)) = (span(rect.x, rect.w), span(rect.y, rect.h));
    Rect { x, y, w, h }
}

pub fn primary(canvases: &[Canvas]) -> Option<&Canvas> {
    canvases
        .iter()
        .find(|canvas| canvas.monitor.primary)
        .or(canvases.first())
}

/// The drawn pixel nearest to a point of the desktop.
pub fn locate(canvases: &[Canvas], [x, y]: [i32; 2]) -> Option<(&Canvas, Point)> {
    let nearest = |canvas: &Canvas| {
        let within =
            |at: i32, start: i32, length: u32| at.min(start + length as i32 - 1).max(start);
        let rect = canvas.monitor.rect;
        Rect { x: within(x, rect.x, rect.w), y: within(y, rect.y, rect.h), w: 1, h: 1 }
    };
    let distance = |pixel: Rect| u64::from(pixel.x.abs_diff(x)) + u64::from(pixel.y.abs_diff(y));
    let canvas = canvases.iter().min_by_key(|canvas| distance(nearest(canvas)))?;
    canvas
        .cover(nearest(canvas))
        .map(|Rect { x, y, .. }| (canvas, Point { x, y }))
}

#[cfg(test)]
pub mod tests {
    use super::*;

    pub fn canvas(x: i32, scale: f64) -> Canvas {
        let rect = Rect { x, y: 0, w: 1000, h: 800 };
        Canvas::of(&Monitor { name: String::new(), rect, scale, primary: x == 0 })
    }

    #[test]
    fn a_caption_is_centred_or_moved_in_to_the_margin() {
        let corner = |middle| canvas(-1000, 2.0).caption_corner(middle, [200, 100]);
        assert_eq!(corner([0.5, 0.5]), Point { x: -600, y: 350 });
        assert_eq!(corner([0.0, 1.0]), Point { x: -968, y: 668 });
        assert_eq!(corner([f32::NAN, f32::INFINITY]), Point { x: -968, y: 668 });
        assert_eq!(canvas(0, 1.0).caption_corner([1.0, 1.0], [990, 900]), Point { x: 5, y: 0 });
    }

    #[test]
    fn a_label_stays_on_the_monitor() {
        let corner = |x, y| canvas(0, 1.0).label_corner(Point { x, y }, [100, 20]);
        assert_eq!(corner(10, 10), Point { x: 24, y: 32 });
        assert_eq!(corner(990, 790), Point { x: 900, y: 764 });
    }

    #[test]
    fn a_point_off_the_desktop_goes_to_the_nearest_monitor() {
        let canvases = [canvas(-1000, 2.0), canvas(0, 1.0)];
        assert_eq!(primary(&canvases), Some(&canvases[1]));
        assert_eq!(locate(&canvases, [-1, 5]), Some((&canvases[0], Point { x: -1, y: 5 })));
        assert_eq!(
            locate(&canvases, [i32::MAX, i32::MIN]),
            Some((&canvases[1], Point { x: 999, y: 0 }))
        );
    }

    #[test]
    fn a_coarser_grid_halves_the_scale_and_rounds_areas_outwards() {
        let coarse =
            Canvas::stretched(&canvas(1000, 2.0).monitor, Rect { x: 500, y: 0, w: 500, h: 400 });
        assert_eq!(coarse.scale, 1.0);
        assert_eq!(
            coarse.cover(Rect { x: 1001, y: 1, w: 2, h: 2 }),
            Some(Rect { x: 500, y: 0, w: 2, h: 2 })
        );
    }
}
