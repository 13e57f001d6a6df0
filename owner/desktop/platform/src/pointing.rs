//! Pointer input that reaches what it was aimed at, or does not happen.

use crate::adapter::Adapter;
use crate::{Button, Error, ErrorKind, Key, Monitor, Point, Result, WindowId, keys};

/// Scrolling cannot be stopped, so it has to be short.
const MAX_NOTCHES: u32 = 1000;

pub(crate) fn click(
    adapter: &dyn Adapter,
    at: Point,
    button: Button,
    count: u8,
    modifiers: &[Key],
    window: Option<WindowId>,
) -> Result<()> {
    aim(adapter, at, window)?;
    keys::holding(adapter, modifiers, || {
        (0..count).try_for_each(|_| pressing(adapter, button, || Ok(())))
    })
}

pub(crate) fn scroll(
    adapter: &dyn Adapter,
    at: Point,
    right: i32,
    down: i32,
    modifiers: &[Key],
    window: Option<WindowId>,
) -> Result<()> {
    if right.unsigned_abs().max(down.unsigned_abs()) > MAX_NOTCHES {
        let message = format!("the wheel turns by at most {MAX_NOTCHES} notches at a time");
        return Err(Error::new(ErrorKind::Failed, message)
            .with_remedy("Scroll less, or press home or end."));
    }
    aim(adapter, at, window)?;
    keys::holding(adapter, modifiers, || {
        adapter.scroll(right, down).and_then(|()| adapter.settle())
    })
}

pub(crate) fn button_down(
    adapter: &dyn Adapter,
    at: Option<Point>,
    button: Button,
    window: Option<WindowId>,
) -> Result<()> {
    match (at, window) {
        (Some(at), _) => aim(adapter, at, window)?,
        (None, Some(window)) => {
            let message = format!("without a point, the press might miss window {window}");
            return Err(Error::new(ErrorKind::Failed, message).with_remedy("Say where to press."));
        }
        (None, None) => {}
    }
    adapter
        .press(button)
        .and_then(|()| adapter.settle())
        .inspect_err(|_| _ = adapter.release(button))
}

/// The release goes to whichever window got the press, and happens even if the pointer cannot be moved.
pub(crate) fn button_up(adapter: &dyn Adapter, at: Option<Point>, button: Button) -> Result<()> {
    let moved = at.map_or(Ok(()), |at| aim(adapter, at, None));
    moved.and(adapter.release(button))?;
    adapter.settle()
}

/// Moves the pointer to the point, with `window` under it.
pub(crate) fn aim(adapter: &dyn Adapter, at: Point, window: Option<WindowId>) -> Result<()> {
    require_on_screen(&adapter.monitors()?, at)?;
    if let Some(window) = window {
        expose(adapter, window, at)?;
    }
    adapter.move_pointer(at)
}

/// Runs `action` with the button down, and releases it whatever happens.
pub(crate) fn pressing(
    adapter: &dyn Adapter,
    button: Button,
    action: impl FnOnce() -> Result<()>,
) -> Result<()> {
    // A press that reports failure may still have gone through.
    let outcome = adapter.press(button).and_then(|()| action());
    outcome.and(adapter.release(button))?;
    // Clicks merge if one begins while the window manager is still holding back the last.
    adapter.settle()
}

pub(crate) fn is_on_screen(monitors: &[Monitor], at: Point) -> bool {
    monitors.iter().any(|monitor| monitor.rect.contains(at))
}

pub(crate) fn require_on_screen(monitors: &[Monitor], at: Point) -> Result<()> {
    if is_on_screen(monitors, at) {
        return Ok(());
    }
    Err(Error::new(ErrorKind::OffScreen, format!("{at} is on no monitor"))
        .with_remedy("Take a screenshot and aim inside it."))
}

fn expose(adapter: &dyn Adapter, window: WindowId, at: Point) -> Result<()> {
    let is_exposed = || adapter.belongs_to(adapter.at(at)?, window);
    // Activating a window that is already in use could close the very menu that the click is for.
    if !(is_exposed()? && adapter.belongs_to(adapter.focused()?, window)?) {
        adapter.focus(window)?;
    }
    if adapter.is_shut_out(window)? {
        let message =
            format!("a menu or a screen lock is taking the input meant for window {window}");
        return Err(
            Error::new(ErrorKind::Covered, message).with_remedy("Close it, then try again.")
        );
    }
    if !is_exposed()? {
        let message =
            format!("{at} is outside window {window}, or another window stays above it there");
        return Err(Error::new(ErrorKind::Covered, message)
            .with_remedy("Take a screenshot to see what is at that point."));
    }
    Ok(())
}
