//! `config.json`, as people edit it.

use adom_e2e::{Agent, Desktop, Rig, wait_until};
use serde_json::{Value, json};

#[test]
fn a_broken_config_stops_the_daemon_and_is_left_as_it_is() {
    let desktop = Desktop::new("laptop");
    for (content, cause) in [
        ("{", "EOF"),
        (r#"{"shared_folders":"~"}"#, "expected a sequence"),
        (r#"{"version":9}"#, "newer release"),
    ] {
        desktop.write(".adom/config.json", content);
        for args in [&desktop.daemon_flags()[..], &["share", "Downloads"]] {
            let complaint = desktop.try_owner(args).unwrap_err();
            assert!(complaint.contains("config.json") && complaint.contains(cause), "{complaint}");
        }
        assert_eq!(desktop.read(".adom/config.json"), content);
    }
}

#[test]
fn a_config_broken_while_running_allows_nothing_but_still_lets_the_owner_stop_things() {
    let Rig { agent, desktop, .. } = &Rig::granting("execute");
    let good = desktop.read(".adom/config.json");
    desktop.write(".adom/config.json", "{");
    agent
        .call("shell_execute", json!({ "command": "true" }))
        .fails("config_unreadable");
    agent.run(&["ping"]).ok();
    desktop.owner(&["pause"]);
    desktop.write(".adom/config.json", good);
    desktop.owner(&["resume"]);
    assert_eq!(agent.shell("echo mended"), "mended\n");
}

#[test]
fn an_edit_by_hand_takes_effect_at_once_and_unknown_keys_survive_a_rewrite() {
    let (agent, mut desktop) = (Agent::serving(), Desktop::new("laptop"));
    desktop.start(&[]);
    let mut server = agent.run(&["setup_desktop"])["server_config"].clone();
    server["colour"] = "teal".into();
    let config = json!({ "servers": [server], "wallpaper": { "dark": true } });
    desktop.write(".adom/config.json", format!("\u{feff}{config:#}").replace('\n', "\r\n"));
    agent.wait_for("laptop");

    desktop.owner(&["share", "Downloads"]);
    let rewritten: Value = serde_json::from_str(&desktop.read(".adom/config.json")).unwrap();
    assert_eq!(
        (&rewritten["wallpaper"], &rewritten["servers"][0]["colour"]),
        (&config["wallpaper"], &json!("teal"))
    );
    desktop.configure("servers", json!([]));
    wait_until("it to leave", || agent.connected().is_empty());
}

#[test]
fn launching_again_finds_the_running_daemon() {
    let Rig { desktop, .. } = &Rig::start();
    let again = desktop.bridge(&[]).output().unwrap();
    assert!(
        again.status.success()
            && String::from_utf8_lossy(&again.stderr).contains("already running")
    );
    assert_eq!(desktop.owner(&["status"])["servers"][0]["connected"], true);
}

#[test]
fn an_editor_that_moves_the_config_away_as_it_saves_costs_no_grant() {
    let Rig { agent, desktop, .. } = &Rig::granting("execute");
    std::fs::rename(desktop.path(".adom/config.json"), desktop.path(".adom/config.json~")).unwrap();
    agent
        .call("shell_execute", json!({ "command": "true" }))
        .fails("config_unreadable");
    desktop.write(".adom/config.json", desktop.read(".adom/config.json~"));
    assert_eq!(agent.shell("echo kept"), "kept\n");
}
