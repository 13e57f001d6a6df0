//! Whether Windows speaks to this program in physical pixels or in scaled ones.

use adom_log::LogError;
use windows::Win32::UI::HiDpi::{
    DPI_AWARENESS_CONTEXT, DPI_AWARENESS_CONTEXT_PER_MONITOR_AWARE_V2,
    GetWindowDpiAwarenessContext, SetProcessDpiAwarenessContext, SetThreadDpiAwarenessContext,
};

use crate::window::Window;

/// Has the whole process use physical pixels. This does nothing if the process has already chosen.
pub fn use_physical_pixels_in_process() {
    // SAFETY: the call takes a constant.
    unsafe { SetProcessDpiAwarenessContext(DPI_AWARENESS_CONTEXT_PER_MONITOR_AWARE_V2) }
        .or_debug("cannot set the process's DPI awareness");
}

/// Sets the kind of pixels that the current thread uses. Dropping this restores the earlier kind.
#[must_use = "the thread's pixels change only while this lives"]
pub struct ThreadPixels {
    earlier: DPI_AWARENESS_CONTEXT,
}

impl ThreadPixels {
    /// Has this thread use physical pixels, whatever the process has chosen.
    pub fn physical() -> Self {
        Self::switch_to(DPI_AWARENESS_CONTEXT_PER_MONITOR_AWARE_V2)
    }

    /// Has this thread measure as the window's own program does.
    ///
    /// A window is smaller by that measure if Windows scales it up for the screen.
    pub fn as_seen_by(window: Window) -> Self {
        // SAFETY: the call takes any handle.
        Self::switch_to(unsafe { GetWindowDpiAwarenessContext(window.raw()) })
    }

    fn switch_to(context: DPI_AWARENESS_CONTEXT) -> Self {
        // SAFETY: the context comes from Windows, which refuses a null one.
        Self { earlier: unsafe { SetThreadDpiAwarenessContext(context) } }
    }
}

impl Drop for ThreadPixels {
    fn drop(&mut self) {
        // SAFETY: the context comes from Windows, which refuses a null one.
        unsafe { SetThreadDpiAwarenessContext(self.earlier) };
    }
}
