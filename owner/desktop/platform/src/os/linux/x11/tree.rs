//! Finding applications' windows among the frames, children and popups of the X window tree.

use std::collections::VecDeque;

use x11rb::NONE;
use x11rb::connection::Connection;
use x11rb::protocol::xproto::{
    AtomEnum, ConnectionExt, GetWindowAttributesReply, MapState, Window, WindowClass,
};

use super::display::Display;
use super::errors::unless_gone;
use crate::{Point, Result};

/// Applications set `WM_TRANSIENT_FOR` as they please, so the chain may be a loop.
const MAX_DIALOG_DEPTH: usize = 16;
/// A frame holds a few dozen decorations at most; a larger tree is an application's own.
const MAX_FRAME_PARTS: usize = 128;

pub fn window_at(display: &Display, point: Point) -> Result<Option<Window>> {
    let (Ok(x), Ok(y)) = (point.x.try_into(), point.y.try_into()) else { return Ok(None) };
    match display
        .connection
        .translate_coordinates(display.root, display.root, x, y)?
        .reply()?
        .child
    {
        NONE => Ok(None),
        outermost => unless_gone(client_within(display, outermost)),
    }
}

/// The children of the root that are on show, bottom first.
pub fn viewable(display: &Display) -> Result<Vec<(Window, GetWindowAttributesReply)>> {
    let children = display.connection.query_tree(display.root)?.reply()?.children;
    let asked = children
        .iter()
        .map(|&child| display.connection.get_window_attributes(child));
    let asked: Vec<_> = asked.collect::<Result<_, _>>()?;
    let mut shown = Vec::new();
    for (child, attributes) in children.into_iter().zip(asked) {
        let attributes =
            unless_gone(attributes.reply())?.filter(|a| a.map_state == MapState::VIEWABLE);
        shown.extend(attributes.map(|attributes| (child, attributes)));
    }
    Ok(shown)
}

/// The application's window inside a frame, or the window itself if it frames none.
pub fn client_within(display: &Display, outermost: Window) -> Result<Window> {
    let mut queue = VecDeque::from([outermost]);
    for _ in 0..MAX_FRAME_PARTS {
        let Some(window) = queue.pop_front() else { break };
        if is_managed(display, window)? {
            return Ok(window);
        }
        // Topmost first, since a frame with tabs holds several.
        queue.extend(
            display
                .connection
                .query_tree(window)?
                .reply()?
                .children
                .into_iter()
                .rev(),
        );
    }
    Ok(outermost)
}

/// The application's window that this one is part of.
pub fn client_around(display: &Display, mut window: Window) -> Result<Window> {
    while !is_managed(display, window)? {
        match parent(display, window)? {
            Some(parent) => window = parent,
            None => break,
        }
    }
    Ok(window)
}

/// `None` for a child of the root.
pub fn parent(display: &Display, window: Window) -> Result<Option<Window>> {
    let tree = display.connection.query_tree(window)?.reply()?;
    Ok(Some(tree.parent).filter(|&parent| parent != tree.root && parent != NONE))
}

pub fn belongs_to(display: &Display, window: Option<Window>, owner: Window) -> Result<bool> {
    if window == Some(owner) {
        return Ok(true);
    }
    // A missing owner is an error, where a missing popup is only a no.
    display.connection.get_window_attributes(owner)?.reply()?;
    let Some(window) = window else { return Ok(false) };
    Ok(unless_gone(is_popup_or_dialog(display, window, owner))?.unwrap_or(false))
}

/// The owner's popups and dialogs that are on show, bottom first.
pub fn popups(display: &Display, owner: Window) -> Result<Vec<Window>> {
    display.connection.get_window_attributes(owner)?.reply()?;
    let popup_within = |outermost| -> Result<Option<Window>> {
        let window = client_within(display, outermost)?;
        let is_owners = window != owner && is_popup_or_dialog(display, window, owner)?;
        Ok((is_owners && !names_another_parent(display, window, owner)?).then_some(window))
    };
    viewable(display)?
        .into_iter()
        .filter(|(_, attributes)| attributes.class == WindowClass::INPUT_OUTPUT)
        .filter_map(|(outermost, _)| {
            unless_gone(popup_within(outermost)).map(Option::flatten).transpose()
        })
        .collect()
}

/// An application with several windows may say which of them a menu is for.
fn names_another_parent(display: &Display, popup: Window, owner: Window) -> Result<bool> {
    match display.list_property(popup, AtomEnum::WM_TRANSIENT_FOR)?.first() {
        Some(&parent) => {
            Ok(is_managed(display, parent)? && !belongs_to(display, Some(parent), owner)?)
        }
        None => Ok(false),
    }
}

/// The server gives each connection its own range of ids.
pub fn same_application(display: &Display, one: Window, other: Window) -> bool {
    (one ^ other) & !display.connection.setup().resource_id_mask == 0
}

fn is_popup_or_dialog(display: &Display, mut window: Window, owner: Window) -> Result<bool> {
    if same_application(display, window, owner)
        && display
            .connection
            .get_window_attributes(window)?
            .reply()?
            .override_redirect
    {
        return Ok(true);
    }
    for _ in 0..MAX_DIALOG_DEPTH {
        match display.list_property(window, AtomEnum::WM_TRANSIENT_FOR)?.first() {
            Some(&parent) if parent == owner => return Ok(true),
            Some(&parent) => window = parent,
            None => break,
        }
    }
    Ok(false)
}

fn is_managed(display: &Display, window: Window) -> Result<bool> {
    Ok(display
        .ask_property(window, display.atoms.WM_STATE, 0)?
        .reply()?
        .type_
        != NONE)
}
