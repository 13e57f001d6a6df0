//! Colours, shapes and pixel formats that icons and overlays share.

use tiny_skia::{FillRule, Paint, Path, PathBuilder, Pixmap, Transform};

pub const TEAL: [u8; 4] = [0x0f, 0x8b, 0x84, 0xff];
pub const WHITE: [u8; 4] = [0xff; 4];

/// How far from a corner a Bézier curve's handles lie when it imitates a quarter circle, in radii.
const HANDLE: f32 = 0.4477;

pub fn solid([red, green, blue, alpha]: [u8; 4]) -> Paint<'static> {
    let mut paint = Paint::default();
    paint.set_color_rgba8(red, green, blue, alpha);
    paint
}

pub fn fill(picture: &mut Pixmap, path: Option<Path>, paint: &Paint, transform: Transform) {
    if let Some(path) = path {
        picture.fill_path(&path, paint, FillRule::Winding, transform, None);
    }
}

pub fn rounded_box([left, top, width, height]: [f32; 4], radius: f32) -> Option<Path> {
    let radius = radius.min(width / 2.0).min(height / 2.0);
    let (right, bottom, handle) = (left + width, top + height, radius * HANDLE);
    let mut path = PathBuilder::new();
    path.move_to(left + radius, top);
    path.line_to(right - radius, top);
    path.cubic_to(right - handle, top, right, top + handle, right, top + radius);
    path.line_to(right, bottom - radius);
    path.cubic_to(right, bottom - handle, right - handle, bottom, right - radius, bottom);
    path.line_to(left + radius, bottom);
    path.cubic_to(left + handle, bottom, left, bottom - handle, left, bottom - radius);
    path.line_to(left, top + radius);
    path.cubic_to(left, top + handle, left + handle, top, left + radius, top);
    path.close();
    path.finish()
}

pub fn straight_rgba(picture: &Pixmap) -> Vec<u8> {
    let pixels = picture.pixels().iter().map(|pixel| pixel.demultiply());
    pixels
        .flat_map(|pixel| [pixel.red(), pixel.green(), pixel.blue(), pixel.alpha()])
        .collect()
}

#[cfg_attr(target_os = "macos", allow(dead_code))]
pub fn premultiplied_bgra(picture: &Pixmap) -> Vec<u8> {
    picture
        .pixels()
        .iter()
        .flat_map(|pixel| [pixel.blue(), pixel.green(), pixel.red(), pixel.alpha()])
        .collect()
}
