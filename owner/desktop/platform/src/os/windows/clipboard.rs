//! The clipboard. Its owner may be asked to produce or let go of its content, so it is used on another thread.

use std::time::Duration;

use windows::Win32::Foundation::{GlobalFree, HANDLE, HGLOBAL, HWND};
use windows::Win32::System::DataExchange::*;
use windows::Win32::System::Memory::{
    GMEM_MOVEABLE, GlobalAlloc, GlobalLock, GlobalSize, GlobalUnlock,
};
use windows::Win32::UI::WindowsAndMessaging::{CreateWindowExW, DestroyWindow, HWND_MESSAGE};
use windows::core::{HSTRING, w};

use super::{failed, waiting};
use crate::os::windows_rules::clip;
use crate::{ClipKind, Error, ErrorKind, Result};

/// Windows derives these two from every other standard form of text and of bitmap.
const UNICODE_TEXT: u32 = 13;
const DIB: u32 = 8;
const MAX_BYTES: usize = 256 << 20;
/// Clipboard managers open it for a moment after every change.
const BUSY_TIME: Duration = Duration::from_secs(1);
const OWNER: &str = "the program that holds the clipboard";

pub fn read(kind: ClipKind) -> Result<Option<Vec<u8>>> {
    let formats = match kind {
        ClipKind::Text => vec![UNICODE_TEXT],
        ClipKind::Png => vec![named("PNG"), DIB],
    };
    let found = waiting::aside(OWNER, move || {
        let clipboard = Opened::new()?;
        // Asked while it is open, so that the marks are those of the content that is read.
        if clip::is_secret(|name| is_offered(named(name)), |name| clipboard.get(named(name)).ok()) {
            return Err(Error::secret_on_clipboard());
        }
        let offered = formats.into_iter().find(|&format| is_offered(format));
        offered.map(|format| Ok((format, clipboard.get(format)?))).transpose()
    })?;
    let convert = |(format, block): (u32, Vec<u8>)| match format {
        UNICODE_TEXT => Ok(clip::from_wide_text(&block)),
        DIB => clip::dib_to_png(&block),
        _ => Ok(clip::without_padding(block)),
    };
    found.map(convert).transpose()
}

pub fn write(kind: ClipKind, content: Vec<u8>) -> Result<()> {
    let forms = match kind {
        ClipKind::Text => vec![(UNICODE_TEXT, clip::to_wide_text(&content)?)],
        ClipKind::Png => {
            let dib = clip::png_to_dib(&content)?;
            vec![(named("PNG"), content), (DIB, dib)]
        }
    };
    waiting::aside(OWNER, move || {
        Opened::new()?
            .replace(&forms)
            .map_err(|cause| failed("write the clipboard", cause))
    })
}

fn named(format: &str) -> u32 {
    // SAFETY: the name outlives the call.
    unsafe { RegisterClipboardFormatW(&HSTRING::from(format)) }
}

fn is_offered(format: u32) -> bool {
    // SAFETY: takes only a number.
    unsafe { IsClipboardFormatAvailable(format) }.is_ok()
}

/// Holds the clipboard open. Writing needs a window as the owner, and the content outlives it.
struct Opened(HWND);

impl Opened {
    fn new() -> Result<Self> {
        let (style, extended, parent) =
            (Default::default(), Default::default(), Some(HWND_MESSAGE));
        // SAFETY: the class is one of the system's, and there is no creation data.
        let window = unsafe {
            CreateWindowExW(
                extended,
                w!("STATIC"),
                None,
                style,
                0,
                0,
                0,
                0,
                parent,
                None,
                None,
                None,
            )
        };
        let opened = Self(window.map_err(|cause| failed("open the clipboard", cause))?);
        // SAFETY: the window is this thread's.
        let is_open =
            waiting::until(BUSY_TIME, || unsafe { OpenClipboard(Some(opened.0)) }.is_ok());
        is_open
            .then_some(opened)
            .ok_or_else(|| waiting::not_responding(OWNER))
    }

    fn get(&self, format: u32) -> Result<Vec<u8>> {
        // SAFETY: the block is the clipboard's and stays while that is open. It is read within its size, locked.
        unsafe {
            let block = HGLOBAL(
                GetClipboardData(format)
                    .map_err(|cause| failed("read the clipboard", cause))?
                    .0,
            );
            let size = GlobalSize(block);
            let start = if size <= MAX_BYTES {
                GlobalLock(block)
            } else {
                std::ptr::null_mut()
            };
            if start.is_null() {
                return Err(Error::new(
                    ErrorKind::Failed,
                    "what is on the clipboard is too large or damaged",
                ));
            }
            let bytes = std::slice::from_raw_parts(start.cast::<u8>(), size).to_vec();
            _ = GlobalUnlock(block);
            Ok(bytes)
        }
    }

    fn replace(&self, forms: &[(u32, Vec<u8>)]) -> windows::core::Result<()> {
        // SAFETY: the clipboard is open.
        unsafe { EmptyClipboard() }?;
        // SAFETY: each block is filled within its size, locked. The system owns it once set; until then we do.
        forms.iter().try_for_each(|(format, bytes)| unsafe {
            let block = GlobalAlloc(GMEM_MOVEABLE, bytes.len())?;
            let start = GlobalLock(block).cast::<u8>();
            let set = if start.is_null() {
                Err(windows::core::Error::from_thread())
            } else {
                start.copy_from_nonoverlapping(bytes.as_ptr(), bytes.len());
                _ = GlobalUnlock(block);
                SetClipboardData(*format, Some(HANDLE(block.0))).map(drop)
            };
            set.inspect_err(|_| _ = GlobalFree(Some(block)))
        })
    }
}

impl Drop for Opened {
    fn drop(&mut self) {
        // SAFETY: this thread made the window. Closing fails harmlessly if it never opened the clipboard.
        unsafe {
            _ = CloseClipboard();
            _ = DestroyWindow(self.0);
        }
    }
}
