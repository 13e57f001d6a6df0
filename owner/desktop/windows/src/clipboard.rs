//! The clipboard. Any call may wait for the program whose content is on it.

use std::marker::PhantomData;

use adom_log::LogError;
use windows::Win32::Foundation::{GlobalFree, HANDLE, HGLOBAL, HWND};
use windows::Win32::System::DataExchange::{
    CloseClipboard, EmptyClipboard, GetClipboardData, IsClipboardFormatAvailable, OpenClipboard,
    RegisterClipboardFormatW, SetClipboardData,
};
use windows::Win32::System::Memory::{
    GMEM_MOVEABLE, GlobalAlloc, GlobalLock, GlobalSize, GlobalUnlock,
};
use windows::Win32::UI::WindowsAndMessaging::{
    CreateWindowExW, DestroyWindow, HWND_MESSAGE, WINDOW_EX_STYLE, WINDOW_STYLE,
};
use windows::core::{Error, HSTRING, Result, w};

/// A form in which the clipboard holds its content, as a block of memory.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Format(u32);

impl Format {
    /// UTF-16 with a closing NUL. Windows derives it from every other standard form of text.
    pub const UNICODE_TEXT: Self = Self(13);
    /// A device-independent bitmap. Windows derives it from every other standard form of bitmap.
    pub const DIB: Self = Self(8);

    /// Returns the format that programs know by `name`, such as `PNG`.
    pub fn named(name: &str) -> Self {
        // SAFETY: the name outlives the call.
        Self(unsafe { RegisterClipboardFormatW(&HSTRING::from(name)) })
    }
}

/// A hidden window through which this thread uses the clipboard.
///
/// Writing needs a window as the content's owner, but the content outlives the window.
pub struct ClipboardWindow(HWND);

impl ClipboardWindow {
    /// Makes the window, which has no size, takes only messages and belongs to the current thread.
    pub fn new() -> Result<Self> {
        let class = w!("STATIC");
        let parent = Some(HWND_MESSAGE);
        // SAFETY: the class is one of the system's, and there is no creation data.
        let window = unsafe {
            CreateWindowExW(
                WINDOW_EX_STYLE(0),
                class,
                None,
                WINDOW_STYLE(0),
                0,
                0,
                0,
                0,
                parent,
                None,
                None,
                None,
            )
        }?;
        Ok(Self(window))
    }

    /// Opens the clipboard, or returns `None` if another window has it open.
    pub fn try_open(&self) -> Option<OpenedClipboard<'_>> {
        // SAFETY: the window is this thread's.
        unsafe { OpenClipboard(Some(self.0)) }.ok()?;
        Some(OpenedClipboard { _window: PhantomData })
    }
}

impl Drop for ClipboardWindow {
    fn drop(&mut self) {
        // SAFETY: this thread made the window, which is not used again.
        unsafe { DestroyWindow(self.0) }.or_debug("cannot destroy the clipboard's window");
    }
}

/// The clipboard while it is open, when no other program can change it. Dropping this closes it.
pub struct OpenedClipboard<'a> {
    _window: PhantomData<&'a ClipboardWindow>,
}

impl OpenedClipboard<'_> {
    /// Says whether the content can be had in this format.
    pub fn offers(&self, format: Format) -> bool {
        // SAFETY: the call takes only a number.
        unsafe { IsClipboardFormatAvailable(format.0) }.is_ok()
    }

    /// Copies the content, or returns `None` if it is damaged or larger than `max_bytes`.
    ///
    /// The block may have padding after the content.
    pub fn read(&self, format: Format, max_bytes: usize) -> Result<Option<Vec<u8>>> {
        // SAFETY: the call takes only a number.
        let block = HGLOBAL(unsafe { GetClipboardData(format.0) }?.0);
        // SAFETY: each `Format` is a block of memory, which stays while the clipboard is open.
        let size = unsafe { GlobalSize(block) };
        if size > max_bytes {
            return Ok(None);
        }

        // SAFETY: the block is read within its size, while it is locked.
        unsafe {
            let start = GlobalLock(block).cast::<u8>();
            if start.is_null() {
                return Ok(None);
            }
            let bytes = std::slice::from_raw_parts(start, size).to_vec();
            unlock(block);
            Ok(Some(bytes))
        }
    }

    /// Removes the content, and makes our window the owner of what is written next.
    pub fn clear(&self) -> Result<()> {
        // SAFETY: the call takes no arguments.
        unsafe { EmptyClipboard() }
    }

    /// Adds the content in one format. Call [`Self::clear`] before writing the first format.
    pub fn write(&self, format: Format, bytes: &[u8]) -> Result<()> {
        // SAFETY: the call takes only numbers.
        let block = unsafe { GlobalAlloc(GMEM_MOVEABLE, bytes.len()) }?;
        // SAFETY: the block is new, and has the length of `bytes`.
        let outcome = unsafe { fill_and_hand_over(block, format, bytes) };
        if outcome.is_err() {
            // SAFETY: the clipboard has not taken the block, so it is still ours.
            let _null_on_success = unsafe { GlobalFree(Some(block)) };
        }
        outcome
    }
}

impl Drop for OpenedClipboard<'_> {
    fn drop(&mut self) {
        // SAFETY: the call takes no arguments.
        unsafe { CloseClipboard() }.or_warn("cannot close the clipboard");
    }
}

/// Copies `bytes` into `block` and puts it on the clipboard, which owns it if this succeeds.
///
/// # Safety
///
/// `block` must be the caller's own, and at least as long as `bytes`.
unsafe fn fill_and_hand_over(block: HGLOBAL, format: Format, bytes: &[u8]) -> Result<()> {
    // SAFETY: the block is written within its size, while it is locked.
    unsafe {
        let start = GlobalLock(block).cast::<u8>();
        if start.is_null() {
            return Err(Error::from_thread());
        }
        start.copy_from_nonoverlapping(bytes.as_ptr(), bytes.len());
        unlock(block);
        SetClipboardData(format.0, Some(HANDLE(block.0)))?;
    }
    Ok(())
}

/// Undoes `GlobalLock`.
///
/// # Safety
///
/// The caller must have locked `block`, and must not use its address again.
unsafe fn unlock(block: HGLOBAL) {
    // The result is ignored, because it is an error even when the last lock was released properly.
    // SAFETY: the caller vouches for the block.
    let _is_still_locked = unsafe { GlobalUnlock(block) };
}
