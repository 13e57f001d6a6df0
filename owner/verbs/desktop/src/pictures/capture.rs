//! Captures the pixels of the screen, a window, or a region of either.
//!
//! A *frame* is the pixels of one capture. A *shot id* names an earlier screenshot, in whose pixels
//! a region may be measured.

use adom_daemon::{Cx, Plan};
use adom_platform::{Capability, Desktop, Frame, WindowId};
use adom_protocol::{Class, Error, Result};
use parking_lot::{Mutex, MutexGuard};
use schemars::JsonSchema;
use serde::Deserialize;

use super::shots::{CoordinateSpace, ShotHistory};
use crate::errors::Explain;
use crate::geometry::Rect;

/// Waits until no other call holds a captured frame. Keep the guard until the frame is encoded.
///
/// A 4K frame takes 33 MB, so only one is held at a time.
pub fn lock() -> MutexGuard<'static, ()> {
    static CAPTURING: Mutex<()> = Mutex::new(());
    CAPTURING.lock()
}

/// Returns whether this desktop can be captured at all.
pub fn is_supported(cx: &Cx) -> bool {
    cx.desktop().capabilities().contains(&Capability::Screenshot)
}

/// Declares that a call captures the whole screen, which asks where that could show a hidden
/// application.
pub fn plan_whole_screen(plan: &mut Plan<'_>) -> Result<()> {
    let cx = plan.preview();
    if cx.desktop().can_hide_applications().explained()? {
        return Ok(());
    }
    // Nobody is asked about a screen that is not there.
    cx.desktop().monitors().explained()?;
    plan.need(Class::Screen)
}

/// Captures all of `window`, or the whole screen if no window is given.
pub fn whole(desktop: &Desktop, window: Option<WindowId>) -> adom_platform::Result<Frame> {
    match window {
        Some(window) => desktop.capture_window(window),
        None => desktop.screen(),
    }
}

/// The arguments that restrict a capture to one rectangle.
#[derive(Clone, Deserialize, JsonSchema)]
pub struct RegionArgs {
    /// Capture only this part, at full resolution.
    region: Option<Rect>,
    #[serde(flatten)]
    space: CoordinateSpace,
}

impl RegionArgs {
    /// Returns whether the call asks for a region.
    pub fn is_given(&self) -> bool {
        self.region.is_some()
    }

    /// Captures `window`, or the screen if no window is given, and crops it to the region.
    pub fn capture(&self, cx: &Cx, window: Option<WindowId>) -> Result<Frame> {
        let frame = whole(cx.desktop(), window).explained()?;
        let Some(region) = self.region else {
            return Ok(frame);
        };
        let on_screen = match self.space.shot_id()? {
            Some(shot_id) => cx.shared::<ShotHistory>().area_on_screen(shot_id, region)?,
            None => region,
        };
        frame.crop(on_screen.into()).ok_or_else(|| {
            Error::invalid("`region` is outside what was captured.")
                .with("rect", Rect::from(frame.rect))
                .hint("It is in screen pixels, unless you give a shotId.")
        })
    }
}
