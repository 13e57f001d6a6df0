//! Messages to a window's program. A posted message is queued, and a sent one is waited for.

use std::time::Duration;

use windows::Win32::Foundation::{ERROR_ACCESS_DENIED, LPARAM, WPARAM};
use windows::Win32::UI::WindowsAndMessaging::{
    PostMessageW, RegisterWindowMessageW, SMTO_ABORTIFHUNG, SendMessageTimeoutW, WM_CLOSE,
    WM_COMMAND, WM_NULL, WM_SETTEXT,
};
use windows::core::{Error, HSTRING, Result, w};

use super::handle::Window;

/// Says whether posting a message failed because the window's program has more rights than ours.
pub fn is_access_denied(error: &Error) -> bool {
    error.code() == ERROR_ACCESS_DENIED.to_hresult()
}

impl Window {
    /// Says whether the window's program takes a message within `timeout`.
    pub fn answers_within(self, timeout: Duration) -> bool {
        // SAFETY: this message has no arguments.
        unsafe { self.send(WM_NULL, 0, 0, timeout) }
    }

    /// Says whether the window's program has more rights than this one.
    ///
    /// Windows drops input for such a program without saying so, but it does say when it drops a
    /// message. So this posts a message that means nothing to any program.
    pub fn is_elevated(self) -> bool {
        // SAFETY: the name is a constant string.
        let probe = unsafe { RegisterWindowMessageW(w!("AdomBridgeProbe")) };
        // SAFETY: this message has no arguments.
        let outcome = unsafe { self.post(probe, 0, 0) };
        outcome.is_err_and(|error| is_access_denied(&error))
    }

    /// Asks the window to close, as its close button does.
    pub fn post_close(self) -> Result<()> {
        // SAFETY: this message has no arguments.
        unsafe { self.post(WM_CLOSE, 0, 0) }
    }

    /// Tells the window that the menu item with this command id was chosen.
    pub fn post_command(self, command: u32) -> Result<()> {
        // SAFETY: the arguments are numbers.
        unsafe { self.post(WM_COMMAND, command as usize, 0) }
    }

    /// Tells the window that `button`, which it knows by `control_id`, was clicked.
    pub fn post_button_click(self, button: Window, control_id: i32) -> Result<()> {
        // The low 16 bits hold the control's id. The next 16 hold the kind of notification, which
        // for a click is 0.
        let id_and_kind = usize::from(control_id as u16);
        // SAFETY: the arguments are a number and a window handle.
        unsafe { self.post(WM_COMMAND, id_and_kind, button.raw().0 as isize) }
    }

    /// Asks the window to take a new title, and says whether it answered within `timeout`.
    pub fn send_title(self, title: &str, timeout: Duration) -> bool {
        let text = HSTRING::from(title);
        // SAFETY: the text ends in NUL, and is freed only if the window has answered.
        let has_answered = unsafe { self.send(WM_SETTEXT, 0, text.as_ptr() as isize, timeout) };
        if !has_answered {
            // The text is leaked on purpose, because the window may still read it later.
            std::mem::forget(text);
        }
        has_answered
    }

    /// Queues a message.
    ///
    /// # Safety
    ///
    /// The message must not treat either argument as a pointer.
    pub(crate) unsafe fn post(self, message: u32, wparam: usize, lparam: isize) -> Result<()> {
        // SAFETY: the call takes any handle, and the caller vouches for the arguments.
        unsafe { PostMessageW(Some(self.raw()), message, WPARAM(wparam), LPARAM(lparam)) }
    }

    /// Sends a message, and says whether the window answered within `timeout`.
    ///
    /// # Safety
    ///
    /// Any pointer that the message takes must stay valid until the window has answered.
    pub(crate) unsafe fn send(
        self,
        message: u32,
        wparam: usize,
        lparam: isize,
        timeout: Duration,
    ) -> bool {
        let mut answer = 0;
        // SAFETY: the caller vouches for the arguments, and the answer goes to a local.
        let status = unsafe {
            SendMessageTimeoutW(
                self.raw(),
                message,
                WPARAM(wparam),
                LPARAM(lparam),
                SMTO_ABORTIFHUNG,
                timeout.as_millis() as u32,
                Some(&raw mut answer),
            )
        };
        status.0 != 0
    }
}
