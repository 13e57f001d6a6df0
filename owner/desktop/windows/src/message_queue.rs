//! The current thread's queue of window messages.

use windows::Win32::UI::WindowsAndMessaging::{GetMessageW, MSG, PM_NOREMOVE, PeekMessageW};

/// Makes sure that this thread has a queue. Windows creates it when the thread first looks at it.
pub fn create() {
    let mut message = MSG::default();
    // SAFETY: the pointer is to a local.
    let _has_message = unsafe { PeekMessageW(&raw mut message, None, 0, 0, PM_NOREMOVE) };
}

/// Waits for the next message, or returns `None` once the thread has been told to quit.
pub fn next() -> Option<MSG> {
    let mut message = MSG::default();
    // SAFETY: the pointer is to a local.
    let status = unsafe { GetMessageW(&raw mut message, None, 0, 0) };
    // The status is 0 for the message to quit, and -1 for an error.
    if status.0 > 0 { Some(message) } else { None }
}
