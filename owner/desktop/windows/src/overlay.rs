//! Translucent windows that lie above all others and take no input.

use adom_log::LogError;
use windows::Win32::Foundation::{COLORREF, E_INVALIDARG, HWND, POINT, SIZE};
use windows::Win32::Graphics::Dwm::DwmFlush;
use windows::Win32::Graphics::Gdi::{AC_SRC_ALPHA, AC_SRC_OVER, BLENDFUNCTION};
use windows::Win32::UI::WindowsAndMessaging::{
    DestroyWindow, HWND_TOPMOST, SWP_NOACTIVATE, SWP_NOMOVE, SWP_NOSIZE, SWP_SHOWWINDOW,
    SetWindowPos, ULW_ALPHA, UpdateLayeredWindow, WS_EX_LAYERED, WS_EX_NOACTIVATE,
    WS_EX_TOOLWINDOW, WS_EX_TOPMOST, WS_EX_TRANSPARENT,
};
use windows::core::Result;

use crate::canvas::Canvas;
use crate::event_loop;
use crate::geometry::Rect;
use crate::window::Window;

/// Blends each pixel by its own alpha, with no further fading of the whole window.
const PER_PIXEL_ALPHA: BLENDFUNCTION = BLENDFUNCTION {
    BlendOp: AC_SRC_OVER as u8,
    BlendFlags: 0,
    SourceConstantAlpha: u8::MAX,
    AlphaFormat: AC_SRC_ALPHA as u8,
};

/// A layered window that shows one picture. It lasts until it is closed or its thread ends.
#[derive(Clone)]
pub struct Overlay(HWND);

impl Overlay {
    /// Makes a hidden overlay. Call it on the thread of the [event loop](crate::event_loop).
    pub fn new() -> Result<Self> {
        // These let clicks through, refuse the focus, and keep the window off the taskbar.
        let passive = WS_EX_TRANSPARENT | WS_EX_NOACTIVATE | WS_EX_TOOLWINDOW;
        let parent = None;
        let window = event_loop::create_window(WS_EX_LAYERED | WS_EX_TOPMOST | passive, parent)?;
        Ok(Self(window))
    }

    /// Returns the overlay as other programs see it.
    pub fn window(&self) -> Window {
        Window::from_raw(self.0)
    }

    /// Moves the overlay to `rect`, and sets its picture.
    ///
    /// Each pixel is four bytes: blue, green, red and alpha. The colours must be premultiplied.
    pub fn draw(&self, rect: Rect, pixels: &[u8]) -> Result<()> {
        let mut canvas = Canvas::new(rect.w, rect.h)?;
        let target = canvas.pixels().get_mut(..pixels.len()).ok_or(E_INVALIDARG)?;
        target.copy_from_slice(pixels);

        let position = POINT { x: rect.x, y: rect.y };
        let size = SIZE { cx: rect.w.cast_signed(), cy: rect.h.cast_signed() };
        let canvas_origin = POINT::default();
        let blend = PER_PIXEL_ALPHA;
        // SAFETY: the pointers are to locals, and the context outlives the call.
        unsafe {
            UpdateLayeredWindow(
                self.0,
                None,
                Some(&raw const position),
                Some(&raw const size),
                Some(canvas.context()),
                Some(&raw const canvas_origin),
                COLORREF(0),
                Some(&raw const blend),
                ULW_ALPHA,
            )
        }
    }

    /// Shows the overlay above all other windows, without activating it.
    pub fn show_on_top(&self) -> Result<()> {
        let flags = SWP_NOMOVE | SWP_NOSIZE | SWP_NOACTIVATE | SWP_SHOWWINDOW;
        // SAFETY: the call takes any handles.
        unsafe { SetWindowPos(self.0, Some(HWND_TOPMOST), 0, 0, 0, 0, flags) }
    }

    /// Removes the overlay from the screen for good.
    pub fn close(self) {
        // SAFETY: the call takes any handle.
        unsafe { DestroyWindow(self.0) }.or_warn("cannot close an overlay");
    }
}

/// Waits until the compositor has put the changes so far on the screen.
pub fn wait_for_compositor() {
    // SAFETY: the call takes no arguments.
    unsafe { DwmFlush() }.or_debug("cannot wait for the compositor");
}
