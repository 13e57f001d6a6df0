//! The reply of `serve`, by which each process also tells its parent that the relay is ready.

use serde::{Deserialize, Serialize};

use crate::relay_ports::Ports;

#[derive(Default, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Serving {
    /// Whether a relay was running before, so that none was started.
    pub already_running: bool,
    /// The ports are unknown if the relay was running already and uses another state folder.
    #[serde(flatten)]
    pub ports: Option<Ports>,
    /// The id of the relay's process.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub pid: Option<u32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub watchdog_pid: Option<u32>,
    #[serde(rename = "_hint", skip_serializing_if = "Option::is_none")]
    pub hint: Option<String>,
}
