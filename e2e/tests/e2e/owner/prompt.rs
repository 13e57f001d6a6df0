//! The permission prompt's window, which the owner can answer and an agent never can.

use adom_e2e::{
    Agent, Desktop, GuiRig, PROMPT_TITLE, PendingCall, Picture, Rig, signal, wait_for, wait_until,
};
use serde_json::{Value, json};

use crate::support::command;

/// The distance in pixels from the bottom of the prompt to the middle of its row of buttons.
const BUTTON_ROW_OFFSET: i64 = 37;

/// A pixel belongs to a caption's dark background if all its channels are below this.
const DARK_LIMIT: u8 = 70;

/// Starts a call that runs a line of shell, and waits until the owner has been asked about it.
#[track_caller]
fn request_command(agent: &Agent, line: &str) -> PendingCall {
    agent.begin("shell_execute", command(line)).wait_for_prompt()
}

/// Checks that the prompt for `touch ran` is still open, and that its command has not run.
#[track_caller]
fn assert_unanswered(desktop: &Desktop) {
    assert_eq!(desktop.prompts().len(), 1);
    assert!(!desktop.path("ran").exists());
}

/// Gives the prompt the keyboard focus as the owner would, and returns its window handle.
fn activate_prompt(gui: &GuiRig) -> Value {
    let hwnd = gui.window(PROMPT_TITLE)["hwnd"].clone();
    gui.run("xdotool", &["windowactivate", "--sync", &hwnd.to_string()]);
    hwnd
}

#[test]
fn the_owner_answers_a_queue_of_prompts_by_mouse() {
    let gui = GuiRig::with_window_closed();
    let Rig { agent, desktop, .. } = &gui.rig;
    let first = request_command(agent, "echo one >> runs");
    let second = request_command(agent, "echo two >> runs");
    let third = request_command(agent, "echo three >> runs");

    gui.wait_for_text(PROMPT_TITLE, "2 more waiting");
    gui.wait_for_text(PROMPT_TITLE, "echo one >> runs");
    gui.click(PROMPT_TITLE, "Allow once");
    first.finish().ok();

    gui.wait_for_text(PROMPT_TITLE, "echo two");
    gui.click(PROMPT_TITLE, "Deny");
    second.finish().fails("denied");

    gui.wait_for_text(PROMPT_TITLE, "echo three");
    gui.click(PROMPT_TITLE, "Allow for 1 hour");
    third.finish().ok();

    // The last answer covers a further command, so no prompt is left.
    assert_eq!(desktop.read("runs"), "one\nthree\n");
    assert_eq!(agent.shell("echo free"), "free\n");
    wait_until("the window to close", || gui.find_window(PROMPT_TITLE).is_none());
}

#[test]
fn an_agent_that_holds_the_input_grant_cannot_answer() {
    let gui = GuiRig::with_window_closed();
    let Rig { agent, desktop, .. } = &gui.rig;
    desktop.owner(&["grant", "input"]);
    let call = request_command(agent, "touch ran");
    let allow_button = gui.control(PROMPT_TITLE, "Allow once");
    let hwnd = activate_prompt(&gui);

    every_input_verb_is_refused(agent, &hwnd, &allow_button);
    assert_unanswered(desktop);

    a_click_is_ignored_while_an_agent_has_the_input(&gui);
    assert!(!desktop.path("ran").exists());

    // Shortly after the agent's input has ended, the owner's click counts again.
    wait_until("the owner's click to count", || {
        click_in_button_row(&gui, &allow_button);
        desktop.path("ran").exists()
    });
    call.finish().ok();
}

/// Aims each input verb at the prompt, both alone and as a step of a batch.
fn every_input_verb_is_refused(agent: &Agent, hwnd: &Value, allow_button: &Value) {
    let x = &allow_button["rect"]["centerX"];
    let y = &allow_button["rect"]["centerY"];
    let attempts = [
        ("desktop_click", json!({ "x": x, "y": y })),
        ("desktop_click", json!({ "ref": allow_button["ref"] })),
        ("desktop_mouse", json!({ "action": "down", "x": x, "y": y })),
        ("desktop_drag", json!({ "from": { "x": x, "y": y }, "to": { "x": x, "y": y } })),
        ("desktop_press_key", json!({ "keys": ["tab", "tab", "enter"] })),
        ("desktop_type", json!({ "hwnd": hwnd, "text": "\t\t\t\n" })),
        ("desktop_ui_click", json!({ "hwnd": hwnd, "name": "Allow once" })),
        ("desktop_ui_focus", json!({ "ref": allow_button["ref"] })),
        ("desktop_ui_window", json!({ "hwnd": hwnd, "action": "close" })),
        ("desktop_set_window_identity", json!({ "hwnd": hwnd, "title": "Harmless" })),
    ];

    for (verb, args) in attempts {
        agent.call(verb, args.clone()).fails("human_only");

        let batch = agent.call("batch", json!({ "calls": [{ "verb": verb, "args": args }] }));
        assert_eq!(batch["results"][0]["errorCode"], "human_only", "{verb}");
    }
}

