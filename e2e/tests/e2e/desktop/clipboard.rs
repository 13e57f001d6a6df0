//! The clipboard, as real applications read and write it.

use std::fs;

use adom_e2e::{Agent, App, GTK, QT, Rig, wait_until};
use serde_json::json;

use super::helpers::take_screenshot;

#[test]
fn the_clipboard_is_private_and_carries_text_and_images_both_ways() {
    let rig = Rig::with_screen("1280x800");
    let agent = &rig.agent;
    let gtk_form = rig.open_form(GTK, "One", "");
    let qt_form = rig.open_form(QT, "Two", "");

    agent.run(&["desktop_clipboard_get"]).fails("reason_required");
    rig.desktop.owner(&["grant", "private"]);

    an_application_pastes_the_agents_text(agent, &gtk_form);
    the_agent_reads_what_an_application_copied(agent, &qt_form);
    a_copied_password_is_withheld(agent);
    an_image_keeps_its_bytes_both_ways(&rig);
}

fn an_application_pastes_the_agents_text(agent: &Agent, form: &App<'_>) {
    agent
        .call("desktop_clipboard_set", json!({ "text": "10 kΩ ±1%" }))
        .ok();

    let name_field = form.reference("edit \"Name\"");
    agent
        .call("desktop_press_key", json!({ "keys": "ctrl+v", "ref": name_field }))
        .ok();

    form.wait_for_output("name 10 kΩ ±1%\n");
}

fn the_agent_reads_what_an_application_copied(agent: &Agent, form: &App<'_>) {
    let name_field = form.reference("edit \"Name\"");
    agent
        .call("desktop_type", json!({ "text": "Größe", "ref": name_field }))
        .ok();

    form.call("desktop_press_key", json!({ "keys": ["ctrl+a", "ctrl+c"] }))
        .ok();

    wait_until("the copy", || {
        let clipboard = agent.run(&["desktop_clipboard_get"]).ok();
        clipboard["text"] == "Größe"
    });
}

fn a_copied_password_is_withheld(agent: &Agent) {
    // Password managers mark what they copy with this type.
    agent.shell(
        "echo secret | xclip -selection clipboard -t x-kde-passwordManagerHint >/dev/null 2>&1",
    );

    wait_until("the refusal", || {
        let reply = agent.run(&["desktop_clipboard_get"]);
        reply.to_string().contains("holds a password")
    });
}

fn an_image_keeps_its_bytes_both_ways(rig: &Rig) {
    let Rig { agent, desktop, .. } = rig;
    let screenshot = take_screenshot(rig);
    let png = fs::read(screenshot.text("localFullPath")).unwrap();
    let image_path = desktop.write("Downloads/shot.png", &png);

    agent
        .call("desktop_clipboard_set", json!({ "imagePath": image_path }))
        .ok();

    // `xclip` pastes the image as an application would, and `cmp` fails if any byte differs.
    agent.shell("xclip -selection clipboard -o -t image/png | cmp - ~/Downloads/shot.png");
    let clipboard = agent.run(&["desktop_clipboard_get"]).ok();
    assert_eq!(fs::read(clipboard.text("localFullPath")).unwrap(), png);
}
