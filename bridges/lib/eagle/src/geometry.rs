//! Placing and flattening what a file draws.

use adom_assembly::Point;

use crate::Element;

/// Degrees of an arc to one straight piece.
const ARC_STEP: f64 = 4.0;

/// Where an element, a pad or a text is, and its `rot`.
#[derive(Clone, Copy, Debug, Default)]
pub struct Pose {
    pub at: Point,
    pub angle: f64,
    pub is_mirrored: bool,
    /// Its text is drawn as it is turned, even upside down.
    pub is_spun: bool,
}

impl Pose {
    pub fn of(element: &Element) -> Self {
        let rot = element.word("rot").to_uppercase();
        let angle = rot
            .trim_start_matches(['S', 'M', 'R'])
            .parse()
            .ok()
            .filter(|angle: &f64| angle.is_finite());
        Self {
            at: element.point("x", "y"),
            angle: angle.unwrap_or_default().rem_euclid(360.0),
            is_mirrored: rot.contains('M'),
            is_spun: rot.contains('S'),
        }
    }

    pub fn place(&self, [x, y]: Point) -> Point {
        let (sin, cos) = self.angle.to_radians().sin_cos();
        let across = x * cos - y * sin;
        [
            self.at[0] + if self.is_mirrored { -across } else { across },
            self.at[1] + x * sin + y * cos,
        ]
    }

    /// Of something that has the pose `inner` within this.
    pub fn then(&self, inner: Self) -> Self {
        Self {
            at: self.place(inner.at),
            angle: (inner.angle + if inner.is_mirrored { -self.angle } else { self.angle })
                .rem_euclid(360.0),
            is_mirrored: self.is_mirrored != inner.is_mirrored,
            is_spun: self.is_spun || inner.is_spun,
        }
    }
}

/// The point this far along an arc that turns `curve` degrees anticlockwise.
pub fn along(start: Point, end: Point, curve: f64, part: f64) -> Point {
    let half = curve.clamp(-359.9, 359.9).to_radians() / 2.0;
    let (length, turn) = if half == 0.0 {
        (part, 0.0)
    } else {
        ((half * part).sin() / half.sin(), half * (part - 1.0))
    };
    let ([dx, dy], (sin, cos)) = ([end[0] - start[0], end[1] - start[1]], turn.sin_cos());
    [start[0] + length * (dx * cos - dy * sin), start[1] + length * (dx * sin + dy * cos)]
}

/// From `start` to `end`, both included.
pub fn flattened(start: Point, end: Point, curve: f64) -> impl Iterator<Item = Point> {
    let steps = (curve.abs().min(360.0) / ARC_STEP).ceil().max(1.0) as u16;
    (0..=steps).map(move |step| along(start, end, curve, f64::from(step) / f64::from(steps)))
}

/// The outline that an element's `vertex` children make.
pub fn ring(polygon: &Element) -> Vec<Point> {
    let corners = polygon.each("vertex");
    let sides = corners.clone().zip(corners.cycle().skip(1));
    sides
        .flat_map(|(from, to)| {
            flattened(from.point("x", "y"), to.point("x", "y"), from.number("curve"))
        })
        .collect()
}

/// Around the origin. With a radius of half the shorter side, it is a circle or a slot.
pub fn rounded_box(width: f64, height: f64, radius: f64) -> Vec<Point> {
    let radius = radius.min(width.min(height) / 2.0).max(0.0);
    let corner = |quarter: u8| {
        let [x, y] = [[1.0, 1.0], [-1.0, 1.0], [-1.0, -1.0], [1.0, -1.0]][usize::from(quarter)];
        (0..=if radius == 0.0 { 0 } else { 9 }).map(move |step: u8| {
            let (sin, cos) = (90.0 * f64::from(quarter) + 10.0 * f64::from(step))
                .to_radians()
                .sin_cos();
            [x * (width / 2.0 - radius) + radius * cos, y * (height / 2.0 - radius) + radius * sin]
        })
    };
    (0..4).flat_map(corner).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_point_is_turned_before_it_is_mirrored_and_an_arc_turns_anticlockwise() {
        let pose =
            Pose::of(&Element::new("element", &[("x", "10"), ("y", "20"), ("rot", "SMR90")]));
        assert_eq!(pose.place([1.0, 2.0]).map(adom_assembly::rounded), [12.0, 21.0]);
        assert_eq!(
            along([1.0, 0.0], [-1.0, 0.0], 180.0, 0.5).map(adom_assembly::rounded),
            [0.0, 1.0]
        );
    }
}
