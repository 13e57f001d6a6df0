//! The daemon runs, and even starts, while the disk that holds its state and its journal is full.

use adom_e2e::{Reply, Rig, is_alive, read, signal, wait_until};
use serde_json::json;

use super::small_disk::SmallDisk;
use crate::support::{as_pid, command, pid_in};

/// Tries a change, which the daemon must record in its journal before it makes it.
#[track_caller]
fn try_a_write(rig: &Rig) -> Reply {
    let args = json!({ "path": "~/Downloads/f", "content": "new" });
    rig.agent.call("write_file", args)
}

/// Says whether the daemon has published its address in the usual file.
fn has_address_file(disk: &SmallDisk) -> bool {
    read(disk.path.join("direct-api-port")).starts_with("127.0.0.1:")
}

/// Stops the daemon from gaining room by replacing its token and address files. This imitates a
/// file system that keeps the old versions of files.
fn pin_startup_files(disk: &SmallDisk) {
    for name in ["owner-token", "direct-api-port", "direct-api-port.spare"] {
        let file = disk.path.join(name);
        if file.exists() {
            // A second hard link keeps the file's room in use when the original name is removed.
            std::fs::hard_link(file, disk.path.join(format!("pinned-{name}"))).unwrap();
        }
    }
}

/// Kills the daemon, and starts it again on the same disk.
fn crash_and_restart_on(disk: &SmallDisk, rig: &mut Rig) {
    rig.desktop.kill();
    disk.start_daemon(rig);
}

#[test]
fn changes_are_refused_while_reading_status_deny_and_pause_still_work() {
    let mut rig = Rig::granting("private");
    let disk = SmallDisk::mount_as_state_folder(&mut rig);
    let Rig { agent, desktop, .. } = &rig;
    desktop.write("Downloads/f", "old");
    let waiting_call = agent.begin("shell_execute", command("touch ran")).wait_for_prompt();
    disk.fill();

    try_a_write(&rig).fails("disk_full");
    assert_eq!(desktop.read("Downloads/f"), "old");

    let file = agent.call("read_file", json!({ "path": "~/Downloads/f" })).ok();
    assert_eq!(file["content"], "old");
    agent.run(&["status"]).ok();

    desktop.answer(&["deny"]);
    waiting_call.finish().fails("denied");
    desktop.owner(&["pause"]);
    try_a_write(&rig).fails("paused");

    disk.free();
    desktop.owner(&["resume"]);
    try_a_write(&rig).ok();
}

#[test]
fn after_a_crash_the_daemon_starts_ends_its_orphans_obeys_the_owner_and_recovers() {
    let mut rig = Rig::granting("execute");
    let disk = SmallDisk::mount_as_state_folder(&mut rig);
    let job = rig
        .agent
        .call("launch_process", json!({ "command": "exec sleep 300" }))
        .ok();
    let line = "echo $$ > pid; exec sleep 300";
    let running_call = rig.agent.begin("shell_execute", json!({ "command": line }));
    let job_pid = as_pid(&job["pid"]);
    let command_pid = pid_in(&rig.desktop, "pid");
    disk.fill();
    pin_startup_files(&disk);
    try_a_write(&rig).fails("disk_full");

    crash_and_restart_on(&disk, &mut rig);

    // There was no room for these files, so the daemon puts each value in an empty file's name.
    assert!(!disk.path.join("direct-api-port").exists());
    assert!(!disk.path.join("owner-token").exists());
    running_call.finish().fails("outcome_unknown");
    wait_until("the orphans to end", || !is_alive(job_pid) && !is_alive(command_pid));
    rig.agent.run(&["status"]).ok();
    try_a_write(&rig).fails("disk_full");

    assert_owner_can_deny_and_pause(&disk, &mut rig);
    assert_daemon_recovers_once_there_is_room(&disk, &mut rig);
}

/// Asserts that the owner's commands reach the daemon, and that a pause outlasts another crash.
fn assert_owner_can_deny_and_pause(disk: &SmallDisk, rig: &mut Rig) {
    assert_eq!(rig.desktop.owner(&["status"])["servers"][0]["connected"], true);

    let call = rig
        .agent
        .begin("read_file", json!({ "path": "~/.ssh/id", "reason": "r" }));
    rig.desktop.answer(&["deny"]);
    call.finish().fails("denied");

    rig.desktop.owner(&["pause"]);
    crash_and_restart_on(disk, rig);
    try_a_write(rig).fails("paused");
    rig.desktop.owner(&["resume"]);
}

/// Frees the disk, and asserts that the daemon then writes all that it could not write before.
fn assert_daemon_recovers_once_there_is_room(disk: &SmallDisk, rig: &mut Rig) {
    disk.free();

    try_a_write(rig).ok();
    assert_eq!(rig.desktop.read("Downloads/f"), "new");
    wait_until("the address file", || has_address_file(disk));
    wait_until("the interrupted call's outcome to be journalled", || {
        let listed = rig.agent.call("activity_list", json!({ "text": "shell_execute" }));
        listed.column("activity", "outcome") == ["outcome_unknown"]
    });

    crash_and_restart_on(disk, rig);
    try_a_write(rig).ok();
}

#[test]
fn after_a_clean_stop_the_daemon_starts_in_the_room_that_it_kept_for_its_address() {
    let mut rig = Rig::granting("execute");
    let disk = SmallDisk::mount_as_state_folder(&mut rig);
    let mut daemon = rig.desktop.daemon.take().unwrap();
    signal(daemon.id(), "TERM");
    assert!(daemon.wait().success());
    disk.fill();
    assert_eq!(rig.desktop.owner(&["status"])["paused"], false);

    disk.start_daemon(&mut rig);

    assert!(has_address_file(&disk));
    try_a_write(&rig).fails("disk_full");
    disk.free();
    try_a_write(&rig).ok();
}
