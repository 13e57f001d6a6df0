//! A connection to the compositor, on which every wait has a deadline.
//!
//! Connecting is cheap, so most calls make their own, and never see stale state or a lost compositor.

use std::collections::VecDeque;
use std::fmt::Display;
use std::io::ErrorKind::WouldBlock;
use std::os::unix::net::UnixStream;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use rustix::event::PollFlags;
use wayland_client::backend::WaylandError;
use wayland_client::protocol::wl_registry::{self, WlRegistry};
use wayland_client::protocol::wl_seat::{self, Capability, WlSeat};
use wayland_client::{Connection, Dispatch, EventQueue, Proxy, QueueHandle, WEnum};

use super::events::{Event, Inbox};
use super::pipe;
use crate::os::linux::no_display;
use crate::{Error, ErrorKind, Result};

pub const PATIENCE: Duration = Duration::from_secs(5);

pub fn runtime_folder() -> PathBuf {
    std::env::var_os("XDG_RUNTIME_DIR").unwrap_or_default().into()
}

pub fn open_socket() -> Result<UnixStream> {
    let name = std::env::var_os("WAYLAND_DISPLAY").filter(|name| !name.is_empty());
    let path = runtime_folder().join(name.unwrap_or_else(|| "wayland-0".into()));
    if path.is_relative() {
        return Err(no_display(
            "the Wayland compositor cannot be found: XDG_RUNTIME_DIR is not set",
        ));
    }
    pipe::connect(&path, PATIENCE).map_err(|error| {
        no_display(format!("no Wayland compositor answers at {}: {error}", path.display()))
    })
}

struct Global {
    name: u32,
    interface: String,
    version: u32,
}

pub struct Client {
    connection: Connection,
    queue: EventQueue<Inbox>,
    inbox: Inbox,
    registry: WlRegistry,
    globals: Vec<Global>,
}

impl Client {
    pub fn connect() -> Result<Self> {
        let connection = Connection::from_socket(open_socket()?).map_err(lost)?;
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
            if let Event::Registry(_, wl_registry::Event::Global { name, interface, version }) =
                event
            {
                client.globals.push(Global { name, interface, version });
            }
        }
        Ok(client)
    }

    pub fn handle(&self) -> QueueHandle<Inbox> {
        self.queue.handle()
    }

    pub fn offers<I: Proxy>(&self) -> bool {
        self.globals_of::<I>().next().is_some()
    }

    /// Every global of this kind, at `version` or the newest below it.
    pub fn bind_each<I: Proxy + 'static>(&self, version: u32) -> impl Iterator<Item = I>
    where
        Inbox: Dispatch<I, ()>,
    {
        self.globals_of::<I>().map(move |global| {
            self.registry
                .bind(global.name, version.min(global.version), &self.handle(), ())
        })
    }

    pub fn bind<I: Proxy + 'static>(&self, version: u32) -> Result<I>
    where
        Inbox: Dispatch<I, ()>,
    {
        let missing =
            || Error::unsupported(&format!("use the Wayland protocol {}", I::interface().name));
        self.bind_each(version).next().ok_or_else(missing)
    }

    /// The first seat, and the kinds of device that it has.
    pub fn seat(&mut self) -> Result<(WlSeat, Capability)> {
        let seat = self.bind(1)?;
        let devices = self.sync()?.into_iter().find_map(|event| match event {
            Event::Seat(
                _,
                wl_seat::Event::Capabilities { capabilities: WEnum::Value(devices) },
            ) => Some(devices),
            _ => None,
        });
        Ok((seat, devices.unwrap_or(Capability::empty())))
    }

    /// Waits until the compositor has handled every request so far, and gives what it said meanwhile.
    pub fn sync(&mut self) -> Result<VecDeque<Event>> {
        let (marker, deadline) =
            (self.connection.display().sync(&self.handle(), ()), Instant::now() + PATIENCE);
        let mut events = VecDeque::new();
        loop {
            match self.next_event(Some(deadline))? {
                Event::Callback(callback, _done) if callback == marker => return Ok(events),
                event => events.push_back(event),
            }
        }
    }

    pub fn next_event(&mut self, deadline: Option<Instant>) -> Result<Event> {
        loop {
            self.queue.dispatch_pending(&mut self.inbox).map_err(lost)?;
            if let Some(event) = self.inbox.0.pop_front() {
                return Ok(event);
            }
            let unsent = if would_block(self.connection.flush())? {
                PollFlags::OUT
            } else {
                PollFlags::empty()
            };
            if let Some(reader) = self.connection.prepare_read() {
                pipe::wait(reader.connection_fd(), PollFlags::IN | unsent, deadline).map_err(
                    |error| {
                        Error::new(
                            ErrorKind::Failed,
                            format!("the Wayland compositor did not answer: {error}"),
                        )
                    },
                )?;
                would_block(reader.read())?;
            }
        }
    }

    fn globals_of<I: Proxy>(&self) -> impl Iterator<Item = &Global> {
        self.globals
            .iter()
            .filter(|global| global.interface == I::interface().name)
    }
}

fn would_block<T>(outcome: Result<T, WaylandError>) -> Result<bool> {
    match outcome {
        Ok(_) => Ok(false),
        Err(WaylandError::Io(error)) if error.kind() == WouldBlock => Ok(true),
        Err(error) => Err(lost(error)),
    }
}

fn lost(error: impl Display) -> Error {
    no_display(format!("the connection to the Wayland compositor was lost: {error}"))
}
