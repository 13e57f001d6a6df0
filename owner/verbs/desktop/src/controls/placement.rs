//! Converts a toolkit's coordinates into physical pixels of the desktop.
//!
//! The *toolkit* is the library that draws an application's controls. It may report them in logical
//! pixels, each of which is `scale` physical pixels long.

use adom_accessibility::Rect as ToolkitRect;
use adom_platform::Rect as ScreenRect;

use crate::geometry::scaled;

/// Desktops scale in steps of a quarter.
const SCALE_STEP: f64 = 0.25;
/// The scale is inferred from a window's width. In a window narrower than this, the borders are
/// enough to put the result out by a step.
const NARROW_WINDOW_WIDTH: u32 = 400;

/// How the positions that a toolkit reports relate to the screen.
#[derive(Clone, Copy)]
pub enum Positions {
    /// They are screen positions, once they have been scaled.
    Absolute,
    /// They are only right relative to the window's corner.
    ///
    /// On Wayland an application does not know where its window is, and on macOS it gives the
    /// position in points, not pixels.
    WindowRelative,
}

/// Converts the bounds of a control. Returns `None` if it would cover no pixels.
///
/// `toolkit_window` is its window in the toolkit's units, and `screen_window` is the same window in
/// physical pixels.
pub fn to_screen(
    control: ToolkitRect,
    toolkit_window: ToolkitRect,
    screen_window: ScreenRect,
    positions: Positions,
) -> Option<ScreenRect> {
    let scale = infer_scale(toolkit_window.w, screen_window.w);
    let w = scaled(control.w, scale);
    let h = scaled(control.h, scale);
    if w == 0 || h == 0 {
        return None;
    }

    let convert = |position: i32, toolkit_origin: i32, screen_origin: i32| {
        let exact = match positions {
            Positions::Absolute => f64::from(position) * scale,
            Positions::WindowRelative => {
                let offset = f64::from(position) - f64::from(toolkit_origin);
                offset * scale + f64::from(screen_origin)
            }
        };
        exact.round() as i32
    };
    let x = convert(control.x, toolkit_window.x, screen_window.x);
    let y = convert(control.y, toolkit_window.y, screen_window.y);
    Some(ScreenRect { x, y, w, h })
}

/// Works out a toolkit's scale, which it does not report, from the two widths of its window.
fn infer_scale(toolkit_width: u32, screen_width: u32) -> f64 {
    let ratio = f64::from(screen_width) / f64::from(toolkit_width.max(1));
    let nearest_step = (ratio / SCALE_STEP).round() * SCALE_STEP;
    let scale = nearest_step.max(1.0);

    let is_nearly_whole = (scale - scale.round()).abs() <= SCALE_STEP;
    if is_nearly_whole && toolkit_width < NARROW_WINDOW_WIDTH {
        return scale.round();
    }
    scale
}

#[cfg(test)]
mod tests {
    use super::*;

    const WINDOW: ScreenRect = ScreenRect { x: 200, y: 100, w: 1000, h: 600 };
    const CONTROL: ScreenRect = ScreenRect { x: 220, y: 140, w: 60, h: 20 };

    #[test]
    fn a_windows_decorations_are_not_taken_for_a_scale() {
        // This is `WINDOW` with a thin border and a title bar around it.
        let window = ToolkitRect { x: 199, y: 80, w: 1002, h: 625 };
        let control = ToolkitRect { x: 220, y: 140, w: 60, h: 20 };

        assert_eq!(to_screen(control, window, WINDOW, Positions::Absolute), Some(CONTROL));
    }

    #[test]
    fn logical_pixels_become_physical_ones() {
        // At a scale of 2, the toolkit reports half of each number. The window includes its frame.
        let window = ToolkitRect { x: 100, y: 40, w: 501, h: 312 };
        let control = ToolkitRect { x: 110, y: 70, w: 30, h: 10 };

        assert_eq!(to_screen(control, window, WINDOW, Positions::Absolute), Some(CONTROL));
    }

    #[test]
    fn positions_in_a_window_become_positions_on_the_screen() {
        // The scale is 2, and the toolkit takes its window to be at the origin.
        let window = ToolkitRect { x: 0, y: 0, w: 500, h: 300 };
        let control = ToolkitRect { x: 10, y: 20, w: 30, h: 10 };

        assert_eq!(to_screen(control, window, WINDOW, Positions::WindowRelative), Some(CONTROL));
    }
}
