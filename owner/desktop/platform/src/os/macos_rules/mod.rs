//! What the macOS adapter decides, free of Apple's types so that it is tested on every system.

pub mod clicks;
pub mod grid;
pub mod keyboard;
pub mod picture;
pub mod placement;
pub mod refusals;
pub mod stack;
