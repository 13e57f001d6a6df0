//! The adapter for AT-SPI, the accessibility protocol of Linux desktops, which runs over D-Bus.
//!
//! Each application serves its own controls as D-Bus objects. From the bottom up:
//!
//! - `protocol` and `role` hold AT-SPI's names and numbers. `errors` and `timeout` are helpers.
//! - `bus` connects to the accessibility bus, `direct` keeps connections that bypass it, and
//!   `client` sends the requests of one call over either.
//! - `summary` reads a control's basic facts. `actions`, `text`, `value` and `children` each use
//!   one of its interfaces.
//! - `name` and `node` describe one control. `tree`, `grid` and `top_levels` read many.
//! - `act`, `select` and `scroll` operate a control, and `effect` waits for the result.
//! - `events` subscribes to changes, and `signals` translates them.
//! - `adapter` implements [`Accessibility`](crate::Accessibility) with all of these.

mod act;
mod actions;
mod adapter;
mod bus;
mod children;
mod client;
mod direct;
mod effect;
mod errors;
mod events;
mod grid;
mod name;
mod node;
mod protocol;
mod role;
mod scroll;
mod select;
mod signals;
mod summary;
mod text;
mod timeout;
mod top_levels;
mod tree;
mod value;

pub(crate) use adapter::adapter;
