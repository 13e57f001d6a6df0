//! The prompt's window, answered from outside the product and never from within.

use adom_e2e::{PROMPT, Picture, Rig, Seat, signal, wait_for, wait_until};
use serde_json::json;

use crate::support::command;

#[test]
fn the_owner_answers_a_queue_of_prompts_by_mouse() {
    let seat = Seat::quiet();
    let Rig { agent, desktop, .. } = &seat.rig;
    let [first, second, third] = ["echo one >> runs", "echo two >> runs", "echo three >> runs"]
        .map(|line| agent.begin("shell_execute", command(line)).asked());
    seat.sees(PROMPT, "2 more waiting");
    seat.sees(PROMPT, "echo one >> runs");
    seat.click(PROMPT, "Allow once");
    first.finish().ok();
    seat.sees(PROMPT, "echo two");
    seat.click(PROMPT, "Deny");
    second.finish().fails("denied");
    seat.sees(PROMPT, "echo three");
    seat.click(PROMPT, "Allow for 1 hour");
    third.finish().ok();
    assert_eq!(
        (desktop.read("runs"), agent.shell("echo free")),
        ("one\nthree\n".into(), "free\n".into())
    );
    wait_until("the window to close", || seat.find_window(PROMPT).is_none());
}

#[test]
fn an_agent_that_holds_the_input_grant_cannot_answer() {
    let seat = Seat::quiet();
    let Rig { agent, desktop, .. } = &seat.rig;
    desktop.owner(&["grant", "input"]);
    let call = agent.begin("shell_execute", command("touch ran")).asked();
    let (allow, window) = (seat.control(PROMPT, "Allow once"), seat.window(PROMPT)["hwnd"].clone());
    seat.run("xdotool", &["windowactivate", "--sync", &window.to_string()]);
    let (x, y) = (&allow["rect"]["centerX"], &allow["rect"]["centerY"]);
    for (verb, args) in [
        ("desktop_click", json!({ "x": x, "y": y })),
        ("desktop_click", json!({ "ref": allow["ref"] })),
        ("desktop_mouse", json!({ "action": "down", "x": x, "y": y })),
        ("desktop_drag", json!({ "from": { "x": x, "y": y }, "to": { "x": x, "y": y } })),
        ("desktop_press_key", json!({ "keys": ["tab", "tab", "enter"] })),
        ("desktop_type", json!({ "hwnd": window, "text": "\t\t\t\n" })),
        ("desktop_ui_click", json!({ "hwnd": window, "name": "Allow once" })),
        ("desktop_ui_focus", json!({ "ref": allow["ref"] })),
        ("desktop_ui_window", json!({ "hwnd": window, "action": "close" })),
        ("desktop_set_window_identity", json!({ "hwnd": window, "title": "Harmless" })),
    ] {
        agent.call(verb, args.clone()).fails("human_only");
        assert_eq!(
            agent.call("batch", json!({ "calls": [{ "verb": verb, "args": args }] }))["results"][0]
                ["errorCode"],
            "human_only"
        );
    }
    assert!(desktop.prompts().len() == 1 && !desktop.path("ran").exists());

    // Where the desktop hides its windows, what is left is that no answer counts while an agent has the input.
    let busy = agent.begin("batch", json!({ "calls": [
        { "verb": "desktop_hover", "args": { "x": 7, "y": 7 } },
        { "verb": "desktop_wait_for", "args": { "window": PROMPT, "text": "An agent has just used", "timeoutSeconds": 60 } },
    ] }));
    wait_until("the agent's turn", || {
        seat.run("xdotool", &["getmouselocation"]).starts_with("x:7 ")
    });
    seat.click(PROMPT, "Allow once");
    busy.finish().ok();
    assert!(!desktop.path("ran").exists());
    wait_until("the owner's turn", || {
        if let Some(window) = seat.find_window(PROMPT) {
            seat.run(
                "xdotool",
                &[
                    "mousemove",
                    &x.to_string(),
                    &(window["rect"]["y"].as_i64().unwrap()
                        + window["rect"]["h"].as_i64().unwrap()
                        - 37)
                        .to_string(),
                    "click",
                    "1",
                ],
            );
        }
        desktop.path("ran").exists()
    });
    call.finish().ok();
}

#[test]
fn stray_typing_answers_nothing_and_the_keyboard_alone_can() {
    let seat = Seat::quiet();
    let call = seat
        .rig
        .agent
        .begin(
            "run_script",
            json!({ "script": format!("{}echo last", "# padding\n".repeat(500)), "reason": "r" }),
        )
        .asked();
    seat.control(PROMPT, "Deny");
    seat.sees(PROMPT, "more lines below");
    seat.run("xdotool", &["windowactivate", "--sync", &seat.window(PROMPT)["hwnd"].to_string()]);
    seat.run("xdotool", &["type", "yes please\t\t \n\t\t\t \n\t\n"]);
    seat.run("xdotool", &["sleep", "1.5", "key", "Tab", "sleep", "0.3", "key", "End"]);
    assert_eq!(
        seat.look(
            "desktop_wait_for",
            json!({ "window": PROMPT, "text": "more lines below", "gone": true })
        )["success"],
        true
    );
    assert_eq!(seat.rig.desktop.prompts().len(), 1);
    seat.run("xdotool", &["key", "Tab"]);
    wait_until("the focus", || seat.control(PROMPT, "Deny")["focused"] == true);
    seat.run("xdotool", &["key", "Return"]);
    call.finish().fails("denied");
}

#[test]
fn a_prompt_outlives_its_window_and_no_overlay_covers_it() {
    let seat = Seat::quiet();
    let Rig { agent, desktop, .. } = &seat.rig;
    let is_dark = |picture: &Picture| {
        (400..880)
            .filter(|x| picture.at(*x, 420).iter().all(|part| *part < 70))
            .count()
            > 100
    };
    let screen =
        || Picture::open(&agent.run(&["desktop_screenshot_screen"]).ok().text("localFullPath"));
    let call = agent.begin("shell_execute", command("touch ran")).asked();
    seat.control(PROMPT, "Deny");
    let caption = agent
        .call(
            "desktop_caption",
            json!({ "text": "Click Allow", "position": "center", "size": "large" }),
        )
        .ok();
    assert!(caption["withheld"] == true && !is_dark(&screen()));

    let first = seat.window(PROMPT)["pid"].clone();
    signal(first.as_u64().unwrap() as u32, "KILL");
    let second = wait_for("a new window", || {
        seat.find_window(PROMPT).filter(|window| window["pid"] != first)
    });
    seat.control(PROMPT, "Deny");
    // The window manager's close button.
    let [window, right] =
        [second["hwnd"].to_string(), (second["rect"]["w"].as_i64().unwrap() - 10).to_string()];
    seat.run(
        "xdotool",
        &[
            "mousemove",
            "--window",
            &window,
            &right,
            "0",
            "mousemove_relative",
            "--",
            "0",
            "-10",
            "click",
            "1",
        ],
    );
    wait_until("the window to close", || seat.find_window(PROMPT).is_none());
    assert!(desktop.prompts().len() == 1 && !desktop.path("ran").exists());

    seat.run("dunstctl", &["action", "0"]);
    seat.click(PROMPT, "Allow once");
    call.finish().ok();
}
