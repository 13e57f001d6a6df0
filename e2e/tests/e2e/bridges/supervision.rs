//! How the daemon copes with a bridge that is slow, hung, noisy, crashing or left behind.
//!
//! The tests use the bridge in `fixtures/unruly.py`, whose verbs start with `un_`.

use std::net::TcpListener;

use adom_e2e::{Agent, Desktop, Rig, is_alive, read, signal, wait_for, wait_until};
use serde_json::{Value, json};

use super::unruly;

const MIB: u64 = 1 << 20;

#[test]
fn a_slow_verb_is_left_running_and_a_hung_bridge_is_replaced() {
    let rig = unruly::start_rig();
    let agent = &rig.agent;
    let first_pid = unruly::ensure_running(agent);

    // The manifest gives this verb one second. The bridge still answers its health check.
    let slow = agent.run(&["un_sleep"]).fails("timed_out");
    assert_eq!(slow["stillRunning"], true);
    assert_eq!(slow["statusVerb"], "un_status");
    assert_eq!(unruly::ensure_running(agent), first_pid);

    // A stopped process answers nothing, not even its health check.
    signal(first_pid, "STOP");
    agent
        .call("un_whoami", json!({ "timeoutSeconds": 0.5 }))
        .fails("timed_out");
    assert_eq!(agent.shell("echo unharmed"), "unharmed\n");
    wait_until("the hung process to be ended", || !is_alive(first_pid));
    assert_ne!(unruly::ensure_running(agent), first_pid);
}

#[test]
fn a_flooded_log_is_bounded_and_a_crash_loop_backs_off() {
    let rig = unruly::start_rig();

    a_flooded_log_is_bounded(&rig);
    a_crash_loop_backs_off(&rig.agent);

    rig.agent.run(&["ping"]).ok();
}

fn a_flooded_log_is_bounded(rig: &Rig) {
    let Rig { agent, desktop, .. } = rig;

    agent.run(&["un_flood"]).ok();
    wait_until("the bridge to have logged 5 MiB", || {
        let bytes_logged = unruly::info(agent)["logOffset"].as_u64().unwrap_or(0);
        bytes_logged > 5 * MIB
    });

    let bytes_kept = desktop.read(".adom/bridge-logs/unruly.log").len() as u64;
    // The daemon caps a bridge's log at 2 MiB.
    assert!(bytes_kept < 3 * MIB);

    let oldest = agent
        .call("bridge_log_read", json!({ "name": "unruly", "sinceOffset": 0 }))
        .ok();
    assert_eq!(oldest["truncated"], true);
    assert_eq!(oldest["more"], true);
    let default_page_bytes = 8192;
    assert_eq!(oldest.text("text").len(), default_page_bytes);
}

fn a_crash_loop_backs_off(agent: &Agent) {
    let child = unruly::spawn_child(agent);

    // The bridge exits in the middle of this call, and from then on whenever it starts.
    agent.run(&["un_break"]).fails("outcome_unknown");

    wait_until("the bridge's child to be ended", || !is_alive(child));
    let refusal = wait_for("the backoff", || {
        let reply = agent.run(&["un_whoami"]);
        if reply["retryAfterSeconds"].is_u64() {
            Some(reply)
        } else {
            None
        }
    });
    refusal.fails("bridge_unavailable").error_contains("keeps failing");

    let log = agent.call("bridge_log_read", json!({ "name": "unruly" })).ok();
    let crashes = log.text("text").matches("told to crash").count();
    // The growing delay between restarts keeps their number small.
    assert!(crashes < 8);
}

#[test]
fn a_file_that_is_written_after_its_call_timed_out_can_be_undone() {
    let written_path = json!({ "name": "to", "schema": { "type": "string", "path": "write" } });
    let declaration = json!({ "name": "un_write_late", "args": [written_path] });
    let rig = unruly::start_rig_with_manifest(json!({ "declarations": [declaration] }));
    let Rig { agent, desktop, .. } = &rig;
    let file = desktop.write("Downloads/a.txt", "early");
    unruly::ensure_running(agent);

    // The verb waits to write `a.txt` until the file `a.txt.go` exists.
    agent
        .call("un_write_late", json!({ "to": file, "timeoutSeconds": 1 }))
        .fails("timed_out");
    desktop.write("Downloads/a.txt.go", "");
    wait_until("the late write", || read(&file) == "late");

    wait_until("the write to be undone", || {
        let undone = agent.call("file_undo", json!({ "path": file }));
        undone["success"] == true
    });
    assert_eq!(read(&file), "early");
}

/// Recreates what a daemon leaves if it is killed between forking a bridge and the bridge's `exec`.
///
/// That child has a mark, and still holds the daemon's lock and port. Here a running bridge has the
/// mark, and the test itself holds the other two.
#[test]
fn a_bridge_that_a_killed_daemon_was_starting_is_ended_and_does_not_block_the_next_daemon() {
    let mut rig = unruly::start_rig();
    let orphan = unruly::ensure_running(&rig.agent);
    let mark = mark_of(orphan);
    rig.desktop.kill();
    record_bridge_as_starting(&rig.desktop, &mark);
    hold_the_daemons_lock_and_port_until_contacted(&rig.desktop);
    assert!(is_alive(orphan));

    rig.desktop.start(&[]);

    wait_until("the orphan to be ended", || !is_alive(orphan));
}

/// Returns a process's *mark*, which is the `ADOM_JOB` in its environment. The daemon sets that
/// variable on the processes that it starts.
fn mark_of(pid: u32) -> String {
    let environment = read(format!("/proc/{pid}/environ"));
    let mark = environment
        .split('\0')
        .find_map(|entry| entry.strip_prefix("ADOM_JOB="));
    mark.unwrap().to_owned()
}

/// Edits the daemon's records so that they know the bridge by its mark alone, with no process id.
fn record_bridge_as_starting(desktop: &Desktop, mark: &str) {
    let mut records: Value = serde_json::from_str(&desktop.read(".adom/bridges.json")).unwrap();
    let record = &mut records["bridges"]["unruly"];
    record["process"] = Value::Null;
    record["starting"] = mark.into();
    desktop.write(".adom/bridges.json", records.to_string());
}

/// Stands in for a forked child, which shares the daemon's lock and listener until its `exec`.
///
/// It lets go of both when the next daemon connects to see whether the old one is still running.
fn hold_the_daemons_lock_and_port_until_contacted(desktop: &Desktop) {
    let lock = adom_os::Lock::take(&desktop.path(".adom/daemon.lock")).unwrap();
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = listener.local_addr().unwrap();
    desktop.write(".adom/direct-api-port", address.to_string());

    std::thread::spawn(move || {
        let connection = listener.accept().unwrap();
        drop(connection);
        drop(lock);
    });
}
