//! The desktop's ends of tunnels, which carry TCP connections over the link to a relay.
//!
//! A *forward* tunnel listens on a port here, and leads to the agent's machine. A *reverse* tunnel
//! lets the agent's machine reach an address from here. Both outlive a link, but not the daemon.
//!
//! | Module | Job |
//! |---|---|
//! | `table` | opens, lists and closes tunnels |
//! | `tunnel` | one tunnel |
//! | `links` | the current link to each relay |
//! | `own_ports` | the daemon's own ports, which no tunnel may lead to |
//! | `loopback` | a bridge's route to the loopback ports of an agent's machine |
//! | `rdp` | starts a remote desktop client on a tunnel |

mod links;
mod loopback;
mod own_ports;
mod rdp;
mod table;
mod tunnel;

pub use loopback::AgentLoopbacks;
pub use own_ports::OwnPorts;
pub use rdp::RdpClient;
pub use table::{Direction, Tunnels};
pub use tunnel::Tunnel;
