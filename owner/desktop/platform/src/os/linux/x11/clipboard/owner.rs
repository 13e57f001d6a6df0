//! Owning the clipboard, and serving it to whoever pastes.

use std::collections::HashMap;
use std::time::{Duration, Instant};

use x11rb::NONE;
use x11rb::protocol::Event;
use x11rb::protocol::xproto::{
    Atom, AtomEnum, ConnectionExt, EventMask, PropMode, Property, SELECTION_NOTIFY_EVENT,
    SelectionNotifyEvent, SelectionRequestEvent, Timestamp, Window,
};
use x11rb::wrapper::ConnectionExt as _;

use crate::os::linux::x11::display::Display;
use crate::os::linux::x11::errors::unless_gone;
use crate::{ClipKind, Error, ErrorKind, Result};

/// In bytes. It fits one request on any server.
const PIECE_LENGTH: usize = 192 << 10;
/// How long a paste may stall before it is forgotten.
const STALL_TIMEOUT: Duration = Duration::from_secs(30);
const CLOCK_TIMEOUT: Duration = Duration::from_secs(2);

/// Takes the clipboard, and leaves a thread to serve it until somebody else does or the display goes.
pub fn offer(display: Display, kind: ClipKind, content: Vec<u8>) -> Result<()> {
    let atoms = &display.atoms;
    let (formats, latin1) = match kind {
        ClipKind::Text => (vec![atoms.UTF8_STRING, atoms.TEXT_PLAIN_UTF8], to_latin1(&content)),
        ClipKind::Png => (vec![atoms.IMAGE_PNG], None),
    };
    let since = server_time(&display)?;
    display
        .connection
        .set_selection_owner(display.scratch, atoms.CLIPBOARD, since)?;
    if display
        .connection
        .get_selection_owner(atoms.CLIPBOARD)?
        .reply()?
        .owner
        != display.scratch
    {
        return Err(Error::new(
            ErrorKind::Interrupted,
            "another application took the clipboard just then",
        )
        .with_remedy("Try again."));
    }
    let serve = move || {
        let mut formats: Vec<_> = formats
            .into_iter()
            .map(|format| (format, content.as_slice()))
            .collect();
        formats.extend(latin1.as_deref().map(|text| (Atom::from(AtomEnum::STRING), text)));
        Owner {
            display: &display,
            since,
            formats,
            transfers: HashMap::new(),
            is_replaced: false,
        }
        .serve()
    };
    match std::thread::Builder::new().name("clipboard".into()).spawn(serve) {
        Ok(_) => Ok(()),
        Err(error) => {
            Err(Error::new(ErrorKind::Failed, format!("cannot serve the clipboard: {error}")))
        }
    }
}

/// For programs older than UTF-8. `None` if something would be lost.
fn to_latin1(text: &[u8]) -> Option<Vec<u8>> {
    str::from_utf8(text)
        .ok()?
        .chars()
        .map(|character| u8::try_from(character).ok())
        .collect()
}

/// Clipboard managers tell one copy from the next by its time, which the server only reveals in events.
fn server_time(display: &Display) -> Result<Timestamp> {
    let name = display.atoms.TIMESTAMP;
    display.connection.change_property32(
        PropMode::APPEND,
        display.scratch,
        name,
        AtomEnum::INTEGER,
        &[],
    )?;
    let mut time = None;
    display.await_event(CLOCK_TIMEOUT, |event| {
        if let Event::PropertyNotify(change) = event {
            time = Some(change.time);
        }
        Ok(time.is_some())
    })?;
    time.ok_or_else(|| Error::new(ErrorKind::Failed, "the X server did not tell the time"))
}

struct Owner<'a> {
    display: &'a Display,
    since: Timestamp,
    formats: Vec<(Atom, &'a [u8])>,
    /// Large pastes under way, by the window and property that they go to.
    transfers: HashMap<(Window, Atom), Transfer<'a>>,
    is_replaced: bool,
}

