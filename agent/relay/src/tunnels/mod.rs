//! The relay's ends of tunnels.
//!
//! A forward tunnel listens on the desktop, and the relay connects to the service. A reverse tunnel
//! listens here, and the desktop connects. Both are stored, so a restart brings them back on the
//! same ports.

mod open_tunnel;
mod table;
#[cfg(test)]
mod tests;

pub use table::TunnelRequest;
pub(crate) use table::Tunnels;
