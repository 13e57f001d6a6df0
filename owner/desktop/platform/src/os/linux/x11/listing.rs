//! Lists windows, and describes each by its title, application, place and state.

use x11rb::NONE;
use x11rb::protocol::xproto::{
    self, AtomEnum, ConnectionExt, GetGeometryReply, GetPropertyReply, TranslateCoordinatesReply,
};

use super::atoms::Atoms;
use super::display::{Display, PendingReply, list_items};
use super::errors::unless_gone;
use super::{focus, tree, window_manager};
use crate::{Rect, Result, Window, WindowId};

/// How much of a title or other property is read, in units of four bytes.
const MAX_PROPERTY_WORDS: u32 = 1024;

/// Describes the applications' windows, topmost first.
pub fn list(display: &Display) -> Result<Vec<Window>> {
    let mut windows = bottom_to_top(display)?;
    windows.reverse();
    describe_all(display, &windows)
}

/// Describes a window's popups and dialogs, bottom first.
pub fn popups(display: &Display, owner: xproto::Window) -> Result<Vec<Window>> {
    let windows = tree::popups(display, owner)?;
    let mut popups = describe_all(display, &windows)?;
    // Toolkits keep windows of a single pixel for their own purposes.
    popups.retain(|popup| popup.rect.w > 1 && popup.rect.h > 1);
    Ok(popups)
}

/// Describes one window.
pub fn describe(display: &Display, window: xproto::Window) -> Result<Window> {
    let query = WindowQuery::send(display, window)?;
    let focused = focus::focused(display)?;
    query.read(&display.atoms, focused)
}

/// Returns the ids of the applications' windows in their stacking order.
pub fn bottom_to_top(display: &Display) -> Result<Vec<xproto::Window>> {
    let stacking_list = display.atoms._NET_CLIENT_LIST_STACKING;
    if window_manager::supports(display, stacking_list)? {
        return display.list_property(display.root, stacking_list);
    }

    // With no list from a window manager, the tree is searched. X11 calls an application's window a
    // client, and marks menus and tooltips as "override-redirect".
    let mut clients = Vec::new();
    for top_level in tree::visible_top_levels(display)? {
        if top_level.is_override_redirect || !top_level.is_drawable {
            continue;
        }
        if let Some(client) = unless_gone(tree::client_within(display, top_level.window))? {
            clients.push(client);
        }
    }
    Ok(clients)
}

/// Describes the windows in order, leaving out those that have closed.
pub fn describe_all(display: &Display, windows: &[xproto::Window]) -> Result<Vec<Window>> {
    let focused = focus::focused(display)?;

    // All requests are sent before any reply is read, so that they share one round trip.
    let mut queries = Vec::new();
    for &window in windows {
        queries.push(WindowQuery::send(display, window)?);
    }

    let mut described = Vec::new();
    for query in queries {
        if let Some(window) = unless_gone(query.read(&display.atoms, focused))? {
            described.push(window);
        }
    }
    Ok(described)
}

/// The requests that describe one window, whose replies have not been read yet.
struct WindowQuery<'a> {
    window: xproto::Window,
    size: PendingReply<'a, GetGeometryReply>,
    /// Where the window's own corner, (0, 0), lies on the screen.
    origin: PendingReply<'a, TranslateCoordinatesReply>,
    /// The title in UTF-8, which old applications do not set.
    title: PendingReply<'a, GetPropertyReply>,
    /// The title in an encoding of the application's choice.
    legacy_title: PendingReply<'a, GetPropertyReply>,
    /// The title as the window manager shows it.
    visible_title: PendingReply<'a, GetPropertyReply>,
    class: PendingReply<'a, GetPropertyReply>,
    pid: PendingReply<'a, GetPropertyReply>,
    states: PendingReply<'a, GetPropertyReply>,
}

impl<'a> WindowQuery<'a> {
    fn send(display: &'a Display, window: xproto::Window) -> Result<Self> {
        let request = |name| display.request_property(window, name, MAX_PROPERTY_WORDS);
        Ok(Self {
            window,
            size: display.connection.get_geometry(window)?,
            origin: display.connection.translate_coordinates(window, display.root, 0, 0)?,
            title: request(display.atoms._NET_WM_NAME)?,
            legacy_title: request(AtomEnum::WM_NAME.into())?,
            visible_title: request(display.atoms._NET_WM_VISIBLE_NAME)?,
            class: request(AtomEnum::WM_CLASS.into())?,
            pid: request(display.atoms._NET_WM_PID)?,
            states: request(display.atoms._NET_WM_STATE)?,
        })
    }

    fn read(self, atoms: &Atoms, focused: Option<xproto::Window>) -> Result<Window> {
        let size = self.size.reply()?;
        let origin = self.origin.reply()?;
        let rect = Rect {
            x: origin.dst_x.into(),
            y: origin.dst_y.into(),
            w: size.width.into(),
            h: size.height.into(),
        };

        let title = self.title.reply()?;
        let legacy_title = self.legacy_title.reply()?;
        let visible_title = self.visible_title.reply()?;
        // A property that is not set has no type.
        let has_title = title.type_ != NONE;
        let has_visible_title = visible_title.type_ != NONE;
        let is_legacy_title_iso_2022 = legacy_title.type_ == atoms.COMPOUND_TEXT;
        let best_title = if has_title {
            title
        } else if is_legacy_title_iso_2022 && has_visible_title {
            // We cannot decode ISO 2022, but the window manager has done so for the title bar.
            visible_title
        } else {
            legacy_title
        };

        // The property holds the name of the running program and then the name of its application.
        // Each ends in a NUL.
        let class_names = decode_text(&self.class.reply()?, atoms);
        let class = class_names.split_terminator('\0').next_back();
        let pids = list_items(&self.pid.reply()?);
        let states = list_items(&self.states.reply()?);

        Ok(Window {
            id: WindowId(self.window.into()),
            title: decode_text(&best_title, atoms).trim_end_matches('\0').into(),
            app: class.unwrap_or_default().into(),
            class: class.map(str::to_owned),
            pid: pids.first().copied(),
            rect,
            focused: focused == Some(self.window),
            minimized: states.contains(&atoms._NET_WM_STATE_HIDDEN),
        })
    }
}

/// Decodes a property as UTF-8 or else Latin-1. An ellipsis marks text that was too long to read.
fn decode_text(property: &GetPropertyReply, atoms: &Atoms) -> String {
    let mut text: String = if property.type_ == atoms.UTF8_STRING {
        String::from_utf8_lossy(&property.value).into()
    } else {
        property.value.iter().copied().map(char::from).collect()
    };
    if property.bytes_after > 0 {
        text.push('…');
    }
    text
}
