//! Pictures of the screen and of single windows.
//!
//! A picture has four bytes for each pixel (blue, green, red, unused), top row first.

use windows::Win32::Graphics::Gdi::{BitBlt, CAPTUREBLT, GetDC, ReleaseDC, SRCCOPY};
use windows::Win32::Storage::Xps::{PRINT_WINDOW_FLAGS, PrintWindow};
use windows::Win32::UI::WindowsAndMessaging::PW_RENDERFULLCONTENT;
use windows::core::Result;

use crate::canvas::Canvas;
use crate::geometry::Rect;
use crate::window::Window;

/// The value of every byte that nothing has drawn on. It is not 0, so that a picture on which
/// nothing was drawn differs from a black picture.
pub const UNDRAWN: u8 = 0x5A;

/// Copies an area of the screen. `CAPTUREBLT` includes layered windows, such as translucent ones.
pub fn screen_area(area: Rect) -> Result<Vec<u8>> {
    let mut canvas = blank_canvas(area.w, area.h)?;
    let width = area.w.cast_signed();
    let height = area.h.cast_signed();
    let operation = SRCCOPY | CAPTUREBLT;

    // SAFETY: both contexts are live, and the screen's is released once, after its last use.
    unsafe {
        let screen = GetDC(None);
        let outcome =
            BitBlt(canvas.context(), 0, 0, width, height, Some(screen), area.x, area.y, operation);
        ReleaseDC(None, screen);
        outcome?;
    }
    Ok(canvas.pixels().to_vec())
}

/// Has a window draw itself, even if it is covered. A hung program blocks this.
pub fn window_content(window: Window, width: u32, height: u32) -> Result<Vec<u8>> {
    let mut canvas = blank_canvas(width, height)?;
    let flags = PRINT_WINDOW_FLAGS(PW_RENDERFULLCONTENT);
    // SAFETY: the call takes any window, and the context outlives the call.
    unsafe { PrintWindow(window.raw(), canvas.context(), flags) }.ok()?;
    Ok(canvas.pixels().to_vec())
}

fn blank_canvas(width: u32, height: u32) -> Result<Canvas> {
    let mut canvas = Canvas::new(width, height)?;
    canvas.pixels().fill(UNDRAWN);
    Ok(canvas)
}
