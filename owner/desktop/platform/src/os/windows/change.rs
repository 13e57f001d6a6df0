//! Changing a window's state and place. Each request is queued for its program, and the effect awaited.

use std::time::Duration;

use windows::Win32::Foundation::{HWND, LPARAM, WPARAM};
use windows::Win32::UI::WindowsAndMessaging::*;

use super::handle::Handle;
use super::identity::{self, Icons};
use super::waiting::{self, PATIENCE};
use super::{failed, focus, listing};
use crate::os::windows_rules::coordinates::{is_possible_window, with_borders};
use crate::{Error, ErrorKind, Rect, Result, WindowChange};

const MOVE_TIME: Duration = Duration::from_millis(300);
/// In pixels. A terminal's size is rounded to whole characters.
const SIZE_TOLERANCE: u32 = 32;

pub fn apply(window: Handle, change: &WindowChange, icons: &Icons) -> Result<()> {
    window.require_within_reach()?;
    // What is queued for a hung window would happen long after it was reported as failed.
    if *change != WindowChange::Close && !window.answers_within(PATIENCE) {
        return Err(waiting::not_responding(&window.to_string()));
    }
    match change {
        WindowChange::Maximize => keeping_focus(window, || maximize(window)),
        WindowChange::Minimize | WindowChange::Hide => minimize(window),
        WindowChange::Restore => keeping_focus(window, || restore(window)),
        WindowChange::Show => keeping_focus(window, || show(window)),
        WindowChange::Bottom => lower(window),
        WindowChange::Close => close(window),
        WindowChange::Bounds(rect) => keeping_focus(window, || place(window, *rect)),
        WindowChange::Attention(is_wanted) => flash(window, *is_wanted),
        WindowChange::Identity { title, app_id, icon } => {
            identity::set(window, title.as_deref(), app_id.as_deref(), icon.as_ref(), icons)
        }
    }
}

/// Windows has no way to maximize without activating, so the focus is handed back.
fn keeping_focus(window: Handle, change: impl FnOnce() -> Result<()>) -> Result<()> {
    let in_use =
        Handle::foreground().filter(|other| !other.belongs_to(window) && !other.is_minimized());
    change()?;
    waiting::settle();
    let was_taken = Handle::foreground().is_some_and(|now| now.belongs_to(window));
    match in_use.filter(|_| was_taken).map(focus::give) {
        Some(Err(error)) if error.kind != ErrorKind::WindowGone => Err(Error {
            message: format!("{window} was changed, but took the focus: {error}"),
            ..error
        }),
        _ => Ok(()),
    }
}

pub fn show_as(
    window: Handle,
    command: SHOW_WINDOW_CMD,
    outcome: &str,
    holds: impl Fn() -> bool,
) -> Result<()> {
    if holds() {
        return Ok(());
    }
    // SAFETY: takes any handle.
    _ = unsafe { ShowWindowAsync(window.raw(), command) };
    confirm(window, outcome, holds)
}

fn maximize(window: Handle) -> Result<()> {
    show_as(window, SW_MAXIMIZE, "maximized", || {
        window.has_style(WS_MAXIMIZE) && !window.is_minimized()
    })
}

fn minimize(window: Handle) -> Result<()> {
    // The quiet command would leave the keyboard with a window that is out of sight.
    let command = if Handle::foreground() == Some(window) {
        SW_MINIMIZE
    } else {
        SW_SHOWMINNOACTIVE
    };
    show_as(window, command, "minimized", || window.is_minimized())
}

fn show(window: Handle) -> Result<()> {
    let command = match window.is_minimized() {
        true if window.placement().flags.contains(WPF_RESTORETOMAXIMIZED) => SW_RESTORE,
        true => SW_SHOWNOACTIVATE,
        false => SW_SHOWNA,
    };
    show_as(window, command, "shown", || window.has_style(WS_VISIBLE) && !window.is_minimized())
}

fn restore(window: Handle) -> Result<()> {
    show(window)?;
    show_as(window, SW_SHOWNOACTIVATE, "restored", || !window.has_style(WS_MAXIMIZE))
}

