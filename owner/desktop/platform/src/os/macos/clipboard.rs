//! The general pasteboard.

use std::panic::AssertUnwindSafe;
use std::sync::mpsc;
use std::time::{Duration, Instant};

use objc2::rc::{Retained, autoreleasepool};
use objc2_app_kit::{NSBitmapImageFileType, NSBitmapImageRep, NSPasteboard};
use objc2_foundation::{NSData, NSDictionary, NSString};
use parking_lot::Mutex;

use super::session::Session;
use super::{MacOs, failed};
use crate::{ClipKind, Clipboard, Error, Result};

const PATIENCE: Duration = Duration::from_secs(5);
const MOST_BYTES: usize = 256 << 20;
const TEXT: &str = "public.utf8-plain-text";
const PNG: &str = "public.png";
const TIFF: &str = "public.tiff";
/// Password managers put this type beside what they copy.
const CONCEALED: &str = "org.nspasteboard.ConcealedType";

/// `NSPasteboard` is not safe for two threads at once.
static TURN: Mutex<()> = Mutex::new(());

impl Clipboard for MacOs {
    fn read_clipboard(&self, kind: ClipKind) -> Result<Option<Vec<u8>>> {
        with_pasteboard(move |pasteboard| match (read(pasteboard, type_of(kind))?, kind) {
            (None, ClipKind::Png) => {
                read(pasteboard, TIFF)?.map(|tiff| png_from(&tiff)).transpose()
            }
            (data, _) => Ok(data.map(|data| data.to_vec())),
        })
    }

    fn write_clipboard(&self, kind: ClipKind, content: Vec<u8>) -> Result<()> {
        with_pasteboard(move |pasteboard| {
            pasteboard.clearContents();
            // The pasteboard itself makes TIFF of a PNG for applications that want that.
            let is_taken = pasteboard.setData_forType(
                Some(&NSData::with_bytes(&content)),
                &NSString::from_str(type_of(kind)),
            );
            if is_taken {
                Ok(())
            } else {
                Err(failed("another application took the clipboard meanwhile"))
            }
        })
    }
}

fn type_of(kind: ClipKind) -> &'static str {
    match kind {
        ClipKind::Text => TEXT,
        ClipKind::Png => PNG,
    }
}

fn read(pasteboard: &NSPasteboard, kind: &str) -> Result<Option<Retained<NSData>>> {
    let holds = |kind| {
        pasteboard
            .types()
            .is_some_and(|types| types.containsObject(&NSString::from_str(kind)))
    };
    if holds(CONCEALED) {
        return Err(Error::secret_on_clipboard());
    }
    match pasteboard.dataForType(&NSString::from_str(kind)) {
        Some(data) if data.len() > MOST_BYTES => {
            Err(failed(format!("the clipboard holds more than {} MiB", MOST_BYTES >> 20)))
        }
        None if holds(kind) => Err(failed("the application that copied did not hand it over")),
        data => Ok(data),
    }
}

fn png_from(tiff: &NSData) -> Result<Vec<u8>> {
    // SAFETY: an empty dictionary holds no property of a wrong type.
    let png = NSBitmapImageRep::imageRepWithData(tiff).and_then(|image| unsafe {
        image.representationUsingType_properties(NSBitmapImageFileType::PNG, &NSDictionary::new())
    });
    png.map(|png| png.to_vec())
        .ok_or_else(|| failed("the picture on the clipboard cannot be read"))
}

/// On a thread of its own, since the content may have to come from a hung application or another device.
fn with_pasteboard<T: Send + 'static>(
    work: impl FnOnce(&NSPasteboard) -> Result<T> + Send + 'static,
) -> Result<T> {
    Session::current()?;
    // Work that cannot begin early is dropped, so that a write does not land after it was reported as failed.
    let ((sender, answer), latest_start) = (mpsc::channel(), Instant::now() + PATIENCE / 2);
    let in_turn = move || {
        if let Some(_turn) = TURN.try_lock_until(latest_start) {
            let work =
                AssertUnwindSafe(|| autoreleasepool(|_| work(&NSPasteboard::generalPasteboard())));
            // AppKit raises an exception when it loses the pasteboard server.
            _ = sender.send(
                objc2::exception::catch(work)
                    .unwrap_or_else(|_| Err(failed("macOS lost the clipboard"))),
            );
        }
    };
    std::thread::Builder::new()
        .spawn(in_turn)
        .map_err(|error| failed(format!("cannot start a thread: {error}")))?;
    answer.recv_timeout(PATIENCE).map_err(|_| {
        failed("the clipboard did not answer in time").with_remedy(
            "The application that copied may be hung, or macOS may be asking the owner to allow pasting.",
        )
    })?
}
