//! The window list.

use x11rb::NONE;
use x11rb::protocol::xproto::{
    self, AtomEnum, ConnectionExt, GetGeometryReply, GetPropertyReply, TranslateCoordinatesReply,
    WindowClass,
};

use super::display::{Atoms, Display, Pending};
use super::errors::unless_gone;
use super::{focus, manager, portable, tree};
use crate::{Rect, Result, Window};

/// In units of four bytes.
const MAX_PROPERTY_LENGTH: u32 = 1024;

pub fn list(display: &Display) -> Result<Vec<Window>> {
    describe_all(display, bottom_to_top(display)?.into_iter().rev())
}

pub fn describe(display: &Display, window: xproto::Window) -> Result<Window> {
    Inquiry::send(display, window)?.read(&display.atoms, focus::focused(display)?)
}

/// Bottom first.
pub fn popups(display: &Display, owner: xproto::Window) -> Result<Vec<Window>> {
    let mut popups = describe_all(display, tree::popups(display, owner)?.into_iter())?;
    // Toolkits keep windows of a single pixel for their own purposes.
    popups.retain(|popup| popup.rect.w > 1 && popup.rect.h > 1);
    Ok(popups)
}

/// Leaves out those that have vanished.
fn describe_all(
    display: &Display,
    windows: impl Iterator<Item = xproto::Window>,
) -> Result<Vec<Window>> {
    let focused = focus::focused(display)?;
    // Every question is sent before any answer is read: one round trip, however many windows.
    let inquiries = windows.map(|window| Inquiry::send(display, window));
    let inquiries: Vec<_> = inquiries.collect::<Result<_>>()?;
    inquiries
        .into_iter()
        .filter_map(|inquiry| unless_gone(inquiry.read(&display.atoms, focused)).transpose())
        .collect()
}

pub fn bottom_to_top(display: &Display) -> Result<Vec<xproto::Window>> {
    if manager::supports(display, display.atoms._NET_CLIENT_LIST_STACKING)? {
        return display.list_property(display.root, display.atoms._NET_CLIENT_LIST_STACKING);
    }
    tree::viewable(display)?
        .into_iter()
        .filter(|(_, attributes)| {
            !attributes.override_redirect && attributes.class == WindowClass::INPUT_OUTPUT
        })
        .filter_map(|(window, _)| unless_gone(tree::client_within(display, window)).transpose())
        .collect()
}

struct Inquiry<'a> {
    window: xproto::Window,
    size: Pending<'a, GetGeometryReply>,
    origin: Pending<'a, TranslateCoordinatesReply>,
    name: Pending<'a, GetPropertyReply>,
    legacy_name: Pending<'a, GetPropertyReply>,
    shown_name: Pending<'a, GetPropertyReply>,
    class: Pending<'a, GetPropertyReply>,
    pid: Pending<'a, GetPropertyReply>,
    state: Pending<'a, GetPropertyReply>,
}

impl<'a> Inquiry<'a> {
    fn send(display: &'a Display, window: xproto::Window) -> Result<Self> {
        let property = |name| display.ask_property(window, name, MAX_PROPERTY_LENGTH);
        Ok(Self {
            window,
            size: display.connection.get_geometry(window)?,
            origin: display.connection.translate_coordinates(window, display.root, 0, 0)?,
            name: property(display.atoms._NET_WM_NAME)?,
            legacy_name: property(AtomEnum::WM_NAME.into())?,
            shown_name: property(display.atoms._NET_WM_VISIBLE_NAME)?,
            class: property(AtomEnum::WM_CLASS.into())?,
            pid: property(display.atoms._NET_WM_PID)?,
            state: property(display.atoms._NET_WM_STATE)?,
        })
    }

    fn read(self, atoms: &Atoms, focused: Option<xproto::Window>) -> Result<Window> {
        let (size, origin) = (self.size.reply()?, self.origin.reply()?);
        let (name, legacy_name) = (self.name.reply()?, self.legacy_name.reply()?);
        let shown_name = self.shown_name.reply()?;
        let title = if name.type_ != NONE {
            name
        } else if legacy_name.type_ == atoms.COMPOUND_TEXT && shown_name.type_ != NONE {
            // The window manager has already decoded this ISO 2022 text for the title bar.
            shown_name
        } else {
            legacy_name
        };
        // The instance's name, then the application's.
        let class = decode(&self.class.reply()?, atoms);
        let class = class.split_terminator('\0').next_back();
        let (pid, state) = (self.pid.reply()?, self.state.reply()?);
        Ok(Window {
            id: portable(self.window),
            title: decode(&title, atoms).trim_end_matches('\0').into(),
            app: class.unwrap_or_default().into(),
            class: class.map(str::to_owned),
            pid: pid.value32().into_iter().flatten().next(),
            rect: Rect {
                x: origin.dst_x.into(),
                y: origin.dst_y.into(),
                w: size.width.into(),
                h: size.height.into(),
            },
            focused: focused == Some(self.window),
            minimized: state
                .value32()
                .into_iter()
                .flatten()
                .any(|flag| flag == atoms._NET_WM_STATE_HIDDEN),
        })
    }
}

/// An ellipsis marks a text that was cut.
fn decode(property: &GetPropertyReply, atoms: &Atoms) -> String {
    let text: String = if property.type_ == atoms.UTF8_STRING {
        String::from_utf8_lossy(&property.value).into()
    } else {
        property.value.iter().copied().map(char::from).collect()
    };
    if property.bytes_after > 0 { text + "…" } else { text }
}
