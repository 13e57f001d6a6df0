//! Helpers that the browser's tests share.

use adom_e2e::{Agent, Desktop, is_alive, names_in, read};
use serde_json::{Value, json};

/// Evaluates JavaScript in the current tab, and returns its value.
#[track_caller]
pub fn eval(agent: &Agent, script: &str) -> Value {
    let reply = agent.call("browser_eval", json!({ "expr": script })).ok();
    reply["result"].clone()
}

/// Returns the visible text of the current tab.
#[track_caller]
pub fn page_text(agent: &Agent) -> String {
    agent.call("browser_text", json!({})).ok().text("text")
}

/// Waits until the current tab shows `text`.
#[track_caller]
pub fn wait_for_text(agent: &Agent, text: &str) {
    let args = json!({ "text": text, "timeoutSeconds": 60 });
    agent.call("browser_wait_for", args).ok();
}

/// Loads `url` in the current tab, which must succeed.
#[track_caller]
pub fn navigate(agent: &Agent, url: &str) {
    agent.call("browser_navigate", json!({ "url": url })).ok();
}

/// Clicks the element that has this accessible name, which must succeed.
#[track_caller]
pub fn click(agent: &Agent, name: &str) {
    agent.call("browser_click", json!({ "name": name })).ok();
}

/// Returns what the daemon knows of the browser bridge's process, such as its id and port.
pub fn bridge_process(agent: &Agent) -> Value {
    let info = agent.call("bridge_info", json!({ "name": "browser" }));
    info["spawn"].clone()
}

/// Says whether any browser process runs on a profile in this desktop's state folder.
pub fn is_browser_running(desktop: &Desktop) -> bool {
    let profile_flag = format!("--user-data-dir={}", desktop.path(".adom").display());
    for name in names_in("/proc") {
        let Ok(pid) = name.parse() else { continue };
        let command_line = read(format!("/proc/{pid}/cmdline"));
        if command_line.contains(&profile_flag) && is_alive(pid) {
            return true;
        }
    }
    false
}
