//! The owner's `config.json`, as people edit it by hand.

use adom_e2e::{Agent, Desktop, Rig, wait_until};
use serde_json::{Value, json};

use crate::support::{assert_contains, server_config, try_a_command};

/// The config's path in the owner's home.
const CONFIG: &str = ".adom/config.json";

#[test]
fn a_broken_config_stops_the_daemon_and_is_left_as_it_is() {
    let desktop = Desktop::new("laptop");
    let start_daemon: &[&str] = &desktop.daemon_flags();
    let change_config: &[&str] = &["share", "Downloads"];

    for (content, cause) in [
        ("{", "EOF"),
        (r#"{"shared_folders":"~"}"#, "expected a sequence"),
        (r#"{"version":9}"#, "newer release"),
    ] {
        desktop.write(CONFIG, content);

        for args in [start_daemon, change_config] {
            let error = desktop.try_owner(args).unwrap_err();
            assert_contains(&error, "config.json");
            assert_contains(&error, cause);
        }
        assert_eq!(desktop.read(CONFIG), content);
    }
}

#[test]
fn a_config_broken_while_running_allows_nothing_but_still_lets_the_owner_pause() {
    let Rig { agent, desktop, .. } = &Rig::granting("execute");
    let valid_config = desktop.read(CONFIG);

    desktop.write(CONFIG, "{");
    try_a_command(agent).fails("config_unreadable");
    agent.run(&["ping"]).ok();
    desktop.owner(&["pause"]);

    desktop.write(CONFIG, valid_config);
    desktop.owner(&["resume"]);
    assert_eq!(agent.shell("echo mended"), "mended\n");
}

#[test]
fn an_edit_by_hand_takes_effect_at_once_and_unknown_keys_survive_a_rewrite() {
    let agent = Agent::with_relay();
    let mut desktop = Desktop::new("laptop");
    desktop.start(&[]);

    // The daemon knows neither `colour` nor `wallpaper`.
    let mut server = server_config(&agent);
    server["colour"] = json!("teal");
    let config = json!({ "servers": [server], "wallpaper": { "dark": true } });
    let saved_on_windows = format!("\u{feff}{config:#}").replace('\n', "\r\n");
    desktop.write(CONFIG, saved_on_windows);
    agent.wait_for("laptop");

    desktop.owner(&["share", "Downloads"]);
    let rewritten: Value = serde_json::from_str(&desktop.read(CONFIG)).unwrap();
    assert_eq!(rewritten["wallpaper"], config["wallpaper"]);
    assert_eq!(rewritten["servers"][0]["colour"], "teal");

    desktop.configure("servers", json!([]));
    wait_until("the desktop to disconnect", || agent.connected().is_empty());
}

#[test]
fn launching_again_finds_the_running_daemon() {
    let Rig { desktop, .. } = &Rig::start();

    let second_launch = desktop.bridge(&[]).output().unwrap();

    assert!(second_launch.status.success());
    assert_contains(&String::from_utf8_lossy(&second_launch.stderr), "already running");
    assert_eq!(desktop.owner(&["status"])["servers"][0]["connected"], true);
}

#[test]
fn an_editor_that_moves_the_config_away_as_it_saves_costs_no_grant() {
    let Rig { agent, desktop, .. } = &Rig::granting("execute");
    let backup = ".adom/config.json~";

    std::fs::rename(desktop.path(CONFIG), desktop.path(backup)).unwrap();
    try_a_command(agent).fails("config_unreadable");

    desktop.write(CONFIG, desktop.read(backup));
    assert_eq!(agent.shell("echo kept"), "kept\n");
}
