//! The adapter for Windows's UI Automation, built on the wrappers of `adom-windows`.
//!
//! Two modules use older APIs instead: `menu` reads Win32's own menus, and `events` listens for
//! changes.
//!
//! Each request to the adapter runs on a thread of its own, which the `worker` module starts. The
//! `call` module finds the controls that the request is about. The logic that needs no Windows API
//! is in `windows_rules`.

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
