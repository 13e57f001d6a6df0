//! The verbs for the screen, windows, input and other applications' controls.
//!
//! This crate runs in the daemon, on the owner's computer. Each file under `verbs` declares one
//! verb or one small family, with its arguments, its result and its handler. To add a verb, add it
//! to the `verbs()` of such a file, or start a file and list it in its folder's `mod.rs`.
//!
//! The verbs are built on these layers, each of which uses only those below it:
//!
//! - `aim` works out where input would go, and so which permission it needs.
//! - `observe` reports what an action changed, and `drawn_cursor` shows the owner where it goes.
//! - `point` turns coordinates or a control's ref into a point on the screen.
//! - `controls` finds, describes and operates controls through their accessibility trees.
//! - `pictures` captures the screen, encodes PNGs and sends them to the caller.
//! - `window_query` finds the window that a call names, and `monitors` describes the displays.
//! - `input`, `errors`, `spec`, `geometry` and `reply` are small helpers that all of them share.
//!
//! Most functions that take a [`Cx`](adom_daemon::Cx) and are not `async` wait for the window
//! system or an application, so a handler calls them inside `Cx::blocking`.

mod aim;
mod controls;
mod drawn_cursor;
mod errors;
mod geometry;
mod input;
mod monitors;
mod observe;
mod pictures;
mod point;
mod reply;
mod spec;
mod verbs;
mod window_query;

pub use controls::Filter;
pub use verbs::verbs;
