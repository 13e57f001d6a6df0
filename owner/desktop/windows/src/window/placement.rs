//! Requests to show, move, restack and activate a window. None waits for its effect.

use adom_log::LogError;
use windows::Win32::Foundation::HWND;
use windows::Win32::System::Threading::{AttachThreadInput, GetCurrentThreadId};
use windows::Win32::UI::WindowsAndMessaging::{
    HWND_BOTTOM, HWND_TOP, SET_WINDOW_POS_FLAGS, SW_MAXIMIZE, SW_MINIMIZE, SW_RESTORE,
    SW_SHOWMINNOACTIVE, SW_SHOWNA, SW_SHOWNOACTIVATE, SWP_ASYNCWINDOWPOS, SWP_NOACTIVATE,
    SWP_NOMOVE, SWP_NOSIZE, SWP_NOZORDER, SetForegroundWindow, SetWindowPos, ShowWindowAsync,
};
use windows::core::Result;

use super::handle::Window;
use crate::geometry::Rect;
use crate::message_queue;

/// A change to how a window is shown.
#[derive(Debug, Clone, Copy)]
pub enum ShowCommand {
    /// Maximizes the window, which also activates it.
    Maximize,
    /// Minimizes the window, and activates the next one.
    Minimize,
    /// Minimizes the window, and leaves the active window as it is.
    MinimizeInactive,
    /// Returns the window to its earlier state, and activates it.
    Restore,
    /// Returns the window to its normal size and place, without activating it.
    RestoreInactive,
    /// Shows a hidden window as it is, without activating it.
    ShowInactive,
}

/// An end of the stack of windows.
#[derive(Debug, Clone, Copy)]
pub enum StackPosition {
    /// Above the other ordinary windows.
    Top,
    /// Behind all other windows.
    Bottom,
}

impl Window {
    /// Queues a change to how the window is shown.
    pub fn show(self, command: ShowCommand) {
        let command = match command {
            ShowCommand::Maximize => SW_MAXIMIZE,
            ShowCommand::Minimize => SW_MINIMIZE,
            ShowCommand::MinimizeInactive => SW_SHOWMINNOACTIVE,
            ShowCommand::Restore => SW_RESTORE,
            ShowCommand::RestoreInactive => SW_SHOWNOACTIVATE,
            ShowCommand::ShowInactive => SW_SHOWNA,
        };
        // SAFETY: the call takes any handle.
        let is_queued = unsafe { ShowWindowAsync(self.raw(), command) };
        is_queued.ok().or_debug("cannot ask a window to change its state");
    }

    /// Queues a move to one end of the stack, without activating the window.
    pub fn restack(self, position: StackPosition) -> Result<()> {
        let insert_after = match position {
            StackPosition::Top => HWND_TOP,
            StackPosition::Bottom => HWND_BOTTOM,
        };
        let ignored_rect = Rect::default();
        self.set_position(Some(insert_after), ignored_rect, SWP_NOMOVE | SWP_NOSIZE)
    }

    /// Queues a change of the window's [outer rectangle](Self::outer_rect), without activating it.
    pub fn set_outer_rect(self, rect: Rect) -> Result<()> {
        self.set_position(None, rect, SWP_NOZORDER)
    }

    fn set_position(
        self,
        insert_after: Option<HWND>,
        rect: Rect,
        flags: SET_WINDOW_POS_FLAGS,
    ) -> Result<()> {
        let flags = flags | SWP_NOACTIVATE | SWP_ASYNCWINDOWPOS;
        let width = rect.w.cast_signed();
        let height = rect.h.cast_signed();
        // SAFETY: the call takes any handles.
        unsafe { SetWindowPos(self.raw(), insert_after, rect.x, rect.y, width, height, flags) }
    }

    /// Asks Windows to make this the foreground window.
    ///
    /// To learn whether Windows did so, look at [`Self::foreground`] afterwards.
    pub fn request_foreground(self) {
        // SAFETY: the call takes any handle.
        let _unreliable_answer = unsafe { SetForegroundWindow(self.raw()) };
    }
}

/// While this lives, the current thread shares the input state of another window's thread.
///
/// If the other thread hangs meanwhile, the current thread can hang with it.
pub struct SharedInput {
    own_thread: u32,
    other_thread: u32,
}

impl SharedInput {
    /// Attaches this thread to the thread of `window`. If Windows refuses, nothing is shared.
    pub fn with(window: Window) -> Self {
        // A thread without a message queue cannot be attached.
        message_queue::create();
        // SAFETY: the call takes no arguments.
        let own_thread = unsafe { GetCurrentThreadId() };
        let other_thread = window.thread_id();

        let attach = true;
        // SAFETY: the call takes only numbers.
        let is_attached = unsafe { AttachThreadInput(own_thread, other_thread, attach) };
        is_attached.ok().or_debug("cannot share another thread's input");
        Self { own_thread, other_thread }
    }
}

impl Drop for SharedInput {
    fn drop(&mut self) {
        let attach = false;
        // SAFETY: the call takes only numbers.
        let is_detached = unsafe { AttachThreadInput(self.own_thread, self.other_thread, attach) };
        is_detached
            .ok()
            .or_debug("cannot stop sharing another thread's input");
    }
}
