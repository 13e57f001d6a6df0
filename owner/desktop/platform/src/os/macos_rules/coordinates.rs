//! The conversion between macOS's points and physical pixels.
//!
//! Points start at the primary monitor's top left corner and grow downwards. macOS has no grid of
//! pixels that spans monitors, so this module makes one. A monitor's size is multiplied by its own
//! scale. Its position is multiplied by the greatest scale of any monitor, so that no two overlap.

use crate::{Error, ErrorKind, Monitor, Point, Rect, Result};

/// A position in points, which may lie between two whole ones.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Position {
    pub x: f64,
    pub y: f64,
}

impl Position {
    /// Says whether two positions differ by no more than the window server's rounding.
    pub fn is_near(self, other: Self) -> bool {
        (self.x - other.x).abs() < 1.0 && (self.y - other.y).abs() < 1.0
    }

    /// Rounds down to whole points. The result is in macOS's points, and not in pixels.
    pub fn floor(self) -> Point {
        Point { x: self.x.floor() as i32, y: self.y.floor() as i32 }
    }
}

/// One monitor, as macOS describes it.
#[derive(Debug, Clone)]
pub struct Display {
    pub id: u32,
    /// The monitor's place and size, in points.
    pub points: Rect,
    /// The number of pixels to a point.
    pub scale: f64,
}

/// The arrangement of the monitors, of which there is at least one.
#[derive(Debug)]
pub struct DisplayLayout {
    first: Display,
    others: Vec<Display>,
    greatest_scale: f64,
}

impl DisplayLayout {
    /// Arranges the monitors that have a size, and fails if there is none.
    pub fn new(mut displays: Vec<Display>) -> Result<Self> {
        displays
            .retain(|display| display.points.w > 0 && display.points.h > 0 && display.scale > 0.0);
        if displays.is_empty() {
            return Err(Error::new(ErrorKind::NoDisplay, "no monitor is awake")
                .with_remedy("Wake the display, as `caffeinate -u` does, or attach one."));
        }

        let greatest_scale = displays.iter().map(|display| display.scale).fold(0.0, f64::max);
        let first = displays.remove(0);
        Ok(Self { first, others: displays, greatest_scale })
    }

    pub fn displays(&self) -> impl Iterator<Item = &Display> {
        std::iter::once(&self.first).chain(&self.others)
    }

    /// Returns a monitor's place and size in pixels.
    pub fn pixel_rect(&self, display: &Display) -> Rect {
        let points = display.points;
        round_rect(
            f64::from(points.x) * self.greatest_scale,
            f64::from(points.y) * self.greatest_scale,
            f64::from(points.w) * display.scale,
            f64::from(points.h) * display.scale,
        )
    }

    /// Describes the monitors in the portable form.
    pub fn monitors(&self) -> Vec<Monitor> {
        self.displays()
            .map(|display| Monitor {
                name: format!("Display {}", display.id),
                rect: self.pixel_rect(display),
                scale: display.scale,
                primary: display.points.x == 0 && display.points.y == 0,
            })
            .collect()
    }

    /// Converts a pixel to points, and fails if it is on no monitor.
    pub fn to_position(&self, pixel: Point) -> Result<Position> {
        let display = self
            .displays()
            .find(|display| self.pixel_rect(display).contains(pixel))
            .ok_or_else(|| Error::new(ErrorKind::OffScreen, format!("{pixel} is on no monitor")))?;

        let monitor = self.pixel_rect(display);
        let pixels_right = f64::from(pixel.x.abs_diff(monitor.x));
        let pixels_down = f64::from(pixel.y.abs_diff(monitor.y));
        Ok(Position {
            x: f64::from(display.points.x) + pixels_right / display.scale,
            y: f64::from(display.points.y) + pixels_down / display.scale,
        })
    }

    /// Finds the monitor that is nearest to the middle of a rectangle in points.
    pub fn nearest_display(&self, points: Rect) -> &Display {
        self.displays()
            .min_by_key(|display| distance(display.points, points.center()))
            .unwrap_or(&self.first)
    }

    /// Converts a rectangle from points, by the scale of its nearest monitor.
    pub fn to_pixels(&self, points: Rect) -> Rect {
        let display = self.nearest_display(points);
        convert(points, display.points, self.pixel_rect(display), display.scale)
    }

    /// Converts a rectangle from pixels, by the scale of its nearest monitor.
    pub fn to_points(&self, pixels: Rect) -> Rect {
        let display = self
            .displays()
            .min_by_key(|display| distance(self.pixel_rect(display), pixels.center()))
            .unwrap_or(&self.first);
        convert(pixels, self.pixel_rect(display), display.points, display.scale.recip())
    }
}

/// Makes a rectangle of whole numbers. A number that does not fit becomes the nearest that does.
pub fn round_rect(x: f64, y: f64, w: f64, h: f64) -> Rect {
    Rect {
        x: x.round() as i32,
        y: y.round() as i32,
        w: w.round() as u32,
        h: h.round() as u32,
    }
}

