//! The adapter for macOS's accessibility API, built on the wrappers of `adom-macos`.
//!
//! Every request is a message to the application. What to ask, and what the answers mean, is
//! decided in `macos_rules`.

mod adapter;
mod element;
mod events;
mod processes;
mod top_levels;

pub(crate) use self::adapter::adapter;
