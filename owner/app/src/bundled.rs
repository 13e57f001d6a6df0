//! The bridges that come inside this executable. Each runs as a process of its own, on the public contract.

use std::collections::HashMap;
use std::process::{Command, Stdio};

use adom_bridge_sdk::Bridge;
use adom_daemon::Bundled;
use adom_protocol::bridge::AppProbe;
use anyhow::{Context, ensure};

fn bridges() -> Vec<Bridge> {
    vec![
        adom_browser::bridge(),
        adom_kicad::bridge(),
        adom_fusion::bridge(),
        adom_hydrogen::bridge(),
    ]
}

pub fn app_probes() -> HashMap<&'static str, AppProbe> {
    HashMap::from([("kicad", adom_kicad::probe as AppProbe), ("fusion", adom_fusion::probe)])
}

pub fn all() -> adom_protocol::Result<Vec<Bundled>> {
    bridges()
        .iter()
        .map(|bridge| Bundled::new(bridge.manifest("adom-bridge")?, bridge.skill))
        .collect()
}

/// [`all`], worked out by a child process. It runs megabytes of the bridges' code, which would stay in the daemon's memory.
pub fn all_from_a_child() -> anyhow::Result<Vec<Bundled>> {
    let mut child = Command::new(adom_os::program()?);
    adom_os::new_session(child.arg("bundled").stdin(Stdio::null()));
    let output = child.output().context("cannot list the bundled bridges")?;
    let complaint = String::from_utf8_lossy(&output.stderr);
    ensure!(
        output.status.success(),
        "cannot list the bundled bridges ({}): {complaint}",
        output.status
    );
    Ok(serde_json::from_slice(&output.stdout)?)
}

pub fn serve(name: &str, port: u16) -> anyhow::Result<()> {
    Ok(bridges()
        .into_iter()
        .find(|bridge| bridge.name == name)
        .context("no such bridge is bundled")?
        .serve(port)?)
}
