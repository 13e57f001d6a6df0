//! The way between macOS's points and physical pixels.
//!
//! Points start at the primary monitor's top left corner and grow downwards. No pixel grid spans monitors, so
//! ours keeps each at its own resolution and multiplies its corner by the greatest scale: none then overlap.

use crate::{Error, ErrorKind, Monitor, Point, Rect, Result};

/// A position in points.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Spot {
    pub x: f64,
    pub y: f64,
}

impl Spot {
    /// Within the rounding that the window server may apply.
    pub fn is_near(self, other: Spot) -> bool {
        (self.x - other.x).abs() < 1.0 && (self.y - other.y).abs() < 1.0
    }

    pub fn whole(self) -> Point {
        Point { x: self.x.floor() as i32, y: self.y.floor() as i32 }
    }
}

#[derive(Debug, Clone)]
pub struct Display {
    pub id: u32,
    pub points: Rect,
    pub scale: f64,
}

#[derive(Debug)]
pub struct Grid {
    first: Display,
    others: Vec<Display>,
    spread: f64,
}

impl Grid {
    pub fn new(displays: Vec<Display>) -> Result<Self> {
        let is_real =
            |display: &Display| display.points.w > 0 && display.points.h > 0 && display.scale > 0.0;
        let mut displays = displays.into_iter().filter(is_real);
        let first = displays.next().ok_or_else(|| {
            Error::new(ErrorKind::NoDisplay, "no monitor is awake")
                .with_remedy("Wake the display, as `caffeinate -u` does, or attach one.")
        })?;
        let others: Vec<_> = displays.collect();
        let spread = others.iter().map(|display| display.scale).fold(first.scale, f64::max);
        Ok(Self { first, others, spread })
    }

    pub fn displays(&self) -> impl Iterator<Item = &Display> {
        std::iter::once(&self.first).chain(&self.others)
    }

    pub fn pixels_of(&self, Display { points, scale, .. }: &Display) -> Rect {
        let [x, y] = [points.x, points.y].map(|at| f64::from(at) * self.spread);
        rounded(x, y, f64::from(points.w) * scale, f64::from(points.h) * scale)
    }

    pub fn monitors(&self) -> Vec<Monitor> {
        let monitor = |display: &Display| Monitor {
            name: format!("Display {}", display.id),
            rect: self.pixels_of(display),
            scale: display.scale,
            primary: (display.points.x, display.points.y) == (0, 0),
        };
        self.displays().map(monitor).collect()
    }

    pub fn spot(&self, pixel: Point) -> Result<Spot> {
        let holder = self
            .displays()
            .find(|display| self.pixels_of(display).contains(pixel));
        let display = holder
            .ok_or_else(|| Error::new(ErrorKind::OffScreen, format!("{pixel} is on no monitor")))?;
        let corner = self.pixels_of(display);
        let along = |at: i32, from: i32, to: i32| {
            f64::from(to) + f64::from(at.abs_diff(from)) / display.scale
        };
        Ok(Spot {
            x: along(pixel.x, corner.x, display.points.x),
            y: along(pixel.y, corner.y, display.points.y),
        })
    }

    /// The monitor nearest to the middle of a rectangle in points.
    pub fn home_of(&self, points: Rect) -> &Display {
        self.displays()
            .min_by_key(|display| distance(display.points, points.center()))
            .unwrap_or(&self.first)
    }

    pub fn to_pixels(&self, points: Rect) -> Rect {
        let home = self.home_of(points);
        carried(points, home.points, self.pixels_of(home), home.scale)
    }

    pub fn to_points(&self, pixels: Rect) -> Rect {
        let nearest = self
            .displays()
            .min_by_key(|display| distance(self.pixels_of(display), pixels.center()));
        let home = nearest.unwrap_or(&self.first);
        carried(pixels, self.pixels_of(home), home.points, home.scale.recip())
    }
}

pub fn rounded(x: f64, y: f64, w: f64, h: f64) -> Rect {
    Rect {
        x: x.round() as i32,
        y: y.round() as i32,
        w: w.round() as u32,
        h: h.round() as u32,
    }
}

