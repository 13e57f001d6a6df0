//! Finds applications' windows in X11's tree of windows.
//!
//! A child of the root window is called a top-level window. The window manager wraps each
//! application's window, which X11 calls a client, in a top-level frame with decorations. Menus
//! and tooltips are top-level themselves, and are marked "override-redirect" to keep the window
//! manager away from them. An *owner* here is the window that a popup or dialog belongs to.

use std::collections::VecDeque;

use x11rb::NONE;
use x11rb::connection::Connection;
use x11rb::protocol::xproto::{
    AtomEnum, ConnectionExt, GetWindowAttributesReply, MapState, Window, WindowClass,
};

use super::display::Display;
use super::errors::unless_gone;
use crate::{Point, Result};

/// How far a chain of dialogs is followed. Applications link them as they please, even in a loop.
const MAX_DIALOG_DEPTH: usize = 16;
/// How many of a frame's windows are searched. A frame has a few dozen at most, so a larger tree is
/// an application's own.
const MAX_FRAME_PARTS: usize = 128;

/// A child of the root window that is being shown.
pub struct TopLevel {
    pub window: Window,
    /// Whether the window manager leaves it alone, as it does menus and tooltips.
    pub is_override_redirect: bool,
    /// Whether it has pixels. A window without any only catches input.
    pub is_drawable: bool,
}

/// Returns the client or popup that is topmost at a point of the screen.
pub fn window_at(display: &Display, point: Point) -> Result<Option<Window>> {
    let Ok(x) = i16::try_from(point.x) else { return Ok(None) };
    let Ok(y) = i16::try_from(point.y) else { return Ok(None) };

    // Translating from the root to itself moves nothing, but the reply names the child that is
    // at the point.
    let root = display.root;
    let top_level = display
        .connection
        .translate_coordinates(root, root, x, y)?
        .reply()?
        .child;
    if top_level == NONE {
        return Ok(None);
    }
    unless_gone(client_within(display, top_level))
}

/// Returns the top-level windows that are being shown, bottom first.
pub fn visible_top_levels(display: &Display) -> Result<Vec<TopLevel>> {
    // All requests are sent before any reply is read, so that they share one round trip.
    let mut requests = Vec::new();
    for window in display.children(display.root)? {
        requests.push((window, display.connection.get_window_attributes(window)?));
    }

    let mut top_levels = Vec::new();
    for (window, pending) in requests {
        let Some(attributes) = unless_gone(pending.reply())? else { continue };
        if is_shown(&attributes) {
            top_levels.push(TopLevel {
                window,
                is_override_redirect: attributes.override_redirect,
                is_drawable: attributes.class == WindowClass::INPUT_OUTPUT,
            });
        }
    }
    Ok(top_levels)
}

/// Returns whether a window is being shown, even if others cover it.
pub fn is_viewable(display: &Display, window: Window) -> Result<bool> {
    let attributes = display.attributes(window)?;
    Ok(is_shown(&attributes))
}

/// Returns the client inside a frame, or the top-level window itself if it frames none.
pub fn client_within(display: &Display, top_level: Window) -> Result<Window> {
    let mut queue = VecDeque::from([top_level]);
    for _ in 0..MAX_FRAME_PARTS {
        let Some(window) = queue.pop_front() else { break };
        if is_client(display, window)? {
            return Ok(window);
        }
        // The topmost child goes first, since a frame with tabs holds several clients.
        let children = display.children(window)?;
        queue.extend(children.into_iter().rev());
    }
    Ok(top_level)
}

/// Returns the client that a window is part of, or its top-level window if it is part of none.
pub fn client_containing(display: &Display, mut window: Window) -> Result<Window> {
    while !is_client(display, window)? {
        match parent(display, window)? {
            Some(parent) => window = parent,
            None => break,
        }
    }
    Ok(window)
}

/// Returns a window's parent, or `None` for a top-level window.
pub fn parent(display: &Display, window: Window) -> Result<Option<Window>> {
    let tree = display.connection.query_tree(window)?.reply()?;
    if tree.parent == tree.root || tree.parent == NONE {
        return Ok(None);
    }
    Ok(Some(tree.parent))
}

