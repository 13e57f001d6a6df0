//! Finds out which window has the keyboard, and gives the keyboard to a window.

use std::time::Duration;

use x11rb::protocol::xproto::{
    ConfigureWindowAux, ConnectionExt, EventMask, GrabMode, GrabStatus, InputFocus, StackMode,
    Window,
};
use x11rb::{CURRENT_TIME, NONE};

use super::display::Display;
use super::errors::unless_gone;
use super::tree;
use super::window_manager::{self, SOURCE_PAGER};
use crate::{Error, ErrorKind, Result};

const FOCUS_TIMEOUT: Duration = Duration::from_secs(3);
const ANIMATION_TIMEOUT: Duration = Duration::from_secs(1);
/// The workspace of a window that is shown on every workspace.
const ALL_WORKSPACES: u32 = u32::MAX;

/// Returns the application's window that keys would reach, if there is one.
///
/// This asks the server, since the window manager's `_NET_ACTIVE_WINDOW` trails behind it.
pub fn focused(display: &Display) -> Result<Option<Window>> {
    let focus = display.connection.get_input_focus()?.reply()?.focus;

    // With either of these values, keys go to whichever window is under the pointer.
    let follows_pointer = focus == u32::from(InputFocus::POINTER_ROOT) || focus == display.root;
    if follows_pointer {
        return window_under_pointer(display);
    }
    // A window manager parks the focus on its own window when no application has it.
    if focus == NONE || window_manager::own_window(display)? == Some(focus) {
        return Ok(None);
    }
    unless_gone(tree::client_containing(display, focus))
}

/// Restores and raises a window, and returns once it or its dialog has the focus.
pub fn activate(display: &Display, window: Window) -> Result<()> {
    // The waits below check again after each event, so they need these events.
    display.subscribe(window, EventMask::FOCUS_CHANGE | EventMask::STRUCTURE_NOTIFY)?;
    display.subscribe(display.root, EventMask::PROPERTY_CHANGE | EventMask::SUBSTRUCTURE_NOTIFY)?;
    let was_hidden = !tree::is_viewable(display, window)?;

    if window_manager::supports(display, display.atoms._NET_ACTIVE_WINDOW)? {
        activate_through_window_manager(display, window)?;
    } else {
        activate_directly(display, window)?;
    }

    let got_focus = display.await_condition(FOCUS_TIMEOUT, || {
        let focused = focused(display)?;
        tree::belongs_to(display, focused, window)
    })?;
    if !got_focus {
        let message = format!("window {window} would not take the focus");
        return Err(Error::new(ErrorKind::FocusLost, message).with_remedy(
            "Take a screenshot to see whether a dialog or a screen lock is in the way.",
        ));
    }

    if was_hidden {
        await_restore_animation(display, window)?;
    }
    Ok(())
}

/// Waits briefly for the frame of a window that was minimized to reach its full size.
///
/// A window manager may animate that, and clicks miss until it is over. The caller must have
/// subscribed to the root window's `SUBSTRUCTURE_NOTIFY` events.
pub fn await_restore_animation(display: &Display, window: Window) -> Result<()> {
    display.await_condition(ANIMATION_TIMEOUT, || has_full_size_frame(display, window))?;
    Ok(())
}

/// Returns whether something other than a window's own popup has grabbed the keyboard.
///
/// X11 does not say who holds a grab, so a grab counts as the window's own only while the topmost
/// popup belongs to the same application.
pub fn is_keyboard_grabbed_by_another(display: &Display, window: Window) -> Result<bool> {
    if !is_keyboard_grabbed(display)? {
        return Ok(false);
    }
    let top_levels = tree::visible_top_levels(display)?;
    // Menus and tooltips are the windows that are marked "override-redirect".
    match top_levels.iter().rfind(|top_level| top_level.is_override_redirect) {
        Some(popup) => Ok(!tree::is_same_application(display, popup.window, window)),
        None => Ok(true),
    }
}

fn is_keyboard_grabbed(display: &Display) -> Result<bool> {
    // To find out, we try to grab the keyboard for our hidden window. That always fails, so it
    // disturbs nobody. The refusal says whether somebody else holds a grab already.
    let owner_events = false;
    let attempt = display.connection.grab_keyboard(
        owner_events,
        display.hidden_window,
        CURRENT_TIME,
        GrabMode::ASYNC,
        GrabMode::ASYNC,
    )?;
    Ok(attempt.reply()?.status == GrabStatus::ALREADY_GRABBED)
}

fn window_under_pointer(display: &Display) -> Result<Option<Window>> {
    let top_level = display.connection.query_pointer(display.root)?.reply()?.child;
    if top_level == NONE {
        return Ok(None);
    }
    unless_gone(tree::client_within(display, top_level))
}

fn activate_through_window_manager(display: &Display, window: Window) -> Result<()> {
    // Some window managers will not activate a window on another workspace.
    switch_to_workspace_of(display, window)?;

    // `SOURCE_PAGER` marks the request as the user's own, so it is not seen as stealing the focus.
    let arguments = [SOURCE_PAGER, CURRENT_TIME, 0, 0, 0];
    window_manager::request(display, window, display.atoms._NET_ACTIVE_WINDOW, arguments)?;
    // If the window has the focus already, no change of focus will show that it has been raised. So
    // this waits for the window manager.
    window_manager::catch_up(display)
}

/// Shows, raises and focuses a window where no window manager can be asked to.
fn activate_directly(display: &Display, window: Window) -> Result<()> {
    let connection = &display.connection;
    connection.map_window(window)?;
    connection.configure_window(window, &ConfigureWindowAux::new().stack_mode(StackMode::ABOVE))?;

    let is_shown = display.await_condition(FOCUS_TIMEOUT, || tree::is_viewable(display, window))?;
    if is_shown {
        // If the window is later hidden, keys will follow the pointer.
        let revert_to = InputFocus::POINTER_ROOT;
        connection.set_input_focus(revert_to, window, CURRENT_TIME)?.check()?;
    }
    Ok(())
}

fn switch_to_workspace_of(display: &Display, window: Window) -> Result<()> {
    let atoms = &display.atoms;
    let current = display.list_property(display.root, atoms._NET_CURRENT_DESKTOP)?;
    let [workspace] = display.list_property(window, atoms._NET_WM_DESKTOP)?[..] else {
        return Ok(());
    };
    if workspace == ALL_WORKSPACES || current == [workspace] {
        return Ok(());
    }
    let arguments = [workspace, CURRENT_TIME, 0, 0, 0];
    window_manager::request(display, display.root, atoms._NET_CURRENT_DESKTOP, arguments)
}

/// Returns whether the window manager's frame is large enough for a window and its decorations.
///
/// A window with no frame, or with decorations of unknown size, has nothing to wait for and passes.
fn has_full_size_frame(display: &Display, window: Window) -> Result<bool> {
    let decorations = display.list_property(window, display.atoms._NET_FRAME_EXTENTS)?;
    let Some(frame) = tree::parent(display, window)? else { return Ok(true) };
    let [left, right, top, bottom] = decorations[..] else { return Ok(true) };

    let window_size = display.geometry(window)?;
    let frame_size = display.geometry(frame)?;
    let full_width = u64::from(window_size.width) + u64::from(left) + u64::from(right);
    let full_height = u64::from(window_size.height) + u64::from(top) + u64::from(bottom);
    let is_wide_enough = u64::from(frame_size.width) >= full_width;
    let is_tall_enough = u64::from(frame_size.height) >= full_height;
    Ok(is_wide_enough && is_tall_enough)
}
