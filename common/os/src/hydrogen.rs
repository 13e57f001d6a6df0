//! The port on which Adom Hydrogen, the application that can embed the daemon, takes requests.

use std::io;

use adom_protocol::json;
use serde::Deserialize;

use crate::home::user_home_dir;
use crate::store;

const DEFAULT_PORT: u16 = 47084;
/// Hydrogen's own record of its ports, relative to the user's home folder.
const PORTS_FILE: &str = ".config/adom-hydrogen/ports.json";

#[derive(Deserialize)]
struct Ports {
    control: Option<u16>,
}

/// Reads Hydrogen's control port. Call it for each use, since the port may change at each start.
pub fn control_port() -> io::Result<u16> {
    let file = user_home_dir()?.join(PORTS_FILE);
    let Some(text) = store::read_json(&file)? else { return Ok(DEFAULT_PORT) };

    let ports: Ports = json::parse(&text).map_err(|fault| store::invalid_file(&file, fault))?;
    Ok(ports.control.unwrap_or(DEFAULT_PORT))
}
