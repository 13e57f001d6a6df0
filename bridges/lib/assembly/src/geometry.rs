//! Points and bounding boxes on a board, in millimetres.

use schemars::JsonSchema;
use serde::Serialize;

/// Three points whose determinant is smaller than this are taken to lie on a straight line.
const MIN_DETERMINANT: f64 = 1e-9;

/// The x and y of a point.
pub type Point = [f64; 2];

/// Rounds a length to a tenth of a micrometre. The result is never minus zero.
pub fn rounded(millimetres: f64) -> f64 {
    // Adding zero turns -0.0 into 0.0.
    (millimetres * 1e4).round() / 1e4 + 0.0
}

/// An upright rectangle.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, JsonSchema)]
pub struct Extent {
    /// The smallest x.
    pub x: f64,
    /// The smallest y.
    pub y: f64,
    /// The size along x.
    pub width: f64,
    /// The size along y.
    pub height: f64,
}

impl Extent {
    /// Returns the rectangle with `margin` added on every side.
    #[must_use]
    pub fn grown(self, margin: f64) -> Self {
        Self {
            x: self.x - margin,
            y: self.y - margin,
            width: self.width + 2.0 * margin,
            height: self.height + 2.0 * margin,
        }
    }
}

/// The smallest upright box around everything that has been added to it. It starts empty.
#[derive(Clone, Copy, Debug, Default)]
pub struct Bounds {
    corners: Option<Corners>,
}

#[derive(Clone, Copy, Debug)]
struct Corners {
    min: Point,
    max: Point,
}

impl Bounds {
    /// Grows the box to hold `point`.
    pub fn add(&mut self, point: Point) {
        let [x, y] = point;
        let Corners { min, max } = self.corners.unwrap_or(Corners { min: point, max: point });
        self.corners = Some(Corners {
            min: [min[0].min(x), min[1].min(y)],
            max: [max[0].max(x), max[1].max(y)],
        });
    }

    /// Grows the box to hold a whole circle.
    pub fn add_circle(&mut self, center: Point, radius: f64) {
        let [x, y] = center;
        self.add([x - radius, y - radius]);
        self.add([x + radius, y + radius]);
    }

    /// Grows the box to hold the arc through three points, which may bulge past all of them.
    pub fn add_arc(&mut self, start: Point, mid: Point, end: Point) {
        self.extend([start, mid, end]);

        // From here on, coordinates are relative to `start`.
        let to_mid = [mid[0] - start[0], mid[1] - start[1]];
        let to_end = [end[0] - start[0], end[1] - start[1]];
        let Some([x, y]) = center_of_circle_through_origin(to_mid, to_end) else { return };
        let radius = x.hypot(y);

        // The arc can bulge only as far as the circle's extremes in x and y. An extreme is on the
        // arc if it lies on the same side as `mid` of the straight line from `start` to `end`.
        let side_of_mid = cross(to_mid, to_end);
        let extremes = [[x + radius, y], [x - radius, y], [x, y + radius], [x, y - radius]];
        for extreme in extremes {
            let side_of_extreme = cross(extreme, to_end);
            let is_on_same_side = side_of_extreme * side_of_mid > 0.0;
            if is_on_same_side {
                self.add([start[0] + extreme[0], start[1] + extreme[1]]);
            }
        }
    }

    /// Returns the middle of the box, or `None` if it is empty.
    pub fn middle(self) -> Option<Point> {
        let Corners { min, max } = self.corners?;
        Some([f64::midpoint(min[0], max[0]), f64::midpoint(min[1], max[1])])
    }

    /// Returns the box as a rectangle with rounded figures, or `None` if it is empty.
    pub fn extent(self) -> Option<Extent> {
        let Corners { min, max } = self.corners?;
        Some(Extent {
            x: rounded(min[0]),
            y: rounded(min[1]),
            width: rounded(max[0] - min[0]),
            height: rounded(max[1] - min[1]),
        })
    }
}

impl Extend<Point> for Bounds {
    fn extend<I: IntoIterator<Item = Point>>(&mut self, points: I) {
        for point in points {
            self.add(point);
        }
    }
}

impl FromIterator<Point> for Bounds {
    fn from_iter<I: IntoIterator<Item = Point>>(points: I) -> Self {
        let mut bounds = Self::default();
        bounds.extend(points);
        bounds
    }
}

/// Returns the cross product of two vectors. Its sign tells which side of one the other lies on.
fn cross(first: Point, second: Point) -> f64 {
    first[0] * second[1] - first[1] * second[0]
}

/// Returns the centre of the circle through the origin and two more points, or `None` if the
/// three lie on a line.
fn center_of_circle_through_origin(first: Point, second: Point) -> Option<Point> {
    let determinant = 2.0 * cross(first, second);
    if determinant.abs() < MIN_DETERMINANT {
        return None;
    }

    let first_squared = first[0] * first[0] + first[1] * first[1];
    let second_squared = second[0] * second[0] + second[1] * second[1];
    let x = (second[1] * first_squared - first[1] * second_squared) / determinant;
    let y = (first[0] * second_squared - second[0] * first_squared) / determinant;
    Some([x, y])
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    const TOLERANCE: f64 = 0.001;

    proptest! {
        #![proptest_config(ProptestConfig {
            rng_seed: RngSeed::Fixed(7),
            ..ProptestConfig::default()
        })]

        #[test]
        fn the_box_of_an_arc_is_that_of_many_points_along_it(
            start_angle in -7.0..7.0_f64,
            sweep in 0.1..6.2_f64,
            is_clockwise: bool,
        ) {
            let signed_sweep = if is_clockwise { -sweep } else { sweep };
            // The arc lies on a circle of radius 10 around (3, -5). Its angles are in radians.
            let point_at = |fraction: f64| {
                let angle = start_angle + fraction * signed_sweep;
                [3.0 + 10.0 * angle.cos(), 10.0 * angle.sin() - 5.0]
            };
            let fractions = (0..=1000).map(|step| f64::from(step) / 1000.0);
            let samples: Bounds = fractions.map(point_at).collect();
            let expected = samples.extent().unwrap();

            let mut arc = Bounds::default();
            arc.add_arc(point_at(0.0), point_at(0.5), point_at(1.0));
            let actual = arc.extent().unwrap();

            prop_assert!((actual.x - expected.x).abs() < TOLERANCE);
            prop_assert!((actual.y - expected.y).abs() < TOLERANCE);
            prop_assert!((actual.width - expected.width).abs() < TOLERANCE);
            prop_assert!((actual.height - expected.height).abs() < TOLERANCE);
        }
    }
}
