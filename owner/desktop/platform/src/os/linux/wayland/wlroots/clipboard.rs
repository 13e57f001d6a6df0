//! The clipboard, by the one protocol that needs no focused window.

use std::io::{self, Read, Write};
use std::os::fd::AsFd;
use std::sync::Arc;
use std::thread;

use wayland_client::protocol::wl_seat::WlSeat;
use wayland_protocols_wlr::data_control::v1::client::{
    zwlr_data_control_device_v1 as device, zwlr_data_control_manager_v1::ZwlrDataControlManagerV1,
    zwlr_data_control_offer_v1 as offer, zwlr_data_control_source_v1 as source,
};

use super::super::client::{Client, PATIENCE};
use super::super::events::Event;
use super::super::failed;
use super::super::pipe::Timed;
use crate::{ClipKind, Error, ErrorKind, Result};

const MOST_MEBIBYTES: u64 = 32;

pub fn is_offered(client: &Client) -> bool {
    client.offers::<ZwlrDataControlManagerV1>()
}

/// Best first.
fn media_types(kind: ClipKind) -> &'static [&'static str] {
    match kind {
        ClipKind::Text => &["text/plain;charset=utf-8", "UTF8_STRING", "text/plain"],
        ClipKind::Png => &["image/png"],
    }
}

fn open() -> Result<(Client, ZwlrDataControlManagerV1, device::ZwlrDataControlDeviceV1)> {
    let client = Client::connect()?;
    let manager: ZwlrDataControlManagerV1 =
        client.bind(1).map_err(|_| Error::unsupported("use the clipboard"))?;
    let device = manager.get_data_device(&client.bind::<WlSeat>(1)?, &client.handle(), ());
    Ok((client, manager, device))
}

pub fn read(kind: ClipKind) -> Result<Option<Vec<u8>>> {
    let (mut client, ..) = open()?;
    let (mut selection, mut offered) = (None, Vec::new());
    for event in client.sync()? {
        match event {
            Event::Offer(sender, offer::Event::Offer { mime_type }) => {
                offered.push((sender, mime_type))
            }
            Event::Clipboard(_, device::Event::Selection { id }) => selection = id,
            _ => {}
        }
    }
    offered.retain(|(offer, _)| Some(offer) == selection.as_ref());
    if offered
        .iter()
        .any(|(_, given)| given == crate::os::linux::PASSWORD_HINT)
    {
        return Err(Error::secret_on_clipboard());
    }
    let best = media_types(kind)
        .iter()
        .find_map(|wanted| offered.iter().find(|(_, given)| given == wanted));
    let Some((offer, media_type)) = best else { return Ok(None) };

    let (reader, writer) = io::pipe().map_err(failed("read the clipboard"))?;
    offer.receive(media_type.clone(), writer.as_fd());
    drop(writer);
    client.sync()?;
    let (mut content, most) = (Vec::new(), MOST_MEBIBYTES << 20);
    Timed::new(reader, PATIENCE)
        .and_then(|reader| reader.take(most + 1).read_to_end(&mut content))
        .map_err(failed("read the clipboard"))?;
    if content.len() as u64 > most {
        return Err(Error::new(
            ErrorKind::Failed,
            format!("the clipboard holds more than {MOST_MEBIBYTES} MiB"),
        ));
    }
    Ok(Some(content))
}

pub fn write(kind: ClipKind, content: Vec<u8>) -> Result<()> {
    let (mut client, manager, device) = open()?;
    let source = manager.create_data_source(&client.handle(), ());
    for &media_type in media_types(kind) {
        source.offer(media_type.to_owned());
    }
    device.set_selection(Some(&source));
    // A clipboard manager asks at once.
    let early = client.sync()?;
    let events = early
        .into_iter()
        .chain(std::iter::from_fn(move || client.next_event(None).ok()));
    let server = thread::Builder::new()
        .name("clipboard".into())
        .spawn(move || serve(events, &content.into()));
    server.map(drop).map_err(failed("write the clipboard"))
}

/// Hands the content to whoever pastes, until something replaces it.
fn serve(events: impl Iterator<Item = Event>, content: &Arc<[u8]>) {
    for event in events {
        match event {
            Event::Source(_, source::Event::Send { fd, .. }) => {
                let content = Arc::clone(content);
                // A reader that stalls or leaves must not hold up the others.
                let _ = thread::Builder::new()
                    .spawn(move || Timed::new(fd, PATIENCE)?.write_all(&content));
            }
            Event::Source(_, source::Event::Cancelled) => return,
            _ => {}
        }
    }
}
