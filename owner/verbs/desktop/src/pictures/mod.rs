//! Screenshots: capturing, encoding and sending them, and mapping their pixels back to the screen.

pub mod annotate;
mod batch;
pub mod capture;
pub mod encoding;
mod shots;

pub use batch::{DEFAULT_SAFE_SIDE, PictureBatch, PicturePaths, Screenshot};
pub use shots::{CoordinateSpace, ShotHistory};
