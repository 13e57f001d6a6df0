//! A transfer delivers a whole file or none, whatever crashes or changes while it is under way.
//!
//! The number that `write_large` takes is a size in mebibytes.

use std::fs::File;
use std::io::Write;

use adom_e2e::{PendingCall, Rig, names_in, sha256, write_large};
use serde_json::json;

use crate::support::MIB;

/// Starts to pull `~/Downloads/large` into `out`, and stalls the link after `byte_count` bytes.
///
/// The transfer goes on when the test cuts the link, and the desktop connects again.
fn begin_held_pull(rig: &Rig, byte_count: u64) -> PendingCall {
    rig.proxy.hold_after(byte_count);
    let call = rig
        .agent
        .begin("pull_file", json!({ "path": "~/Downloads/large", "saveTo": "out" }));
    rig.proxy.wait_until_held();
    call
}

/// Starts to send the agent's file `large`, and stalls the link after `byte_count` bytes.
fn begin_held_send(rig: &Rig, byte_count: u64) -> PendingCall {
    rig.proxy.hold_after(byte_count);
    let call = rig.agent.begin("send_files", json!({ "path": "large" }));
    rig.proxy.wait_until_held();
    call
}

/// Kills the daemon in the middle of a held transfer, and starts it again.
fn crash_daemon(rig: &mut Rig) {
    rig.desktop.kill();
    rig.proxy.cut();
    rig.desktop.start(&[]);
}

#[test]
fn a_send_resumes_after_the_relay_is_killed_and_replaces_the_old_file_only_when_whole() {
    let mut rig = Rig::start();
    let hash = write_large(&rig.agent.path("large"), 64);
    let destination = rig.desktop.write("Downloads/large", "old");
    let call = begin_held_send(&rig, 30 * MIB);

    rig.agent.kill_relay();
    rig.proxy.cut();
    assert_eq!(rig.desktop.read("Downloads/large"), "old");
    rig.agent.start_relay();
    let reply = call.finish().ok();

    assert_eq!(reply["files"][0]["sha256"], hash);
    assert_eq!(sha256(&destination), hash);
    assert_eq!(names_in(rig.desktop.path("Downloads")), ["large"]);
    // A resumed transfer carries little more than the 64 MiB. A restarted one would add 30.
    let carried = rig.proxy.total_bytes();
    assert!(carried < 80 * MIB, "the transfer started again: {carried} bytes");
}

#[test]
fn a_daemon_crash_during_a_send_leaves_the_old_file_whole_and_no_temporary_file() {
    let mut rig = Rig::start();
    let destination = rig.desktop.path("Downloads/large");
    write_large(&rig.agent.path("large"), 32);
    let old_hash = write_large(&destination, 3);
    let call = begin_held_send(&rig, 16 * MIB);

    crash_daemon(&mut rig);

    call.finish().fails("outcome_unknown");
    assert_eq!(sha256(&destination), old_hash);
    assert_eq!(names_in(rig.desktop.path("Downloads")), ["large"]);

    // The crash has not confused the file's history either.
    rig.agent.call("send_files", json!({ "path": "large" })).ok();
    rig.agent
        .call("file_undo", json!({ "path": "~/Downloads/large" }))
        .ok();
    assert_eq!(sha256(&destination), old_hash);
}

#[test]
fn a_pull_starts_over_after_a_daemon_crash() {
    let mut rig = Rig::start();
    let hash = write_large(&rig.desktop.path("Downloads/large"), 32);
    let call = begin_held_pull(&rig, 10 * MIB);

    crash_daemon(&mut rig);

    call.finish().ok();
    assert_eq!(sha256(&rig.agent.path("out/large")), hash);
    assert_eq!(names_in(rig.agent.path("out")), ["large"]);
}

#[test]
fn a_file_that_shrinks_while_it_is_pulled_is_not_delivered() {
    let rig = Rig::start();
    let path = rig.desktop.path("Downloads/large");
    write_large(&path, 32);
    let call = begin_held_pull(&rig, MIB);

    let file = File::options().write(true).open(&path).unwrap();
    file.set_len(20 * MIB).unwrap();
    rig.proxy.cut();

    let reply = call.finish().fails("file_changed");
    assert_eq!(reply.column("errors", "path"), ["large"]);
    assert!(names_in(rig.agent.path("out")).is_empty());
}

#[test]
fn a_log_that_grows_while_it_is_pulled_arrives_as_it_was_at_the_start() {
    let rig = Rig::start();
    let path = rig.desktop.path("Downloads/large");
    let hash_at_start = write_large(&path, 32);
    let call = begin_held_pull(&rig, MIB);

    let mut log = File::options().append(true).open(&path).unwrap();
    log.write_all(b"one more line\n").unwrap();
    rig.proxy.cut();

    call.finish().ok();
    assert_eq!(sha256(&rig.agent.path("out/large")), hash_at_start);
}

#[test]
fn a_file_that_is_rewritten_and_longer_is_not_taken_for_a_growing_log() {
    let rig = Rig::start();
    let path = rig.desktop.path("Downloads/large");
    write_large(&path, 32);
    let call = begin_held_pull(&rig, MIB);

    let longer_content = vec![7; 33 * MIB as usize];
    std::fs::write(&path, longer_content).unwrap();
    rig.proxy.cut();

    call.finish().fails("file_changed");
    assert!(names_in(rig.agent.path("out")).is_empty());
}
