//! Mirrors: `set_project_watch` starts a process that keeps a copy of a desktop's folder current.

use adom_e2e::{Agent, Rig, is_alive, names_in, read, signal, tree, wait_until, write};
use serde_json::{Value, json};

use crate::support::{as_pid, tree_of};

/// Returns the status of the agent's only mirror.
fn mirror_status(agent: &Agent) -> Value {
    agent.run(&["set_project_watch"])["watches"][0].clone()
}

/// Waits until the agent's folder `copy` holds exactly these names and contents.
#[track_caller]
fn wait_until_copy_is(agent: &Agent, entries: &[(&str, &str)]) {
    let expected = tree_of(entries);
    wait_until("the mirror to catch up", || tree(agent.path("copy")) == expected);
}

#[test]
fn a_mirror_follows_the_owners_saves_through_a_relay_restart_until_it_is_stopped() {
    let Rig { agent, desktop, .. } = &mut Rig::start();
    desktop.write("board/a.sch", "1");
    write(agent.path("copy/my notes"), "mine");

    let args = json!({ "path": "~/board", "saveTo": "copy", "reason": "Follow along." });
    let call = agent.begin("set_project_watch", args);
    desktop.answer(&["approve"]);
    let started = call.finish().ok();
    wait_until_copy_is(agent, &[("a.sch", "1"), ("my notes", "mine")]);

    // An editor saves by renaming a new file over the old one.
    let swap_file = desktop.write("board/.a.swp", "2");
    std::fs::rename(swap_file, desktop.path("board/a.sch")).unwrap();
    desktop.write("board/new/deep/b.pcb", "b");
    wait_until_copy_is(agent, &[("a.sch", "2"), ("my notes", "mine"), ("new/deep/b.pcb", "b")]);

    // A change that is made while the relay is down arrives afterwards.
    agent.kill_relay();
    std::fs::remove_dir_all(desktop.path("board/new")).unwrap();
    agent.start_relay();
    wait_until_copy_is(agent, &[("a.sch", "2"), ("my notes", "mine")]);

    // A trigger restarts a mirror whose process has died.
    signal(as_pid(&started["watches"][0]["pid"]), "KILL");
    wait_until("the mirror to be seen as ended", || mirror_status(agent)["running"] == false);
    desktop.write("board/a.sch", "33");
    let restarted = agent.run(&["trigger_project_watch"]).ok();
    let restarted_pid = as_pid(&restarted["watches"][0]["pid"]);
    assert_eq!(read(agent.path("copy/a.sch")), "33");

    // Without its grant the mirror stops copying, and does not prompt the owner.
    desktop.owner(&["revoke"]);
    desktop.write("board/a.sch", "not for the agent");
    wait_until("the mirror to report an error", || mirror_status(agent)["lastError"].is_string());
    assert!(desktop.prompts().is_empty());
    assert_eq!(read(agent.path("copy/a.sch")), "33");

    let stopped = agent.call("set_project_watch", json!({ "enabled": false })).ok();
    assert_eq!(stopped["watches"], json!([]));
    wait_until("the mirror's process to end", || !is_alive(restarted_pid));
}

#[test]
fn a_restarted_mirror_removes_what_it_brought_and_keeps_what_the_agent_edited() {
    let Rig { agent, desktop, .. } = &Rig::start();
    let board = desktop.path("Downloads/board");
    for name in ["renamed", "edited", ".env"] {
        write(board.join(name), "the owner's");
    }
    let args = json!({ "path": "~/Downloads/board", "saveTo": "copy" });
    let started = agent.call("set_project_watch", args).ok();
    assert_eq!(started["watches"][0]["skipped"], json!([".env"]));

    // Both sides change while the mirror is not running.
    let pid = as_pid(&started["watches"][0]["pid"]);
    signal(pid, "KILL");
    wait_until("the mirror's process to end", || !is_alive(pid));
    std::fs::rename(board.join("renamed"), board.join("new name")).unwrap();
    write(agent.path("copy/edited"), "mine");
    write(agent.path("copy/notes"), "mine");

    // The trigger restarts the mirror.
    let triggered = agent.run(&["trigger_project_watch"]).fails("conflict");

    assert_eq!(triggered["watches"][0]["conflicts"], json!(["edited"]));
    assert_eq!(names_in(agent.path("copy")), ["edited", "new name", "notes"]);
    assert_eq!(read(agent.path("copy/edited")), "mine");
}