/// Returns the window that a dialog or popup says it belongs to, if it names any.
pub fn transient_for(display: &Display, window: Window) -> Result<Option<Window>> {
    display.first_in_property(window, AtomEnum::WM_TRANSIENT_FOR)
}

/// Returns whether `window` is `owner` itself or one of its popups or dialogs.
///
/// Fails if `owner` has closed. If `window` has closed, the answer is false.
pub fn belongs_to(display: &Display, window: Option<Window>, owner: Window) -> Result<bool> {
    if window == Some(owner) {
        return Ok(true);
    }
    require_exists(display, owner)?;
    let Some(window) = window else { return Ok(false) };
    let is_owned = unless_gone(is_popup_or_dialog_of(display, window, owner))?;
    Ok(is_owned == Some(true))
}

/// Returns the popups and dialogs that a window is showing, bottom first.
pub fn popups(display: &Display, owner: Window) -> Result<Vec<Window>> {
    require_exists(display, owner)?;
    let mut popups = Vec::new();
    for top_level in visible_top_levels(display)? {
        if !top_level.is_drawable {
            continue;
        }
        let found = unless_gone(popup_within(display, top_level.window, owner))?;
        // The outer `None` means that the window has closed, and the inner `None` means that it is
        // not a popup of `owner`.
        if let Some(Some(popup)) = found {
            popups.push(popup);
        }
    }
    Ok(popups)
}

/// Returns whether one connection created both windows. Each connection has its own range of ids.
pub fn is_same_application(display: &Display, one: Window, other: Window) -> bool {
    let connection_bits = !display.connection.setup().resource_id_mask;
    (one & connection_bits) == (other & connection_bits)
}

/// Returns the window inside `top_level`, or `top_level` itself, if that is a popup or dialog of
/// `owner`.
fn popup_within(display: &Display, top_level: Window, owner: Window) -> Result<Option<Window>> {
    let window = client_within(display, top_level)?;
    if window == owner {
        return Ok(None);
    }
    if !is_popup_or_dialog_of(display, window, owner)? {
        return Ok(None);
    }
    // The check above accepts any menu of the application, even one for another of its windows.
    if names_another_owner(display, window, owner)? {
        return Ok(None);
    }
    Ok(Some(window))
}

/// Returns whether a popup says that it is for a different one of its application's windows.
fn names_another_owner(display: &Display, popup: Window, owner: Window) -> Result<bool> {
    let Some(named) = transient_for(display, popup)? else { return Ok(false) };
    // Only an application's window can be another owner. A popup may name any window, such as
    // another popup.
    if !is_client(display, named)? {
        return Ok(false);
    }
    let is_same_owner = belongs_to(display, Some(named), owner)?;
    Ok(!is_same_owner)
}

fn is_popup_or_dialog_of(display: &Display, window: Window, owner: Window) -> Result<bool> {
    // A menu or tooltip counts for every window of its application.
    if is_same_application(display, window, owner) && display.attributes(window)?.override_redirect
    {
        return Ok(true);
    }

    let mut dialog = window;
    for _ in 0..MAX_DIALOG_DEPTH {
        match transient_for(display, dialog)? {
            Some(parent) if parent == owner => return Ok(true),
            Some(parent) => dialog = parent,
            None => break,
        }
    }
    Ok(false)
}

/// Returns whether this is an application's window. The window manager gives those a `WM_STATE`.
fn is_client(display: &Display, window: Window) -> Result<bool> {
    // Only the property's presence matters, so none of its value is read.
    let max_words = 0;
    let state = display
        .request_property(window, display.atoms.WM_STATE, max_words)?
        .reply()?;
    Ok(state.type_ != NONE)
}

fn is_shown(attributes: &GetWindowAttributesReply) -> bool {
    attributes.map_state == MapState::VIEWABLE
}

fn require_exists(display: &Display, window: Window) -> Result<()> {
    display.attributes(window)?;
    Ok(())
}
