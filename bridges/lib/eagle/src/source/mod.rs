//! Opening a design file, whether it is EAGLE's plain XML or one of Fusion's archives.

mod archive;
mod file;
mod kind;
mod refusal;

pub use file::Source;
pub use kind::Kind;
