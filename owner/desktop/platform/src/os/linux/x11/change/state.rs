//! Maximizes, minimizes, restores and closes a window, and has it ask for attention.
//!
//! [`Target`] is the window with its connection. A request to the window manager has five numbers
//! as its arguments, and the unused ones are 0. The argument [`SOURCE_PAGER`] says that the request
//! is made on the user's behalf, like a request from a taskbar.

use x11rb::protocol::xproto::{Atom, ConnectionExt};
use x11rb::{CURRENT_TIME, NONE};

use super::target::Target;
use crate::os::linux::x11::errors::unless_gone;
use crate::os::linux::x11::focus;
use crate::os::linux::x11::window_manager::{self, SOURCE_PAGER};
use crate::{Error, ErrorKind, Result};

/// The value by which `WM_CHANGE_STATE` asks for a window to be minimized.
const ICONIC_STATE: u32 = 3;

/// What a `_NET_WM_STATE` request does with the states that it names.
#[derive(Clone, Copy)]
enum StateAction {
    Remove = 0,
    Add = 1,
}

/// The two states that one request can name. The second may be `NONE`.
type StatePair = [Atom; 2];

/// Makes the window fill its monitor.
pub fn maximize(target: Target) -> Result<()> {
    let [horizontally, vertically] = maximized_states(target);
    require_states_supported(target, "maximize a window")?;
    request_states(target, StateAction::Add, [horizontally, vertically])?;
    target.confirm("maximized", || {
        Ok(target.has_state(horizontally)? && target.has_state(vertically)?)
    })
}

/// Makes the window neither full-screen nor maximized.
pub fn unmaximize(target: Target) -> Result<()> {
    // Leaving full screen comes first, because it may bring an earlier maximized state back.
    remove_states(target, [target.display.atoms._NET_WM_STATE_FULLSCREEN, NONE])?;
    remove_states(target, maximized_states(target))
}

/// Minimizes the window.
pub fn minimize(target: Target) -> Result<()> {
    require_states_supported(target, "minimize a window")?;
    target.request(target.display.atoms.WM_CHANGE_STATE, [ICONIC_STATE, 0, 0, 0, 0])?;
    target.confirm("minimized", || is_minimized(target))
}

/// Brings the window back if it is minimized, and leaves the focus where it was.
pub fn show(target: Target) -> Result<()> {
    let Target { display, window } = target;
    if !is_minimized(target)? {
        return Ok(());
    }
    let previously_focused = focus::focused(display)?;

    // Not every window manager honours this request, but those that do leave the focus alone.
    request_states(target, StateAction::Remove, [display.atoms._NET_WM_STATE_HIDDEN, NONE])?;
    if is_minimized(target)? {
        // The request was ignored. Mapping is X11's basic way of showing a window.
        display.connection.map_window(window)?.check()?;
        window_manager::catch_up(display)?;
    }
    target.confirm("shown", || Ok(!is_minimized(target)?))?;
    focus::await_restore_animation(display, window)?;

    // If showing the window gave it the focus after all, the focus is handed back.
    if let Some(previous) = previously_focused
        && target.is_focused()?
    {
        unless_gone(focus::activate(display, previous))?;
    }
    Ok(())
}

/// Asks the application to close the window, without waiting for that.
///
/// The window manager is not asked, because it would kill an application that does not take
/// requests to close.
pub fn close(Target { display, window }: Target) -> Result<()> {
    let delete_window = display.atoms.WM_DELETE_WINDOW;
    if !display.supports_protocol(window, delete_window)? {
        let message = format!("window {window} takes no requests to close");
        return Err(Error::new(ErrorKind::Unsupported, message)
            .with_remedy("Quit the application by its own means, or end its process."));
    }
    display.send_protocol_message(window, [delete_window, CURRENT_TIME, 0, 0, 0])
}

/// Has the taskbar mark the window as wanting the owner's attention.
pub fn demand_attention(target: Target) -> Result<()> {
    request_attention(target, StateAction::Add)?;
    // Window managers do not mark the focused window, which has the attention already.
    target.confirm("marked", || Ok(is_demanding_attention(target)? || target.is_focused()?))
}

/// Takes back [`demand_attention`].
pub fn stop_demanding_attention(target: Target) -> Result<()> {
    request_attention(target, StateAction::Remove)?;
    // As in `demand_attention`, the mark of a focused window does not matter.
    target.confirm("unmarked", || {
        let is_unmarked = !is_demanding_attention(target)?;
        Ok(is_unmarked || target.is_focused()?)
    })
}

fn request_attention(target: Target, action: StateAction) -> Result<()> {
    require_states_supported(target, "draw attention to a window")?;
    request_states(target, action, [target.display.atoms._NET_WM_STATE_DEMANDS_ATTENTION, NONE])
}

fn is_demanding_attention(target: Target) -> Result<bool> {
    target.has_state(target.display.atoms._NET_WM_STATE_DEMANDS_ATTENTION)
}

fn is_minimized(target: Target) -> Result<bool> {
    target.has_state(target.display.atoms._NET_WM_STATE_HIDDEN)
}

fn maximized_states(target: Target) -> StatePair {
    let atoms = &target.display.atoms;
    [atoms._NET_WM_STATE_MAXIMIZED_HORZ, atoms._NET_WM_STATE_MAXIMIZED_VERT]
}

/// Removes both states from the window, if it has either.
fn remove_states(target: Target, [first, second]: StatePair) -> Result<()> {
    let has_neither = || Ok(!target.has_state(first)? && !target.has_state(second)?);
    if has_neither()? {
        return Ok(());
    }
    request_states(target, StateAction::Remove, [first, second])?;
    target.confirm("restored", has_neither)
}

fn request_states(target: Target, action: StateAction, [first, second]: StatePair) -> Result<()> {
    let arguments = [action as u32, first, second, SOURCE_PAGER, 0];
    target.request(target.display.atoms._NET_WM_STATE, arguments)
}

/// Fails unless a window manager keeps windows' states. The error names `action` as impossible.
fn require_states_supported(target: Target, action: &str) -> Result<()> {
    if window_manager::supports(target.display, target.display.atoms._NET_WM_STATE)? {
        return Ok(());
    }
    Err(Error::unsupported(action))
}
