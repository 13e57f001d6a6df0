//! Finding, arranging and closing windows under a real window manager.
//!
//! A window's `z` is its place in the stack of windows, where 0 is the top.

use adom_e2e::{Agent, App, Rig, wait_until};
use serde_json::{Value, json};

use super::helpers::open_terminal;

#[test]
fn windows_are_found_arranged_and_closed() {
    let rig = Rig::with_screen("1280x800");
    let agent = &rig.agent;
    let notes = open_terminal(&rig, "Notes", "");
    let parts = open_terminal(&rig, "Notes on parts", "");
    wait_until("the focus", || parts.window()["focused"] == true);

    a_search_prefers_the_exact_title(agent, &notes);
    the_foreground_window_is_lowered_only_by_force(&parts);
    a_window_is_maximized_minimized_and_moved(&notes);
    a_window_asks_for_attention_and_is_renamed(agent, &parts);
    a_closed_window_is_gone(&parts);
}

fn a_search_prefers_the_exact_title(agent: &Agent, notes: &App<'_>) {
    let found = agent
        .call("desktop_find_window", json!({ "titleContains": "notes" }))
        .ok();
    assert_eq!(found["count"], 2);
    assert_eq!(found["best"]["hwnd"], notes.hwnd);

    // A search that finds nothing lists the titles that there are, topmost first.
    let refusal = agent
        .call("desktop_find_window", json!({ "titleContains": "Gone" }))
        .fails("window_not_found");
    assert_eq!(refusal["titles"], json!(["Notes on parts", "Notes"]));
}

fn the_foreground_window_is_lowered_only_by_force(app: &App<'_>) {
    let unforced = app
        .call("desktop_set_window_state", json!({ "state": "bottom" }))
        .ok();
    assert_eq!(unforced["wasForeground"], true);
    assert_eq!(unforced["sentToBack"], false);
    assert_eq!(app.window()["z"], 0);

    app.call("desktop_set_window_state", json!({ "state": "bottom", "force": true }))
        .ok();
    assert_eq!(app.window()["z"], 1);
}

fn a_window_is_maximized_minimized_and_moved(app: &App<'_>) {
    let maximized = app
        .call("desktop_set_window_state", json!({ "state": "maximize" }))
        .ok();
    assert!(spans_the_screen(&maximized["rect"]));

    app.call("desktop_set_window_state", json!({ "state": "minimize" }))
        .ok();
    assert_eq!(app.window()["minimized"], true);

    // The window comes back maximized, as it was before it was minimized.
    app.call("desktop_bring_to_front", json!({})).ok();
    let window = app.window();
    assert_eq!(window["focused"], true);
    assert!(spans_the_screen(&window["rect"]));

    app.call("desktop_ui_window", json!({ "action": "restore" })).ok();
    let destination = json!({ "action": "move", "x": 300, "y": 200 });
    let moved = app.call("desktop_ui_window", destination).ok();
    assert_eq!(moved["rect"]["x"], 300);
    assert_eq!(moved["rect"]["y"], 200);
}

/// Says whether a rectangle is about as wide as the screen's 1280 pixels.
fn spans_the_screen(rect: &Value) -> bool {
    rect["w"].as_u64().unwrap() > 1200
}

fn a_window_asks_for_attention_and_is_renamed(agent: &Agent, app: &App<'_>) {
    let x11_properties = || agent.shell(&format!("xprop -id {}", app.hwnd));

    app.call("desktop_taskbar", json!({ "flash": "until_focused" })).ok();
    assert!(x11_properties().contains("DEMANDS_ATTENTION"));
    app.call("desktop_taskbar", json!({ "flash": "stop" })).ok();
    assert!(!x11_properties().contains("DEMANDS_ATTENTION"));

    app.call("desktop_flash_window", json!({})).ok();
    assert!(x11_properties().contains("_NET_WM_STATE_DEMANDS_ATTENTION"));
    app.call("desktop_flash_window", json!({ "stop": true })).ok();

    let identity = json!({ "title": "Stückliste", "appId": "parts" });
    app.call("desktop_set_window_identity", identity).ok();
    let properties = x11_properties();
    assert!(!properties.contains("DEMANDS_ATTENTION"), "the flashing has not stopped");
    assert!(properties.contains("\"parts\""));
    assert_eq!(app.window()["title"], "Stückliste");
}

fn a_closed_window_is_gone(app: &App<'_>) {
    app.call("desktop_ui_window", json!({ "action": "close" })).ok();

    app.call("desktop_wait_for", json!({ "gone": true })).ok();
    app.call("desktop_screenshot_window", json!({}))
        .fails("window_not_found");
}
