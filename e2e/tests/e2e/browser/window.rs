//! The browser's window among the other windows on the owner's screen.

use adom_e2e::{Rig, wait_for, wait_until};
use serde_json::json;

#[test]
fn a_covered_browser_asks_for_attention_or_comes_forward() {
    let rig = Rig::with_screen("1280x800");
    let agent = &rig.agent;
    agent.call("browser_open_window", json!({})).ok();
    let browser_window = wait_for("the browser's window", || rig.windows().pop());
    let hwnd = &browser_window["hwnd"];
    let cover = rig.open("Cover", "xterm -T Cover -e sleep 300");
    cover.call("desktop_bring_to_front", json!({})).ok();

    agent.call("browser_alert_window", json!({})).ok();
    let window_properties = agent.shell(&format!("xprop -id {hwnd}"));
    assert!(window_properties.contains("DEMANDS_ATTENTION"));

    agent.call("browser_focus_window", json!({})).ok();
    wait_until("the browser to have the focus", || {
        let windows = rig.windows();
        windows
            .iter()
            .any(|window| window["hwnd"] == *hwnd && window["focused"] == true)
    });
}
