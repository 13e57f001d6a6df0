//! Asks the clipboard's owner for its content.
//!
//! The *owner* here is the program that copied last. It answers by writing the content to a
//! property of our hidden window. Large content comes in chunks, by the protocol called INCR.

use std::time::{Duration, Instant};

use adom_log::LogError;
use x11rb::protocol::Event;
use x11rb::protocol::xproto::{Atom, AtomEnum, ConnectionExt, GetPropertyReply, Property};
use x11rb::{CURRENT_TIME, NONE};

use crate::os::linux::clipboard::{MAX_BYTES, PASSWORD_HINT, too_large};
use crate::os::linux::x11::display::Display;
use crate::{ClipboardKind, Error, ErrorKind, Result};

/// How long the owner has to list its formats. Listing them is quick, so an owner that takes longer
/// has hung.
const FORMATS_TIMEOUT: Duration = Duration::from_secs(2);
/// How long the owner has for each answer. Some owners only begin to encode an image once they are
/// asked for it.
const ANSWER_TIMEOUT: Duration = Duration::from_secs(5);
/// How long the owner has for all the chunks of large content.
const TRANSFER_TIMEOUT: Duration = Duration::from_secs(20);
/// The format of text in Latin-1, which programs older than UTF-8 use.
const LATIN1: AtomEnum = AtomEnum::STRING;

/// Returns the clipboard's content, or `None` if it holds nothing of this kind.
pub fn read(display: &Display, kind: ClipboardKind) -> Result<Option<Vec<u8>>> {
    for format in formats_to_try(display, kind)? {
        let Some(content) = fetch(display, format, ANSWER_TIMEOUT)? else { continue };
        return match kind {
            ClipboardKind::Text => Ok(Some(decode_text(content, format).into_bytes())),
            ClipboardKind::Png => Ok(Some(content)),
        };
    }
    Ok(None)
}

/// Returns whether a password manager has marked the clipboard's content as secret.
pub fn is_secret(display: &Display) -> Result<bool> {
    let offered = offered_formats(display)?.unwrap_or_default();
    Ok(offered.contains(&password_hint(display)?))
}

/// Returns the format that password managers offer beside what they copy.
fn password_hint(display: &Display) -> Result<Atom> {
    let only_if_exists = false;
    let request = display
        .connection
        .intern_atom(only_if_exists, PASSWORD_HINT.as_bytes())?;
    Ok(request.reply()?.atom)
}

/// Returns the formats to ask for, best first. Fails if the content is marked as a password.
fn formats_to_try(display: &Display, kind: ClipboardKind) -> Result<Vec<Atom>> {
    let atoms = &display.atoms;
    let mut formats = match kind {
        ClipboardKind::Text => {
            vec![atoms.UTF8_STRING, atoms.TEXT_PLAIN_UTF8, LATIN1.into(), atoms.TEXT_PLAIN]
        }
        ClipboardKind::Png => vec![atoms.IMAGE_PNG],
    };
    // Without a list from the owner, every format is worth a try.
    let Some(offered) = offered_formats(display)? else { return Ok(formats) };

    if offered.contains(&password_hint(display)?) {
        return Err(Error::secret_on_clipboard());
    }
    // Some owners ignore the requested format and send what they have, so only listed formats are
    // tried.
    formats.retain(|format| offered.contains(format));
    Ok(formats)
}

/// Returns the formats that the owner lists, or `None` if there is no owner or it gives no list.
fn offered_formats(display: &Display) -> Result<Option<Vec<Atom>>> {
    let Some(list) = fetch(display, display.atoms.TARGETS, FORMATS_TIMEOUT)? else {
        return Ok(None);
    };
    let (atoms, _) = list.as_chunks();
    Ok(Some(atoms.iter().copied().map(Atom::from_ne_bytes).collect()))
}

fn decode_text(content: Vec<u8>, format: Atom) -> String {
    // Many programs put UTF-8 where Latin-1 belongs, and real Latin-1 is seldom valid UTF-8.
    let bytes = match String::from_utf8(content) {
        Ok(text) => return text,
        Err(invalid) => invalid.into_bytes(),
    };
    if format == Atom::from(LATIN1) {
        bytes.into_iter().map(char::from).collect()
    } else {
        String::from_utf8_lossy(&bytes).into_owned()
    }
}

