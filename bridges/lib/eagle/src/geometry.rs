//! Placing points on a board, and turning arcs and round shapes into straight segments.
//!
//! Lengths are in millimetres, with y upwards.

use adom_assembly::Point;

use crate::xml::Element;

/// How many degrees of an arc one straight segment stands for.
const DEGREES_PER_ARC_SEGMENT: f64 = 4.0;
/// A full circle between two different points would have an infinite radius.
const MAX_ARC_DEGREES: f64 = 359.9;
/// How many straight segments make up one corner of a rounded box.
const SEGMENTS_PER_CORNER: u8 = 9;

/// The position and orientation of a part, a pad or a text.
#[derive(Clone, Copy, Debug, Default)]
pub struct Pose {
    /// Where its origin is.
    pub at: Point,
    /// How far it is turned anticlockwise, in degrees from 0 to 360.
    pub angle: f64,
    /// Whether it is flipped left to right after being turned, as a part on the bottom is.
    pub is_mirrored: bool,
    /// Whether its text is drawn at its true angle, even if that is upside down.
    pub is_spun: bool,
}

impl Pose {
    /// Reads the attributes `x`, `y` and `rot`. The last is like `SMR90`, where S means spun and M
    /// mirrored.
    pub fn of(element: &Element) -> Self {
        let rotation = element.attr("rot").to_uppercase();
        let angle = match rotation.trim_start_matches(['S', 'M', 'R']).parse::<f64>() {
            Ok(degrees) if degrees.is_finite() => degrees.rem_euclid(360.0),
            _ => 0.0,
        };
        Self {
            at: element.point("x", "y"),
            angle,
            is_mirrored: rotation.contains('M'),
            is_spun: rotation.contains('S'),
        }
    }

    /// Converts a point from the posed object's own coordinates to those around it.
    pub fn place(&self, point: Point) -> Point {
        let [x, y] = point;
        let (sin, cos) = self.angle.to_radians().sin_cos();
        let turned_x = x * cos - y * sin;
        let offset_x = if self.is_mirrored { -turned_x } else { turned_x };
        [self.at[0] + offset_x, self.at[1] + x * sin + y * cos]
    }

    /// Applies [`Self::place`] to each of `points`.
    pub(crate) fn place_all(&self, points: impl IntoIterator<Item = Point>) -> Vec<Point> {
        points.into_iter().map(|point| self.place(point)).collect()
    }

    /// Returns the pose on the board of something, such as a pad, that has the pose `inner` within
    /// this object.
    pub fn compose(&self, inner: Self) -> Self {
        // Mirroring reverses the direction of any turn that follows it.
        let outer_angle = if inner.is_mirrored { -self.angle } else { self.angle };
        Self {
            at: self.place(inner.at),
            angle: (inner.angle + outer_angle).rem_euclid(360.0),
            is_mirrored: self.is_mirrored != inner.is_mirrored,
            is_spun: self.is_spun || inner.is_spun,
        }
    }
}

/// Returns the point that is `fraction` of the way along an arc. The arc turns `curve` degrees
/// anticlockwise, and is a straight line if that is 0.
pub fn point_on_arc(start: Point, end: Point, curve: f64, fraction: f64) -> Point {
    let half_angle = curve.clamp(-MAX_ARC_DEGREES, MAX_ARC_DEGREES).to_radians() / 2.0;

    // The straight line from `start` to the point is the one from `start` to `end`, scaled and
    // turned.
    let is_straight = half_angle == 0.0;
    let (scale, turn) = if is_straight {
        (fraction, 0.0)
    } else {
        // A chord's length is proportional to the sine of half the angle that it spans.
        let scale = (half_angle * fraction).sin() / half_angle.sin();
        let turn = half_angle * (fraction - 1.0);
        (scale, turn)
    };
    let dx = end[0] - start[0];
    let dy = end[1] - start[1];
    let (sin, cos) = turn.sin_cos();
    [start[0] + scale * (dx * cos - dy * sin), start[1] + scale * (dx * sin + dy * cos)]
}

/// Returns points along an arc that turns `curve` degrees, with `start` and `end` included.
pub fn flatten_arc(start: Point, end: Point, curve: f64) -> impl Iterator<Item = Point> {
    let degrees = curve.abs().min(360.0);
    let segments = (degrees / DEGREES_PER_ARC_SEGMENT).ceil().max(1.0) as u16;
    (0..=segments).map(move |index| {
        let fraction = f64::from(index) / f64::from(segments);
        point_on_arc(start, end, curve, fraction)
    })
}

/// Returns the outline of a circle around the origin.
pub fn circle(diameter: f64) -> Vec<Point> {
    let right = [diameter / 2.0, 0.0];
    let left = [-diameter / 2.0, 0.0];
    let upper_half = flatten_arc(right, left, 180.0);
    let lower_half = flatten_arc(left, right, 180.0);
    upper_half.chain(lower_half).collect()
}

/// Returns the outline of a regular octagon around the origin, `width` across its flat sides.
pub fn octagon(width: f64) -> Vec<Point> {
    /// This is tan(22.5°) / 2.
    const HALF_SIDE_PER_WIDTH: f64 = 0.2071;

    let first_corner = [width / 2.0, width * HALF_SIDE_PER_WIDTH];
    let mut corners = Vec::new();
    for index in 0..8 {
        let turned = Pose { angle: 45.0 * f64::from(index), ..Pose::default() };
        corners.push(turned.place(first_corner));
    }
    corners
}

/// Returns the outline of a box around the origin whose corners have the given radius. The radius
/// is limited to half the shorter side, which gives a circle or a slot.
pub fn rounded_box(width: f64, height: f64, radius: f64) -> Vec<Point> {
    /// Each corner's direction from the origin, and the angle at which its arc starts.
    const CORNERS: [(Point, f64); 4] =
        [([1.0, 1.0], 0.0), ([-1.0, 1.0], 90.0), ([-1.0, -1.0], 180.0), ([1.0, -1.0], 270.0)];

    let radius = radius.min(width.min(height) / 2.0).max(0.0);
    let segments = if radius == 0.0 { 0 } else { SEGMENTS_PER_CORNER };
    let degrees_per_segment = 90.0 / f64::from(SEGMENTS_PER_CORNER);

    let mut outline = Vec::new();
    for (direction, start_angle) in CORNERS {
        let center_x = direction[0] * (width / 2.0 - radius);
        let center_y = direction[1] * (height / 2.0 - radius);
        for index in 0..=segments {
            let angle = start_angle + degrees_per_segment * f64::from(index);
            let (sin, cos) = angle.to_radians().sin_cos();
            outline.push([center_x + radius * cos, center_y + radius * sin]);
        }
    }
    outline
}

#[cfg(test)]
mod tests {
    use adom_assembly::rounded;

    use super::*;

    #[test]
    fn a_point_is_turned_before_it_is_mirrored() {
        let element = Element::new("element", &[("x", "10"), ("y", "20"), ("rot", "SMR90")]);

        let placed = Pose::of(&element).place([1.0, 2.0]);

        // (1, 2) turns to (-2, 1), is mirrored to (2, 1), and is then moved by (10, 20).
        assert_eq!(placed.map(rounded), [12.0, 21.0]);
    }

    #[test]
    fn an_arc_turns_anticlockwise() {
        let middle = point_on_arc([1.0, 0.0], [-1.0, 0.0], 180.0, 0.5);

        assert_eq!(middle.map(rounded), [0.0, 1.0]);
    }
}
