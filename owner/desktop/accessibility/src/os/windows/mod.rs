//! The adapter for Windows's UI Automation, built on the wrappers of `adom-windows`.
//!
//! Classic menus and events come from older APIs beside it. Each call runs on a `worker` thread,
//! where a `call` finds its elements. What can be decided without Windows is in `windows_rules`.

mod act;
mod adapter;
mod call;
mod connection;
mod element;
mod errors;
mod events;
mod grid;
mod menu;
mod text;
mod tree;
mod window;
mod worker;

pub(crate) use self::adapter::adapter;
