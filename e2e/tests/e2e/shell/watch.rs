//! The `watch` verb, which makes another call and prints its progress as lines of JSON.

use std::io::{BufRead, BufReader};
use std::process::{ExitStatus, Stdio};

use adom_e2e::{Agent, Process, Rig, write_large};
use serde_json::{Value, json};

use crate::support::MIB;

/// All that one run of `watch` printed, and how it ended.
struct WatchOutput {
    events: Vec<Value>,
    status: ExitStatus,
}

/// Runs `watch` to its end.
fn run_watch(agent: &Agent, args: Value) -> WatchOutput {
    run_watch_with(agent, args, |_event| {})
}

/// Runs `watch` to its end, and passes each event to `on_event` as soon as it is printed.
fn run_watch_with(agent: &Agent, args: Value, mut on_event: impl FnMut(&Value)) -> WatchOutput {
    let mut command = agent.cli(&["watch", &args.to_string()]);
    command.stdout(Stdio::piped()).stderr(Stdio::null());
    let mut cli = Process::spawn(&mut command);
    let stdout = BufReader::new(cli.child.stdout.take().unwrap());

    let mut events = Vec::new();
    for line in stdout.lines() {
        let event = serde_json::from_str(&line.unwrap()).unwrap();
        on_event(&event);
        events.push(event);
    }
    WatchOutput { events, status: cli.wait() }
}

#[test]
fn a_bridges_progress_comes_between_started_and_complete() {
    let Rig { agent, .. } = &Rig::with_hello_rust();
    let args = json!({ "command": "hellors_count", "args": { "to": 3 }, "interval": 0 });

    let WatchOutput { events, status } = run_watch(agent, args);

    assert!(status.success());
    let [started, updates @ .., complete] = &events[..] else {
        panic!("too few events: {events:?}");
    };

    // The interval of 0 is raised to the minimum, which is 1.
    let expected_start = json!({
        "event": "started",
        "command": "hellors_count",
        "args": { "to": 3 },
        "interval": 1,
    });
    assert_eq!(started, &expected_start);

    for update in updates {
        assert_eq!(update["event"], "progress", "{events:?}");
        assert_eq!(update["total"], 3, "{events:?}");
    }
    assert_eq!(updates.first().unwrap()["progress"], 0);
    assert_eq!(updates.last().unwrap()["progress"], 2);

    assert_eq!(complete["event"], "complete", "{complete}");
    assert_eq!(complete["result"]["progress"], 3, "{complete}");
}

#[test]
fn a_prompt_and_a_transfer_are_reported_as_progress() {
    let Rig { agent, desktop, .. } = &Rig::start();
    let size_mib = 3;
    write_large(&desktop.path("big"), size_mib);
    let args = json!({
        "command": "pull_file",
        "args": { "path": "~/big", "saveTo": "got" },
        "interval": 30,
        "reason": "A test.",
    });

    let WatchOutput { events, status } = run_watch_with(agent, args, |event| {
        if event["phase"] == "awaiting_approval" {
            let prompt = desktop.answer(&["approve"]);
            assert_eq!(prompt["id"], event["promptId"]);
        }
    });

    assert!(status.success());
    let phases: Vec<_> = events.iter().filter_map(|event| event["phase"].as_str()).collect();
    assert_eq!(phases, ["awaiting_approval", "approved", "transfer"]);
    // The event "started" comes before those three.
    let transfer = &events[3];
    assert_eq!(transfer["bytes"], 3 * MIB);
    assert_eq!(transfer["totalBytes"], 3 * MIB);
}

#[test]
fn each_step_of_a_batch_is_reported_as_progress() {
    let Rig { agent, .. } = &Rig::start();
    let steps = json!([{ "verb": "ping" }, { "verb": "ping" }]);

    let output = run_watch(agent, json!({ "command": "batch", "args": { "calls": steps } }));

    // The first event is "started".
    assert_eq!(output.events[1]["step"], 0);
    assert_eq!(output.events[2]["step"], 1);
}

#[test]
fn a_failure_ends_in_an_error_event() {
    for (args, error_code) in [
        (json!({}), "invalid_args"),
        (json!({ "command": "ping" }), "relay_unreachable"),
        (json!({ "command": "watch" }), "cli_required"),
    ] {
        let WatchOutput { events, status } = run_watch(&Agent::without_relay(), args);

        let last_event = events.last().unwrap();
        assert!(!status.success(), "{last_event}");
        assert_eq!(last_event["event"], "error", "{last_event}");
        assert_eq!(last_event["errorCode"], error_code, "{last_event}");
    }
}
