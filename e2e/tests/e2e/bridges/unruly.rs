//! Helpers that install and query the "unruly" bridge of `fixtures/unruly.py`.
//!
//! Its verbs start with `un_`. `un_whoami` reports its process and what it was called with, and
//! the others hang, crash, flood the log, or call back into the daemon.

use std::path::Path;

use adom_e2e::{Agent, Reply, Rig, write};
use serde_json::{Value, json};

const PROGRAM: &str = include_str!("../../../fixtures/unruly.py");

/// Writes the bridge into `folder`. The fields of `overrides` replace those of its manifest.
pub fn write_bridge(folder: &Path, overrides: Value) {
    let mut manifest = json!({
        "name": "unruly",
        "version": "1.0.9",
        "spawn": {
            "kind": "python",
            "entrypoint": "unruly.py",
            "healthEndpoint": "/status",
            "persistent": true,
        },
        "verbPrefixes": ["un_"],
        "verbs": ["un_whoami"],
        "statusVerb": "un_status",
        // `un_sleep` gets one second. The verb is named here without its prefix.
        "timeouts": { "verbs": { "sleep": 1 } },
    });
    for (key, value) in overrides.as_object().unwrap() {
        manifest[key] = value.clone();
    }

    // A manifest that was saved on Windows may have a byte-order mark and CRLF.
    write(folder.join("bridge.json"), format!("\u{feff}{manifest}\r\n"));
    write(folder.join("unruly.py"), PROGRAM);
}

/// Starts a rig with the bridge installed, and with permission to use it and to run commands.
pub fn start_rig() -> Rig {
    start_rig_with_manifest(json!({}))
}

/// Does as [`start_rig`] does, with the fields of `overrides` in the bridge's manifest.
pub fn start_rig_with_manifest(overrides: Value) -> Rig {
    let rig = Rig::granting("execute,app:unruly");
    // The folder's name tests a path with an accent and a space.
    write_bridge(&rig.desktop.path("Downloads/é b"), overrides);
    rig.agent
        .call("bridge_install", json!({ "path": "~/Downloads/é b" }))
        .ok();
    rig
}

/// Returns what the daemon knows of the bridge. Its `led` is yellow while it runs.
#[track_caller]
pub fn info(agent: &Agent) -> Reply {
    agent.call("bridge_info", json!({ "name": "unruly" })).ok()
}

/// Starts the bridge if it is not running, and returns the id of its process.
#[track_caller]
pub fn ensure_running(agent: &Agent) -> u32 {
    let identity = agent.run(&["un_whoami"]).ok();
    identity["pid"].as_u64().unwrap() as u32
}

/// Has the bridge start a long-lived child process, and returns the child's id.
#[track_caller]
pub fn spawn_child(agent: &Agent) -> u32 {
    let spawned = agent.run(&["un_spawn"]).ok();
    spawned["child"].as_u64().unwrap() as u32
}
