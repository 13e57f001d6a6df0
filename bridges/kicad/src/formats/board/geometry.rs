//! Placing a footprint's points on the board, and measuring drawn shapes.
//!
//! Lengths are in millimetres, with y downwards.

use adom_assembly::{Bounds, Point};

use crate::formats::sexpr::Node;

/// How many straight segments a Bézier curve is measured with.
const CURVE_SEGMENTS: u8 = 64;

/// Converts a point of a footprint to the board's coordinates. The footprint is at `origin`, and
/// is turned anticlockwise by `degrees`.
pub fn turn_and_shift(point: Point, origin: Point, degrees: f64) -> Point {
    let [x, y] = point;
    let (sin, cos) = degrees.to_radians().sin_cos();
    [origin[0] + x * cos + y * sin, origin[1] - x * sin + y * cos]
}

/// Grows `bounds` to hold a shape such as a `gr_line` or an `fp_circle`. `to_board` converts the
/// shape's points to the board's coordinates.
pub fn add_shape(bounds: &mut Bounds, shape: Node, to_board: &dyn Fn(Point) -> Point) {
    // The kind of shape is told by which points it has. A circle's `end` is a point on its rim.
    let Some(end) = shape.child("end").point() else {
        return add_point_list(bounds, shape, to_board);
    };
    if let Some(center) = shape.child("center").point() {
        let radius = (end[0] - center[0]).hypot(end[1] - center[1]);
        return bounds.add_circle(to_board(center), radius);
    }
    let Some(start) = shape.child("start").point() else {
        return add_point_list(bounds, shape, to_board);
    };

    if let Some(mid) = shape.child("mid").point() {
        bounds.add_arc(to_board(start), to_board(mid), to_board(end));
    } else if shape.head().ends_with("rect") {
        let corners = [start, end, [start[0], end[1]], [end[0], start[1]]];
        bounds.extend(corners.map(to_board));
    } else {
        bounds.extend([to_board(start), to_board(end)]);
    }
}

/// Grows `bounds` to hold a polygon or a Bézier curve, which both list their points in `pts`.
fn add_point_list(bounds: &mut Bounds, shape: Node, to_board: &dyn Fn(Point) -> Point) {
    let list = shape.child("pts");
    for arc in list.find_all("arc") {
        add_shape(bounds, arc, to_board);
    }

    let points: Vec<_> = list.find_all("xy").filter_map(Node::point).map(to_board).collect();
    let is_curve = shape.head().ends_with("curve");
    match points[..] {
        [start, first, second, end] if is_curve => {
            let controls = [start, first, second, end];
            for step in 0..=CURVE_SEGMENTS {
                let fraction = f64::from(step) / f64::from(CURVE_SEGMENTS);
                bounds.add(point_on_bezier(controls, fraction));
            }
        }
        _ => bounds.extend(points),
    }
}

/// Returns the point that is `fraction` of the way along a cubic Bézier curve.
fn point_on_bezier(controls: [Point; 4], fraction: f64) -> Point {
    let [start, first, second, end] = controls;
    let rest = 1.0 - fraction;
    let coordinate = |axis: usize| {
        let near_start = rest * rest * (rest * start[axis] + 3.0 * fraction * first[axis]);
        let near_end = fraction * fraction * (3.0 * rest * second[axis] + fraction * end[axis]);
        near_start + near_end
    };
    [coordinate(0), coordinate(1)]
}
