//! The clipboard.
//!
//! The program that owns the content may have to produce it or let go of it, and may be hung. So
//! the clipboard is always opened on a thread of its own.

use std::time::Duration;

use adom_log::LogError;
use adom_windows::clipboard::{ClipboardWindow, Format, OpenedClipboard};

use super::errors::{failed, not_responding};
use super::waiting;
use crate::os::windows_rules::clipboard_formats as formats;
use crate::{ClipboardKind, Error, ErrorKind, Result};

const MAX_BYTES: usize = 256 << 20;
/// Clipboard managers keep the clipboard open for a moment after every change.
const OPEN_TIMEOUT: Duration = Duration::from_secs(1);
/// How errors name the program that copied last, which Windows calls the clipboard's owner.
const OWNER: &str = "the program that holds the clipboard";

/// The clipboard's content in one format.
struct Block {
    format: Format,
    bytes: Vec<u8>,
}

pub fn read(kind: ClipboardKind) -> Result<Option<Vec<u8>>> {
    // A DIB is Windows's own uncompressed bitmap.
    let best_first = match kind {
        ClipboardKind::Text => vec![Format::UNICODE_TEXT],
        ClipboardKind::Png => vec![Format::named("PNG"), Format::DIB],
    };
    let found = with_clipboard(move |clipboard| read_first_offered(clipboard, &best_first))?;
    let Some(Block { format, bytes }) = found else { return Ok(None) };

    let content = match format {
        Format::UNICODE_TEXT => formats::from_wide_text(&bytes),
        Format::DIB => formats::dib_to_png(&bytes)?,
        _png => formats::without_padding(bytes),
    };
    Ok(Some(content))
}

pub fn is_secret() -> Result<bool> {
    with_clipboard(|clipboard| Ok(holds_secret(clipboard)))
}

pub fn write(kind: ClipboardKind, content: Vec<u8>) -> Result<()> {
    let blocks = match kind {
        ClipboardKind::Text => {
            vec![Block { format: Format::UNICODE_TEXT, bytes: formats::to_wide_text(&content)? }]
        }
        ClipboardKind::Png => {
            let dib = Block { format: Format::DIB, bytes: formats::png_to_dib(&content)? };
            let png = Block { format: Format::named("PNG"), bytes: content };
            vec![png, dib]
        }
    };
    with_clipboard(move |clipboard| {
        replace(clipboard, &blocks).map_err(|cause| failed("write the clipboard", cause))
    })
}

fn with_clipboard<T: Send + 'static>(
    work: impl FnOnce(&OpenedClipboard) -> Result<T> + Send + 'static,
) -> Result<T> {
    waiting::run_with_timeout(OWNER, move || {
        let window = ClipboardWindow::new().map_err(|cause| failed("open the clipboard", cause))?;
        let clipboard = waiting::retry(OPEN_TIMEOUT, || window.try_open());
        let clipboard = clipboard.ok_or_else(|| not_responding(OWNER))?;
        work(&clipboard)
    })
}

fn read_first_offered(clipboard: &OpenedClipboard, best_first: &[Format]) -> Result<Option<Block>> {
    // The check for a secret is made while the clipboard is open, so that the content cannot change
    // between the check and the read.
    if holds_secret(clipboard) {
        return Err(Error::secret_on_clipboard());
    }
    let Some(&format) = best_first.iter().find(|&&format| clipboard.offers(format)) else {
        return Ok(None);
    };
    Ok(Some(Block { format, bytes: read_format(clipboard, format)? }))
}

fn holds_secret(clipboard: &OpenedClipboard) -> bool {
    // Password managers mark a secret by putting an extra format on the clipboard.
    formats::is_secret(
        |name| clipboard.offers(Format::named(name)),
        |name| read_format(clipboard, Format::named(name)).or_debug("cannot read a clipboard mark"),
    )
}

fn read_format(clipboard: &OpenedClipboard, format: Format) -> Result<Vec<u8>> {
    let bytes = clipboard
        .read(format, MAX_BYTES)
        .map_err(|cause| failed("read the clipboard", cause))?;
    bytes.ok_or_else(|| {
        Error::new(ErrorKind::Failed, "what is on the clipboard is too large or damaged")
    })
}

fn replace(clipboard: &OpenedClipboard, blocks: &[Block]) -> adom_windows::Result<()> {
    clipboard.clear()?;
    for block in blocks {
        clipboard.write(block.format, &block.bytes)?;
    }
    Ok(())
}
