//! Positions and rectangles on the screen.

use windows::Win32::Foundation::RECT;

/// A position in pixels. Whether those are physical depends on the thread's [DPI](crate::dpi) mode.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Point {
    /// The distance to the right of the primary monitor's left edge.
    pub x: i32,
    /// The distance below the primary monitor's top edge.
    pub y: i32,
}

/// A rectangle in the same pixels as a [`Point`].
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Rect {
    /// The left edge.
    pub x: i32,
    /// The top edge.
    pub y: i32,
    /// The width, which may be 0.
    pub w: u32,
    /// The height, which may be 0.
    pub h: u32,
}

impl Rect {
    /// Converts Windows's form. Edges that are the wrong way round give an empty rectangle.
    pub(crate) fn from_edges(edges: RECT) -> Self {
        let RECT { left, top, right, bottom } = edges;
        let w = if right > left { right.abs_diff(left) } else { 0 };
        let h = if bottom > top { bottom.abs_diff(top) } else { 0 };
        Self { x: left, y: top, w, h }
    }
}
