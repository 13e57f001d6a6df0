//! How long a pairing code works, and how it reaches the desktop.

use std::fs::File;

use adom_e2e::{Agent, Desktop, executable, read, wait_until, write};
use serde_json::{Value, json};

/// Makes the relay believe that it gave out all of its codes long ago.
fn age_codes(agent: &Agent) {
    let file = agent.path(".adom/relay/codes.json");
    let mut stored: Value = serde_json::from_str(&read(&file)).unwrap();
    for code in stored["codes"].as_array_mut().unwrap() {
        code["issuedAt"] = json!("2020-01-01T00:00:00Z");
    }
    write(file, stored.to_string());
}

#[test]
fn a_code_works_once_and_for_an_hour_and_its_desktop_stays_paired() {
    let mut agent = Agent::with_relay();
    let code = agent.code();
    let unused_code = agent.code();
    let first = Desktop::start_paired("first", &code);
    agent.wait_for("first");

    let second = Desktop::start_paired("second", &code);
    second.wait_for_log("another computer has used it; ask the agent for a new code");

    agent.kill_relay();
    age_codes(&agent);
    agent.start_relay();
    Desktop::start_paired("late", &unused_code).wait_for_log("has expired");
    wait_until("the first desktop to return", || first.log().matches("Connected to").count() == 2);
    wait_until("it to be the only one", || agent.connected() == ["first"]);

    // The refused desktop does what the message told it to.
    second.owner(&["connect", &agent.code()]);
    agent.wait_for("second");
}

#[test]
fn a_pairing_made_through_a_command_waits_for_a_daemon_that_starts_much_later() {
    let agent = Agent::with_relay();
    let state_folder = agent.path(".adom");
    let cli = executable("adom-desktop");
    let via = format!("env ADOM_HOME={} {}", state_folder.display(), cli.display());
    let mut desktop = Desktop::new("laptop");
    desktop.owner(&["connect", "--via", &via]);

    age_codes(&agent);
    desktop.start(&[]);

    agent.wait_for("laptop");
}

#[test]
fn the_printed_command_takes_the_code_on_its_input() {
    let agent = Agent::with_relay();
    let setup = agent.run(&["setup_desktop"]).ok();
    assert_eq!(setup["command"], "adom-bridge connect --run");
    let mut desktop = Desktop::new("laptop");
    let code_file = desktop.write("code", setup.text("pairing_code"));

    let mut connect = desktop.bridge(&["connect", "--run"]);
    connect
        .args(desktop.daemon_flags())
        .stdin(File::open(code_file).unwrap());
    desktop.start_with_command(connect);

    agent.wait_for("laptop");
}

#[test]
fn a_code_given_as_an_argument_does_not_stay_in_the_list_of_processes() {
    let agent = Agent::with_relay();
    let code = agent.reusable_code();
    let mut desktop = Desktop::new("laptop");

    let mut connect = desktop.bridge(&["connect", &code, "--run"]);
    connect.args(desktop.daemon_flags());
    desktop.start_with_command(connect);

    agent.wait_for("laptop");
    let command_line = read(format!("/proc/{}/cmdline", desktop.pid()));
    assert!(command_line.contains("laptop") && !command_line.contains(&code), "{command_line:?}");
}
