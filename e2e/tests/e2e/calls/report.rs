//! The diagnostic log, and the file that `adom-bridge report` makes for a bug report.

use adom_e2e::{Desktop, Rig};
use serde_json::{Value, json};

/// Text that stands for anything that an agent types, stores or runs.
const SECRET: &str = "hunter2";

/// Runs `adom-bridge report`, and returns what it wrote.
fn write_report(desktop: &Desktop) -> String {
    let path = desktop.path("report.txt");
    let answer = desktop.owner(&["report", path.to_str().unwrap()]);
    assert_eq!(answer["path"], json!(path));
    desktop.read("report.txt")
}

#[test]
fn a_report_says_what_failed_and_holds_no_secret_even_at_the_debug_level() {
    let mut rig = Rig::granting("execute");
    rig.desktop.kill();
    let mut daemon = rig.desktop.bridge(&rig.desktop.daemon_flags());
    daemon.env("ADOM_LOG", "debug");
    rig.desktop.start_with_command(daemon);
    let Rig { agent, desktop, .. } = &rig;
    agent.wait_for("laptop");

    // Put the secret everywhere that could be logged: in a grant, a command, a reason, a file's
    // name and content, and several calls that fail.
    let file = format!("~/Downloads/{SECRET}.txt");
    let folder = desktop.path(SECRET);
    std::fs::create_dir(&folder).unwrap();
    desktop.owner(&["grant", folder.to_str().unwrap()]);
    agent
        .call("shell_execute", json!({ "command": format!("echo {SECRET}"), "reason": SECRET }))
        .ok();
    agent
        .call("write_file", json!({ "path": file, "content": SECRET }))
        .ok();
    agent
        .call("read_file", json!({ "path": format!("{file}.gone") }))
        .fails("not_found");
    agent
        .call("read_file", json!({ "path": file, SECRET: 1 }))
        .fails("invalid_args");
    agent
        .call("desktop_type", json!({ "text": SECRET }))
        .fails("no_display");
    agent.call(SECRET, json!({})).fails("unknown_verb");

    let report = write_report(desktop);

    for expected in ["It is running.", "read_file: not_found", "link connected", "DEBUG"] {
        assert!(report.contains(expected), "no {expected:?} in:\n{report}");
    }
    let config: Value = serde_json::from_str(&desktop.read(".adom/config.json")).unwrap();
    let join_token = config["servers"][0]["authToken"].as_str().unwrap();
    let owner_token = desktop.read(".adom/owner-token");
    for secret in [SECRET, join_token, owner_token.trim()] {
        assert!(!report.contains(secret), "{secret:?} is in:\n{report}");
    }
}

#[test]
fn a_report_is_written_when_the_daemon_has_died_and_its_config_is_broken() {
    let mut rig = Rig::start();
    rig.desktop.kill();
    rig.desktop
        .write(".adom/config.json", format!(r#"{{"servers":"{SECRET}"}}"#));

    let report = write_report(&rig.desktop);

    assert!(report.contains("state cannot be read"), "{report}");
    assert!(report.contains("daemon starting"), "{report}");
    assert!(!report.contains(SECRET), "{report}");
}

#[test]
fn a_report_replaces_no_file() {
    let desktop = Desktop::new("laptop");
    let notes = desktop.write("notes.txt", "mine");

    let error = desktop.try_owner(&["report", notes.to_str().unwrap()]).unwrap_err();

    assert!(error.contains("cannot write"), "{error}");
    assert_eq!(desktop.read("notes.txt"), "mine");
}
