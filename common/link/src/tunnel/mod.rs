//! Tunnels, which carry TCP connections on a link, with one stream for each connection.
//!
//! A tunnel has a listening end and a dialling end, and the relay and the daemon can each be
//! either. For each connection:
//!
//! 1. The listening end opens a stream, and sends the tunnel's id. It never sends an address.
//! 2. The dialling end looks the address up in its own record of that tunnel, and connects.
//! 3. The dialling end answers with an empty message, or with the reason why it could not connect.
//! 4. Both ends copy data between the stream and their TCP connection.

mod end;
mod sockets;
mod splice;

pub use end::{TunnelEnd, forward, read_tunnel_id, refuse};
pub use sockets::{dial, listen, listen_again, probe};
