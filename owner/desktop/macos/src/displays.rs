//! The monitors, which macOS calls displays.

use objc2::MainThreadMarker;
use objc2_app_kit::{NSApplication, NSScreen};
use objc2_core_graphics::{
    CGDisplayBounds, CGDisplayCopyDisplayMode, CGDisplayMirrorsDisplay, CGDisplayMode, CGError,
    CGGetActiveDisplayList, CGMainDisplayID,
};

use crate::geometry::Rect;

const MAX_DISPLAYS: u32 = 32;

/// One monitor, by the number that macOS gives it.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct DisplayId(pub u32);

/// A code with which Core Graphics refused a call.
#[derive(Debug, Clone, Copy)]
pub struct GraphicsError(pub i32);

impl DisplayId {
    /// Returns the monitor that holds the origin of the coordinates.
    ///
    /// This also connects to the window server, without which ScreenCaptureKit aborts the process.
    pub fn primary() -> Self {
        Self(CGMainDisplayID())
    }

    /// Lists the monitors that are awake.
    pub fn active() -> Result<Vec<Self>, GraphicsError> {
        let mut ids = [0; MAX_DISPLAYS as usize];
        let mut count = 0;
        // SAFETY: the buffer comes with its length.
        let status =
            unsafe { CGGetActiveDisplayList(MAX_DISPLAYS, ids.as_mut_ptr(), &raw mut count) };
        if status != CGError::Success {
            return Err(GraphicsError(status.0));
        }
        Ok(ids.into_iter().take(count as usize).map(Self).collect())
    }

    /// Says whether this monitor only repeats the picture of another.
    pub fn is_mirror(self) -> bool {
        // The call returns the id of the monitor that is repeated, or 0 if there is none.
        CGDisplayMirrorsDisplay(self.0) != 0
    }

    /// Returns the monitor's place and size.
    pub fn bounds(self) -> Rect {
        CGDisplayBounds(self.0)
    }

    /// Returns how many pixels a point is wide, or `None` if the monitor does not say.
    pub fn scale(self) -> Option<f64> {
        let mode = CGDisplayCopyDisplayMode(self.0);
        let pixels = CGDisplayMode::pixel_width(mode.as_deref());
        let points = CGDisplayMode::width(mode.as_deref());
        if pixels == 0 || points == 0 {
            return None;
        }
        Some(pixels as f64 / points as f64)
    }
}

/// A monitor as AppKit describes it, measured up from the primary monitor's bottom left corner.
pub struct Screen {
    /// The whole monitor.
    pub frame: Rect,
    /// The monitor without its menu bar and the Dock.
    pub visible_frame: Rect,
}

/// Lists the monitors that AppKit knows.
pub fn screens(main: MainThreadMarker) -> Vec<Screen> {
    // `NSScreen` may be used only once the application object exists.
    NSApplication::sharedApplication(main);
    NSScreen::screens(main)
        .iter()
        .map(|screen| Screen { frame: screen.frame(), visible_frame: screen.visibleFrame() })
        .collect()
}
