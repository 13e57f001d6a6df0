//! Changes to another program's window, none of which leaves it with the focus.

use std::time::Duration;

use adom_log::LogError;
use adom_windows::taskbar;
use adom_windows::window::{StackPosition, Window};

use super::errors::{failed, not_responding};
use super::identity::{self, IconStore};
use super::inspect::{self, VisibleWindow};
use super::monitors::to_native;
use super::waiting::{self, RESPONSE_TIMEOUT};
use super::{focus, rights, show};
use crate::os::windows_rules::coordinates::{add_borders, is_possible_window};
use crate::{Error, ErrorKind, Rect, Result, WindowChange};

const MOVE_TIMEOUT: Duration = Duration::from_millis(300);
/// On reaching a monitor of another scale a window resizes itself, so one move may not be enough.
const MAX_MOVES: usize = 2;
/// A terminal's size is rounded to whole characters, which have fewer pixels than this.
const SIZE_TOLERANCE: u32 = 32;

pub fn apply(window: Window, change: &WindowChange, icons: &IconStore) -> Result<()> {
    rights::require_not_elevated(window)?;
    // A change that is queued for a hung window could happen long after it was reported as failed.
    // `Close` is exempt: it is only posted, and its effect is not awaited.
    if *change != WindowChange::Close && !window.answers_within(RESPONSE_TIMEOUT) {
        return Err(not_responding(window));
    }

    match change {
        WindowChange::Maximize => keeping_focus(window, show::maximize),
        WindowChange::Minimize | WindowChange::Hide => show::minimize(window),
        WindowChange::Restore => keeping_focus(window, show::restore),
        WindowChange::Show => keeping_focus(window, show::reveal),
        WindowChange::Bottom => lower(window),
        WindowChange::Close => close(window),
        WindowChange::Bounds(rect) => keeping_focus(window, |window| set_bounds(window, *rect)),
        WindowChange::Attention(true) => flash(window, taskbar::start_flashing),
        WindowChange::Attention(false) => flash(window, taskbar::stop_flashing),
        WindowChange::Identity { title, app_id, icon } => {
            identity::set(window, title.as_deref(), app_id.as_deref(), icon.as_ref(), icons)
        }
    }
}

/// Makes a change, and hands the focus back if the window took it. Maximizing always takes it.
fn keeping_focus(window: Window, change: impl FnOnce(Window) -> Result<()>) -> Result<()> {
    // The focus is not handed back to the window's own dialog. Nor is it handed back to a minimized
    // window, because that would restore it.
    let earlier_focus = inspect::foreground()
        .filter(|&other| !inspect::belongs_to(other, window) && !other.is_minimized());
    change(window)?;
    waiting::wait_for_delivery();

    let Some(earlier_focus) = earlier_focus else { return Ok(()) };
    let took_focus = inspect::foreground().is_some_and(|now| inspect::belongs_to(now, window));
    if !took_focus {
        return Ok(());
    }
    match focus::activate(earlier_focus) {
        Ok(()) => Ok(()),
        Err(error) if error.kind == ErrorKind::WindowGone => Ok(()),
        Err(error) => {
            let message = format!("{window} was changed, but took the focus: {error}");
            Err(Error { message, ..error })
        }
    }
}

fn lower(window: Window) -> Result<()> {
    window
        .restack(StackPosition::Bottom)
        .map_err(|cause| failed("move the window", cause))?;
    // A dialog stays above its owner, the window that it belongs to, and so above that owner's
    // other dialogs.
    let root_owner = inspect::with_owners(window).last().unwrap_or(window);
    show::confirm(window, "put behind the others", || is_at_bottom(window, root_owner))
}

/// Says whether the only windows that can be seen under `window` are `root_owner` and its dialogs.
fn is_at_bottom(window: Window, root_owner: Window) -> bool {
    let Some(topmost_first) = inspect::visible_windows().or_debug("cannot list the windows") else {
        return false;
    };
    let from_window_down = topmost_first.into_iter().skip_while(|entry| entry.window != window);
    for VisibleWindow { window: other, properties } in from_window_down {
        let can_be_seen = properties.is_listed() && !other.is_minimized();
        if can_be_seen && !inspect::belongs_to(other, root_owner) {
            return false;
        }
    }
    true
}

fn close(window: Window) -> Result<()> {
    // Windows disables a window for as long as its modal dialog is open.
    if window.is_disabled() {
        let message = format!("{window} is waiting for an answer to a dialog");
        return Err(
            Error::new(ErrorKind::Failed, message).with_remedy("Answer or close the dialog first.")
        );
    }
    window
        .post_close()
        .map_err(|cause| failed("ask the window to close", cause))
}

/// Moves and resizes a window. It may end up only near `wanted`, as its own limits allow.
fn set_bounds(window: Window, wanted: Rect) -> Result<()> {
    if !is_possible_window(wanted) {
        return Err(Error::new(ErrorKind::Failed, "no window can have these bounds").with_remedy(
            "Give a position within 32767 of the origin, and a size from 1 to 32767.",
        ));
    }
    show::restore(window)?;
    let before = inspect::visible_rect(window);

    for _ in 0..MAX_MOVES {
        let outer = add_borders(wanted, inspect::visible_rect(window), inspect::outer_rect(window));
        window
            .set_outer_rect(to_native(outer))
            .map_err(|cause| failed("move the window", cause))?;
        waiting::poll_until(MOVE_TIMEOUT, || inspect::visible_rect(window) == wanted);
        // The window may yet resize itself. Waiting for it to answer a message lets it finish.
        window.answers_within(RESPONSE_TIMEOUT);
        if inspect::visible_rect(window) == wanted {
            break;
        }
    }

    // Any change counts as success, because the window may limit its own place and size.
    show::confirm(window, "moved or resized", || {
        let now = inspect::visible_rect(window);
        now != before || is_close_to(now, wanted)
    })
}

fn is_close_to(rect: Rect, wanted: Rect) -> bool {
    let size_error = rect.w.abs_diff(wanted.w).max(rect.h.abs_diff(wanted.h));
    rect.x == wanted.x && rect.y == wanted.y && size_error < SIZE_TOLERANCE
}

fn flash(window: Window, start_or_stop: fn(Window)) -> Result<()> {
    waiting::run_with_timeout(window, move || {
        start_or_stop(window);
        Ok(())
    })
}
