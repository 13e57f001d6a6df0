//! Reads and writes the clipboard by wlr-data-control, which needs no focused window.
//!
//! The compositor stores nothing. Whoever copied last offers a list of media types, and writes the
//! content into a pipe for each paste.

use std::io::{self, Write};
use std::os::fd::{AsFd, OwnedFd};
use std::sync::Arc;
use std::thread;

use adom_log::LogError;
use wayland_client::protocol::wl_seat::WlSeat;
use wayland_protocols_wlr::data_control::v1::client::{
    zwlr_data_control_device_v1::{Event as DeviceEvent, ZwlrDataControlDeviceV1},
    zwlr_data_control_manager_v1::ZwlrDataControlManagerV1,
    zwlr_data_control_offer_v1::{Event as OfferEvent, ZwlrDataControlOfferV1},
    zwlr_data_control_source_v1::Event as SourceEvent,
};

use crate::os::linux::clipboard::{MAX_BYTES, PASSWORD_HINT, too_large};
use crate::os::linux::errors::could_not;
use crate::os::linux::wayland::client::{Client, REQUEST_TIMEOUT};
use crate::os::linux::wayland::events::Event;
use crate::os::linux::wayland::timed_io::{self, TimedPipe};
use crate::{ClipboardKind, Error, Result};

/// The version at which each of the compositor's interfaces is bound.
const PROTOCOL_VERSION: u32 = 1;

/// Returns whether the compositor has this protocol.
pub fn is_offered(client: &Client) -> bool {
    client.offers::<ZwlrDataControlManagerV1>()
}

/// Returns whether a password manager has marked the clipboard's content as secret.
pub fn is_secret() -> Result<bool> {
    let DataControl { mut client, .. } = DataControl::connect()?;
    let events = client.sync()?;
    let Some(offer) = current_offer(&events) else { return Ok(false) };
    Ok(offered_media_types(&events, offer).contains(&PASSWORD_HINT))
}

/// Returns the clipboard's content, or `None` if it holds nothing of this kind.
pub fn read(kind: ClipboardKind) -> Result<Option<Vec<u8>>> {
    let DataControl { mut client, .. } = DataControl::connect()?;
    // The compositor describes the clipboard to each new connection, so no request is needed.
    let events = client.sync()?;
    let Some(offer) = current_offer(&events) else { return Ok(None) };

    let offered = offered_media_types(&events, offer);
    // Password managers offer this type beside what they copy, to mark it as secret.
    if offered.contains(&PASSWORD_HINT) {
        return Err(Error::secret_on_clipboard());
    }
    let Some(media_type) = media_types(kind).iter().find(|wanted| offered.contains(wanted)) else {
        return Ok(None);
    };
    let content = receive(&mut client, offer, media_type)?;
    Ok(Some(content))
}

/// Takes the clipboard, and starts a thread that serves it until another program takes it over.
pub fn write(kind: ClipboardKind, content: Vec<u8>) -> Result<()> {
    let DataControl { mut client, manager, device } = DataControl::connect()?;
    let source = manager.create_data_source(&client.handle(), ());
    for &media_type in media_types(kind) {
        source.offer(media_type.to_owned());
    }
    device.set_selection(Some(&source));
    // A clipboard manager pastes at once, so these events may already hold a request to send.
    let first_events = client.sync()?;

    thread::Builder::new()
        .name("clipboard".into())
        .spawn(move || {
            let mut server = ContentServer { content: content.into(), is_replaced: false };
            server
                .serve(client, first_events)
                .or_debug("stopped serving the clipboard");
        })
        .map_err(could_not("write the clipboard"))?;
    Ok(())
}

/// A connection on which the compositor reports the clipboard of the first seat, which is one
/// user's set of input devices.
struct DataControl {
    client: Client,
    manager: ZwlrDataControlManagerV1,
    device: ZwlrDataControlDeviceV1,
}

impl DataControl {
    fn connect() -> Result<Self> {
        let client = Client::connect()?;
        if !is_offered(&client) {
            return Err(Error::unsupported("use the clipboard"));
        }
        let manager: ZwlrDataControlManagerV1 = client.bind(PROTOCOL_VERSION)?;
        let seat: WlSeat = client.bind(PROTOCOL_VERSION)?;
        let device = manager.get_data_device(&seat, &client.handle(), ());
        Ok(Self { client, manager, device })
    }
}

/// Returns the media types of a kind of content, best first.
fn media_types(kind: ClipboardKind) -> &'static [&'static str] {
    match kind {
        ClipboardKind::Text => &["text/plain;charset=utf-8", "UTF8_STRING", "text/plain"],
        ClipboardKind::Png => &["image/png"],
    }
}

/// Returns the offer that the events leave on the clipboard, or `None` if they leave it empty.
fn current_offer(events: &[Event]) -> Option<&ZwlrDataControlOfferV1> {
    for event in events.iter().rev() {
        if let Event::Clipboard(_, DeviceEvent::Selection { id: offer }) = event {
            return offer.as_ref();
        }
    }
    None
}

fn offered_media_types<'a>(events: &'a [Event], offer: &ZwlrDataControlOfferV1) -> Vec<&'a str> {
    let mut media_types = Vec::new();
    for event in events {
        if let Event::Offer(sender, OfferEvent::Offer { mime_type }) = event
            && sender == offer
        {
            media_types.push(mime_type.as_str());
        }
    }
    media_types
}

fn receive(
    client: &mut Client,
    offer: &ZwlrDataControlOfferV1,
    media_type: &str,
) -> Result<Vec<u8>> {
    let (reader, writer) = io::pipe().map_err(could_not("read the clipboard"))?;
    offer.receive(media_type.to_owned(), writer.as_fd());
    // The pipe ends only once every copy of its writing end is closed.
    drop(writer);
    client.sync()?;

    // One byte more than the limit shows that the content is too large.
    let content = timed_io::read_up_to(reader, MAX_BYTES as u64 + 1, REQUEST_TIMEOUT)
        .map_err(could_not("read the clipboard"))?;
    if content.len() > MAX_BYTES {
        return Err(too_large());
    }
    Ok(content)
}

/// The state of the thread that hands our content to each program that pastes.
struct ContentServer {
    content: Arc<[u8]>,
    /// Whether somebody else has taken the clipboard.
    is_replaced: bool,
}

impl ContentServer {
    fn serve(&mut self, mut client: Client, first_events: Vec<Event>) -> Result<()> {
        for event in first_events {
            self.handle(event);
        }
        while !self.is_replaced {
            let deadline = None;
            let event = client.next_event(deadline)?;
            self.handle(event);
        }
        Ok(())
    }

    fn handle(&mut self, event: Event) {
        match event {
            Event::Source(_, SourceEvent::Send { fd, .. }) => self.start_sending(fd),
            Event::Source(_, SourceEvent::Cancelled) => self.is_replaced = true,
            _ => {}
        }
    }

    /// Sends the content on a thread of its own, so that a reader that stalls holds up no other
    /// reader.
    fn start_sending(&self, pipe: OwnedFd) {
        let content = Arc::clone(&self.content);
        let spawned = thread::Builder::new().spawn(move || {
            send(pipe, &content).or_debug("cannot send the clipboard to a program that pastes");
        });
        spawned.or_warn("cannot start a thread to send the clipboard");
    }
}

fn send(pipe: OwnedFd, content: &[u8]) -> io::Result<()> {
    TimedPipe::new(pipe, REQUEST_TIMEOUT)?.write_all(content)
}
