//! What the macOS adapter decides. It uses none of Apple's types, so it is tested on every system.
//!
//! Everything here works on the trait in `element`. `control` reads one control, `tree` and `grid`
//! read many, and `act` operates them.

pub mod act;
pub mod control;
mod effect;
pub mod element;
#[cfg(test)]
mod fake;
pub mod grid;
pub mod ids;
pub mod notifications;
mod role;
mod scroll;
mod select;
pub mod status;
#[cfg(test)]
mod tests;
pub mod tree;
mod viewport;
