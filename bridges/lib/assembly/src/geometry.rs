//! Millimetres on a board.

use schemars::JsonSchema;
use serde::Serialize;

pub type Point = [f64; 2];

/// To a tenth of a micrometre, and never minus zero.
pub fn rounded(mm: f64) -> f64 {
    (mm * 1e4).round() / 1e4 + 0.0
}

/// The box around some points.
#[derive(Clone, Copy, Debug, Default)]
pub struct Bounds(Option<[Point; 2]>);

/// From its corner of least x and y.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, JsonSchema)]
pub struct Extent {
    pub x: f64,
    pub y: f64,
    pub width: f64,
    pub height: f64,
}

impl Bounds {
    pub fn add(&mut self, [x, y]: Point) {
        let [low, high] = self.0.unwrap_or([[x, y]; 2]);
        self.0 = Some([[low[0].min(x), low[1].min(y)], [high[0].max(x), high[1].max(y)]]);
    }

    pub fn add_circle(&mut self, [x, y]: Point, radius: f64) {
        self.add([x - radius, y - radius]);
        self.add([x + radius, y + radius]);
    }

    /// An arc may bulge past all three of its points.
    pub fn add_arc(&mut self, start: Point, mid: Point, end: Point) {
        [start, mid, end].into_iter().for_each(|point| self.add(point));
        let ([bx, by], [cx, cy]) =
            ([mid[0] - start[0], mid[1] - start[1]], [end[0] - start[0], end[1] - start[1]]);
        let (twice_area, b, c) = (2.0 * (bx * cy - by * cx), bx * bx + by * by, cx * cx + cy * cy);
        if twice_area.abs() < 1e-9 {
            return;
        }
        let (x, y) = ((cy * b - by * c) / twice_area, (bx * c - cx * b) / twice_area);
        let radius = x.hypot(y);
        for [px, py] in [[x + radius, y], [x - radius, y], [x, y + radius], [x, y - radius]] {
            if (px * cy - py * cx) * twice_area > 0.0 {
                self.add([start[0] + px, start[1] + py]);
            }
        }
    }

    pub fn middle(self) -> Option<Point> {
        self.0
            .map(|[low, high]| [f64::midpoint(low[0], high[0]), f64::midpoint(low[1], high[1])])
    }

    pub fn extent(self) -> Option<Extent> {
        let [low, high] = self.0?;
        let [x, y, width, height] =
            [low[0], low[1], high[0] - low[0], high[1] - low[1]].map(rounded);
        Some(Extent { x, y, width, height })
    }
}

impl FromIterator<Point> for Bounds {
    fn from_iter<I: IntoIterator<Item = Point>>(points: I) -> Self {
        let mut bounds = Self::default();
        points.into_iter().for_each(|point| bounds.add(point));
        bounds
    }
}

impl Extent {
    #[must_use]
    pub fn grown(self, by: f64) -> Self {
        Self {
            x: self.x - by,
            y: self.y - by,
            width: self.width + 2.0 * by,
            height: self.height + 2.0 * by,
        }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: proptest::test_runner::RngSeed::Fixed(7), ..ProptestConfig::default() })]

        #[test]
        fn an_arcs_box_is_that_of_its_points(from in -7.0..7.0_f64, sweep in 0.1..6.2_f64, is_clockwise: bool) {
            let at = |part: f64| {
                let angle = from + part * if is_clockwise { -sweep } else { sweep };
                [3.0 + 10.0 * angle.cos(), 10.0 * angle.sin() - 5.0]
            };
            let mut exact = Bounds::default();
            exact.add_arc(at(0.0), at(0.5), at(1.0));
            let sampled = Bounds::from_iter((0..=1000).map(|step| at(f64::from(step) / 1000.0)));
            let (a, b) = (exact.extent().unwrap(), sampled.extent().unwrap());
            prop_assert!([a.x - b.x, a.y - b.y, a.width - b.width, a.height - b.height].iter().all(|gap| gap.abs() < 0.001));
        }
    }
}
