//! The outline and holes of a polygon, in EAGLE's form and in Fusion's.

use adom_assembly::Point;

use crate::geometry::flatten_arc;
use crate::xml::Element;

/// Returns the element whose `vertex` children are the polygon's corners.
///
/// In EAGLE that is the polygon itself. Fusion keeps the corners in two lists inside it, first as
/// they were drawn and then with the arcs made into straight segments.
pub fn vertex_list(polygon: &Element) -> &Element {
    for name in ["polygonoutlineobjects", "polygonoutlinesegments"] {
        let list = polygon.child(name);
        let has_only_vertices = list.children.iter().all(|child| child.name == "vertex");
        if has_only_vertices && !list.children.is_empty() {
            return list;
        }
    }
    polygon
}

/// Returns the points of the polygon's outline, followed by those of each of its holes.
pub fn contours(polygon: &Element) -> Vec<Vec<Point>> {
    let mut contours = vec![contour(vertex_list(polygon))];
    contours.extend(polygon.list("polygonholelist").iter().map(contour));
    contours
}

/// Returns points along the closed line through an element's `vertex` children.
fn contour(list: &Element) -> Vec<Point> {
    let vertices = list.children_named("vertex");
    let next_vertices = vertices.clone().cycle().skip(1);

    let mut points = Vec::new();
    for (from, to) in vertices.zip(next_vertices) {
        points.extend(flatten_arc(from.point("x", "y"), to.point("x", "y"), from.number("curve")));
    }
    points
}
