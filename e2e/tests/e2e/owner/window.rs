//! The main window, operated with the owner's mouse and read as a screen reader would read it.

use adom_e2e::{Agent, GuiRig, Keychain, Pairing, Rig, wait_until};
use serde_json::json;

use crate::support::pid_in;

const MAIN_WINDOW: &str = "Adom Bridge";

/// Clicks a text field of the main window, types into it and presses Enter.
fn submit_text(gui: &GuiRig, field: &str, text: &str) {
    gui.click(MAIN_WINDOW, field);
    wait_until("the focus", || gui.control(MAIN_WINDOW, field)["focused"] == true);
    gui.run("xdotool", &["type", "--delay", "2", text]);
    gui.run("xdotool", &["key", "Return"]);
}

/// Returns the name that the harness's pairing code gives to an agent's relay.
fn relay_name(agent: &Agent) -> String {
    format!("box{}", agent.api_port())
}

#[test]
fn a_first_run_pairs_and_shares_a_folder() {
    let gui = GuiRig::start(Pairing::Unpaired);
    let Rig { agent, desktop, .. } = &gui.rig;
    desktop.write("boards/a.txt", "shared");

    // The window says what an agent may do before the owner pairs with one.
    gui.wait_for_text(MAIN_WINDOW, "It sees your screen");
    submit_text(&gui, "Pairing code", &agent.code());
    agent.wait_for("laptop");

    submit_text(&gui, "A folder, such as ~/boards", "~/boards");
    gui.control(MAIN_WINDOW, "Stop sharing boards");
    let file = agent.call("read_file", json!({ "path": "~/boards/a.txt" })).ok();
    assert_eq!(file["content"], "shared");
    gui.click(MAIN_WINDOW, "Done");

    gui.click(MAIN_WINDOW, "Connections");
    gui.wait_for_text(MAIN_WINDOW, "Connected to ws://");
    gui.click(MAIN_WINDOW, &format!("Remove {}", relay_name(agent)));
    gui.click(MAIN_WINDOW, "Remove it");
    wait_until("the link to end", || agent.connected().is_empty());
}

#[test]
fn the_owner_saves_a_sign_in_and_removes_it() {
    let mut keychain = None;
    let gui =
        GuiRig::with(Pairing::Paired, |desktop| keychain = Some(Keychain::on_bus_of(desktop)));
    let keychain = keychain.unwrap();
    let origins =
        || gui.rig.agent.run(&["credential_list"]).ok()["credentials"][0]["origins"].clone();

    gui.click(MAIN_WINDOW, "Permissions");
    submit_text(&gui, "A name, such as github", "shop");
    submit_text(&gui, "Its site, such as github.com", "example.com");
    submit_text(&gui, "Password", "typed-by-owner");
    gui.control(MAIN_WINDOW, "Remove shop");
    assert_eq!(origins(), json!(["https://example.com"]));
    assert!(keychain.contents().contains("typed-by-owner"));
    gui.rig.desktop.assert_never_stored("typed-by-owner");

    gui.click(MAIN_WINDOW, "Remove shop");
    gui.click(MAIN_WINDOW, "Remove it");
    wait_until("the sign-in to go", || origins().is_null());
    assert_eq!(keychain.contents(), "");
}

#[test]
fn the_owner_undoes_revokes_pauses_and_changes_settings() {
    let gui = GuiRig::start(Pairing::Paired);

    a_file_change_is_listed_and_undone(&gui);
    a_grant_is_listed_with_its_time_left(&gui);
    pausing_ends_a_running_command(&gui);
    the_grant_is_revoked(&gui);
    a_setting_is_saved(&gui);
}

fn a_file_change_is_listed_and_undone(gui: &GuiRig) {
    let Rig { agent, desktop, .. } = &gui.rig;
    desktop.write("Downloads/bom.txt", "10k");
    let change = json!({
        "path": "~/Downloads/bom.txt",
        "content": "22k",
        "caller": { "aiThread": "review", "delegate": "kicad" },
        "reason": "Größer",
    });
    agent.call("write_file", change).ok();

    gui.click(MAIN_WINDOW, "File changes");
    gui.wait_for_text(MAIN_WINDOW, "write_file by review (via kicad): Done");
    gui.click(MAIN_WINDOW, "Undo");
    gui.wait_for_text(MAIN_WINDOW, "Undone");
    assert_eq!(desktop.read("Downloads/bom.txt"), "10k");

    // The filter finds the call by its reason, and ignores case beyond ASCII too.
    let filter = json!({ "bridge": "files", "text": "GRÖßER" });
    agent.call("desktop_activity_filter", filter).ok();
    gui.wait_for_text(MAIN_WINDOW, "1 call");
    gui.click(MAIN_WINDOW, "Show all");
}

fn a_grant_is_listed_with_its_time_left(gui: &GuiRig) {
    gui.rig.desktop.owner(&["grant", "execute", "--for", "24h"]);

    gui.click(MAIN_WINDOW, "Permissions");

    gui.wait_for_text(MAIN_WINDOW, "24 hours left");
}

fn pausing_ends_a_running_command(gui: &GuiRig) {
    let Rig { agent, desktop, .. } = &gui.rig;
    let running = agent.begin("shell_execute", json!({ "command": "echo $$ > pid; sleep 300" }));
    // The command is running once it has written its process id.
    pid_in(desktop, "pid");

    gui.click(MAIN_WINDOW, "Pause all agents");

    running.finish().fails("paused");
    gui.click(MAIN_WINDOW, "Resume agents");
}

fn the_grant_is_revoked(gui: &GuiRig) {
    let agent = &gui.rig.agent;

    gui.click(MAIN_WINDOW, &format!("Revoke execute from {}", relay_name(agent)));

    gui.wait_for_text(MAIN_WINDOW, "Agents ask every time");
    agent
        .call("shell_execute", json!({ "command": "true" }))
        .fails("reason_required");
}

fn a_setting_is_saved(gui: &GuiRig) {
    gui.click(MAIN_WINDOW, "Settings");
    gui.click(MAIN_WINDOW, "Dark");

    wait_until("the setting", || {
        let config = gui.rig.desktop.read(".adom/config.json");
        config.contains(r#""theme": "dark""#)
    });
}
