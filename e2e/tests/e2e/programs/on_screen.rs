//! Behaviour of calls that can only be seen on a real screen.

use std::path::Path;

use adom_e2e::{GuiRig, Rig, wait_until};
use serde_json::{Value, json};

use crate::support::{UNTIL_GO, batch_step};

/// Asks the window system, and not the product, for the position of a window's left edge.
fn left_edge_of(gui: &GuiRig, hwnd: &Value) -> i32 {
    let geometry = gui.run("xdotool", &["getwindowgeometry", "--shell", &hwnd.to_string()]);
    let left = geometry.lines().find_map(|line| line.strip_prefix("X="));
    left.unwrap().parse().unwrap()
}

#[test]
fn a_batch_keeps_the_keyboard_from_its_first_input_to_its_end() {
    let rig = Rig::with_screen("640x480");
    let Rig { agent, desktop, .. } = &rig;
    let dialog = rig.open("Shared", "zenity --entry --title Shared");
    let text_for_dialog = |text: &str| json!({ "text": text, "window": "Shared" });
    let pause_until_go = format!("touch paused; {UNTIL_GO}");
    let steps = [
        batch_step("desktop_type", text_for_dialog("one ")),
        batch_step("shell_execute", json!({ "command": pause_until_go })),
        batch_step("desktop_type", text_for_dialog("two ")),
        batch_step("desktop_screenshot_screen", json!({})),
    ];

    // Another call wants to type while the batch is between its two inputs.
    let batch = agent.begin("batch", json!({ "calls": steps }));
    wait_until("the middle of the batch", || desktop.path("paused").exists());
    let mut third_text = text_for_dialog("three\n");
    third_text["reason"] = json!("Come third.");
    let other_call = agent.begin("desktop_type", third_text);
    wait_until("the other call to queue", || {
        // The log shows no typed text, so the call is known by its reason.
        let listed = agent.call("activity_list", json!({ "text": "Come third" }));
        listed["activity"] != json!([])
    });
    // This file ends the batch's pause.
    desktop.write("go", "");

    let reply = batch.finish().ok();
    let screenshot = reply["results"][3]["localSafePath"].as_str().unwrap();
    assert!(Path::new(screenshot).exists());
    other_call.finish().ok();
    dialog.wait_for_output("one two three\n");
}

#[test]
fn showing_the_agents_cursor_returns_the_window_that_draws_it() {
    let gui = GuiRig::with_window_closed();
    let agent = &gui.rig.agent;

    let shown = agent.call("desktop_cursor", json!({ "x": 300, "y": 200 })).ok();
    let left_edge = left_edge_of(&gui, &shown["hwnd"]);
    assert!((280..=300).contains(&left_edge), "the window starts at {left_edge}");

    let hidden = agent.call("desktop_cursor", json!({ "action": "hide" })).ok();
    assert_eq!(hidden["hwnd"], Value::Null);
}
