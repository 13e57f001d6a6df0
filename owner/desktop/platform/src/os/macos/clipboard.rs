//! The clipboard, which macOS calls the general pasteboard.

use std::sync::mpsc;
use std::time::{Duration, Instant};

use adom_log::LogError;
use adom_macos::pasteboard::{Data, Pasteboard, PasteboardError, with_pasteboard};

use super::errors::failed;
use super::session;
use crate::{ClipboardKind, Error, Result};

const TIMEOUT: Duration = Duration::from_secs(5);
const MAX_MEBIBYTES: usize = 256;
const MAX_BYTES: usize = MAX_MEBIBYTES << 20;

const TEXT_TYPE: &str = "public.utf8-plain-text";
const PNG_TYPE: &str = "public.png";
const TIFF_TYPE: &str = "public.tiff";
/// Password managers put this type beside what they copy.
const CONCEALED_TYPE: &str = "org.nspasteboard.ConcealedType";

pub fn read(kind: ClipboardKind) -> Result<Option<Vec<u8>>> {
    on_clipboard_thread(move |pasteboard| {
        if let Some(data) = read_type(pasteboard, content_type(kind))? {
            return Ok(Some(data.to_vec()));
        }
        match kind {
            ClipboardKind::Png => read_tiff_as_png(pasteboard),
            ClipboardKind::Text => Ok(None),
        }
    })
}

pub fn is_secret() -> Result<bool> {
    on_clipboard_thread(|pasteboard| Ok(pasteboard.offers(CONCEALED_TYPE)))
}

pub fn write(kind: ClipboardKind, content: Vec<u8>) -> Result<()> {
    on_clipboard_thread(move |pasteboard| {
        // The pasteboard itself makes a TIFF of a PNG, for the applications that want one.
        let is_written = pasteboard.replace(content_type(kind), &content);
        if !is_written {
            return Err(failed("another application took the clipboard meanwhile"));
        }
        Ok(())
    })
}

fn content_type(kind: ClipboardKind) -> &'static str {
    match kind {
        ClipboardKind::Text => TEXT_TYPE,
        ClipboardKind::Png => PNG_TYPE,
    }
}

fn read_tiff_as_png(pasteboard: &Pasteboard) -> Result<Option<Vec<u8>>> {
    let Some(tiff) = read_type(pasteboard, TIFF_TYPE)? else { return Ok(None) };
    let png = tiff
        .to_png()
        .ok_or_else(|| failed("the picture on the clipboard cannot be read"))?;
    Ok(Some(png))
}

fn read_type(pasteboard: &Pasteboard, content_type: &str) -> Result<Option<Data>> {
    if pasteboard.offers(CONCEALED_TYPE) {
        return Err(Error::secret_on_clipboard());
    }
    match pasteboard.read(content_type) {
        Some(data) if data.size() > MAX_BYTES => {
            Err(failed(format!("the clipboard holds more than {MAX_MEBIBYTES} MiB")))
        }
        None if pasteboard.offers(content_type) => {
            Err(failed("the application that copied did not hand it over"))
        }
        data => Ok(data),
    }
}

/// Runs `work` on a thread of its own, since the content may have to come from a hung application
/// or from another device.
fn on_clipboard_thread<T: Send + 'static>(
    work: impl FnOnce(&Pasteboard) -> Result<T> + Send + 'static,
) -> Result<T> {
    // Outside a login session there is no clipboard.
    session::current()?;
    // The work is dropped unless it can begin in the first half of the timeout. Otherwise a write
    // could still happen after we have reported that it timed out.
    let latest_start = Instant::now() + TIMEOUT / 2;

    let (sender, receiver) = mpsc::channel();
    let spawned = std::thread::Builder::new().spawn(move || {
        let outcome = match with_pasteboard(latest_start, work) {
            Ok(outcome) => outcome,
            Err(PasteboardError::Busy) => Err(timed_out()),
            Err(PasteboardError::Exception) => Err(failed("macOS lost the clipboard")),
        };
        sender.send(outcome).or_debug("the clipboard answered too late");
    });
    spawned.map_err(|error| failed(format!("cannot start a thread: {error}")))?;

    receiver.recv_timeout(TIMEOUT).map_err(|_| timed_out())?
}

fn timed_out() -> Error {
    failed("the clipboard did not answer in time").with_remedy(
        "The application that copied may be hung, or macOS may be asking the owner to allow \
         pasting.",
    )
}
