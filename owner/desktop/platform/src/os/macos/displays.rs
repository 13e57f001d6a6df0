//! The monitors, read afresh each time.

use objc2_app_kit::{NSApplication, NSScreen};
use objc2_core_graphics::{
    CGDisplayBounds, CGDisplayCopyDisplayMode, CGDisplayMirrorsDisplay, CGDisplayMode, CGError,
    CGGetActiveDisplayList, CGMainDisplayID,
};

use super::session::Session;
use super::{cf, failed, main_thread};
use crate::os::macos_rules::grid::{Display, Grid};
use crate::os::macos_rules::placement::flipped;
use crate::{Rect, Result};

const MOST_DISPLAYS: u32 = 32;

pub fn grid() -> Result<Grid> {
    Session::current()?;
    // This also connects to the window server, without which ScreenCaptureKit aborts the process.
    let primary = CGMainDisplayID();
    let (mut ids, mut count) = (vec![0; MOST_DISPLAYS as usize], 0);
    // SAFETY: the buffer has room for that many.
    let status = unsafe { CGGetActiveDisplayList(MOST_DISPLAYS, ids.as_mut_ptr(), &mut count) };
    if status != CGError::Success {
        return Err(failed(format!("macOS would not list the monitors (error {})", status.0)));
    }
    ids.truncate(count as usize);
    ids.retain(|&id| CGDisplayMirrorsDisplay(id) == 0);
    ids.sort_by_key(|&id| (id != primary, id));
    Grid::new(ids.into_iter().map(display).collect())
}

fn display(id: u32) -> Display {
    let mode = CGDisplayCopyDisplayMode(id);
    let (pixels, points) =
        (CGDisplayMode::pixel_width(mode.as_deref()), CGDisplayMode::width(mode.as_deref()));
    let scale = if pixels.min(points) == 0 {
        1.0
    } else {
        pixels as f64 / points as f64
    };
    Display { id, points: cf::rect(CGDisplayBounds(id)), scale }
}

/// A monitor without its menu bar and Dock, in points. Where AppKit does not know the monitor, all of it.
pub fn work_area(display: &Display) -> Rect {
    let (whole, primary_height) = (display.points, cf::rect(CGDisplayBounds(CGMainDisplayID())).h);
    let area = main_thread::ask(move |main| {
        // NSScreen may be used only once the application object exists.
        NSApplication::sharedApplication(main);
        let placed = |frame| flipped(cf::rect(frame), primary_height);
        let screen = NSScreen::screens(main)
            .iter()
            .find(|screen| placed(screen.frame()) == whole)?;
        Some(placed(screen.visibleFrame()))
    });
    area.flatten().unwrap_or(whole)
}
