//! Positions and sizes, measured in points. On a Retina monitor, one point is two pixels wide.
//!
//! Most of macOS measures down from the primary monitor's top left corner. AppKit measures up from
//! its bottom left corner, and each function that does so says that.

pub use objc2_core_foundation::{CGPoint as Point, CGRect as Rect, CGSize as Size};