/// Returns the content in one format, or `None` if there is no owner or it refuses the format.
fn fetch(display: &Display, format: Atom, timeout: Duration) -> Result<Option<Vec<u8>>> {
    display.connection.convert_selection(
        display.hidden_window,
        display.atoms.CLIPBOARD,
        format,
        answer_property(display),
        CURRENT_TIME,
    )?;
    let event = display.await_event(
        timeout,
        |event| matches!(event, Event::SelectionNotify(notice) if notice.target == format),
    )?;
    let Some(Event::SelectionNotify(notice)) = event else {
        return Err(owner_does_not_answer());
    };
    let is_refused = notice.property == NONE;
    if is_refused {
        return Ok(None);
    }

    let answer = take_answer(display)?;
    // A property that does not exist has no type: the owner answered, but wrote nothing.
    if answer.type_ == NONE {
        return Ok(None);
    }
    if answer.type_ == display.atoms.INCR {
        return Ok(Some(receive_chunks(display)?));
    }
    if is_cut_short(&answer) {
        return Err(too_large());
    }
    Ok(Some(answer.value))
}

/// Receives large content, which ends with an empty chunk.
fn receive_chunks(display: &Display) -> Result<Vec<u8>> {
    let deadline = Instant::now() + TRANSFER_TIMEOUT;
    let mut content = Vec::new();
    loop {
        let chunk = next_chunk(display, deadline)?;
        if is_cut_short(&chunk) {
            return Err(too_large());
        }
        if is_last_chunk(&chunk) {
            return Ok(content);
        }
        if content.len() + chunk.value.len() > MAX_BYTES {
            // The memory is freed now, since skipping the rest may take long.
            drop(content);
            discard_chunks(display, deadline).or_debug("cannot skip the rest of the clipboard");
            return Err(too_large());
        }
        content.extend(chunk.value);
    }
}

/// Lets a transfer run to its end. An owner that is left in the middle of a transfer might not
/// serve anybody else.
fn discard_chunks(display: &Display, deadline: Instant) -> Result<()> {
    loop {
        let chunk = next_chunk(display, deadline)?;
        // The server deletes a chunk only once it is read whole. So after a chunk that was cut
        // short, the owner is never told to go on.
        if is_cut_short(&chunk) || is_last_chunk(&chunk) {
            return Ok(());
        }
    }
}

fn next_chunk(display: &Display, deadline: Instant) -> Result<GetPropertyReply> {
    let remaining = deadline.saturating_duration_since(Instant::now());
    let written = display.await_event(ANSWER_TIMEOUT.min(remaining), |event| match event {
        Event::PropertyNotify(change) => {
            change.atom == answer_property(display) && change.state == Property::NEW_VALUE
        }
        _ => false,
    })?;
    if written.is_none() {
        return Err(owner_does_not_answer());
    }
    take_answer(display)
}

/// Returns whether the property held more than [`MAX_BYTES`], which is the most that is read.
fn is_cut_short(answer: &GetPropertyReply) -> bool {
    answer.bytes_after > 0
}

fn is_last_chunk(chunk: &GetPropertyReply) -> bool {
    let exists = chunk.type_ != NONE;
    exists && chunk.value.is_empty()
}

/// Reads the owner's answer and deletes it, which tells the owner to go on.
fn take_answer(display: &Display) -> Result<GetPropertyReply> {
    let delete = true;
    let max_words = (MAX_BYTES / size_of::<u32>()) as u32;
    let pending = display.connection.get_property(
        delete,
        display.hidden_window,
        answer_property(display),
        AtomEnum::ANY,
        0, // offset
        max_words,
    )?;
    Ok(pending.reply()?)
}

/// Returns the property of our window in which the owner leaves its answer. Any name would do.
fn answer_property(display: &Display) -> Atom {
    display.atoms.CLIPBOARD
}

fn owner_does_not_answer() -> Error {
    Error::new(ErrorKind::Failed, "the application that holds the clipboard does not answer")
        .with_remedy("Try again once it responds, or copy something else.")
}
