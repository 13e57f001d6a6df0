//! The loopback ports that the daemon itself listens on.
//!
//! A reverse tunnel lets a relay connect to an address from this computer, and must never lead to
//! one of these ports. That would let the relay call the daemon's HTTP API as a local program, or
//! use another relay's tunnel.

use std::net::SocketAddr;
use std::sync::{Arc, OnceLock};

use adom_protocol::DIRECT_PORTS;

use super::loopback::AgentLoopbacks;
use super::table::Tunnels;
use crate::bridges::BridgeHost;

/// Everything in the daemon that listens on a port.
pub struct OwnPorts {
    /// The port of the direct API, once it listens.
    pub direct_port: Arc<OnceLock<u16>>,
    pub tunnels: Arc<Tunnels>,
    pub loopbacks: Arc<AgentLoopbacks>,
    pub bridges: Arc<BridgeHost>,
}

impl OwnPorts {
    /// Says whether a connection to `address` could reach this daemon, or another daemon here.
    pub fn contains(&self, address: SocketAddr) -> bool {
        let ip = address.ip().to_canonical();
        // A connection to the unspecified address, such as 0.0.0.0, can reach this computer too.
        let is_this_computer = ip.is_loopback() || ip.is_unspecified();
        if !is_this_computer {
            return false;
        }
        let port = address.port();
        // `DIRECT_PORTS` are those that any daemon tries for its direct API.
        DIRECT_PORTS.contains(&port)
            || self.direct_port.get() == Some(&port)
            || self.tunnels.listens_on(port)
            || self.loopbacks.listens_on(port)
            || self.bridges.listens_on(port)
    }
}
