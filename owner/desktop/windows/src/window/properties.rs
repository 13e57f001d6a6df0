//! What the window system itself knows of a window. A hung program cannot delay these answers.

use adom_log::LogError;
use windows::Win32::Foundation::RECT;
use windows::Win32::Graphics::Dwm::{
    DWMWA_CLOAKED, DWMWA_EXTENDED_FRAME_BOUNDS, DWMWINDOWATTRIBUTE, DwmGetWindowAttribute,
};
use windows::Win32::UI::WindowsAndMessaging::{
    GWL_EXSTYLE, GWL_STYLE, GetClassNameW, GetDlgCtrlID, GetWindowDisplayAffinity, GetWindowLongW,
    GetWindowPlacement, GetWindowRect, InternalGetWindowText, WINDOW_EX_STYLE, WINDOW_STYLE,
    WINDOWPLACEMENT, WPF_RESTORETOMAXIMIZED, WS_CAPTION, WS_CHILD, WS_DISABLED, WS_EX_APPWINDOW,
    WS_EX_LAYERED, WS_EX_TOOLWINDOW, WS_EX_TRANSPARENT, WS_MAXIMIZE, WS_MINIMIZE, WS_VISIBLE,
};

use super::handle::Window;
use crate::geometry::Rect;

const MAX_TEXT_UNITS: usize = 1024;

/// A window's title or the name of its class.
pub struct WindowText {
    /// The first 1024 UTF-16 units of the text.
    pub text: String,
    /// Whether the text reached that limit, and so may go on.
    pub is_cut: bool,
}

/// The flags that say what kind of top-level window this is.
pub struct ExtendedStyle {
    /// Whether it is a palette, a tooltip or the like, which normally has no taskbar button.
    pub is_tool: bool,
    /// Whether it asks for a taskbar button, whatever else it is.
    pub is_app: bool,
    /// Whether the mouse reaches what lies under it.
    pub is_click_through: bool,
}

impl Window {
    /// Says whether the window is marked as shown. That includes a minimized or covered window, and
    /// one that [is cloaked](Self::is_cloaked).
    pub fn is_visible(self) -> bool {
        self.has_style(WS_VISIBLE)
    }

    /// Says whether the window has been reduced to its taskbar button.
    pub fn is_minimized(self) -> bool {
        self.has_style(WS_MINIMIZE)
    }

    /// Says whether the window fills its monitor's work area.
    pub fn is_maximized(self) -> bool {
        self.has_style(WS_MAXIMIZE)
    }

    /// Says whether the window takes no input, as while it waits for a modal dialog.
    pub fn is_disabled(self) -> bool {
        self.has_style(WS_DISABLED)
    }

    /// Says whether this is a control inside another window.
    pub fn is_child(self) -> bool {
        self.has_style(WS_CHILD)
    }

    /// Says whether the window has a title bar.
    pub fn has_caption(self) -> bool {
        self.has_style(WS_CAPTION)
    }

    fn has_style(self, style: WINDOW_STYLE) -> bool {
        // SAFETY: the call takes any handle.
        let bits = unsafe { GetWindowLongW(self.raw(), GWL_STYLE) };
        WINDOW_STYLE(bits.cast_unsigned()).contains(style)
    }

    /// Reads what kind of top-level window this is.
    pub fn extended_style(self) -> ExtendedStyle {
        // SAFETY: the call takes any handle.
        let bits = unsafe { GetWindowLongW(self.raw(), GWL_EXSTYLE) };
        let style = WINDOW_EX_STYLE(bits.cast_unsigned());
        ExtendedStyle {
            is_tool: style.contains(WS_EX_TOOLWINDOW),
            is_app: style.contains(WS_EX_APPWINDOW),
            is_click_through: style.contains(WS_EX_TRANSPARENT | WS_EX_LAYERED),
        }
    }

    /// Says whether the compositor hides the window, as on another virtual desktop.
    pub fn is_cloaked(self) -> bool {
        // SAFETY: this attribute is a 32-bit number.
        let reasons: u32 = unsafe { self.compositor_attribute(DWMWA_CLOAKED) };
        reasons != 0
    }