fn carried(rect: Rect, from: Rect, to: Rect, factor: f64) -> Rect {
    let along =
        |at: i32, from: i32, to: i32| f64::from(to) + (f64::from(at) - f64::from(from)) * factor;
    let [w, h] = [rect.w, rect.h].map(|side| f64::from(side) * factor);
    rounded(along(rect.x, from.x, to.x), along(rect.y, from.y, to.y), w, h)
}

fn distance(rect: Rect, point: Point) -> i64 {
    let outside = |at: i32, start: i32, length: u32| {
        let offset = i64::from(at) - i64::from(start);
        (-offset).max(offset + 1 - i64::from(length)).max(0)
    };
    outside(point.x, rect.x, rect.w) + outside(point.y, rect.y, rect.h)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    /// A row of monitors that may begin left of the origin.
    fn grids() -> impl Strategy<Value = Grid> {
        let shapes = prop::collection::vec((-900..900, 800..3000u32, 600..2000u32, 1..=2u8), 1..5);
        (-4000..1, shapes).prop_map(|(mut right, shapes)| {
            let place = |((y, w, h, scale), id): ((i32, u32, u32, u8), u32)| {
                let x = right;
                right += w.cast_signed();
                Display { id, points: Rect { x, y, w, h }, scale: scale.into() }
            };
            Grid::new(shapes.into_iter().zip(1..).map(place).collect()).unwrap()
        })
    }

    #[test]
    fn a_plain_monitor_beside_a_retina_one_keeps_its_resolution() {
        let laptop = Display { id: 1, points: Rect { x: 0, y: 0, w: 1440, h: 900 }, scale: 2.0 };
        let plain =
            Display { id: 2, points: Rect { x: 1440, y: -100, w: 1920, h: 1080 }, scale: 1.0 };
        let grid = Grid::new(vec![laptop, plain]).unwrap();
        let monitors: Vec<_> = grid
            .monitors()
            .iter()
            .map(|monitor| (monitor.rect, monitor.primary))
            .collect();
        assert_eq!(monitors[0], (Rect { x: 0, y: 0, w: 2880, h: 1800 }, true));
        assert_eq!(monitors[1], (Rect { x: 2880, y: -200, w: 1920, h: 1080 }, false));
        assert_eq!(grid.spot(Point { x: 101, y: 40 }), Ok(Spot { x: 50.5, y: 20.0 }));
        assert_eq!(grid.spot(Point { x: 2890, y: -190 }), Ok(Spot { x: 1450.0, y: -90.0 }));
        assert_eq!(grid.spot(Point { x: 2890, y: 1000 }).unwrap_err().kind, ErrorKind::OffScreen);
    }

    #[test]
    fn no_monitor_is_a_named_error() {
        assert_eq!(Grid::new(Vec::new()).err().map(|error| error.kind), Some(ErrorKind::NoDisplay));
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

        #[test]
        fn monitors_never_overlap_and_their_last_pixels_stay_on_them(grid in grids()) {
            for display in grid.displays() {
                let rect = grid.pixels_of(display);
                prop_assert_eq!(grid.monitors().iter().filter_map(|other| other.rect.intersect(rect)).count(), 1);
                let last = Point { x: rect.x + rect.w.cast_signed() - 1, y: rect.y + rect.h.cast_signed() - 1 };
                prop_assert!(display.points.contains(grid.spot(last).unwrap().whole()));
            }
        }

        #[test]
        fn a_window_survives_the_round_trip(grid in grids(), x in 0..500, y in 0..300, w in 1..500u32, h in 1..500u32) {
            for display in grid.displays() {
                let window = Rect { x: display.points.x + x, y: display.points.y + y, w, h };
                let pixels = grid.to_pixels(window);
                prop_assert_eq!(grid.to_points(pixels), window);
                let corner = grid.spot(Point { x: pixels.x, y: pixels.y }).unwrap().whole();
                prop_assert_eq!((corner.x, corner.y), (window.x, window.y));
            }
        }

        #[test]
        fn no_rectangle_overflows(grid in grids(), x: i32, y: i32, w: u32, h: u32) {
            grid.to_points(grid.to_pixels(Rect { x, y, w, h }));
        }
    }
}
