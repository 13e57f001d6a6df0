//! One top-level window. Only `send` and `answers_within` wait for its program.
//!
//! Windows checks every window handle that it is given, so a stale one makes a call fail and no worse.

use std::ffi::c_void;
use std::fmt;
use std::time::Duration;

use windows::Win32::Foundation::{ERROR_ACCESS_DENIED, HWND, LPARAM, POINT, RECT, WPARAM};
use windows::Win32::Graphics::Dwm::{
    DWMWA_CLOAKED, DWMWA_EXTENDED_FRAME_BOUNDS, DWMWINDOWATTRIBUTE, DwmGetWindowAttribute,
};
use windows::Win32::UI::WindowsAndMessaging::*;
use windows::core::w;

use super::monitors::portable;
use crate::os::windows_rules::windows::{Facts, handle_number, lineage};
use crate::{Error, ErrorKind, Point, Rect, Result, WindowId};

/// In UTF-16 units.
const MAX_TEXT: usize = 1024;

/// Only 32 bits of a window handle count, on every kind of Windows.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Handle(u32);

impl fmt::Display for Handle {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "window {}", self.0)
    }
}

impl Handle {
    pub fn new(raw: HWND) -> Option<Self> {
        (!raw.is_invalid()).then_some(Self(raw.0 as usize as u32))
    }

    pub fn of(id: WindowId) -> Result<Self> {
        let window = handle_number(id.0).map(Self);
        // SAFETY: takes any handle.
        window
            .filter(|window| unsafe { IsWindow(Some(window.raw())) }.as_bool())
            .ok_or_else(|| {
                Error::new(ErrorKind::WindowGone, format!("window {id} does not exist"))
                    .with_remedy("List the windows again.")
            })
    }

    pub fn foreground() -> Option<Self> {
        // SAFETY: takes no arguments.
        Self::root_of(unsafe { GetForegroundWindow() })
    }

    pub fn at(Point { x, y }: Point) -> Option<Self> {
        // SAFETY: takes only numbers.
        let (found, desktop) = unsafe { (WindowFromPoint(POINT { x, y }), GetDesktopWindow()) };
        Self::root_of(found).filter(|_| found != desktop)
    }

    pub fn root_of(raw: HWND) -> Option<Self> {
        // SAFETY: takes any handle.
        Self::new(unsafe { GetAncestor(raw, GA_ROOT) })
    }

    /// Windows widens a handle with its sign.
    pub fn raw(self) -> HWND {
        HWND(self.0.cast_signed() as isize as *mut c_void)
    }

    pub fn id(self) -> WindowId {
        WindowId(self.0.into())
    }

    pub fn thread_and_process(self) -> (u32, u32) {
        let mut process = 0;
        // SAFETY: the pointer is to a local.
        (unsafe { GetWindowThreadProcessId(self.raw(), Some(&raw mut process)) }, process)
    }

    pub fn thread_state(self) -> Option<GUITHREADINFO> {
        let mut state =
            GUITHREADINFO { cbSize: size_of::<GUITHREADINFO>() as u32, ..Default::default() };
        // Thread 0 would mean the foreground's.
        let thread = Some(self.thread_and_process().0).filter(|&thread| thread != 0)?;
        // SAFETY: the structure is a local that states its size.
        unsafe { GetGUIThreadInfo(thread, &raw mut state) }
            .ok()
            .map(|()| state)
    }

    pub fn has_style(self, style: WINDOW_STYLE) -> bool {
        // SAFETY: takes any handle.
        WINDOW_STYLE(unsafe { GetWindowLongW(self.raw(), GWL_STYLE) }.cast_unsigned())
            .contains(style)
    }

    pub fn is_minimized(self) -> bool {
        self.has_style(WS_MINIMIZE)
    }

    pub fn placement(self) -> WINDOWPLACEMENT {
        let mut placement =
            WINDOWPLACEMENT { length: size_of::<WINDOWPLACEMENT>() as u32, ..Default::default() };
        // SAFETY: the structure is a local that states its size.
        _ = unsafe { GetWindowPlacement(self.raw(), &raw mut placement) };
        placement
    }

    /// With the invisible borders by which it is resized. Empty if it has gone.
    pub fn outer_rect(self) -> Rect {
        let mut rect = RECT::default();
        // SAFETY: the pointer is to a local.
        _ = unsafe { GetWindowRect(self.raw(), &raw mut rect) };
        portable(rect)
    }

    /// What is seen of it, or for a minimized one about where it will return to.
    pub fn rect(self) -> Rect {
        if self.is_minimized() {
            return portable(self.placement().rcNormalPosition);
        }
        let outer = self.outer_rect();
        portable(self.composited(DWMWA_EXTENDED_FRAME_BOUNDS))
            .intersect(outer)
            .unwrap_or(outer)
    }

