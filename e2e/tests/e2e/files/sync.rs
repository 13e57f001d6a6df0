//! Keeping a folder on each side alike.

use std::fs::File;
use std::time::SystemTime;

use adom_e2e::{Rig, is_alive, names_in, read, signal, tree, wait_until, write};
use serde_json::{Value, json};

fn sync(rig: &Rig, direction: &str, mut args: Value) -> adom_e2e::Reply {
    (args["direction"], args["path"], args["localPath"]) =
        (direction.into(), "~/Downloads/p".into(), "p".into());
    rig.agent.call("sync_dir", args)
}

#[test]
fn only_what_differs_is_copied_and_nothing_is_deleted_unasked_in_either_direction() {
    for direction in ["push", "pull"] {
        let rig = Rig::start();
        let (here, there) = (rig.agent.path("p"), rig.desktop.path("Downloads/p"));
        let (source, destination) = if direction == "push" {
            (here, there)
        } else {
            (there, here)
        };
        sync(&rig, direction, json!({ "delete": true })).fails("not_found");
        for name in ["a", "src/b", "src/deep/c", "build/out", "x.log", ".git/HEAD"] {
            write(source.join(name), name);
        }
        write(source.join(".gitignore"), "build/\n*.log\n");
        adom_e2e::write_large(&source.join("large"), 8);
        assert_eq!(
            sync(&rig, direction, json!({ "dryRun": true })).ok()["changed"],
            json!([".gitignore", "a", "large", "src/b", "src/deep/c"])
        );
        assert!(!destination.exists());
        assert_eq!(sync(&rig, direction, json!({})).ok()["copied"], 5);

        let carried = rig.proxy.carried();
        write(source.join("a"), "A");
        File::open(source.join("large"))
            .unwrap()
            .set_modified(SystemTime::now())
            .unwrap();
        std::fs::remove_dir_all(source.join("src/deep")).unwrap();
        write(destination.join("build/theirs"), "built there");
        let second = sync(&rig, direction, json!({})).ok();
        assert_eq!([&second["copied"], &second["unchanged"], &second["extra"]], [1, 3, 2]);
        assert!(rig.proxy.carried() - carried < 100_000 && destination.join("src/deep/c").exists());

        std::fs::remove_file(source.join("src/b")).unwrap();
        write(source.join("src/b/now a folder"), "");
        assert_eq!(sync(&rig, direction, json!({ "delete": true })).ok()["deleted"], 3);
        assert_eq!(
            tree(&destination).into_keys().collect::<Vec<_>>(),
            [".gitignore", "a", "build/theirs", "large", "src/b/now a folder"]
        );
        assert_eq!(read(destination.join("a")), "A");
    }
}

#[test]
fn a_push_is_undone_as_one_and_a_pull_spares_the_copy_of_what_it_may_not_see() {
    let rig = Rig::start();
    for name in ["kept", "replaced", "deleted/a", ".env"] {
        rig.desktop.write(&format!("Downloads/p/{name}"), "the owner's");
    }
    for (name, content) in
        [("kept", "the owner's"), ("replaced", "mine"), ("new/b", "mine"), (".env", "mine")]
    {
        write(rig.agent.path("p").join(name), content);
    }
    let before = tree(rig.desktop.path("Downloads"));
    let pushed = sync(&rig, "push", json!({ "delete": true })).fails("needs_approval");
    assert_eq!(pushed.column("skipped", "path"), [".env"]);
    assert_eq!(names_in(rig.desktop.path("Downloads/p")), [".env", "kept", "new", "replaced"]);
    rig.agent.call("file_undo", json!({ "id": pushed["id"] })).ok();
    assert_eq!(tree(rig.desktop.path("Downloads")), before);

    sync(&rig, "pull", json!({ "delete": true }))
        .fails("needs_approval")
        .says("exclude");
    sync(&rig, "pull", json!({ "delete": true, "exclude": ".env" })).ok();
    assert_eq!(
        (names_in(rig.agent.path("p")), read(rig.agent.path("p/.env"))),
        ([".env", "deleted", "kept", "replaced"].map(String::from).into(), "mine".into())
    );
}