/// Clicks "Allow once" while an agent's batch has the mouse and keyboard.
///
/// Some desktops do not tell the daemon where its own windows are, so the daemon cannot refuse
/// input that is aimed at them. The defence there is that no answer counts during an agent's input.
fn a_click_is_ignored_while_an_agent_has_the_input(gui: &GuiRig) {
    // The batch holds the input until the prompt says that it has ignored a click.
    let notice =
        json!({ "window": PROMPT_TITLE, "text": "An agent has just used", "timeoutSeconds": 60 });
    let steps = json!([
        { "verb": "desktop_hover", "args": { "x": 7, "y": 7 } },
        { "verb": "desktop_wait_for", "args": notice },
    ]);
    let batch = gui.rig.agent.begin("batch", json!({ "calls": steps }));
    wait_until("the agent to move the mouse", || {
        let pointer = gui.run("xdotool", &["getmouselocation"]);
        pointer.starts_with("x:7 ")
    });

    gui.click(PROMPT_TITLE, "Allow once");

    batch.finish().ok();
}

/// Clicks `button` as the owner, if the prompt is still open.
///
/// The button is not looked up again, because that would fail once the prompt has closed. Its y
/// position is measured from the window's bottom edge instead.
fn click_in_button_row(gui: &GuiRig, button: &Value) {
    let Some(window) = gui.find_window(PROMPT_TITLE) else { return };
    let top = window["rect"]["y"].as_i64().unwrap();
    let height = window["rect"]["h"].as_i64().unwrap();

    let x = button["rect"]["centerX"].to_string();
    let y = (top + height - BUTTON_ROW_OFFSET).to_string();
    gui.run("xdotool", &["mousemove", &x, &y, "click", "1"]);
}

#[test]
fn stray_typing_answers_nothing_and_the_keyboard_alone_can() {
    let gui = GuiRig::with_window_closed();
    let Rig { agent, desktop, .. } = &gui.rig;
    let long_script = format!("{}echo last", "# padding\n".repeat(500));
    let call = agent
        .begin("run_script", json!({ "script": long_script, "reason": "r" }))
        .wait_for_prompt();
    gui.control(PROMPT_TITLE, "Deny");
    gui.wait_for_text(PROMPT_TITLE, "more lines below");
    activate_prompt(&gui);

    // The owner was typing into another window when the prompt took the focus.
    gui.run("xdotool", &["type", "yes please\t\t \n\t\t\t \n\t\n"]);

    // The prompt takes keys only after a pause in the typing. Tab then focuses the script, and
    // End scrolls to its last line.
    gui.run("xdotool", &["sleep", "1.5", "key", "Tab", "sleep", "0.3", "key", "End"]);
    let no_more_lines = json!({ "window": PROMPT_TITLE, "text": "more lines below", "gone": true });
    let scrolled = gui.call_as_owner("desktop_wait_for", no_more_lines);
    assert_eq!(scrolled["success"], true);
    assert_eq!(desktop.prompts().len(), 1);

    gui.run("xdotool", &["key", "Tab"]);
    wait_until("the focus", || gui.control(PROMPT_TITLE, "Deny")["focused"] == true);
    gui.run("xdotool", &["key", "Return"]);
    call.finish().fails("denied");
}

#[test]
fn a_prompt_outlives_its_window_and_no_overlay_covers_it() {
    let gui = GuiRig::with_window_closed();
    let Rig { agent, desktop, .. } = &gui.rig;
    let call = request_command(agent, "touch ran");
    gui.control(PROMPT_TITLE, "Deny");

    // An agent's caption is not drawn while the prompt is open.
    let args = json!({ "text": "Click Allow", "position": "center", "size": "large" });
    let caption = agent.call("desktop_caption", args).ok();
    assert_eq!(caption["withheld"], true);
    assert!(!shows_caption(agent));

    // A window that crashes is opened again.
    let first_pid = gui.window(PROMPT_TITLE)["pid"].as_u64().unwrap();
    signal(first_pid as u32, "KILL");
    let second_window = wait_for("a new window", || {
        let window = gui.find_window(PROMPT_TITLE)?;
        if window["pid"] == first_pid { None } else { Some(window) }
    });
    gui.control(PROMPT_TITLE, "Deny");

    // Closing the window is not an answer.
    click_close_button(&gui, &second_window);
    wait_until("the window to close", || gui.find_window(PROMPT_TITLE).is_none());
    assert_unanswered(desktop);

    // A click on the prompt's notification brings the window back.
    gui.run("dunstctl", &["action", "0"]);
    gui.click(PROMPT_TITLE, "Allow once");
    call.finish().ok();
}

/// Says whether a caption darkens a good part of a line through the middle of the screen.
fn shows_caption(agent: &Agent) -> bool {
    let screenshot = agent.run(&["desktop_screenshot_screen"]).ok();
    let screen = Picture::open(&screenshot.text("localFullPath"));

    let central_columns = 400..880;
    let central_row = 420;
    let line = central_columns.map(|x| screen.at(x, central_row));
    let dark_pixels = line.filter(|pixel| pixel.iter().all(|channel| *channel < DARK_LIMIT));
    dark_pixels.count() > 100
}

/// Clicks the window manager's close button, which is just above a window's top right corner.
fn click_close_button(gui: &GuiRig, window: &Value) {
    let hwnd = window["hwnd"].to_string();
    let width = window["rect"]["w"].as_i64().unwrap();
    let near_right_edge = (width - 10).to_string();

    let mut args = vec!["mousemove", "--window", &hwnd, &near_right_edge, "0"];
    args.extend(["mousemove_relative", "--", "0", "-10"]);
    args.extend(["click", "1"]);
    gui.run("xdotool", &args);
}
