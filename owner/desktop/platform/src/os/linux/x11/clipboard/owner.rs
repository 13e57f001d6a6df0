//! Takes ownership of the clipboard, and serves its content to whoever pastes.
//!
//! X11 calls the clipboard a selection, and its *owner* is the window that copied last. A program
//! that pastes names a format and a property of its own window, and the owner writes the content
//! there. Large content goes in chunks, by the protocol called INCR.

use std::collections::HashMap;
use std::thread;
use std::time::{Duration, Instant};

use adom_log::LogError;
use x11rb::NONE;
use x11rb::protocol::Event;
use x11rb::protocol::xproto::{
    Atom, AtomEnum, ConnectionExt, EventMask, PropMode, Property, SELECTION_NOTIFY_EVENT,
    SelectionNotifyEvent, SelectionRequestEvent, Timestamp, Window,
};
use x11rb::wrapper::ConnectionExt as _;

use crate::os::linux::x11::display::Display;
use crate::os::linux::x11::errors::unless_gone;
use crate::{ClipboardKind, Error, ErrorKind, Result};

/// The size of the largest chunk, which fits in one request on any server.
const CHUNK_BYTES: usize = 192 << 10;
/// How long a paste may stall before it is forgotten.
const STALL_TIMEOUT: Duration = Duration::from_secs(30);
const CLOCK_TIMEOUT: Duration = Duration::from_secs(2);

/// Takes the clipboard, and starts a thread that serves it until another program takes it over.
pub fn write(display: Display, kind: ClipboardKind, content: Vec<u8>) -> Result<()> {
    // Text is offered in Latin-1 too, if Latin-1 has all of its characters.
    let latin1 = match kind {
        ClipboardKind::Text => to_latin1(&content),
        ClipboardKind::Png => None,
    };
    let owned_since = take_ownership(&display)?;

    let spawned = thread::Builder::new().name("clipboard".into()).spawn(move || {
        let owner = Owner {
            display: &display,
            owned_since,
            offers: offers(&display, kind, &content, latin1.as_deref()),
            transfers: HashMap::new(),
            is_replaced: false,
        };
        owner.serve().or_debug("stopped serving the clipboard");
    });
    spawned.map_err(|error| {
        Error::new(ErrorKind::Failed, format!("cannot serve the clipboard: {error}"))
    })?;
    Ok(())
}

/// Converts text for programs older than UTF-8, or returns `None` if something would be lost.
fn to_latin1(text: &[u8]) -> Option<Vec<u8>> {
    let text = str::from_utf8(text).ok()?;
    text.chars().map(|character| u8::try_from(character).ok()).collect()
}

/// Makes our hidden window the clipboard's owner, and returns the server's time at which it did.
fn take_ownership(display: &Display) -> Result<Timestamp> {
    let clipboard = display.atoms.CLIPBOARD;
    // Clipboard managers tell one copy from the next by its time, so a real timestamp is needed.
    let time = server_time(display)?;
    display
        .connection
        .set_selection_owner(display.hidden_window, clipboard, time)?;

    let owner = display.connection.get_selection_owner(clipboard)?.reply()?.owner;
    if owner != display.hidden_window {
        let message = "another application took the clipboard just then";
        return Err(Error::new(ErrorKind::Interrupted, message).with_remedy("Try again."));
    }
    Ok(time)
}

/// Returns the server's time. Only events carry the time, so this causes an event by appending an
/// empty value to a property.
fn server_time(display: &Display) -> Result<Timestamp> {
    display.connection.change_property32(
        PropMode::APPEND,
        display.hidden_window,
        display.atoms.TIMESTAMP,
        AtomEnum::INTEGER,
        &[],
    )?;
    let event =
        display.await_event(CLOCK_TIMEOUT, |event| matches!(event, Event::PropertyNotify(_)))?;
    match event {
        Some(Event::PropertyNotify(change)) => Ok(change.time),
        _ => Err(Error::new(ErrorKind::Failed, "the X server did not tell the time")),
    }
}

/// Content in one format.
#[derive(Clone, Copy)]
struct Offer<'a> {
    format: Atom,
    content: &'a [u8],
}

/// Returns the content in each format in which it can be pasted.
fn offers<'a>(
    display: &Display,
    kind: ClipboardKind,
    content: &'a [u8],
    latin1: Option<&'a [u8]>,
) -> Vec<Offer<'a>> {
    let atoms = &display.atoms;
    let mut offers = match kind {
        ClipboardKind::Text => vec![
            Offer { format: atoms.UTF8_STRING, content },
            Offer { format: atoms.TEXT_PLAIN_UTF8, content },
        ],
        ClipboardKind::Png => vec![Offer { format: atoms.IMAGE_PNG, content }],
    };
    if let Some(content) = latin1 {
        offers.push(Offer { format: AtomEnum::STRING.into(), content });
    }
    offers
}

/// The property of a pasting window that an answer is written to.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Destination {
    window: Window,
    property: Atom,
}

/// A paste of large content that is under way.
struct Transfer<'a> {
    /// The part of the content that has not been sent yet.
    unsent: Offer<'a>,
    last_progress: Instant,
}

