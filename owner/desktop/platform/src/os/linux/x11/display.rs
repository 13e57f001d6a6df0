//! One connection to an X server, with the small operations that the rest of the adapter uses.

use std::time::{Duration, Instant};

use x11rb::connection::{Connection, RequestConnection};
use x11rb::cookie::Cookie;
use x11rb::errors::ConnectionError;
use x11rb::protocol::Event;
use x11rb::protocol::xproto::{
    Atom, AtomEnum, ChangeWindowAttributesAux, ClientMessageEvent, ConnectionExt, CreateWindowAux,
    EventMask, GetGeometryReply, GetPropertyReply, GetWindowAttributesReply, PropMode, Screen,
    Window, WindowClass,
};
use x11rb::rust_connection::RustConnection;
use x11rb::wrapper::ConnectionExt as _;
use x11rb::{COPY_DEPTH_FROM_PARENT, COPY_FROM_PARENT};

use super::atoms::Atoms;
use super::socket::{self, Address, Socket};
use crate::os::linux::errors::no_display;
use crate::{Error, ErrorKind, Result};

/// The most items that are read of a property that is a list.
const MAX_LIST_LENGTH: u32 = 1 << 16;
/// The format of a client message whose data is five 32-bit numbers.
pub const FORMAT_32_BITS: u8 = 32;

/// A request that has been sent, and whose reply has not been read.
pub type PendingReply<'a, Reply> = Cookie<'a, RustConnection<Socket>, Reply>;

/// An open connection to an X server.
pub struct Display {
    pub connection: RustConnection<Socket>,
    /// The screen as it was on connecting. Its size may have changed since.
    pub screen: Screen,
    /// The window that covers the whole screen, and is the ancestor of all others.
    pub root: Window,
    /// A window of ours that is never shown, for requests that need one.
    pub hidden_window: Window,
    pub atoms: Atoms,
}

impl Display {
    /// Connects to the server at this address.
    pub fn open(address: &Address) -> Result<Self> {
        let (connection, screen_number) =
            socket::connect(address).map_err(|error| cannot_open(address, &error.to_string()))?;
        let Some(screen) = connection.setup().roots.get(screen_number).cloned() else {
            return Err(cannot_open(address, "it has no such screen"));
        };

        let root = screen.root;
        let hidden_window = create_hidden_window(&connection, root)?;
        let atoms = Atoms::new(&connection)?.reply()?;
        Ok(Self { connection, screen, root, hidden_window, atoms })
    }

    /// Returns whether the connection is still open.
    ///
    /// It also discards the events that the server sends unasked, which would otherwise pile up.
    pub fn is_alive(&self) -> bool {
        loop {
            match self.connection.poll_for_event() {
                Ok(Some(_event)) => {}
                Ok(None) => return true,
                Err(error) => {
                    tracing::debug!(%error, "lost a connection to the X display");
                    return false;
                }
            }
        }
    }

    /// Returns once the server has carried out every request so far.
    pub fn sync(&self) -> Result<()> {
        // Any request that has a reply would do, since the server answers in order.
        self.connection.get_input_focus()?.reply()?;
        Ok(())
    }

    /// Returns whether the server has the extension with this name.
    pub fn has_extension(&self, name: &'static str) -> Result<bool> {
        let information = self.connection.extension_information(name)?;
        Ok(information.is_some())
    }

    /// Fails unless the server has the extension with this name.
    pub fn require_extension(&self, name: &'static str) -> Result<()> {
        if self.has_extension(name)? {
            return Ok(());
        }
        Err(Error::new(ErrorKind::Unsupported, format!("the X server lacks the {name} extension"))
            .with_remedy("Enable it in the X server, or run `adom-bridge --virtual-display`."))
    }

    /// Returns a window's attributes. It fails if the window does not exist.
    pub fn attributes(&self, window: Window) -> Result<GetWindowAttributesReply> {
        Ok(self.connection.get_window_attributes(window)?.reply()?)
    }

    /// Returns a window's size, its border's width and its position within its parent.
    pub fn geometry(&self, window: Window) -> Result<GetGeometryReply> {
        Ok(self.connection.get_geometry(window)?.reply()?)
    }

    /// Returns a window's children, bottom first.
    pub fn children(&self, window: Window) -> Result<Vec<Window>> {
        Ok(self.connection.query_tree(window)?.reply()?.children)
    }