#[test]
fn a_mirror_follows_the_owners_saves_through_a_relay_restart_until_it_is_stopped() {
    let Rig { agent, desktop, .. } = &mut Rig::start();
    desktop.write("board/a.sch", "1");
    write(agent.path("copy/my notes"), "mine");
    let call = agent.begin(
        "set_project_watch",
        json!({ "path": "~/board", "saveTo": "copy", "reason": "Follow along." }),
    );
    desktop.answer(&["approve"]);
    let pid = call.finish().ok()["watches"][0]["pid"].as_u64().unwrap() as u32;
    let copy = agent.path("copy");
    let becomes = |expected: &[(&str, &str)]| {
        wait_until("the mirror", || {
            tree(&copy)
                .iter()
                .map(|(name, content)| (&**name, &**content))
                .eq(expected.iter().copied())
        });
    };
    becomes(&[("a.sch", "1"), ("my notes", "mine")]);

    std::fs::rename(desktop.write("board/.a.swp", "2"), desktop.path("board/a.sch")).unwrap();
    desktop.write("board/new/deep/b.pcb", "b");
    becomes(&[("a.sch", "2"), ("my notes", "mine"), ("new/deep/b.pcb", "b")]);
    agent.kill_relay();
    std::fs::remove_dir_all(desktop.path("board/new")).unwrap();
    agent.start_relay();
    becomes(&[("a.sch", "2"), ("my notes", "mine")]);

    signal(pid, "KILL");
    wait_until("it to be seen as ended", || {
        agent.run(&["set_project_watch"])["watches"][0]["running"] == false
    });
    desktop.write("board/a.sch", "33");
    let pid = agent.run(&["trigger_project_watch"]).ok()["watches"][0]["pid"]
        .as_u64()
        .unwrap() as u32;
    assert_eq!(read(copy.join("a.sch")), "33");
    desktop.owner(&["revoke"]);
    desktop.write("board/a.sch", "no longer the agent's");
    wait_until("it to say why it has stopped", || {
        agent.run(&["set_project_watch"])["watches"][0]["lastError"].is_string()
    });
    assert!(desktop.prompts().is_empty() && read(copy.join("a.sch")) == "33");

    assert_eq!(
        agent.call("set_project_watch", json!({ "enabled": false })).ok()["watches"],
        json!([])
    );
    wait_until("its process to end", || !is_alive(pid));
}

#[test]
fn a_restarted_mirror_removes_what_it_brought_and_keeps_what_the_agent_edited() {
    let Rig { agent, desktop, .. } = &Rig::start();
    for name in ["renamed", "edited", ".env"] {
        desktop.write(&format!("Downloads/board/{name}"), "the owner's");
    }
    let started = agent
        .call("set_project_watch", json!({ "path": "~/Downloads/board", "saveTo": "copy" }))
        .ok();
    assert_eq!(started["watches"][0]["skipped"], json!([".env"]));
    let pid = started["watches"][0]["pid"].as_u64().unwrap() as u32;
    signal(pid, "KILL");
    wait_until("its process to end", || !is_alive(pid));

    std::fs::rename(
        desktop.path("Downloads/board/renamed"),
        desktop.path("Downloads/board/new name"),
    )
    .unwrap();
    write(agent.path("copy/edited"), "mine");
    write(agent.path("copy/notes"), "mine");
    let triggered = agent.run(&["trigger_project_watch"]).fails("conflict");
    assert_eq!(triggered["watches"][0]["conflicts"], json!(["edited"]));
    assert_eq!(names_in(agent.path("copy")), ["edited", "new name", "notes"]);
    assert_eq!(read(agent.path("copy/edited")), "mine");
}

#[test]
fn a_sync_in_a_batch_sees_what_the_steps_before_it_did() {
    let Rig { agent, desktop, .. } = &Rig::start();
    desktop.write("Downloads/p/owners", "new");
    let step = |direction: &str, path: &str, local: &str| {
        let args =
            json!({ "direction": direction, "path": path, "localPath": local, "delete": true });
        json!({ "verb": "sync_dir", "args": args })
    };
    let calls = [
        step("pull", "~/Downloads/p", "p"),
        step("push", "~/Downloads/p", "p"),
        step("push", "~/Downloads/q", "p"),
        step("push", "~/Downloads/q", "missing"),
    ];
    let batch = agent.call("batch", json!({ "calls": calls }));
    assert_eq!(batch.column("results", "errorCode"), ["null", "null", "null", "not_found"]);
    assert_eq!(
        [desktop.read("Downloads/p/owners"), desktop.read("Downloads/q/owners")],
        ["new", "new"]
    );
}

#[test]
fn a_pull_into_the_folder_that_holds_the_agents_state_leaves_that_alone() {
    let Rig { agent, desktop, .. } = &Rig::start();
    desktop.write("Downloads/p/a", "a");
    write(agent.path("stale"), "mine");
    let token = agent.api_token();
    let args =
        json!({ "direction": "pull", "path": "~/Downloads/p", "localPath": "~", "delete": true });
    let pulled = agent.call("sync_dir", args).ok();
    assert_eq!(names_in(agent.path("")), [".adom", "a"]);
    assert_eq!(agent.api_token(), token);
    agent.call("file_undo", json!({ "id": pulled["id"] })).ok();
    assert_eq!(read(agent.path("stale")), "mine");
}