    /// Says whether the window's program has excluded it from screenshots.
    pub fn forbids_capture(self) -> bool {
        // A display affinity limits where a window may be shown, and 0 means that it has no limit.
        let mut affinity = 0;
        // SAFETY: the call takes any handle, and the pointer is to a local.
        let outcome = unsafe { GetWindowDisplayAffinity(self.raw(), &raw mut affinity) };
        outcome.is_ok() && affinity != 0
    }

    /// Returns the number by which a control's parent knows it.
    pub fn control_id(self) -> i32 {
        // SAFETY: the call takes any handle.
        unsafe { GetDlgCtrlID(self.raw()) }
    }

    /// Reads the name of the window's class.
    pub fn class_name(self) -> WindowText {
        // SAFETY: the call takes any handle, and the buffer comes with its length.
        read_text(|buffer| unsafe { GetClassNameW(self.raw(), buffer) })
    }

    /// Reads the title. Unlike `GetWindowText`, this never sends the window a message.
    pub fn title(self) -> WindowText {
        // SAFETY: the call takes any handle, and the buffer comes with its length.
        read_text(|buffer| unsafe { InternalGetWindowText(self.raw(), buffer) })
    }

    /// Returns the window's place, with the invisible borders by which it is resized.
    ///
    /// It is empty if the window has closed.
    pub fn outer_rect(self) -> Rect {
        let mut edges = RECT::default();
        // SAFETY: the call takes any handle, and the pointer is to a local.
        unsafe { GetWindowRect(self.raw(), &raw mut edges) }
            .or_debug("cannot read a window's place");
        Rect::from_edges(edges)
    }

    /// Returns the place of the frame that is drawn. It is empty where there is no compositor.
    pub fn frame_rect(self) -> Rect {
        // SAFETY: this attribute is a `RECT`.
        let edges: RECT = unsafe { self.compositor_attribute(DWMWA_EXTENDED_FRAME_BOUNDS) };
        Rect::from_edges(edges)
    }

    /// Returns roughly where the window is when it is neither minimized nor maximized.
    pub fn restored_rect(self) -> Rect {
        Rect::from_edges(self.placement().rcNormalPosition)
    }

    /// Says whether a minimized window will come back maximized.
    pub fn restores_to_maximized(self) -> bool {
        self.placement().flags.contains(WPF_RESTORETOMAXIMIZED)
    }

    fn placement(self) -> WINDOWPLACEMENT {
        let size = size_of::<WINDOWPLACEMENT>() as u32;
        let mut placement = WINDOWPLACEMENT { length: size, ..Default::default() };
        // SAFETY: the call takes any handle, and the structure is a local that states its size.
        unsafe { GetWindowPlacement(self.raw(), &raw mut placement) }
            .or_debug("cannot read a window's placement");
        placement
    }

    /// Reads an attribute from the compositor, or returns `T`'s default if there is no compositor.
    ///
    /// # Safety
    ///
    /// `T` must be the attribute's type.
    unsafe fn compositor_attribute<T: Default>(self, attribute: DWMWINDOWATTRIBUTE) -> T {
        let mut value = T::default();
        let size = size_of::<T>() as u32;
        // SAFETY: the pointer is to a local of that size, and the caller vouches for its type.
        let outcome =
            unsafe { DwmGetWindowAttribute(self.raw(), attribute, (&raw mut value).cast(), size) };
        if outcome.is_ok() { value } else { T::default() }
    }
}

/// Calls `fill`, which writes text into a buffer and returns the text's length.
fn read_text(fill: impl FnOnce(&mut [u16]) -> i32) -> WindowText {
    // The extra unit is for the closing NUL.
    let mut buffer = [0; MAX_TEXT_UNITS + 1];
    let reported_length = fill(&mut buffer);

    let length = usize::try_from(reported_length).unwrap_or(0).min(MAX_TEXT_UNITS);
    let text = String::from_utf16_lossy(&buffer[..length]);
    WindowText { text, is_cut: length == MAX_TEXT_UNITS }
}
