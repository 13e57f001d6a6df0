//! Rectangles and sizes as arguments and replies spell them.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// A rectangle, in pixels.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Rect {
    /// The left edge.
    pub x: i32,
    /// The top edge.
    pub y: i32,
    /// The width.
    pub w: u32,
    /// The height.
    pub h: u32,
}

impl From<Rect> for adom_platform::Rect {
    fn from(Rect { x, y, w, h }: Rect) -> Self {
        Self { x, y, w, h }
    }
}

impl From<adom_platform::Rect> for Rect {
    fn from(adom_platform::Rect { x, y, w, h }: adom_platform::Rect) -> Self {
        Self { x, y, w, h }
    }
}

/// The size of an image, in pixels.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, JsonSchema)]
pub struct Size {
    /// The width.
    pub w: u32,
    /// The height.
    pub h: u32,
}

impl Size {
    /// Returns the size of a rectangle.
    pub fn of(rect: adom_platform::Rect) -> Self {
        Self { w: rect.w, h: rect.h }
    }

    /// Returns the width or the height, whichever is greater.
    pub fn longest_side(self) -> u32 {
        self.w.max(self.h)
    }

    /// Returns the number of pixels that it covers.
    pub fn area(self) -> u64 {
        u64::from(self.w) * u64::from(self.h)
    }
}

/// Multiplies a length by `scale`, and rounds it to whole pixels.
pub fn scaled(length: u32, scale: f64) -> u32 {
    (f64::from(length) * scale).round() as u32
}
