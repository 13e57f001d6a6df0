//! The windows, monitors and other things that every adapter describes in the same terms.

use std::fmt;

use crate::geometry::Rect;

/// The window system's id for a window. It may be reused after the window has closed.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct WindowId(pub u64);

impl fmt::Display for WindowId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

/// An application's window or popup, as it was when it was listed.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Window {
    /// The id by which other calls name the window.
    pub id: WindowId,
    /// The text of the title bar, which may be empty.
    pub title: String,
    /// The name of the application, which is empty if the window does not tell.
    pub app: String,
    /// The window system's name for this kind of window. macOS has none.
    pub class: Option<String>,
    /// The process that owns the window, if that is known.
    pub pid: Option<u32>,
    /// The area that a capture shows. On Linux it leaves out the window manager's decorations.
    pub rect: Rect,
    /// Whether the window has the keyboard focus.
    pub focused: bool,
    /// Whether the window is minimized or hidden.
    pub minimized: bool,
}

/// Anything that an application shows on the screen: a window, a dialog, a menu or a tooltip.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Surface {
    /// Its id, its application and its content's bounds.
    pub window: Window,
    /// Its bounds with the title bar and the borders.
    pub frame: Rect,
    /// The part of it through which nothing shows, as far as the window system can tell.
    pub opaque: Option<Rect>,
}

/// One of the displays that make up the desktop.
#[derive(Debug, Clone, PartialEq)]
pub struct Monitor {
    /// The window system's name for the monitor, such as `HDMI-1`.
    pub name: String,
    /// The part of the desktop that the monitor shows.
    pub rect: Rect,
    /// The number of physical pixels per logical pixel.
    pub scale: f64,
    /// Whether this is the main monitor.
    pub primary: bool,
}

/// A pointer button, named as for a right-handed owner.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Button {
    /// The primary button, which selects and activates.
    Left,
    /// The middle button, which is often the wheel.
    Middle,
    /// The secondary button, which opens context menus.
    Right,
}

/// A change to a window's state, place or appearance.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum WindowChange {
    /// Makes the window fill its monitor.
    Maximize,
    /// Minimizes the window to the taskbar or dock.
    Minimize,
    /// Makes the window neither maximized nor minimized.
    Restore,
    /// Brings back a minimized or hidden window, maximized again if it was maximized before.
    Show,
    /// Takes the window out of sight. It is still listed, as minimized.
    Hide,
    /// Puts the window behind all others.
    Bottom,
    /// Asks the window to close. This does not wait, because the application may ask the owner to
    /// save first.
    Close,
    /// Moves and resizes the window so that this becomes its [`Window::rect`].
    Bounds(Rect),
    /// Starts (`true`) or stops (`false`) asking for the owner's attention in the taskbar.
    Attention(bool),
    /// Changes how the taskbar shows the window. A field that is `None` stays as it is.
    Identity {
        /// The new title.
        title: Option<String>,
        /// The new id of the application, by which the taskbar groups windows.
        app_id: Option<String>,
        /// The new icon.
        icon: Option<Icon>,
    },
}

/// The picture that a taskbar shows for a window.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Icon {
    /// The width in pixels.
    pub width: u32,
    /// The height in pixels.
    pub height: u32,
    /// Four bytes for each pixel (red, green, blue, alpha), row after row from the top.
    pub rgba: Vec<u8>,
}

/// A kind of content that the clipboard can hold.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum ClipboardKind {
    /// Text, encoded as UTF-8.
    Text,
    /// An image, encoded as a PNG file.
    Png,
}

/// A permission that macOS requires the owner to grant in its settings.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Consent {
    /// The permission to capture the screen and windows.
    ScreenRecording,
    /// The permission to send input and to control other applications.
    Accessibility,
}
