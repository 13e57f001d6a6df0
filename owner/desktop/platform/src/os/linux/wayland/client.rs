//! A connection to the compositor, on which every wait can have a deadline.
//!
//! Connecting is cheap, so most calls make their own connection. They then never see stale state
//! or a compositor that has been replaced.

use std::fmt::Display;
use std::io;
use std::os::unix::net::UnixStream;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use rustix::event::PollFlags;
use wayland_client::backend::WaylandError;
use wayland_client::protocol::wl_registry::{self, WlRegistry};
use wayland_client::protocol::wl_seat::{self, Capability, WlSeat};
use wayland_client::{Connection, Dispatch, EventQueue, Proxy, QueueHandle, WEnum};

use super::events::{Event, Inbox};
use super::timed_io;
use crate::os::linux::errors::no_display;
use crate::os::linux::poll;
use crate::{Error, ErrorKind, Result};

/// How long the compositor, or another program of the desktop, has to answer a request.
pub const REQUEST_TIMEOUT: Duration = Duration::from_secs(5);
const DEFAULT_SOCKET_NAME: &str = "wayland-0";

/// Returns the folder of the session's sockets, which is an empty path if that is not known.
pub fn runtime_folder() -> PathBuf {
    std::env::var_os("XDG_RUNTIME_DIR").unwrap_or_default().into()
}

/// Connects to the socket of the compositor that the environment names.
pub fn open_socket() -> Result<UnixStream> {
    // The name may also be an absolute path, which then replaces the folder.
    let path = match std::env::var_os("WAYLAND_DISPLAY") {
        Some(name) if !name.is_empty() => runtime_folder().join(name),
        _ => runtime_folder().join(DEFAULT_SOCKET_NAME),
    };
    if path.is_relative() {
        let message = "the Wayland compositor cannot be found: XDG_RUNTIME_DIR is not set";
        return Err(no_display(message));
    }
    timed_io::connect(&path, REQUEST_TIMEOUT).map_err(|error| {
        no_display(format!("no Wayland compositor answers at {}: {error}", path.display()))
    })
}

/// An object that the compositor offers to every client, such as a monitor or a protocol.
struct Global {
    id: u32,
    interface: String,
    version: u32,
}

/// One user's set of input devices.
pub struct Seat {
    pub proxy: WlSeat,
    /// The kinds of device that the seat has.
    pub devices: Capability,
}

/// An open connection to the compositor.
pub struct Client {
    connection: Connection,
    queue: EventQueue<Inbox>,
    inbox: Inbox,
    registry: WlRegistry,
    /// What the compositor offered on connecting.
    globals: Vec<Global>,
}

impl Client {
    /// Connects to the compositor, and learns what it offers.
    pub fn connect() -> Result<Self> {
        let connection = Connection::from_socket(open_socket()?).map_err(connection_lost)?;
        let queue = connection.new_event_queue();
        let registry = connection.display().get_registry(&queue.handle(), ());
        let mut client = Self {
            connection,
            queue,
            inbox: Inbox::default(),
            registry,
            globals: Vec::new(),
        };

        for event in client.sync()? {
            let Event::Registry(_, event) = event else { continue };
            if let wl_registry::Event::Global { name, interface, version } = event {
                client.globals.push(Global { id: name, interface, version });
            }
        }
        Ok(client)
    }

    /// Returns the handle that a request needs to create an object on this connection.
    pub fn handle(&self) -> QueueHandle<Inbox> {
        self.queue.handle()
    }

    /// Returns whether the compositor offers the interface `I`.
    pub fn offers<I: Proxy>(&self) -> bool {
        self.globals_of::<I>().next().is_some()
    }

