//! The monitors, which are read afresh for each call.

use adom_macos::displays::{DisplayId, GraphicsError, screens};
use adom_macos::main_thread;

use super::errors::failed;
use super::session;
use crate::os::macos_rules::coordinates::{Display, DisplayLayout, round_rect};
use crate::os::macos_rules::placement::flip_vertically;
use crate::{Rect, Result};

/// Reads how the monitors are arranged, with the primary one first.
pub fn layout() -> Result<DisplayLayout> {
    session::current()?;
    let primary = DisplayId::primary();
    let mut ids = DisplayId::active().map_err(|GraphicsError(code)| {
        failed(format!("macOS would not list the monitors (error {code})"))
    })?;

    ids.retain(|id| !id.is_mirror());
    // `false` sorts first, so the primary monitor leads and the others follow by their ids.
    ids.sort_by_key(|&id| (id != primary, id.0));
    DisplayLayout::new(ids.into_iter().map(describe).collect())
}

fn describe(id: DisplayId) -> Display {
    Display {
        id: id.0,
        scale: id.scale().unwrap_or(1.0),
        points: to_whole_points(id.bounds()),
    }
}

/// Returns a monitor without its menu bar and Dock, or all of it if AppKit does not know it.
pub fn work_area(display: &Display) -> Rect {
    let primary_height = to_whole_points(DisplayId::primary().bounds()).h;
    // AppKit measures up from the bottom of the primary monitor, and we measure down from its top.
    let from_top = |frame| flip_vertically(to_whole_points(frame), primary_height);

    // AppKit's screens are matched to the monitor by their place.
    for screen in main_thread::ask(screens).unwrap_or_default() {
        if from_top(screen.frame) == display.points {
            return from_top(screen.visible_frame);
        }
    }
    display.points
}

/// Rounds one of macOS's rectangles, whose points may be fractions.
pub fn to_whole_points(rect: adom_macos::Rect) -> Rect {
    round_rect(rect.origin.x, rect.origin.y, rect.size.width, rect.size.height)
}
