//! The handle of a window, and the ways to get from one window to another.

use std::ffi::c_void;
use std::fmt;

use windows::Win32::Foundation::{HWND, LPARAM, POINT};
use windows::Win32::UI::WindowsAndMessaging::{
    EnumWindows, GA_ROOT, GUI_INMENUMODE, GUITHREADINFO, GW_OWNER, GetAncestor, GetDesktopWindow,
    GetForegroundWindow, GetGUIThreadInfo, GetParent, GetWindow, GetWindowThreadProcessId,
    IsWindow, WindowFromPoint,
};
use windows::core::{BOOL, Result};

use crate::geometry::Point;

/// The handle of a window, which may have closed.
///
/// A handle has only 32 significant bits, even on 64-bit Windows.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Window(u32);

/// What the thread that runs a window is doing.
pub struct ThreadState {
    /// The thread's active top-level window.
    pub active: Option<Window>,
    /// The control that has the keyboard.
    pub focus: Option<Window>,
    /// The window whose menu is open.
    pub menu_owner: Option<Window>,
    /// Whether a menu is taking the thread's input.
    pub is_in_menu: bool,
}

impl fmt::Display for Window {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "window {}", self.0)
    }
}

impl Window {
    /// Wraps a handle's number, without checking that such a window exists.
    pub fn from_number(number: u32) -> Self {
        Self(number)
    }

    /// Returns the handle's number.
    pub fn number(self) -> u32 {
        self.0
    }

    pub(crate) fn from_raw(raw: HWND) -> Self {
        Self(raw.0 as usize as u32)
    }

    fn unless_null(raw: HWND) -> Option<Self> {
        if raw.is_invalid() {
            None
        } else {
            Some(Self::from_raw(raw))
        }
    }

    pub(crate) fn raw(self) -> HWND {
        // Windows sign-extends a 32-bit handle to the size of a pointer.
        HWND(self.0.cast_signed() as isize as *mut c_void)
    }

    /// Lists the top-level windows, visible or not, topmost first.
    pub fn top_levels() -> Result<Vec<Self>> {
        let mut windows = Vec::<Self>::new();
        // SAFETY: the callback gets the vector that it expects, and runs only during this call.
        unsafe { EnumWindows(Some(push_window), LPARAM(&raw mut windows as isize)) }?;
        Ok(windows)
    }

    /// Returns the window that the user is working in, or `None` while the focus is moving.
    pub fn foreground() -> Option<Self> {
        // SAFETY: the call takes no arguments.
        Self::unless_null(unsafe { GetForegroundWindow() })
    }

    /// Returns the window that covers the whole screen, behind all others.
    pub fn desktop() -> Self {
        // SAFETY: the call takes no arguments.
        Self::from_raw(unsafe { GetDesktopWindow() })
    }

    /// Returns the innermost window or control at a point.
    pub fn at(point: Point) -> Option<Self> {
        // SAFETY: the call takes only numbers.
        Self::unless_null(unsafe { WindowFromPoint(POINT { x: point.x, y: point.y }) })
    }

    /// Says whether some window has this handle at present.
    pub fn exists(self) -> bool {
        // SAFETY: the call takes any handle.
        unsafe { IsWindow(Some(self.raw())) }.as_bool()
    }

    /// Returns the top-level window that holds this one, which may be this one itself.
    pub fn root(self) -> Option<Self> {
        // SAFETY: the call takes any handle.
        Self::unless_null(unsafe { GetAncestor(self.raw(), GA_ROOT) })
    }

    /// Returns the window that directly holds this control.
    pub fn parent(self) -> Result<Self> {
        // SAFETY: the call takes any handle.
        let parent = unsafe { GetParent(self.raw()) }?;
        Ok(Self::from_raw(parent))
    }

    /// Returns the window that this dialog or popup names as its owner.
    pub fn owner(self) -> Option<Self> {
        // SAFETY: the call takes any handle.
        let owner = unsafe { GetWindow(self.raw(), GW_OWNER) }.ok()?;
        Some(Self::from_raw(owner))
    }

    /// Returns the id of the thread that runs the window, or 0 if the window has closed.
    pub fn thread_id(self) -> u32 {
        // SAFETY: the call takes any handle.
        unsafe { GetWindowThreadProcessId(self.raw(), None) }
    }

    /// Returns the id of the window's process, or 0 if the window has closed.
    pub fn process_id(self) -> u32 {
        let mut pid = 0;
        // SAFETY: the call takes any handle, and the pointer is to a local.
        unsafe { GetWindowThreadProcessId(self.raw(), Some(&raw mut pid)) };
        pid
    }

    /// Reads what the window's thread is doing, or returns `None` if the window has closed.
    pub fn thread_state(self) -> Option<ThreadState> {
        let thread_id = self.thread_id();
        // Windows would take 0 to mean the foreground window's thread.
        if thread_id == 0 {
            return None;
        }

        let size = size_of::<GUITHREADINFO>() as u32;
        let mut info = GUITHREADINFO { cbSize: size, ..Default::default() };
        // SAFETY: the structure is a local that states its size.
        unsafe { GetGUIThreadInfo(thread_id, &raw mut info) }.ok()?;
        Some(ThreadState {
            active: Self::unless_null(info.hwndActive),
            focus: Self::unless_null(info.hwndFocus),
            menu_owner: Self::unless_null(info.hwndMenuOwner),
            is_in_menu: info.flags.contains(GUI_INMENUMODE),
        })
    }
}

/// Adds a window to a list, and asks for the next one.
///
/// # Safety
///
/// `list` must be the address of a `Vec<Window>` that nothing else is using.
unsafe extern "system" fn push_window(window: HWND, list: LPARAM) -> BOOL {
    // SAFETY: the caller vouches for the address.
    let list = unsafe { &mut *(list.0 as *mut Vec<Window>) };
    list.push(Window::from_raw(window));
    true.into()
}
