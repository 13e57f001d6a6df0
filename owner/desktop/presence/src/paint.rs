//! The colours, shapes and pixel formats that icons and overlays share.

use tiny_skia::{FillRule, Paint, Path, PathBuilder, Pixmap, Transform};

/// A colour as red, green, blue and alpha, not premultiplied.
pub type Rgba = [u8; 4];

/// The product's own colour.
pub const TEAL: Rgba = [0x0f, 0x8b, 0x84, 0xff];
/// The colour of text, and of marks on a teal ground.
pub const WHITE: Rgba = [0xff; 4];
/// The size of a pixel in every format that this module produces.
#[cfg(any(test, target_os = "linux"))]
pub const BYTES_PER_PIXEL: usize = 4;

/// The distance from a corner to the control points of a Bézier quarter circle, in radii.
const CONTROL_POINT_DISTANCE: f32 = 0.4477;

/// A rectangle whose corners are quarter circles.
#[derive(Clone, Copy)]
pub struct RoundedRect {
    pub left: f32,
    pub top: f32,
    pub width: f32,
    pub height: f32,
    /// The radius of the corners. A radius above half of the shorter side gives the shape of a
    /// pill.
    pub radius: f32,
}

impl RoundedRect {
    /// Returns the outline, or `None` if a coordinate is not finite.
    pub fn path(self) -> Option<Path> {
        let Self { left, top, width, height, radius } = self;
        let right = left + width;
        let bottom = top + height;
        let radius = radius.min(width / 2.0).min(height / 2.0);
        let control = radius * CONTROL_POINT_DISTANCE;

        // Clockwise from the top edge: each side, and then the corner after it.
        let mut path = PathBuilder::new();
        path.move_to(left + radius, top);
        path.line_to(right - radius, top);
        path.cubic_to(right - control, top, right, top + control, right, top + radius);
        path.line_to(right, bottom - radius);
        path.cubic_to(right, bottom - control, right - control, bottom, right - radius, bottom);
        path.line_to(left + radius, bottom);
        path.cubic_to(left + control, bottom, left, bottom - control, left, bottom - radius);
        path.line_to(left, top + radius);
        path.cubic_to(left, top + control, left + control, top, left + radius, top);
        path.close();
        path.finish()
    }
}

/// Returns a paint of one colour.
pub fn solid([red, green, blue, alpha]: Rgba) -> Paint<'static> {
    let mut paint = Paint::default();
    paint.set_color_rgba8(red, green, blue, alpha);
    paint
}

/// Fills a path. `None`, which tiny-skia gives for a degenerate shape, draws nothing.
pub fn fill(picture: &mut Pixmap, path: Option<Path>, paint: &Paint, transform: Transform) {
    if let Some(path) = path {
        picture.fill_path(&path, paint, FillRule::Winding, transform, None);
    }
}

/// Returns the pixels as red, green, blue and alpha, not premultiplied.
pub fn straight_rgba(picture: &Pixmap) -> Vec<u8> {
    picture
        .pixels()
        .iter()
        .map(|pixel| pixel.demultiply())
        .flat_map(|pixel| [pixel.red(), pixel.green(), pixel.blue(), pixel.alpha()])
        .collect()
}

/// Returns the pixels as blue, green, red and alpha, with the colours premultiplied by alpha.
#[cfg_attr(target_os = "macos", allow(dead_code))]
pub fn premultiplied_bgra(picture: &Pixmap) -> Vec<u8> {
    picture
        .pixels()
        .iter()
        .flat_map(|pixel| [pixel.blue(), pixel.green(), pixel.red(), pixel.alpha()])
        .collect()
}
