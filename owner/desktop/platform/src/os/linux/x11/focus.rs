//! Who has the keyboard, and handing it to a window.

use std::time::Duration;

use x11rb::protocol::xproto::{
    ConfigureWindowAux, ConnectionExt, EventMask, GrabMode, GrabStatus, InputFocus, MapState,
    StackMode, Window,
};
use x11rb::{CURRENT_TIME, NONE};

use super::display::Display;
use super::errors::unless_gone;
use super::manager::FROM_PAGER;
use super::{manager, tree};
use crate::{Error, ErrorKind, Result};

const FOCUS_TIMEOUT: Duration = Duration::from_secs(3);
const ANIMATION_TIMEOUT: Duration = Duration::from_secs(1);
const ALL_WORKSPACES: u32 = u32::MAX;

/// Asks the server, since the window manager's `_NET_ACTIVE_WINDOW` trails behind it.
pub fn focused(display: &Display) -> Result<Option<Window>> {
    let mut window = display.connection.get_input_focus()?.reply()?.focus;
    if window == u32::from(InputFocus::POINTER_ROOT) || window == display.root {
        window = display.connection.query_pointer(display.root)?.reply()?.child;
        return if window == NONE {
            Ok(None)
        } else {
            unless_gone(tree::client_within(display, window))
        };
    }
    if window == NONE || manager::own_window(display)? == Some(window) {
        return Ok(None);
    }
    unless_gone(tree::client_around(display, window))
}

pub fn activate(display: &Display, window: Window) -> Result<()> {
    display.subscribe(window, EventMask::FOCUS_CHANGE | EventMask::STRUCTURE_NOTIFY)?;
    display.subscribe(display.root, EventMask::PROPERTY_CHANGE | EventMask::SUBSTRUCTURE_NOTIFY)?;
    let was_hidden = !is_viewable(display, window)?;

    if manager::supports(display, display.atoms._NET_ACTIVE_WINDOW)? {
        show_workspace_of(display, window)?;
        manager::request(
            display,
            window,
            display.atoms._NET_ACTIVE_WINDOW,
            [FROM_PAGER, CURRENT_TIME, 0, 0, 0],
        )?;
        // A window that has the focus already gives no other sign of having been raised.
        manager::catch_up(display)?;
    } else {
        display.connection.map_window(window)?;
        display
            .connection
            .configure_window(window, &ConfigureWindowAux::new().stack_mode(StackMode::ABOVE))?;
        if display.await_condition(FOCUS_TIMEOUT, || is_viewable(display, window))? {
            display
                .connection
                .set_input_focus(InputFocus::POINTER_ROOT, window, CURRENT_TIME)?
                .check()?;
        }
    }

    if !display
        .await_condition(FOCUS_TIMEOUT, || tree::belongs_to(display, focused(display)?, window))?
    {
        return Err(Error::new(
            ErrorKind::FocusLost,
            format!("window {window} would not take the focus"),
        )
        .with_remedy("Take a screenshot to see whether a dialog or a screen lock is in the way."));
    }
    if was_hidden {
        await_unfolded(display, window)?;
    }
    Ok(())
}

/// The caller has subscribed to the structure of the root's children.
pub fn await_unfolded(display: &Display, window: Window) -> Result<()> {
    display
        .await_condition(ANIMATION_TIMEOUT, || is_unfolded(display, window))
        .map(drop)
}

/// X does not say who holds a keyboard grab, so one counts as the window's own only while its application
/// shows a popup.
pub fn is_shut_out(display: &Display, window: Window) -> Result<bool> {
    // Grabbing for a hidden window always fails, so it disturbs nobody, and the refusal tells the reason.
    let probe = display.connection.grab_keyboard(
        false,
        display.scratch,
        CURRENT_TIME,
        GrabMode::ASYNC,
        GrabMode::ASYNC,
    );
    if probe?.reply()?.status != GrabStatus::ALREADY_GRABBED {
        return Ok(false);
    }
    let top_popup = tree::viewable(display)?
        .into_iter()
        .rfind(|(_, attributes)| attributes.override_redirect);
    Ok(!top_popup.is_some_and(|(popup, _)| tree::same_application(display, popup, window)))
}

/// Some window managers will not activate a window on another workspace.
fn show_workspace_of(display: &Display, window: Window) -> Result<()> {
    let current = display.list_property(display.root, display.atoms._NET_CURRENT_DESKTOP)?;
    match display.list_property(window, display.atoms._NET_WM_DESKTOP)?[..] {
        [workspace] if workspace != ALL_WORKSPACES && current != [workspace] => {
            let arguments = [workspace, CURRENT_TIME, 0, 0, 0];
            manager::request(display, display.root, display.atoms._NET_CURRENT_DESKTOP, arguments)
        }
        _ => Ok(()),
    }
}

pub fn is_viewable(display: &Display, window: Window) -> Result<bool> {
    Ok(display.connection.get_window_attributes(window)?.reply()?.map_state == MapState::VIEWABLE)
}

/// A window manager may animate a restored window's frame, and clicks miss until it has its full size.
fn is_unfolded(display: &Display, window: Window) -> Result<bool> {
    let extents = display.list_property(window, display.atoms._NET_FRAME_EXTENTS)?;
    let (Some(frame), &[left, right, top, bottom]) =
        (tree::parent(display, window)?, extents.as_slice())
    else {
        return Ok(true);
    };
    let inner = display.connection.get_geometry(window)?.reply()?;
    let outer = display.connection.get_geometry(frame)?.reply()?;
    let spans = |outer: u16, inner: u16, before: u32, after: u32| {
        u64::from(outer) >= u64::from(inner) + u64::from(before) + u64::from(after)
    };
    Ok(spans(outer.width, inner.width, left, right)
        && spans(outer.height, inner.height, top, bottom))
}
