//! Notifications to the owner, shown by a real notification server (`dunst`).

use adom_e2e::{Agent, GuiRig, signal, wait_for, wait_until};
use serde_json::json;

/// Waits until exactly `count` notifications are on the screen.
#[track_caller]
fn wait_for_notifications(gui: &GuiRig, count: usize) {
    wait_until(&format!("{count} notifications"), || {
        let displayed = gui.run("dunstctl", &["count", "displayed"]);
        displayed.trim() == count.to_string()
    });
}

/// Waits for a notification, and presses one of its buttons as the owner.
#[track_caller]
fn press_a_button(gui: &GuiRig) {
    wait_for_notifications(gui, 1);
    // The harness has set dunst's menu to pick the last entry that it is offered.
    gui.run("dunstctl", &["context"]);
}

#[test]
fn a_button_comes_back_through_a_real_notification_server_and_keeps_across_a_restart() {
    let mut gui = GuiRig::with_window_closed();

    let first_action = ask_and_wait_for_the_answer(&gui);
    assert!(["Yes", "Later"].contains(&first_action.as_str()));
    wait_for_notifications(&gui, 0);

    let second_action = ask_and_poll_for_the_answer(&gui);
    assert_eq!(second_action, "Open");

    gui.rig.desktop.kill();
    gui.rig.desktop.start(&[]);

    // The restarted daemon still has both answers, and hands them out once.
    let agent = &gui.rig.agent;
    let events = wait_for("the daemon to reconnect", || {
        let reply = agent.run(&["notify_events"]);
        if reply["success"] == true { Some(reply) } else { None }
    });
    assert_eq!(events.column("events", "action"), [first_action, second_action]);
    let later_events = agent.run(&["notify_events"]).ok();
    assert_eq!(later_events["events"], json!([]));
}

/// Sends a notification in a call that waits for the owner, and returns the button pressed.
fn ask_and_wait_for_the_answer(gui: &GuiRig) -> String {
    let question = json!({ "title": "Order?", "buttons": ["Yes", "Later"], "wait": true });
    let call = gui.rig.agent.begin("notify_user", question);

    press_a_button(gui);

    call.finish().ok().text("action")
}

/// Sends a notification in a call that does not wait, and returns the button pressed.
fn ask_and_poll_for_the_answer(gui: &GuiRig) -> String {
    let agent = &gui.rig.agent;
    let ask_for_response = || agent.call("notify_response", json!({ "id": "done" }));
    let notification = json!({ "body": "<b>Done</b>", "actions": ["Open"], "id": "done" });
    agent.call("notify_user", notification).ok();
    assert_eq!(ask_for_response().ok()["pending"], true);

    press_a_button(gui);

    let action = wait_for("the answer", || {
        let response = ask_for_response().ok();
        response["action"].as_str().map(str::to_owned)
    });
    // A response can be collected only once.
    ask_for_response().fails("not_found");
    action
}

#[test]
fn the_owner_is_told_when_the_watchdog_has_restarted_a_relay() {
    let gui = GuiRig::with_window_closed();
    let agent = Agent::without_relay();
    let relay = agent.run(&["serve", "--supervise", "--owner", "laptop"]).ok();
    let relay_pid = relay["pid"].as_u64().unwrap() as u32;
    let pairing_code = agent.run(&["setup_desktop"]).ok().text("pairing_code");
    gui.rig.desktop.owner(&["connect", &pairing_code]);

    signal(relay_pid, "KILL");

    // dunst gives out a notification's text only once it has been closed.
    wait_for_notifications(&gui, 1);
    gui.run("dunstctl", &["close"]);
    wait_until("the notification's text", || {
        let history = gui.run("dunstctl", &["history"]);
        history.contains("the relay was restarted")
    });
}
