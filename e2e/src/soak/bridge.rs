//! The bridge that the soak test calls and kills, which is `fixtures/unruly.py`.

use serde_json::json;

use crate::agent::Agent;
use crate::rig::Rig;
use crate::wait::wait_for;

const SOURCE: &str = include_str!("../../fixtures/unruly.py");

/// Installs the bridge on the rig's desktop.
pub fn install_bridge(rig: &Rig) {
    let manifest = json!({
        "name": "unruly",
        "version": "1.0.0",
        "verbPrefixes": ["un_"],
        "verbs": ["un_whoami", "un_append"],
        "spawn": { "kind": "python", "entrypoint": "unruly.py" },
    });
    rig.desktop
        .write("Downloads/unruly/bridge.json", manifest.to_string());
    rig.desktop.write("Downloads/unruly/unruly.py", SOURCE);

    let args = json!({ "path": "~/Downloads/unruly" });
    rig.agent.call("bridge_install", args).ok();
}

/// Waits until the bridge answers a call, and returns its process ID.
pub fn wait_for_bridge(agent: &Agent) -> u32 {
    let pid = wait_for("the bridge", || {
        let reply = agent.run(&["un_whoami"]);
        // The daemon takes the test's many kills for a crash loop, and waits up to a minute before
        // it restarts the bridge. `bridge_kill` resets that wait.
        if reply["retryAfterSeconds"].is_u64() {
            agent.call("bridge_kill", json!({ "name": "unruly" }));
        }
        reply["pid"].as_u64()
    });
    pid as u32
}
