//! The file in which a running relay publishes its ports, so that callers need not be told them.

use std::io;
use std::path::PathBuf;

use adom_log::LogError;
use adom_os::{Home, store};
use adom_protocol::Result;
use adom_relay::Store;
use serde::{Deserialize, Serialize};

use crate::{env, folders};

pub const DEFAULT_LINK_PORT: u16 = 8765;
pub const DEFAULT_API_PORT: u16 = 8766;
/// A relay that is given this port lets the system choose a free one.
pub const ANY_PORT: u16 = 0;

/// The two ports of a relay.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Ports {
    /// The port that desktops connect to.
    #[serde(rename = "wsPort")]
    pub link: u16,
    /// The port that agents call.
    #[serde(rename = "httpPort")]
    pub api: u16,
}

/// Returns the ports that this state folder's relay has published, or `None` if there are none.
pub fn published(home: &Home) -> Option<Ports> {
    store::load(&ports_file(home)).or_warn("cannot read the relay's ports")?
}

pub fn publish(home: &Home, ports: Ports) -> io::Result<()> {
    store::save(&ports_file(home), &ports)
}

/// Removes the published ports, unless another relay has replaced them with its own.
pub fn unpublish(home: &Home, ports: Ports) {
    if published(home) == Some(ports) {
        folders::remove_file(&ports_file(home));
    }
}

/// Returns the port to call: `ADOM_HTTP_PORT`, or else the published port, or else the default.
pub fn api_port_to_call(home: &Home) -> Result<u16> {
    let published_port = || published(home).map(|ports| ports.api);
    let port = match env::port("ADOM_HTTP_PORT")? {
        // The relay was told to take any free port, so only the published file can say which. If
        // there is no such file, port 0 makes connecting fail. That is better than the default
        // port, on which a different relay may be listening.
        Some(ANY_PORT) => published_port().unwrap_or(ANY_PORT),
        Some(configured_port) => configured_port,
        None => published_port().unwrap_or(DEFAULT_API_PORT),
    };
    Ok(port)
}

fn ports_file(home: &Home) -> PathBuf {
    Store::folder_in(home).join("ports.json")
}
