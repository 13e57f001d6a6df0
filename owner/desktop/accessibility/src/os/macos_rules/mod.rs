//! What the macOS adapter decides, free of Apple's types so that it is tested on every system.

pub mod act;
pub mod control;
pub mod element;
#[cfg(test)]
mod fake;
pub mod names;
pub mod notices;
pub mod role;
mod scroll;
mod select;
pub mod status;
#[cfg(test)]
mod tests;
pub mod tree;