    /// Binds the first global of the interface `I`, at a version of at most `max_version`.
    pub fn bind<I: Proxy + 'static>(&self, max_version: u32) -> Result<I>
    where
        Inbox: Dispatch<I, ()>,
    {
        let Some(global) = self.globals_of::<I>().next() else {
            let protocol = I::interface().name;
            return Err(Error::unsupported(&format!("use the Wayland protocol {protocol}")));
        };
        Ok(self.bind_global(global, max_version))
    }

    /// Binds every global of the interface `I`, at a version of at most `max_version`.
    pub fn bind_all<I: Proxy + 'static>(&self, max_version: u32) -> Vec<I>
    where
        Inbox: Dispatch<I, ()>,
    {
        let mut bound = Vec::new();
        for global in self.globals_of::<I>() {
            bound.push(self.bind_global(global, max_version));
        }
        bound
    }

    /// Binds the first seat, and asks which devices it has.
    pub fn seat(&mut self) -> Result<Seat> {
        let max_version = 1;
        let proxy = self.bind(max_version)?;
        for event in self.sync()? {
            if let Event::Seat(_, wl_seat::Event::Capabilities { capabilities }) = event
                && let WEnum::Value(devices) = capabilities
            {
                return Ok(Seat { proxy, devices });
            }
        }
        Ok(Seat { proxy, devices: Capability::empty() })
    }

    /// Waits until the compositor has handled every request so far, and returns its events.
    pub fn sync(&mut self) -> Result<Vec<Event>> {
        // The compositor answers this request only after all those before it.
        let marker = self.connection.display().sync(&self.handle(), ());
        let deadline = Instant::now() + REQUEST_TIMEOUT;
        let mut events = Vec::new();
        loop {
            match self.next_event(Some(deadline))? {
                Event::Callback(callback, _done) if callback == marker => return Ok(events),
                event => events.push(event),
            }
        }
    }

    /// Sends the queued requests and returns the next event. It fails at the deadline, if any.
    pub fn next_event(&mut self, deadline: Option<Instant>) -> Result<Event> {
        loop {
            self.queue
                .dispatch_pending(&mut self.inbox)
                .map_err(connection_lost)?;
            if let Some(event) = self.inbox.0.pop_front() {
                return Ok(event);
            }
            self.exchange(deadline)?;
        }
    }

    /// Sends as many requests as the socket takes. Then waits for the socket to be ready, and reads
    /// any events that have arrived.
    fn exchange(&self, deadline: Option<Instant>) -> Result<()> {
        let awaited = match self.connection.flush() {
            Ok(()) => PollFlags::IN,
            // Some requests are still unsent, so room to write is also worth waking for.
            Err(error) if would_block(&error) => PollFlags::IN | PollFlags::OUT,
            Err(error) => return Err(connection_lost(error)),
        };
        // `prepare_read` gives no reader while events that were read earlier are still to be
        // dispatched.
        let Some(reader) = self.connection.prepare_read() else { return Ok(()) };

        poll::require_ready(reader.connection_fd(), awaited, deadline).map_err(|error| {
            Error::new(ErrorKind::Failed, format!("the Wayland compositor did not answer: {error}"))
        })?;
        match reader.read() {
            Ok(_event_count) => Ok(()),
            Err(error) if would_block(&error) => Ok(()),
            Err(error) => Err(connection_lost(error)),
        }
    }

    fn bind_global<I: Proxy + 'static>(&self, global: &Global, max_version: u32) -> I
    where
        Inbox: Dispatch<I, ()>,
    {
        let version = global.version.min(max_version);
        self.registry.bind(global.id, version, &self.handle(), ())
    }

    fn globals_of<I: Proxy>(&self) -> impl Iterator<Item = &Global> {
        self.globals
            .iter()
            .filter(|global| global.interface == I::interface().name)
    }
}

fn would_block(error: &WaylandError) -> bool {
    matches!(error, WaylandError::Io(error) if error.kind() == io::ErrorKind::WouldBlock)
}

fn connection_lost(error: impl Display) -> Error {
    no_display(format!("the connection to the Wayland compositor was lost: {error}"))
}
