//! The vocabulary that every adapter speaks.

use std::fmt;

/// A position in physical pixels of the whole desktop.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Point {
    pub x: i32,
    pub y: i32,
}

impl fmt::Display for Point {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "({}, {})", self.x, self.y)
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Rect {
    pub x: i32,
    pub y: i32,
    pub w: u32,
    pub h: u32,
}

impl Rect {
    /// The left and top edges are inside; the right and bottom edges are not.
    pub fn contains(&self, point: Point) -> bool {
        let within = |at: i32, start: i32, length: u32| at >= start && at.abs_diff(start) < length;
        within(point.x, self.x, self.w) && within(point.y, self.y, self.h)
    }

    pub fn center(&self) -> Point {
        Point {
            x: self.x.saturating_add_unsigned(self.w / 2),
            y: self.y.saturating_add_unsigned(self.h / 2),
        }
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct WindowId(pub u64);

impl fmt::Display for WindowId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Window {
    pub id: WindowId,
    pub title: String,
    pub app: String,
    /// The window system's name for its kind. macOS has none.
    pub class: Option<String>,
    pub pid: Option<u32>,
    /// What a capture of it shows. On Linux that leaves out the window manager's decorations.
    pub rect: Rect,
    pub focused: bool,
    pub minimized: bool,
}

#[derive(Debug, Clone, PartialEq)]
pub struct Monitor {
    pub name: String,
    pub rect: Rect,
    /// Physical pixels per logical pixel.
    pub scale: f64,
    pub primary: bool,
}

#[derive(Clone, PartialEq, Eq)]
pub struct Frame {
    pub rect: Rect,
    /// Four bytes a pixel (blue, green, red, unused), row after row with no padding.
    pub pixels: Vec<u8>,
}

impl fmt::Debug for Frame {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Frame")
            .field("rect", &self.rect)
            .finish_non_exhaustive()
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Button {
    Left,
    Middle,
    Right,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum WindowChange {
    Maximize,
    Minimize,
    /// Neither maximized nor minimized.
    Restore,
    /// No longer minimized or hidden.
    Show,
    /// Out of sight, and still listed as minimized.
    Hide,
    /// Behind all others.
    Bottom,
    /// Asks it to close, and returns without waiting, since it may ask the owner to save.
    Close,
    /// Where [`Window::rect`] is to be.
    Bounds(Rect),
    /// Asks for the owner's attention, or stops asking.
    Attention(bool),
    /// How the taskbar shows it. What is `None` stays.
    Identity {
        title: Option<String>,
        app_id: Option<String>,
        icon: Option<Icon>,
    },
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Icon {
    pub width: u32,
    pub height: u32,
    pub rgba: Vec<u8>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum ClipKind {
    /// As UTF-8.
    Text,
    Png,
}
