//! Without asking, an agent uses only what arrived in Downloads in the last day, or a verb made.

use std::fs::{self, File, Permissions};
use std::os::unix::fs::{PermissionsExt, symlink};
use std::time::{Duration, SystemTime};

use adom_e2e::{Rig, names_in, read};
use serde_json::{Value, json};

use crate::support::{age_downloads, assert_contains};

/// Starts a rig whose Downloads has had `tax.txt`, `archive/tax-2019.txt` and more for days.
fn rig_with_old_downloads() -> Rig {
    let mut rig = Rig::start();
    for name in ["tax.txt", "archive/tax-2019.txt", "parts/tax-list.txt", "tax/id_rsa"] {
        rig.desktop.write(&format!("Downloads/{name}"), "income");
    }
    symlink("tax.txt", rig.desktop.path("Downloads/tax-link")).unwrap();
    let own_file = json!({ "path": "~/Downloads/made/notes.txt", "content": "mine" });
    rig.agent.call("write_file", own_file).ok();
    rig.desktop.write("elsewhere/moved.txt", "moved");
    rig.desktop.write("elsewhere/unpacked/deep/part.txt", "unpacked");
    age_downloads(&mut rig);
    rig
}

fn read_download(rig: &Rig, name: &str) -> adom_e2e::Reply {
    rig.agent
        .call("read_file", json!({ "path": format!("~/Downloads/{name}") }))
}

#[test]
fn what_is_moved_in_has_arrived_and_what_is_touched_or_renamed_has_not() {
    let mut rig = rig_with_old_downloads();
    let path = |name: &str| rig.desktop.path(name);
    let set_time = |name: &str, time| File::open(path(name)).unwrap().set_modified(time).unwrap();

    set_time("elsewhere/moved.txt", SystemTime::UNIX_EPOCH + Duration::from_secs(1 << 30));
    fs::rename(path("elsewhere/moved.txt"), path("Downloads/moved.txt")).unwrap();
    fs::rename(path("elsewhere/unpacked"), path("Downloads/unpacked")).unwrap();
    rig.desktop.write("Downloads/parts/new.txt", "new");
    set_time("Downloads/tax.txt", SystemTime::now());
    fs::set_permissions(path("Downloads/parts/tax-list.txt"), Permissions::from_mode(0o600))
        .unwrap();
    fs::create_dir(path("Downloads/sorted")).unwrap();
    fs::rename(path("Downloads/archive"), path("Downloads/sorted/renamed")).unwrap();

    // The second round is judged by the inventory that the restarted daemon takes.
    for _ in 0..2 {
        for name in ["moved.txt", "unpacked/deep/part.txt", "parts/new.txt", "made/notes.txt"] {
            read_download(&rig, name).ok();
        }
        for name in ["tax.txt", "parts/tax-list.txt", "sorted/renamed/tax-2019.txt"] {
            read_download(&rig, name).fails("reason_required");
        }
        rig.restart_daemon();
    }
}

#[test]
fn no_listing_or_copy_names_an_old_download_and_each_says_how_to_ask() {
    let rig = rig_with_old_downloads();
    let Rig { agent, desktop, .. } = &rig;
    desktop.write("Downloads/new.txt", "income");
    desktop.write("Downloads/parts/inner.txt", "income");
    let folder = "~/Downloads";
    let pull_sync = json!({ "direction": "pull", "path": folder, "localPath": "synced" });

    for (verb, args) in [
        ("list_dir", json!({ "path": folder, "depth": 5 })),
        ("desktop_list_files", json!({})),
        ("search_files", json!({ "path": folder, "pattern": "income" })),
        ("desktop_pull_glob", json!({ "saveTo": "globbed" })),
        ("pull_file", json!({ "path": folder, "saveTo": "pulled" })),
        ("sync_dir", pull_sync),
    ] {
        let reply = agent.call(verb, args).to_string();
        assert!(!reply.contains("tax") && !reply.contains("archive"), "{verb}: {reply}");
        assert_contains(&reply, "for this folder with request_access");
    }

    assert_eq!(names_in(agent.path("globbed")), ["new.txt"]);
    for copy in ["pulled/Downloads", "synced"] {
        assert_eq!(names_in(agent.path(copy)), ["made", "new.txt", "parts"]);
        assert_eq!(names_in(agent.path(copy).join("parts")), ["inner.txt"]);
    }
    let watch = json!({ "glob": "tax*", "since": 0, "timeoutMs": 1 });
    agent.call("desktop_watch_files", watch).fails("timed_out");

    desktop.owner(&["share", desktop.path("Downloads").to_str().unwrap()]);
    let listed = agent.call("list_dir", json!({ "path": folder })).ok();
    assert_contains(&listed.to_string(), "tax.txt");
    assert_eq!(listed["_hint"], Value::Null);
    read_download(&rig, "archive/tax-2019.txt").ok();
}

#[test]
fn an_old_download_is_not_changed_unasked_and_an_undo_does_not_make_it_new() {
    let mut rig = rig_with_old_downloads();
    let Rig { agent, desktop, .. } = &rig;
    let old = "~/Downloads/tax.txt";
    desktop.write("Downloads/parts/new.txt", "new");

    for (verb, args) in [
        ("write_file", json!({ "path": old, "content": "" })),
        ("edit_file", json!({ "path": old, "old": "income", "new": "" })),
        ("delete_file", json!({ "path": old })),
        ("delete_file", json!({ "path": "~/Downloads/parts", "recursive": true })),
        ("move_file", json!({ "from": old, "to": "~/Downloads/fresh.txt" })),
        ("move_file", json!({ "from": "~/Downloads/parts/new.txt", "to": old, "overwrite": true })),
    ] {
        agent.call(verb, args).fails("reason_required");
    }
    adom_e2e::write(agent.path("source/tax.txt"), "pushed");
    agent.call("send_files", json!({ "filePaths": ["source/tax.txt"] }));
    let push = json!({
        "direction": "push", "localPath": "source", "path": "~/Downloads",
        "delete": true, "overwrite": true,
    });
    agent.call("sync_dir", push);
    for name in ["tax.txt", "archive/tax-2019.txt", "parts/tax-list.txt"] {
        assert_eq!(read(desktop.path("Downloads").join(name)), "income");
    }

    let deleting = agent.begin("delete_file", json!({ "path": old, "reason": "Tidy up." }));
    desktop.answer(&["approve"]);
    let deleted = deleting.finish().ok();
    rig.restart_daemon();
    read_download(&rig, "tax.txt").fails("not_found");
    rig.agent.call("file_undo", json!({ "id": deleted["id"] })).ok();

    assert_eq!(rig.desktop.read("Downloads/tax.txt"), "income");
    read_download(&rig, "tax.txt").fails("reason_required");
}

#[test]
fn an_edit_does_not_keep_an_old_download_open_as_it_does_a_verbs_own_file() {
    let mut rig = rig_with_old_downloads();
    let own_edit = json!({ "path": "~/Downloads/made/notes.txt", "old": "mine", "new": "edited" });
    let edit =
        json!({ "path": "~/Downloads/tax.txt", "old": "in", "new": "out", "reason": "Fix." });

    rig.agent.call("edit_file", own_edit).ok();
    let editing = rig.agent.begin("edit_file", edit);
    rig.desktop.answer(&["approve"]);
    editing.finish().ok();
    age_downloads(&mut rig);

    read_download(&rig, "made/notes.txt").ok();
    read_download(&rig, "tax.txt").fails("reason_required");
}