    /// `T` is plain numbers, and stays zero where there is no compositor.
    fn composited<T: Default>(self, attribute: DWMWINDOWATTRIBUTE) -> T {
        let mut value = T::default();
        // SAFETY: the pointer is to a local of the size given.
        _ = unsafe {
            DwmGetWindowAttribute(
                self.raw(),
                attribute,
                (&raw mut value).cast(),
                size_of::<T>() as u32,
            )
        };
        value
    }

    pub fn facts(self) -> Facts {
        // SAFETY: takes any handle.
        let extended =
            WINDOW_EX_STYLE(unsafe { GetWindowLongW(self.raw(), GWL_EXSTYLE) }.cast_unsigned());
        Facts {
            // SAFETY: the buffer's length goes with it.
            class: text(|buffer| unsafe { GetClassNameW(self.raw(), buffer) }),
            // SAFETY: likewise. Unlike `GetWindowText`, this never sends the window a message.
            title: text(|buffer| unsafe { InternalGetWindowText(self.raw(), buffer) }),
            rect: self.rect(),
            is_visible: self.has_style(WS_VISIBLE),
            is_cloaked: self.composited::<u32>(DWMWA_CLOAKED) != 0,
            is_tool: extended.contains(WS_EX_TOOLWINDOW),
            is_app: extended.contains(WS_EX_APPWINDOW),
            has_caption: self.has_style(WS_CAPTION),
            is_click_through: extended.contains(WS_EX_TRANSPARENT | WS_EX_LAYERED),
        }
    }

    fn owner(&self) -> Option<Self> {
        // SAFETY: takes any handle.
        let named = unsafe { GetWindow(self.raw(), GW_OWNER) }
            .ok()
            .and_then(Self::root_of);
        let implied = || {
            let state = self.facts().is_transient().then(|| self.thread_state())??;
            Self::root_of(state.hwndMenuOwner).or_else(|| Self::root_of(state.hwndActive))
        };
        named.or_else(implied).filter(|owner| owner != self)
    }

    pub fn lineage(self) -> impl Iterator<Item = Self> {
        lineage(Some(self), Self::owner)
    }

    pub fn belongs_to(self, owner: Self) -> bool {
        self.lineage().any(|window| window == owner)
    }

    /// `None` if there is no answer in time.
    ///
    /// # Safety
    /// Where `message` takes a pointer, it must be valid.
    pub unsafe fn send(
        self,
        message: u32,
        first: usize,
        second: isize,
        patience: Duration,
    ) -> Option<usize> {
        let (mut answer, milliseconds) = (0, patience.as_millis() as u32);
        let (first, second) = (WPARAM(first), LPARAM(second));
        // SAFETY: the caller vouches for the message, and the answer goes to a local.
        let sent = unsafe {
            SendMessageTimeoutW(
                self.raw(),
                message,
                first,
                second,
                SMTO_ABORTIFHUNG,
                milliseconds,
                Some(&raw mut answer),
            )
        };
        (sent.0 != 0).then_some(answer)
    }

    pub fn answers_within(self, patience: Duration) -> bool {
        // SAFETY: this message has no arguments.
        unsafe { self.send(WM_NULL, 0, 0, patience) }.is_some()
    }

    /// Windows drops input for a program with more rights and does not say so, but it does say when it drops
    /// a message. This one means nothing to any program.
    pub fn require_within_reach(self) -> Result<()> {
        // SAFETY: the name is a constant, and the message carries no pointers.
        let posted = unsafe {
            PostMessageW(
                Some(self.raw()),
                RegisterWindowMessageW(w!("AdomBridgeProbe")),
                WPARAM(0),
                LPARAM(0),
            )
        };
        if posted.is_err_and(|error| error.code() == ERROR_ACCESS_DENIED.to_hresult()) {
            let message = format!("{self} is of a program with more rights than Adom Bridge");
            return Err(Error::new(ErrorKind::Elevated, message).with_remedy(
                "Ask the owner to do this step, to switch away from that program, or to start it without \
                 \"Run as administrator\".",
            ));
        }
        Ok(())
    }
}

/// `read` fills the buffer and says how much of it. An ellipsis marks a text that was cut.
fn text(read: impl FnOnce(&mut [u16]) -> i32) -> String {
    let mut buffer = [0; MAX_TEXT + 1];
    let length = usize::try_from(read(&mut buffer)).unwrap_or(0).min(MAX_TEXT);
    String::from_utf16_lossy(&buffer[..length]) + if length == MAX_TEXT { "…" } else { "" }
}
