//! One connection to an X server, with the small steps that the rest of the adapter is made of.

use std::time::{Duration, Instant};

use rustix::event::PollFlags;
use x11rb::connection::{Connection, RequestConnection};
use x11rb::cookie::Cookie;
use x11rb::errors::ConnectionError;
use x11rb::protocol::Event;
use x11rb::protocol::xproto::{
    Atom, AtomEnum, ChangeWindowAttributesAux, ConnectionExt, CreateWindowAux, EventMask,
    GetPropertyReply, Screen, Window, WindowClass,
};
use x11rb::rust_connection::RustConnection;

use super::socket::{self, Address, Socket};
use crate::os::linux::no_display;
use crate::{Error, ErrorKind, Result};

/// In units of four bytes.
const MAX_LIST_LENGTH: u32 = 1 << 16;

x11rb::atom_manager! {
    pub Atoms: AtomsCookie {
        CLIPBOARD,
        COMPOUND_TEXT,
        IMAGE_PNG: b"image/png",
        INCR,
        TARGETS,
        TEXT_PLAIN: b"text/plain",
        TEXT_PLAIN_UTF8: b"text/plain;charset=utf-8",
        TIMESTAMP,
        UTF8_STRING,
        WM_CHANGE_STATE,
        WM_DELETE_WINDOW,
        WM_PROTOCOLS,
        WM_STATE,
        _NET_ACTIVE_WINDOW,
        _NET_CLIENT_LIST_STACKING,
        _NET_CURRENT_DESKTOP,
        _NET_FRAME_EXTENTS,
        _NET_MOVERESIZE_WINDOW,
        _NET_REQUEST_FRAME_EXTENTS,
        _NET_RESTACK_WINDOW,
        _NET_SUPPORTED,
        _NET_SUPPORTING_WM_CHECK,
        _NET_WM_DESKTOP,
        _NET_WM_ICON,
        _NET_WM_ICON_NAME,
        _NET_WM_NAME,
        _NET_WM_PID,
        _NET_WM_PING,
        _NET_WM_STATE,
        _NET_WM_STATE_BELOW,
        _NET_WM_STATE_DEMANDS_ATTENTION,
        _NET_WM_STATE_FULLSCREEN,
        _NET_WM_STATE_HIDDEN,
        _NET_WM_STATE_MAXIMIZED_HORZ,
        _NET_WM_STATE_MAXIMIZED_VERT,
        _NET_WM_VISIBLE_NAME,
        _NET_WM_WINDOW_TYPE,
        _NET_WM_WINDOW_TYPE_DESKTOP,
    }
}

pub type Pending<'a, Reply> = Cookie<'a, RustConnection<Socket>, Reply>;

pub struct Display {
    pub connection: RustConnection<Socket>,
    /// As it was on connecting: its size may have changed since.
    pub screen: Screen,
    pub root: Window,
    /// A window of ours that is never shown, for requests that need one.
    pub scratch: Window,
    pub atoms: Atoms,
}

impl Display {
    pub fn open(address: &Address) -> Result<Self> {
        let cannot_open = |why: String| {
            no_display(format!("cannot open X display {}: {}", address.name, why.trim()))
        };
        let (connection, number) =
            socket::connect(address).map_err(|error| cannot_open(error.to_string()))?;
        let screen = connection.setup().roots.get(number).cloned();
        let screen = screen.ok_or_else(|| cannot_open("it has no such screen".into()))?;
        let (root, scratch) = (screen.root, connection.generate_id()?);
        let attributes = CreateWindowAux::new().event_mask(EventMask::PROPERTY_CHANGE);
        connection.create_window(
            0,
            scratch,
            root,
            0,
            0,
            1,
            1,
            0,
            WindowClass::INPUT_OUTPUT,
            0,
            &attributes,
        )?;
        let atoms = Atoms::new(&connection)?.reply()?;
        Ok(Self { connection, screen, root, scratch, atoms })
    }

    /// Also discards the events that the server sends unasked, which would otherwise pile up.
    pub fn is_alive(&self) -> bool {
        loop {
            match self.connection.poll_for_event() {
                Ok(Some(_)) => {}
                outcome => return outcome.is_ok(),
            }
        }
    }

    /// Returns once the server has carried out every request so far.
    pub fn sync(&self) -> Result<()> {
        self.connection.get_input_focus()?.reply()?;
        Ok(())
    }

    pub fn has(&self, extension: &'static str) -> Result<bool> {
        Ok(self.connection.extension_information(extension)?.is_some())
    }

    pub fn require(&self, extension: &'static str) -> Result<()> {
        if self.has(extension)? {
            return Ok(());
        }
        Err(Error::new(
            ErrorKind::Unsupported,
            format!("the X server lacks the {extension} extension"),
        )
        .with_remedy("Enable it in the X server, or run `adom-bridge --virtual-display`."))
    }

    pub fn ask_property(
        &self,
        window: Window,
        name: impl Into<Atom>,
        max_length: u32,
    ) -> Result<Pending<'_, GetPropertyReply>> {
        Ok(self.connection.get_property(
            false,
            window,
            name.into(),
            AtomEnum::ANY,
            0,
            max_length,
        )?)
    }

    /// A property that lists windows, atoms or numbers. Empty if it is not set.
    pub fn list_property(&self, window: Window, name: impl Into<Atom>) -> Result<Vec<u32>> {
        let property = self.ask_property(window, name, MAX_LIST_LENGTH)?.reply()?;
        Ok(property.value32().into_iter().flatten().collect())
    }

    pub fn subscribe(&self, window: Window, events: EventMask) -> Result<()> {
        let attributes = ChangeWindowAttributesAux::new().event_mask(events);
        Ok(self
            .connection
            .change_window_attributes(window, &attributes)?
            .check()?)
    }

    /// Whether an event that `wanted` accepts came in time. Earlier events are discarded.
    pub fn await_event(
        &self,
        timeout: Duration,
        mut wanted: impl FnMut(&Event) -> Result<bool>,
    ) -> Result<bool> {
        let deadline = Instant::now() + timeout;
        while Instant::now() < deadline {
            self.connection.flush()?;
            match self.connection.poll_for_event()? {
                Some(event) if wanted(&event)? => return Ok(true),
                Some(_) => {}
                None => {
                    _ = self
                        .connection
                        .stream()
                        .wait(PollFlags::IN, deadline)
                        .map_err(ConnectionError::from)?
                }
            }
        }
        Ok(false)
    }

    /// Whether `holds` came true in time. It is asked at once, and again after each event.
    pub fn await_condition(
        &self,
        timeout: Duration,
        holds: impl Fn() -> Result<bool>,
    ) -> Result<bool> {
        Ok(holds()? || self.await_event(timeout, |_| holds())? || holds()?)
    }
}