struct Transfer<'a> {
    format: Atom,
    unsent: &'a [u8],
    last_heard: Instant,
}

impl Owner<'_> {
    fn serve(mut self) -> Result<()> {
        // A paste that has begun is finished even after the clipboard has changed hands.
        while !self.is_replaced || !self.transfers.is_empty() {
            let display = self.display;
            display.await_event(STALL_TIMEOUT, |event| {
                unless_gone(self.handle(event)).map(|_| true)
            })?;
            self.transfers
                .retain(|_, transfer| transfer.last_heard.elapsed() < STALL_TIMEOUT);
        }
        self.display.sync()
    }

    fn handle(&mut self, event: &Event) -> Result<()> {
        match event {
            Event::SelectionRequest(request) => self.answer(request)?,
            Event::PropertyNotify(change) if change.state == Property::DELETE => {
                self.send_piece(change.window, change.atom)?;
            }
            Event::SelectionClear(_) => self.is_replaced = true,
            _ => {}
        }
        Ok(())
    }

    fn answer(&mut self, request: &SelectionRequestEvent) -> Result<()> {
        let &SelectionRequestEvent { time, requestor, selection, target, property, .. } = request;
        // The oldest programs name no property, and expect the format's name to be used.
        let property = if property == NONE { target } else { property };
        let property = if self.deliver(requestor, property, target)? {
            property
        } else {
            NONE
        };
        let response_type = SELECTION_NOTIFY_EVENT;
        let notice = SelectionNotifyEvent {
            response_type,
            sequence: 0,
            time,
            requestor,
            selection,
            target,
            property,
        };
        self.display
            .connection
            .send_event(false, requestor, EventMask::NO_EVENT, notice)?;
        Ok(())
    }

    /// Whether the format is one that we have.
    fn deliver(&mut self, window: Window, property: Atom, format: Atom) -> Result<bool> {
        let Display { connection, atoms, .. } = self.display;
        let put_numbers = |kind: Atom, numbers: &[u32]| {
            connection.change_property32(PropMode::REPLACE, window, property, kind, numbers)
        };
        match self.formats.iter().find(|&&(offered, _)| offered == format) {
            Some(&(_, content)) if content.len() <= PIECE_LENGTH => {
                connection.change_property8(PropMode::REPLACE, window, property, format, content)?
            }
            Some(&(_, unsent)) => {
                self.display.subscribe(window, EventMask::PROPERTY_CHANGE)?;
                self.transfers.insert(
                    (window, property),
                    Transfer { format, unsent, last_heard: Instant::now() },
                );
                put_numbers(atoms.INCR, &[u32::try_from(unsent.len()).unwrap_or(u32::MAX)])?
            }
            None if format == atoms.TARGETS => {
                let offered = self.formats.iter().map(|&(offered, _)| offered);
                let all: Vec<_> =
                    [atoms.TARGETS, atoms.TIMESTAMP].into_iter().chain(offered).collect();
                put_numbers(AtomEnum::ATOM.into(), &all)?
            }
            None if format == atoms.TIMESTAMP => {
                put_numbers(AtomEnum::INTEGER.into(), &[self.since])?
            }
            None => return Ok(false),
        };
        Ok(true)
    }

    /// An empty piece ends the transfer.
    fn send_piece(&mut self, window: Window, property: Atom) -> Result<()> {
        let Some(Transfer { format, unsent, .. }) = self.transfers.remove(&(window, property))
        else {
            return Ok(());
        };
        let (piece, unsent) = unsent.split_at(unsent.len().min(PIECE_LENGTH));
        self.display.connection.change_property8(
            PropMode::REPLACE,
            window,
            property,
            format,
            piece,
        )?;
        if !piece.is_empty() {
            self.transfers.insert(
                (window, property),
                Transfer { format, unsent, last_heard: Instant::now() },
            );
        }
        Ok(())
    }
}