/// The state of the thread that serves the clipboard.
struct Owner<'a> {
    display: &'a Display,
    owned_since: Timestamp,
    offers: Vec<Offer<'a>>,
    transfers: HashMap<Destination, Transfer<'a>>,
    /// Whether somebody else has taken the clipboard.
    is_replaced: bool,
}

impl<'a> Owner<'a> {
    fn serve(mut self) -> Result<()> {
        while !self.is_finished() {
            let deadline = Instant::now() + STALL_TIMEOUT;
            if let Some(event) = self.display.next_event(deadline)? {
                // A pasting window may close at any moment, which must not end the serving.
                unless_gone(self.handle(&event))?;
            }
            self.transfers
                .retain(|_, transfer| transfer.last_progress.elapsed() < STALL_TIMEOUT);
        }
        // This delivers the last answer before the connection closes.
        self.display.sync()
    }

    /// A paste that has begun is completed even after the clipboard has changed hands.
    fn is_finished(&self) -> bool {
        self.is_replaced && self.transfers.is_empty()
    }

    fn handle(&mut self, event: &Event) -> Result<()> {
        match event {
            Event::SelectionRequest(request) => self.answer(request)?,
            // The pasting window deletes each chunk once it has read it.
            Event::PropertyNotify(change) if change.state == Property::DELETE => {
                self.send_next_chunk(Destination { window: change.window, property: change.atom })?;
            }
            Event::SelectionClear(_) => self.is_replaced = true,
            _ => {}
        }
        Ok(())
    }

    /// Writes the requested format to the pasting window, and tells that window the outcome.
    fn answer(&mut self, request: &SelectionRequestEvent) -> Result<()> {
        let window = request.requestor;
        let format = request.target;
        // The oldest programs name no property, and expect the format's name to be used.
        let property = if request.property == NONE {
            format
        } else {
            request.property
        };
        let was_written = self.write_format(Destination { window, property }, format)?;

        let notice = SelectionNotifyEvent {
            response_type: SELECTION_NOTIFY_EVENT,
            sequence: 0,
            time: request.time,
            requestor: window,
            selection: request.selection,
            target: format,
            // Naming no property tells the window that the format was refused.
            property: if was_written { property } else { NONE },
        };
        let propagate = false;
        self.display
            .connection
            .send_event(propagate, window, EventMask::NO_EVENT, notice)?;
        Ok(())
    }

    /// Writes the content in a format, and returns false if we do not offer that format.
    fn write_format(&mut self, destination: Destination, format: Atom) -> Result<bool> {
        let atoms = &self.display.atoms;
        // Two formats are questions: which formats there are, and when the content was copied.
        if format == atoms.TARGETS {
            let mut formats = vec![atoms.TARGETS, atoms.TIMESTAMP];
            formats.extend(self.offers.iter().map(|offer| offer.format));
            self.write_numbers(destination, AtomEnum::ATOM.into(), &formats)?;
            return Ok(true);
        }
        if format == atoms.TIMESTAMP {
            self.write_numbers(destination, AtomEnum::INTEGER.into(), &[self.owned_since])?;
            return Ok(true);
        }

        let Some(&offer) = self.offers.iter().find(|offer| offer.format == format) else {
            return Ok(false);
        };
        if offer.content.len() <= CHUNK_BYTES {
            self.write_bytes(destination, format, offer.content)?;
        } else {
            self.begin_transfer(destination, offer)?;
        }
        Ok(true)
    }

    /// Announces the size of large content, whose chunks follow as the window asks for them.
    fn begin_transfer(&mut self, destination: Destination, offer: Offer<'a>) -> Result<()> {
        self.display
            .subscribe(destination.window, EventMask::PROPERTY_CHANGE)?;
        let transfer = Transfer { unsent: offer, last_progress: Instant::now() };
        self.transfers.insert(destination, transfer);

        let size = u32::try_from(offer.content.len()).unwrap_or(u32::MAX);
        self.write_numbers(destination, self.display.atoms.INCR, &[size])
    }

    /// Sends the next chunk of a transfer, if there is one to this destination.
    fn send_next_chunk(&mut self, destination: Destination) -> Result<()> {
        let Some(transfer) = self.transfers.remove(&destination) else { return Ok(()) };
        let Offer { format, content } = transfer.unsent;
        let (chunk, rest) = content.split_at(content.len().min(CHUNK_BYTES));
        self.write_bytes(destination, format, chunk)?;

        // An empty chunk ends the transfer.
        if !chunk.is_empty() {
            let unsent = Offer { format, content: rest };
            self.transfers
                .insert(destination, Transfer { unsent, last_progress: Instant::now() });
        }
        Ok(())
    }

    fn write_bytes(&self, to: Destination, value_type: Atom, value: &[u8]) -> Result<()> {
        let connection = &self.display.connection;
        connection.change_property8(
            PropMode::REPLACE,
            to.window,
            to.property,
            value_type,
            value,
        )?;
        Ok(())
    }

    fn write_numbers(&self, to: Destination, value_type: Atom, value: &[u32]) -> Result<()> {
        let connection = &self.display.connection;
        connection.change_property32(
            PropMode::REPLACE,
            to.window,
            to.property,
            value_type,
            value,
        )?;
        Ok(())
    }
}
