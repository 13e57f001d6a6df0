//! Asking the clipboard's owner for its content.

use std::time::{Duration, Instant};

use x11rb::protocol::Event;
use x11rb::protocol::xproto::{Atom, AtomEnum, ConnectionExt, GetPropertyReply, Property};
use x11rb::{CURRENT_TIME, NONE};

use crate::os::linux::x11::display::Display;
use crate::{ClipKind, Error, ErrorKind, Result};

const MAX_MEBIBYTES: usize = 32;
const MAX_BYTES: usize = MAX_MEBIBYTES << 20;
/// An owner may only begin to encode an image when it is asked for one.
const ANSWER_TIMEOUT: Duration = Duration::from_secs(5);
/// Listing its formats is no work, so an owner that takes longer has hung.
const FORMATS_TIMEOUT: Duration = Duration::from_secs(2);
const TRANSFER_TIMEOUT: Duration = Duration::from_secs(20);

pub fn read(display: &Display, kind: ClipKind) -> Result<Option<Vec<u8>>> {
    let (atoms, latin1) = (&display.atoms, AtomEnum::STRING.into());
    let mut wanted = match kind {
        ClipKind::Text => vec![atoms.UTF8_STRING, atoms.TEXT_PLAIN_UTF8, latin1, atoms.TEXT_PLAIN],
        ClipKind::Png => vec![atoms.IMAGE_PNG],
    };
    // Some owners send what they have whatever is asked for, so their own list comes first.
    if let Some(list) = convert(display, atoms.TARGETS, FORMATS_TIMEOUT)? {
        let hint = display
            .connection
            .intern_atom(false, crate::os::linux::PASSWORD_HINT.as_bytes())?
            .reply()?
            .atom;
        if list.as_chunks().0.contains(&hint.to_ne_bytes()) {
            return Err(Error::secret_on_clipboard());
        }
        wanted.retain(|format| list.as_chunks().0.contains(&format.to_ne_bytes()));
    }
    for format in wanted {
        let Some(content) = convert(display, format, ANSWER_TIMEOUT)? else { continue };
        return Ok(Some(match (kind, String::from_utf8(content)) {
            // Many programs put UTF-8 where Latin-1 belongs, and real Latin-1 is seldom valid UTF-8.
            (_, Ok(text)) => text.into_bytes(),
            (ClipKind::Png, Err(other)) => other.into_bytes(),
            (ClipKind::Text, Err(other)) if format == latin1 => other
                .as_bytes()
                .iter()
                .copied()
                .map(char::from)
                .collect::<String>()
                .into_bytes(),
            (ClipKind::Text, Err(other)) => {
                String::from_utf8_lossy(other.as_bytes()).as_bytes().to_vec()
            }
        }));
    }
    Ok(None)
}

/// `None` if there is no owner, or it refuses this format.
fn convert(display: &Display, format: Atom, timeout: Duration) -> Result<Option<Vec<u8>>> {
    // The answer is left in a property of our window, for which the selection's name will do.
    let clipboard = display.atoms.CLIPBOARD;
    display.connection.convert_selection(
        display.scratch,
        clipboard,
        format,
        clipboard,
        CURRENT_TIME,
    )?;
    let mut is_refused = false;
    await_owner(display, timeout, |event| match event {
        Event::SelectionNotify(answer) if answer.target == format => {
            is_refused = answer.property == NONE;
            true
        }
        _ => false,
    })?;
    if is_refused {
        return Ok(None);
    }
    match take_delivery(display)? {
        delivery if delivery.type_ == NONE => Ok(None),
        delivery if delivery.type_ == display.atoms.INCR => receive_pieces(display).map(Some),
        delivery if delivery.bytes_after > 0 => Err(too_large()),
        delivery => Ok(Some(delivery.value)),
    }
}

fn receive_pieces(display: &Display) -> Result<Vec<u8>> {
    let deadline = Instant::now() + TRANSFER_TIMEOUT;
    let mut content = Some(Vec::new());
    loop {
        let timeout = ANSWER_TIMEOUT.min(deadline.saturating_duration_since(Instant::now()));
        let arrived = await_owner(display, timeout, |event| {
            matches!(event, Event::PropertyNotify(change)
                if change.atom == display.atoms.CLIPBOARD && change.state == Property::NEW_VALUE)
        });
        arrived.map_err(|error| if content.is_some() { error } else { too_large() })?;
        let piece = take_delivery(display)?;
        if piece.bytes_after > 0 {
            return Err(too_large());
        }
        if piece.value.is_empty() && piece.type_ != NONE {
            return content.ok_or_else(too_large);
        }
        // The excess is still fetched, since an owner that is left mid-transfer may serve nobody else.
        content.take_if(|content| content.len() + piece.value.len() > MAX_BYTES);
        if let Some(content) = &mut content {
            content.extend(piece.value);
        }
    }
}

/// Deletes the property too, which tells the owner to go on.
fn take_delivery(display: &Display) -> Result<GetPropertyReply> {
    let (name, max_words) = (display.atoms.CLIPBOARD, (MAX_BYTES / 4) as u32);
    Ok(display
        .connection
        .get_property(true, display.scratch, name, AtomEnum::ANY, 0, max_words)?
        .reply()?)
}

fn await_owner(
    display: &Display,
    timeout: Duration,
    mut wanted: impl FnMut(&Event) -> bool,
) -> Result<()> {
    if display.await_event(timeout, |event| Ok(wanted(event)))? {
        return Ok(());
    }
    Err(Error::new(ErrorKind::Failed, "the application that holds the clipboard does not answer")
        .with_remedy("Try again once it responds, or copy something else."))
}

fn too_large() -> Error {
    Error::new(ErrorKind::Failed, format!("the clipboard holds more than {MAX_MEBIBYTES} MiB"))
        .with_remedy("Save it to a file, and fetch that.")
}