pub fn restack(window: Handle, below: HWND) -> Result<()> {
    position(window, Some(below), Rect { x: 0, y: 0, w: 0, h: 0 }, SWP_NOMOVE | SWP_NOSIZE)
}

fn position(
    window: Handle,
    below: Option<HWND>,
    to: Rect,
    flags: SET_WINDOW_POS_FLAGS,
) -> Result<()> {
    let flags = flags | SWP_NOACTIVATE | SWP_ASYNCWINDOWPOS;
    // SAFETY: takes any handles.
    unsafe {
        SetWindowPos(window.raw(), below, to.x, to.y, to.w.cast_signed(), to.h.cast_signed(), flags)
    }
    .map_err(|cause| failed("move the window", cause))
}

fn lower(window: Handle) -> Result<()> {
    restack(window, HWND_BOTTOM)?;
    // A dialog stays above its owner, and so above that one's other dialogs.
    let family = window.lineage().last().unwrap_or(window);
    confirm(window, "put behind the others", || {
        listing::visible().is_ok_and(|all| {
            let mut below = all.iter().skip_while(|(other, _)| *other != window);
            below.all(|(other, facts)| {
                !facts.is_listed() || other.is_minimized() || other.belongs_to(family)
            })
        })
    })
}

fn close(window: Handle) -> Result<()> {
    if window.has_style(WS_DISABLED) {
        return Err(Error::new(
            ErrorKind::Failed,
            format!("{window} is waiting for an answer to a dialog"),
        )
        .with_remedy("Answer or close the dialog first."));
    }
    // SAFETY: the message carries no pointers.
    unsafe { PostMessageW(Some(window.raw()), WM_CLOSE, WPARAM(0), LPARAM(0)) }
        .map_err(|cause| failed("ask the window to close", cause))
}

/// The window may end up only near `wanted`, as its own limits allow.
fn place(window: Handle, wanted: Rect) -> Result<()> {
    if !is_possible_window(wanted) {
        return Err(Error::new(ErrorKind::Failed, "no window can have these bounds").with_remedy(
            "Give a position within 32767 of the origin, and a size from 1 to 32767.",
        ));
    }
    restore(window)?;
    let before = window.rect();
    // On reaching a monitor of another scale, a window resizes itself and its borders.
    for _ in 0..2 {
        position(
            window,
            None,
            with_borders(wanted, window.rect(), window.outer_rect()),
            SWP_NOZORDER,
        )?;
        waiting::until(MOVE_TIME, || window.rect() == wanted);
        window.answers_within(PATIENCE);
        if window.rect() == wanted {
            break;
        }
    }
    confirm(window, "moved or resized", || {
        let now = window.rect();
        let size_error = now.w.abs_diff(wanted.w).max(now.h.abs_diff(wanted.h));
        now != before || (now.x, now.y) == (wanted.x, wanted.y) && size_error < SIZE_TOLERANCE
    })
}

fn flash(window: Handle, is_wanted: bool) -> Result<()> {
    waiting::aside(&window.to_string(), move || {
        let request = FLASHWINFO {
            cbSize: size_of::<FLASHWINFO>() as u32,
            hwnd: window.raw(),
            dwFlags: if is_wanted {
                FLASHW_TRAY | FLASHW_TIMERNOFG
            } else {
                FLASHW_STOP
            },
            ..Default::default()
        };
        // SAFETY: the structure is a local that states its size. The answer is the earlier state, not success.
        _ = unsafe { FlashWindowEx(&raw const request) };
        Ok(())
    })
}

fn confirm(window: Handle, outcome: &str, holds: impl Fn() -> bool) -> Result<()> {
    let is_done = waiting::until(PATIENCE, holds);
    // A window takes on its new state before it has moved to match.
    window.answers_within(PATIENCE);
    Handle::of(window.id())?;
    if is_done {
        return Ok(());
    }
    Err(Error::new(ErrorKind::Failed, format!("{window} was not {outcome}"))
        .with_remedy("The application does not allow it for this window."))
}
