//! The verbs and the bridges that come inside this executable.
//!
//! A bundled bridge runs as a process of its own, under the same contract as any other bridge.

use std::collections::HashMap;
use std::process::{Command, Stdio};

use adom_bridge_sdk::Bridge;
use adom_daemon::{Bundled, Verb};
use adom_protocol::bridge::AppProbe;
use anyhow::{Context, ensure};

/// Returns the verbs for processes, files and the desktop. The daemon adds its own to these.
pub fn verbs() -> Vec<Verb> {
    let mut verbs = adom_verbs_process::verbs();
    verbs.extend(adom_verbs_files::verbs());
    verbs.extend(adom_verbs_desktop::verbs());
    verbs
}

fn bridges() -> Vec<Bridge> {
    vec![
        adom_browser::bridge(),
        adom_kicad::bridge(),
        adom_fusion::bridge(),
        adom_hydrogen::bridge(),
    ]
}

/// Returns a probe for each bridge that has one. A probe lets `status` describe an application
/// without starting its bridge.
pub fn app_probes() -> HashMap<&'static str, AppProbe> {
    let mut probes: HashMap<_, AppProbe> = HashMap::new();
    probes.insert("kicad", adom_kicad::probe);
    probes.insert("fusion", adom_fusion::probe);
    probes
}

/// Returns each bundled bridge's manifest and skill.
pub fn manifests() -> adom_protocol::Result<Vec<Bundled>> {
    let mut manifests = Vec::new();
    for bridge in bridges() {
        let manifest = bridge.manifest("adom-bridge")?;
        manifests.push(Bundled::new(manifest, bridge.skill)?);
    }
    Ok(manifests)
}

/// Runs [`manifests`] in a child process, and returns the result.
///
/// Building the manifests runs megabytes of the bridges' code. If the daemon built them itself,
/// that code would stay in its memory.
pub fn manifests_from_child() -> anyhow::Result<Vec<Bundled>> {
    let mut child = Command::new(adom_os::current_executable()?);
    // `adom-bridge bundled` is a hidden command that prints the manifests as JSON.
    child.arg("bundled").stdin(Stdio::null());
    adom_os::new_session(&mut child);

    let output = child.output().context("cannot list the bundled bridges")?;
    ensure!(
        output.status.success(),
        "cannot list the bundled bridges ({}): {}",
        output.status,
        String::from_utf8_lossy(&output.stderr)
    );
    Ok(serde_json::from_slice(&output.stdout)?)
}

/// Runs the bridge called `name` in this process, until the daemon stops it.
pub fn serve(name: &str, port: u16) -> anyhow::Result<()> {
    let bridge = bridges().into_iter().find(|bridge| bridge.name == name);
    let bridge = bridge.context("no such bridge is bundled")?;
    bridge.serve(port)?;
    Ok(())
}
