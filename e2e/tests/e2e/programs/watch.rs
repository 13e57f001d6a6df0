//! Progress as lines of JSON.

use std::io::{BufRead, BufReader};
use std::process::Stdio;

use adom_e2e::{Agent, Process, Rig, write_large};
use serde_json::{Value, json};

/// Every line, each given to `on_line` as it comes, and whether the CLI succeeded.
fn watch(agent: &Agent, args: Value, on_line: impl FnMut(&Value)) -> (Vec<Value>, bool) {
    let mut cli = Process::spawn(
        agent
            .cli(&["watch", &args.to_string()])
            .stdout(Stdio::piped())
            .stderr(Stdio::null()),
    );
    let lines = BufReader::new(cli.0.stdout.take().unwrap()).lines();
    let lines = lines
        .map(|line| serde_json::from_str(&line.unwrap()).unwrap())
        .inspect(on_line)
        .collect();
    (lines, cli.wait().success())
}

#[test]
fn a_bridges_progress_comes_between_started_and_complete() {
    let rig = Rig::with_hello_rust();
    let (lines, succeeded) = watch(
        &rig.agent,
        json!({ "command": "hellors_count", "args": { "to": 3 }, "interval": 0 }),
        |_| {},
    );
    let [started, progress @ .., complete] = &lines[..] else { panic!("{lines:?}") };
    assert_eq!(
        started,
        &json!({ "event": "started", "command": "hellors_count", "args": { "to": 3 }, "interval": 1 })
    );
    assert!(
        progress
            .iter()
            .all(|line| line["event"] == "progress" && line["total"] == 3),
        "{lines:?}"
    );
    assert_eq!([&progress[0]["progress"], &progress[progress.len() - 1]["progress"]], [0, 2]);
    assert!(
        succeeded && complete["event"] == "complete" && complete["result"]["progress"] == 3,
        "{complete}"
    );
}

#[test]
fn prompts_bytes_and_steps_are_progress_too() {
    let Rig { agent, desktop, .. } = &Rig::start();
    write_large(&desktop.path("big"), 3);
    let pull = json!({ "command": "pull_file", "args": { "path": "~/big", "saveTo": "got" }, "interval": 30, "reason": "A test." });
    let (lines, succeeded) = watch(agent, pull, |line| {
        if line["phase"] == "awaiting_approval" {
            assert_eq!(desktop.answer(&["approve"])["id"], line["promptId"]);
        }
    });
    let phases: Vec<_> = lines.iter().filter_map(|line| line["phase"].as_str()).collect();
    assert_eq!((phases, succeeded), (vec!["awaiting_approval", "approved", "transfer"], true));
    assert_eq!([&lines[3]["bytes"], &lines[3]["totalBytes"]], [3 << 20; 2]);

    let (lines, _) = watch(
        agent,
        json!({ "command": "batch", "args": { "calls": [{ "verb": "ping" }, { "verb": "ping" }] } }),
        |_| {},
    );
    assert_eq!([&lines[1]["step"], &lines[2]["step"]], [0, 1]);
}

#[test]
fn a_failure_ends_in_an_error_line() {
    for (args, code) in [
        (json!({}), "invalid_args"),
        (json!({ "command": "ping" }), "relay_unreachable"),
        (json!({ "command": "watch" }), "cli_required"),
    ] {
        let (lines, succeeded) = watch(&Agent::idle(), args, |_| {});
        let last = lines.last().unwrap();
        assert!(!succeeded && last["event"] == "error" && last["errorCode"] == code, "{last}");
    }
}
