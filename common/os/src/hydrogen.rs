//! Where Adom Hydrogen, the application that can embed the daemon, takes requests.

use std::io;

use serde::Deserialize;

use crate::{Home, store};

const USUAL_PORT: u16 = 47084;

/// Hydrogen may take another port each time that it starts, so this is read for each use.
pub fn control_port() -> io::Result<u16> {
    #[derive(Deserialize)]
    struct Ports {
        control: Option<u16>,
    }
    let file = Home::of_user()?.join(".config/adom-hydrogen/ports.json");
    let Some(text) = store::read_json(&file)? else { return Ok(USUAL_PORT) };
    let ports: Ports =
        adom_protocol::json::parse(&text).map_err(|fault| store::faulty(&file, fault))?;
    Ok(ports.control.unwrap_or(USUAL_PORT))
}