/// Converts `rect` to other units.
///
/// Its monitor is given in the old units and in the new. `factor` is the new units per old unit.
fn convert(rect: Rect, old_monitor: Rect, new_monitor: Rect, factor: f64) -> Rect {
    let offset_x = f64::from(rect.x) - f64::from(old_monitor.x);
    let offset_y = f64::from(rect.y) - f64::from(old_monitor.y);
    round_rect(
        f64::from(new_monitor.x) + offset_x * factor,
        f64::from(new_monitor.y) + offset_y * factor,
        f64::from(rect.w) * factor,
        f64::from(rect.h) * factor,
    )
}

/// Returns how far `point` lies outside `rect`, as the sum of its distances along both axes.
fn distance(rect: Rect, point: Point) -> i64 {
    distance_on_axis(point.x, rect.x, rect.w) + distance_on_axis(point.y, rect.y, rect.h)
}

fn distance_on_axis(coordinate: i32, start: i32, length: u32) -> i64 {
    let coordinate = i64::from(coordinate);
    let first = i64::from(start);
    let last = first + i64::from(length) - 1;
    let distance_before = first - coordinate;
    let distance_after = coordinate - last;
    distance_before.max(distance_after).max(0)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::fixed_seed::fixed_seed;

    prop_compose! {
        /// Generates a monitor that has no id and no horizontal place yet.
        fn display()(y in -900..900, w in 800..3000u32, h in 600..2000u32, scale in 1..=2u8)
            -> Display
        {
            Display { id: 0, points: Rect { x: 0, y, w, h }, scale: scale.into() }
        }
    }

    prop_compose! {
        /// Generates a row of monitors that may begin left of the origin.
        fn layout()(mut left in -4000..1, mut displays in prop::collection::vec(display(), 1..5))
            -> DisplayLayout
        {
            for (index, display) in displays.iter_mut().enumerate() {
                display.id = index as u32 + 1;
                display.points.x = left;
                left += display.points.w.cast_signed();
            }
            DisplayLayout::new(displays).unwrap()
        }
    }

    fn retina_beside_plain_monitor() -> DisplayLayout {
        let retina = Display { id: 1, points: Rect { x: 0, y: 0, w: 1440, h: 900 }, scale: 2.0 };
        let plain =
            Display { id: 2, points: Rect { x: 1440, y: -100, w: 1920, h: 1080 }, scale: 1.0 };
        DisplayLayout::new(vec![retina, plain]).unwrap()
    }

    #[test]
    fn a_plain_monitor_beside_a_retina_one_keeps_its_resolution() {
        let monitors = retina_beside_plain_monitor().monitors();

        assert_eq!(monitors[0].rect, Rect { x: 0, y: 0, w: 2880, h: 1800 });
        // The plain monitor's corner is doubled by the Retina one's scale, but its size is not.
        assert_eq!(monitors[1].rect, Rect { x: 2880, y: -200, w: 1920, h: 1080 });
        assert!(monitors[0].primary);
        assert!(!monitors[1].primary);
    }

    #[test]
    fn a_pixel_is_converted_by_the_scale_of_its_own_monitor() {
        let layout = retina_beside_plain_monitor();
        let position_of = |x, y| layout.to_position(Point { x, y });

        assert_eq!(position_of(101, 40), Ok(Position { x: 50.5, y: 20.0 }));
        // The plain monitor begins at the pixel (2880, -200), which is the point (1440, -100).
        assert_eq!(position_of(2890, -190), Ok(Position { x: 1450.0, y: -90.0 }));
        assert_eq!(position_of(2890, 1000).unwrap_err().kind, ErrorKind::OffScreen);
    }

    #[test]
    fn no_monitor_is_a_named_error() {
        assert_eq!(DisplayLayout::new(Vec::new()).unwrap_err().kind, ErrorKind::NoDisplay);
    }

    proptest! {
        #![proptest_config(fixed_seed())]

        #[test]
        fn monitors_never_overlap_and_their_last_pixels_stay_on_them(layout in layout()) {
            let monitors = layout.monitors();
            for display in layout.displays() {
                let rect = layout.pixel_rect(display);
                let overlaps = monitors.iter().filter_map(|other| other.rect.intersect(rect));
                // The one overlap is with the monitor itself.
                prop_assert_eq!(overlaps.count(), 1);

                let last_pixel = Point {
                    x: rect.x + rect.w.cast_signed() - 1,
                    y: rect.y + rect.h.cast_signed() - 1,
                };
                let last_point = layout.to_position(last_pixel).unwrap().floor();
                prop_assert!(display.points.contains(last_point));
            }
        }

        #[test]
        fn a_window_survives_the_round_trip(
            layout in layout(),
            x in 0..500,
            y in 0..300,
            w in 1..500u32,
            h in 1..500u32,
        ) {
            for display in layout.displays() {
                let window = Rect { x: display.points.x + x, y: display.points.y + y, w, h };
                let pixels = layout.to_pixels(window);
                prop_assert_eq!(layout.to_points(pixels), window);

                let corner = layout.to_position(Point { x: pixels.x, y: pixels.y }).unwrap();
                prop_assert_eq!(corner.floor(), Point { x: window.x, y: window.y });
            }
        }

        #[test]
        fn no_rectangle_overflows(layout in layout(), x: i32, y: i32, w: u32, h: u32) {
            layout.to_points(layout.to_pixels(Rect { x, y, w, h }));
        }
    }
}
