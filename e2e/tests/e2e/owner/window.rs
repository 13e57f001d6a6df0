//! The main window, worked by the owner's mouse and read as a screen reader would.

use adom_e2e::{Rig, Seat, wait_until};
use serde_json::json;

const MAIN: &str = "Adom Bridge";

fn type_in(seat: &Seat, field: &str, text: &str) {
    seat.click(MAIN, field);
    wait_until("the focus", || seat.control(MAIN, field)["focused"] == true);
    seat.run("xdotool", &["type", "--delay", "2", text]);
    seat.run("xdotool", &["key", "Return"]);
}

#[test]
fn a_first_run_pairs_and_shares_a_folder() {
    let seat = Seat::start(false);
    let Rig { agent, desktop, .. } = &seat.rig;
    desktop.write("boards/a.txt", "shared");
    seat.sees(MAIN, "It sees your screen");
    type_in(&seat, "Pairing code", &agent.code());
    agent.wait_for("laptop");
    type_in(&seat, "A folder, such as ~/boards", "~/boards");
    seat.control(MAIN, "Stop sharing boards");
    assert_eq!(
        agent.call("read_file", json!({ "path": "~/boards/a.txt" })).ok()["content"],
        "shared"
    );
    seat.click(MAIN, "Done");

    seat.click(MAIN, "Connections");
    seat.sees(MAIN, "Connected to ws://");
    seat.click(MAIN, &format!("Remove box{}", agent.api_port()));
    seat.click(MAIN, "Remove it");
    wait_until("the link to end", || agent.connected().is_empty());
}

#[test]
fn the_owner_undoes_revokes_pauses_and_changes_settings() {
    let seat = Seat::start(true);
    let Rig { agent, desktop, .. } = &seat.rig;
    desktop.write("Downloads/bom.txt", "10k");
    let caller = json!({ "aiThread": "review", "delegate": "kicad" });
    agent
        .call(
            "write_file",
            json!({ "path": "~/Downloads/bom.txt", "content": "22k", "caller": caller, "reason": "Größer" }),
        )
        .ok();
    seat.click(MAIN, "File changes");
    seat.sees(MAIN, "write_file by review (via kicad): Done");
    seat.click(MAIN, "Undo");
    seat.sees(MAIN, "Undone");
    assert_eq!(desktop.read("Downloads/bom.txt"), "10k");
    agent
        .call("desktop_activity_filter", json!({ "bridge": "files", "text": "GRÖßER" }))
        .ok();
    seat.sees(MAIN, "1 call");
    seat.click(MAIN, "Show all");

    desktop.owner(&["grant", "execute", "--for", "24h"]);
    seat.click(MAIN, "Permissions");
    seat.sees(MAIN, "24 hours left");
    let running = agent.begin("shell_execute", json!({ "command": "echo $$ > pid; sleep 300" }));
    crate::support::pid_in(desktop, "pid");
    seat.click(MAIN, "Pause all agents");
    running.finish().fails("paused");
    seat.click(MAIN, "Resume agents");
    seat.click(MAIN, &format!("Revoke execute from box{}", agent.api_port()));
    seat.sees(MAIN, "Agents ask every time");
    agent
        .call("shell_execute", json!({ "command": "true" }))
        .fails("reason_required");

    seat.click(MAIN, "Settings");
    seat.click(MAIN, "Dark");
    wait_until("the setting", || desktop.read(".adom/config.json").contains(r#""theme": "dark""#));
}

#[test]
fn an_agent_shows_scrolls_and_hides_the_window_and_launching_again_summons_it() {
    let seat = Seat::quiet();
    let Rig { agent, desktop, .. } = &seat.rig;
    agent.run(&["desktop_ad_scroll"]).fails("window_hidden");
    let calls = vec![json!({ "verb": "desktop_display" }); 100];
    agent.call("batch", json!({ "calls": calls })).ok();
    assert!(desktop.bridge(&[]).output().unwrap().status.success());
    seat.sees(MAIN, "desktop_wait_for");
    let state = |args| agent.call("desktop_ad_scroll", args).ok()["state"].clone();
    assert_eq!(state(json!({ "to": "bottom" }))["atBottom"], true);
    assert_eq!(state(json!({ "to": "top" }))["atTop"], true);
    assert!(state(json!({ "dy": 300 }))["scrollTop"].as_u64() >= Some(300));
    agent.run(&["desktop_window_hide"]).ok();
    assert!(seat.find_window(MAIN).is_none());
    agent.run(&["desktop_window_show"]).ok();
    seat.window(MAIN);
}

#[test]
fn links_are_dropped_and_dialled_again_and_the_daemon_is_ended() {
    let mut rig = Rig::granting("execute");
    rig.agent.run(&["desktop_window_show"]).fails("headless");
    rig.agent.run(&["desktop_disconnect_all"]).ok();
    wait_until("the link to end", || rig.agent.connected().is_empty());
    assert_eq!(
        rig.desktop.post(&[], json!({ "command": "desktop_connect_all" }))["errorCode"],
        "reason_required"
    );
    rig.desktop.owner(&["grant", "execute", "--to", "local"]);
    rig.desktop.post(&[], json!({ "command": "desktop_connect_all" }));
    rig.agent.wait_for("laptop");
    rig.agent.run(&["desktop_shutdown"]).ok();
    assert!(rig.desktop.daemon.as_mut().unwrap().wait().success());
}
