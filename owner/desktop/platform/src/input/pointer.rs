//! Clicks and scrolls, after checking that the pointer is over the window that they are aimed at.

use adom_log::LogError;

use super::keyboard::{has_focus, with_keys_down};
use crate::adapter::Adapter;
use crate::{Button, Error, ErrorKind, Key, Monitor, Point, Result, WindowId};

/// The most that the wheel turns in one call. Scrolling cannot be stopped, so it has to be short.
const MAX_NOTCHES: u32 = 1000;

/// Clicks `count` times at a point, with the modifiers held down.
pub(crate) fn click(
    adapter: &dyn Adapter,
    at: Point,
    button: Button,
    count: u8,
    modifiers: &[Key],
    window: Option<WindowId>,
) -> Result<()> {
    aim(adapter, at, window)?;
    with_keys_down(adapter, modifiers, || {
        for _ in 0..count {
            let do_nothing = || Ok(());
            with_button_down(adapter, button, do_nothing)?;
        }
        Ok(())
    })
}

/// Turns the wheel at a point by notches, with the modifiers held down.
pub(crate) fn scroll(
    adapter: &dyn Adapter,
    at: Point,
    right: i32,
    down: i32,
    modifiers: &[Key],
    window: Option<WindowId>,
) -> Result<()> {
    if right.unsigned_abs() > MAX_NOTCHES || down.unsigned_abs() > MAX_NOTCHES {
        let message = format!("the wheel turns by at most {MAX_NOTCHES} notches at a time");
        return Err(Error::new(ErrorKind::Failed, message)
            .with_remedy("Scroll less, or press home or end."));
    }
    aim(adapter, at, window)?;
    with_keys_down(adapter, modifiers, || {
        adapter.scroll(right, down)?;
        adapter.wait_until_handled()
    })
}

/// Presses a button and leaves it down, unless the call fails.
pub(crate) fn button_down(
    adapter: &dyn Adapter,
    at: Option<Point>,
    button: Button,
    window: Option<WindowId>,
) -> Result<()> {
    if let Some(at) = at {
        aim(adapter, at, window)?;
    } else if let Some(window) = window {
        let message = format!("without a point, the press might miss window {window}");
        return Err(Error::new(ErrorKind::Failed, message).with_remedy("Say where to press."));
    }

    let mut result = adapter.press(button);
    if result.is_ok() {
        result = adapter.wait_until_handled();
    }
    if result.is_err() {
        // A press that reports a failure may still have gone through.
        adapter
            .release(button)
            .or_warn("cannot release a button whose press failed");
    }
    result
}

/// Releases a button, even if the pointer cannot be moved to `at` first.
///
/// The window system sends the release to whichever window got the press.
pub(crate) fn button_up(adapter: &dyn Adapter, at: Option<Point>, button: Button) -> Result<()> {
    let any_window = None;
    let moved = match at {
        Some(at) => aim(adapter, at, any_window),
        None => Ok(()),
    };
    let released = adapter.release(button);
    moved.and(released)?;
    adapter.wait_until_handled()
}

/// Moves the pointer to a point. If `window` is given, that window is first made the topmost one at
/// the point.
pub(crate) fn aim(adapter: &dyn Adapter, at: Point, window: Option<WindowId>) -> Result<()> {
    let monitors = adapter.monitors()?;
    check_on_screen(&monitors, at)?;
    if let Some(window) = window {
        uncover(adapter, window, at)?;
    }
    adapter.move_pointer(at)
}

/// Runs `action` with the button down, and releases the button whatever happens.
pub(super) fn with_button_down(
    adapter: &dyn Adapter,
    button: Button,
    action: impl FnOnce() -> Result<()>,
) -> Result<()> {
    let mut result = adapter.press(button);
    if result.is_ok() {
        result = action();
    }
    // A press that reports a failure may still have gone through.
    let released = adapter.release(button);
    result.and(released)?;

    // The window manager may hold this click back for a moment. Without this wait, the next click
    // could begin during that moment, and the two would merge.
    adapter.wait_until_handled()
}

/// Returns whether some monitor shows this point.
pub(super) fn is_on_screen(monitors: &[Monitor], point: Point) -> bool {
    monitors.iter().any(|monitor| monitor.rect.contains(point))
}

/// Fails unless some monitor shows this point.
pub(crate) fn check_on_screen(monitors: &[Monitor], point: Point) -> Result<()> {
    if is_on_screen(monitors, point) {
        return Ok(());
    }
    Err(Error::new(ErrorKind::OffScreen, format!("{point} is on no monitor"))
        .with_remedy("Take a screenshot and aim inside it."))
}

/// Activates a window if need be, and fails unless a click at the point would then reach it.
fn uncover(adapter: &dyn Adapter, window: WindowId, point: Point) -> Result<()> {
    // Activating a window that is in use could close the very menu that the click is for.
    let is_in_use = is_on_top_at(adapter, window, point)? && has_focus(adapter, window)?;
    if !is_in_use {
        adapter.focus(window)?;
    }

    if adapter.is_input_blocked(window)? {
        let message =
            format!("a menu or a screen lock is taking the input meant for window {window}");
        let error = Error::new(ErrorKind::Covered, message);
        return Err(error.with_remedy("Close it, then try again."));
    }
    if !is_on_top_at(adapter, window, point)? {
        let message =
            format!("{point} is outside window {window}, or another window stays above it there");
        let error = Error::new(ErrorKind::Covered, message);
        return Err(error.with_remedy("Take a screenshot to see what is at that point."));
    }
    Ok(())
}

/// Returns whether a window, or one of its popups or dialogs, is topmost at a point.
fn is_on_top_at(adapter: &dyn Adapter, window: WindowId, point: Point) -> Result<bool> {
    let topmost = adapter.window_at(point)?;
    adapter.belongs_to(topmost, window)
}
