//! What `move_file` and `delete_file` refuse, and how they treat links and private files.

use std::os::unix::fs::symlink;

use adom_e2e::{Agent, Reply, Rig, names_in, tree};
use serde_json::json;

/// Starts a rig whose Downloads hold a file, a git repository, and a link to a private folder.
fn start_with_files() -> Rig {
    let rig = Rig::start();
    rig.desktop.write("Downloads/a", "a");
    rig.desktop.write("Downloads/repo/src/x", "x");
    rig.desktop.write("Downloads/repo/.git/HEAD", "head");
    rig.desktop.write("Documents/precious", "precious");
    symlink("../Documents", rig.desktop.path("Downloads/link")).unwrap();
    rig
}

/// Moves a file on the desktop. It gives no reason, so a move that needs approval fails at once.
#[track_caller]
fn move_file(agent: &Agent, from: &str, to: &str) -> Reply {
    agent.call("move_file", json!({ "from": from, "to": to }))
}

#[test]
fn a_move_asks_when_either_end_is_private() {
    let Rig { agent, .. } = &start_with_files();

    for (from, to) in [
        ("~/Downloads/a", "~/Documents/a"),
        ("~/Downloads/link/precious", "~/Downloads/taken"),
        // A repository's `.git` folder is private wherever it is.
        ("~/Downloads/repo", "~/Downloads/other"),
    ] {
        move_file(agent, from, to).fails("reason_required");
    }
}

#[test]
fn a_folder_cannot_be_moved_into_itself() {
    let Rig { agent, .. } = &start_with_files();

    let reply = move_file(agent, "~/Downloads/repo/src", "~/Downloads/repo/src/inner");

    reply.fails("invalid_args");
}

#[test]
fn the_home_folder_cannot_be_moved_whatever_is_granted() {
    let Rig { agent, .. } = &Rig::granting("all");

    move_file(agent, "~", "%TEMP%/home").fails("human_only");
}

#[test]
fn a_folder_is_deleted_whole_or_not_at_all_and_a_link_in_it_is_not_followed() {
    let Rig { agent, desktop, .. } = &start_with_files();
    // This moves the link and not its private target, so it needs no approval.
    move_file(agent, "~/Downloads/link", "~/Downloads/repo/").ok();

    let not_recursive = agent.call("delete_file", json!({ "path": "~/Downloads/repo" }));
    not_recursive.fails("not_empty").error_contains("recursive");

    // The folder holds `.git`, which is private, so nothing is removed without approval.
    let downloads_before = tree(desktop.path("Downloads"));
    let mut args = json!({ "path": "~/Downloads/repo", "recursive": true });
    agent.call("delete_file", args.clone()).fails("reason_required");
    assert_eq!(tree(desktop.path("Downloads")), downloads_before);

    args["reason"] = json!("It is finished with.");
    let call = agent.begin("delete_file", args);
    desktop.answer(&["approve"]);
    let reply = call.finish().ok();

    assert_eq!(reply["deleted"], 6, "three folders, two files and the link");
    assert_eq!(names_in(desktop.path("Downloads")), ["a"]);
    assert_eq!(desktop.read("Documents/precious"), "precious");
}
