//! The main window, operated with the owner's mouse and read as a screen reader would read it.

use adom_e2e::{Agent, Rig, Seat, wait_until};
use serde_json::json;

use crate::support::pid_in;

const MAIN_WINDOW: &str = "Adom Bridge";

/// Clicks a text field of the main window, types into it and presses Enter.
fn submit_text(seat: &Seat, field: &str, text: &str) {
    seat.click(MAIN_WINDOW, field);
    wait_until("the focus", || seat.control(MAIN_WINDOW, field)["focused"] == true);
    seat.run("xdotool", &["type", "--delay", "2", text]);
    seat.run("xdotool", &["key", "Return"]);
}

/// Returns the name that the harness's pairing code gives to an agent's relay.
fn relay_name(agent: &Agent) -> String {
    format!("box{}", agent.api_port())
}

#[test]
fn a_first_run_pairs_and_shares_a_folder() {
    let is_paired = false;
    let seat = Seat::start(is_paired);
    let Rig { agent, desktop, .. } = &seat.rig;
    desktop.write("boards/a.txt", "shared");

    // The window says what an agent may do before the owner pairs with one.
    seat.sees(MAIN_WINDOW, "It sees your screen");
    submit_text(&seat, "Pairing code", &agent.code());
    agent.wait_for("laptop");

    submit_text(&seat, "A folder, such as ~/boards", "~/boards");
    seat.control(MAIN_WINDOW, "Stop sharing boards");
    let file = agent.call("read_file", json!({ "path": "~/boards/a.txt" })).ok();
    assert_eq!(file["content"], "shared");
    seat.click(MAIN_WINDOW, "Done");

    seat.click(MAIN_WINDOW, "Connections");
    seat.sees(MAIN_WINDOW, "Connected to ws://");
    seat.click(MAIN_WINDOW, &format!("Remove {}", relay_name(agent)));
    seat.click(MAIN_WINDOW, "Remove it");
    wait_until("the link to end", || agent.connected().is_empty());
}

#[test]
fn the_owner_undoes_revokes_pauses_and_changes_settings() {
    let seat = Seat::start(true);

    a_file_change_is_listed_and_undone(&seat);
    a_grant_is_listed_with_its_time_left(&seat);
    pausing_ends_a_running_command(&seat);
    the_grant_is_revoked(&seat);
    a_setting_is_saved(&seat);
}

fn a_file_change_is_listed_and_undone(seat: &Seat) {
    let Rig { agent, desktop, .. } = &seat.rig;
    desktop.write("Downloads/bom.txt", "10k");
    let change = json!({
        "path": "~/Downloads/bom.txt",
        "content": "22k",
        "caller": { "aiThread": "review", "delegate": "kicad" },
        "reason": "Größer",
    });
    agent.call("write_file", change).ok();

    seat.click(MAIN_WINDOW, "File changes");
    seat.sees(MAIN_WINDOW, "write_file by review (via kicad): Done");
    seat.click(MAIN_WINDOW, "Undo");
    seat.sees(MAIN_WINDOW, "Undone");
    assert_eq!(desktop.read("Downloads/bom.txt"), "10k");

    // The filter finds the call by its reason, and ignores case beyond ASCII too.
    let filter = json!({ "bridge": "files", "text": "GRÖßER" });
    agent.call("desktop_activity_filter", filter).ok();
    seat.sees(MAIN_WINDOW, "1 call");
    seat.click(MAIN_WINDOW, "Show all");
}

fn a_grant_is_listed_with_its_time_left(seat: &Seat) {
    seat.rig.desktop.owner(&["grant", "execute", "--for", "24h"]);

    seat.click(MAIN_WINDOW, "Permissions");

    seat.sees(MAIN_WINDOW, "24 hours left");
}

fn pausing_ends_a_running_command(seat: &Seat) {
    let Rig { agent, desktop, .. } = &seat.rig;
    let running = agent.begin("shell_execute", json!({ "command": "echo $$ > pid; sleep 300" }));
    pid_in(desktop, "pid");

    seat.click(MAIN_WINDOW, "Pause all agents");

    running.finish().fails("paused");
    seat.click(MAIN_WINDOW, "Resume agents");
}

fn the_grant_is_revoked(seat: &Seat) {
    let agent = &seat.rig.agent;

    seat.click(MAIN_WINDOW, &format!("Revoke execute from {}", relay_name(agent)));

    seat.sees(MAIN_WINDOW, "Agents ask every time");
    agent
        .call("shell_execute", json!({ "command": "true" }))
        .fails("reason_required");
}

fn a_setting_is_saved(seat: &Seat) {
    seat.click(MAIN_WINDOW, "Settings");
    seat.click(MAIN_WINDOW, "Dark");

    wait_until("the setting", || {
        let config = seat.rig.desktop.read(".adom/config.json");
        config.contains(r#""theme": "dark""#)
    });
}
