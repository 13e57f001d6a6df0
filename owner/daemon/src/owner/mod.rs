//! What the owner can ask of the daemon, from a command, a window or the tray.
//!
//! No verb leads here. `api` routes each request, and the other modules carry out those about
//! grants, relays and shared folders.

mod api;
mod grants;
mod relays;
mod sharing;

pub use api::OwnerApi;
