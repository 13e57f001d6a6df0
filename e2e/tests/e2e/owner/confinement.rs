//! A confined command, from its prompt to its undo, as the owner sees it in the windows.

use adom_e2e::{GuiRig, PROMPT_TITLE, Pairing, PendingCall, Rig};
use serde_json::json;

const MAIN_WINDOW: &str = "Adom Bridge";

fn request_in_project(gui: &GuiRig, command: &str) -> PendingCall {
    gui.rig.desktop.write("firmware/main.c", "good");
    let args = json!({ "command": command, "cwd": "~/firmware", "reason": "Build it." });
    gui.rig.agent.begin("shell_execute", args).wait_for_prompt()
}

#[test]
fn the_owner_allows_one_folder_and_undoes_a_command_there() {
    let gui = GuiRig::start(Pairing::Paired);
    let Rig { agent, desktop, .. } = &gui.rig;

    let call = request_in_project(&gui, "echo bad > main.c");
    gui.wait_for_text(PROMPT_TITLE, "Run this inside one folder?");
    gui.click(PROMPT_TITLE, "Allow for 1 hour");
    assert_eq!(call.finish().ok()["confined"], true);
    assert_eq!(desktop.read("firmware/main.c"), "bad\n");
    agent
        .call("shell_execute", json!({ "command": "true" }))
        .fails("reason_required");

    gui.click(MAIN_WINDOW, "File changes");
    gui.click(MAIN_WINDOW, "Undo");
    gui.wait_for_text(MAIN_WINDOW, "Undone");
    assert_eq!(desktop.read("firmware/main.c"), "good");
}

#[test]
fn full_control_takes_a_second_step_with_a_warning() {
    let gui = GuiRig::with_window_closed();

    let call = request_in_project(&gui, "touch ~/outside");
    gui.click(PROMPT_TITLE, "Give full control instead…");
    gui.wait_for_text(PROMPT_TITLE, "could read your passwords");
    assert_eq!(gui.rig.desktop.prompts().len(), 1);
    gui.click(PROMPT_TITLE, "Give full control for 1 hour");

    call.finish().ok();
    assert!(gui.rig.desktop.path("outside").exists());
}