    /// Asks for the start of a property without waiting. `max_words` is in units of four bytes.
    pub fn request_property(
        &self,
        window: Window,
        name: impl Into<Atom>,
        max_words: u32,
    ) -> Result<PendingReply<'_, GetPropertyReply>> {
        let delete = false;
        let offset = 0;
        let name = name.into();
        let pending =
            self.connection
                .get_property(delete, window, name, AtomEnum::ANY, offset, max_words);
        Ok(pending?)
    }

    /// Returns a property that lists windows, atoms or numbers. It is empty if it is not set.
    pub fn list_property(&self, window: Window, name: impl Into<Atom>) -> Result<Vec<u32>> {
        let property = self.request_property(window, name, MAX_LIST_LENGTH)?.reply()?;
        Ok(list_items(&property))
    }

    /// Returns the first item of a property that lists windows, atoms or numbers, if it has any.
    pub fn first_in_property(&self, window: Window, name: impl Into<Atom>) -> Result<Option<u32>> {
        let items = self.list_property(window, name)?;
        Ok(items.first().copied())
    }

    /// Returns whether a property that lists atoms has this one.
    pub fn property_contains(&self, window: Window, name: Atom, item: Atom) -> Result<bool> {
        let items = self.list_property(window, name)?;
        Ok(items.contains(&item))
    }

    /// Replaces a property with bytes of the given type, and returns once the server has done so.
    pub fn set_bytes_property(
        &self,
        window: Window,
        name: impl Into<Atom>,
        value_type: impl Into<Atom>,
        value: &[u8],
    ) -> Result<()> {
        self.connection
            .change_property8(PropMode::REPLACE, window, name, value_type, value)?
            .check()?;
        Ok(())
    }

    /// Returns whether a window's application says that it understands a message of this protocol.
    pub fn supports_protocol(&self, window: Window, protocol: Atom) -> Result<bool> {
        self.property_contains(window, self.atoms.WM_PROTOCOLS, protocol)
    }

    /// Sends a `WM_PROTOCOLS` message to a window's application. `data` begins with the protocol.
    pub fn send_protocol_message(&self, window: Window, data: [u32; 5]) -> Result<()> {
        let message =
            ClientMessageEvent::new(FORMAT_32_BITS, window, self.atoms.WM_PROTOCOLS, data);
        let propagate = false;
        self.connection
            .send_event(propagate, window, EventMask::NO_EVENT, message)?
            .check()?;
        Ok(())
    }

    /// Sets which of a window's events this connection receives.
    pub fn subscribe(&self, window: Window, events: EventMask) -> Result<()> {
        let attributes = ChangeWindowAttributesAux::new().event_mask(events);
        self.connection
            .change_window_attributes(window, &attributes)?
            .check()?;
        Ok(())
    }

    /// Returns the next event, or `None` once the deadline has passed.
    pub fn next_event(&self, deadline: Instant) -> Result<Option<Event>> {
        while Instant::now() < deadline {
            self.connection.flush()?;
            if let Some(event) = self.connection.poll_for_event()? {
                return Ok(Some(event));
            }
            self.connection
                .stream()
                .await_input(deadline)
                .map_err(ConnectionError::from)?;
        }
        Ok(None)
    }

    /// Returns the first wanted event, or `None` if none comes in time. Others are discarded.
    pub fn await_event(
        &self,
        timeout: Duration,
        is_wanted: impl Fn(&Event) -> bool,
    ) -> Result<Option<Event>> {
        let deadline = Instant::now() + timeout;
        while let Some(event) = self.next_event(deadline)? {
            if is_wanted(&event) {
                return Ok(Some(event));
            }
        }
        Ok(None)
    }

    /// Returns whether a condition comes true in time.
    ///
    /// It is checked at once, after each event, and a last time when the time is up.
    pub fn await_condition(
        &self,
        timeout: Duration,
        condition: impl Fn() -> Result<bool>,
    ) -> Result<bool> {
        if condition()? {
            return Ok(true);
        }
        let deadline = Instant::now() + timeout;
        while let Some(_event) = self.next_event(deadline)? {
            if condition()? {
                return Ok(true);
            }
        }
        condition()
    }
}

/// Returns the items of a property that lists windows, atoms or numbers. Any other kind of property
/// gives an empty list.
pub fn list_items(property: &GetPropertyReply) -> Vec<u32> {
    match property.value32() {
        Some(items) => items.collect(),
        None => Vec::new(),
    }
}

/// Creates a window of one pixel, which reports the changes of its properties.
fn create_hidden_window(connection: &RustConnection<Socket>, root: Window) -> Result<Window> {
    let window = connection.generate_id()?;
    connection.create_window(
        COPY_DEPTH_FROM_PARENT,
        window,
        root,
        0, // x
        0, // y
        1, // width
        1, // height
        0, // border width
        WindowClass::INPUT_OUTPUT,
        COPY_FROM_PARENT,
        &CreateWindowAux::new().event_mask(EventMask::PROPERTY_CHANGE),
    )?;
    Ok(window)
}

fn cannot_open(address: &Address, reason: &str) -> Error {
    no_display(format!("cannot open X display {}: {}", address.name, reason.trim()))
}
