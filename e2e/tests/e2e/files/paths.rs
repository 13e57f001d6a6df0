//! Which files an agent gets without asking, by whatever name it calls them.

use std::os::unix::fs::symlink;

use adom_e2e::{Rig, names_in, read, tree, write};
use serde_json::json;

#[test]
fn a_key_is_not_pulled_unasked_by_any_path_or_link() {
    let Rig { agent, desktop, .. } = &Rig::start();
    let key = desktop.write(".ssh/work_key", "secret");
    desktop.owner(&["share", desktop.path("").to_str().unwrap()]);
    symlink(&key, desktop.path("Downloads/soft")).unwrap();
    symlink("../.ssh", desktop.path("Downloads/folder")).unwrap();
    symlink(&key, desktop.temp("in-temp")).unwrap();
    let spellings = [
        "~/.ssh/work_key".into(),
        "~/.ssh".into(),
        "~/Downloads/../.ssh/work_key".into(),
        "~/Downloads/missing/../soft".into(),
        "~/Downloads/soft".into(),
        "~/Downloads/folder/work_key".into(),
        r"%USERPROFILE%\.ssh\work_key".into(),
        "%TEMP%/in-temp".into(),
        format!("/proc/self/root{}", key.display()),
        "/proc/self/cwd/.ssh/work_key".into(),
    ];
    for path in spellings {
        agent
            .call("pull_file", json!({ "path": path, "saveTo": "out" }))
            .fails("reason_required");
    }
    std::fs::hard_link(&key, desktop.path("Downloads/hard")).unwrap();
    agent
        .call("pull_file", json!({ "path": "~/Downloads/hard", "saveTo": "out" }))
        .fails("reason_required");
    assert!(!agent.path("out").exists());

    let folder = agent
        .call("pull_file", json!({ "path": "~/Downloads", "saveTo": "all" }))
        .fails("needs_approval");
    assert_eq!(folder.column("skipped", "path"), ["Downloads/hard"]);
    let links =
        [("folder".into(), "-> ../.ssh".into()), ("soft".into(), format!("-> {}", key.display()))];
    assert_eq!(tree(agent.path("all/Downloads")), links.into());

    let call = agent
        .begin("pull_file", json!({ "path": "~/Downloads/soft", "saveTo": "out", "reason": "r" }));
    assert_eq!(desktop.answer(&["approve"])["detail"], format!("read {}", key.display()));
    call.finish().ok();
    assert_eq!(read(agent.path("out/soft")), "secret");
}

#[test]
fn a_secret_store_that_lives_in_a_shared_folder_still_asks() {
    let Rig { agent, desktop, .. } = &Rig::start();
    desktop.write("work/dotfiles/ssh/key", "secret");
    desktop.write("work/readme", "public");
    symlink("work/dotfiles/ssh", desktop.path(".ssh")).unwrap();
    desktop.owner(&["share", "work"]);
    agent.call("pull_file", json!({ "path": "~/work/readme" })).ok();
    agent
        .call("pull_file", json!({ "path": "~/work/dotfiles/ssh/key" }))
        .fails("reason_required");

    desktop.owner(&["unshare", "work"]);
    agent
        .call("pull_file", json!({ "path": "~/work/readme" }))
        .fails("reason_required");
}

#[test]
fn a_link_swapped_in_after_the_prompt_is_not_followed() {
    let Rig { agent, desktop, .. } = &Rig::start();
    desktop.write("notes/today", "harmless");
    desktop.write(".ssh/today", "secret");
    let call = agent
        .begin("pull_file", json!({ "path": "~/notes/today", "saveTo": "out", "reason": "r" }))
        .asked();
    std::fs::remove_dir_all(desktop.path("notes")).unwrap();
    symlink(".ssh", desktop.path("notes")).unwrap();
    desktop.answer(&["approve"]);
    assert_eq!(call.finish()["success"], false);
    assert!(names_in(agent.path("out")).is_empty());
}

#[test]
fn writing_through_a_linked_folder_does_not_leave_the_shared_one() {
    let Rig { agent, desktop, .. } = &Rig::start();
    write(agent.path("l/new"), "x");
    for (root, out) in
        [(desktop.path("root"), desktop.path("out")), (desktop.temp("root"), desktop.temp("out"))]
    {
        [&root, &out]
            .into_iter()
            .for_each(|folder| std::fs::create_dir(folder).unwrap());
        symlink(&out, root.join("l")).unwrap();
        symlink(out.join("new"), root.join("new")).unwrap();
        desktop.owner(&["share", root.to_str().unwrap()]);
        for (source, dest) in
            [("l/new", root.join("l")), ("l/new", root.clone()), ("l", root.clone())]
        {
            agent
                .call("send_files", json!({ "path": source, "dest": dest }))
                .fails("reason_required");
        }
        assert!(names_in(out).is_empty());
    }
}

#[test]
fn in_the_temp_folder_only_new_files_and_the_agents_own_are_open() {
    let Rig { agent, desktop, .. } = &Rig::start();
    write(agent.path("mine"), "1");
    write(agent.path("theirs"), "overwritten");
    write(desktop.temp("theirs"), "the owner's");
    for _ in 0..2 {
        agent
            .call("send_files", json!({ "path": "mine", "dest": "%TEMP%/new/folder" }))
            .ok();
    }
    agent.call("pull_file", json!({ "path": "%TEMP%/new" })).ok();
    agent
        .call("pull_file", json!({ "path": "%TEMP%/theirs" }))
        .fails("reason_required");
    agent
        .call("send_files", json!({ "path": "theirs", "dest": "%TEMP%" }))
        .fails("reason_required");

    write(desktop.temp("new/folder/mine"), "changed by someone else");
    agent
        .call("pull_file", json!({ "path": "%TEMP%/new/folder/mine" }))
        .fails("reason_required");
}

#[test]
fn a_missing_private_file_asks_just_as_a_present_one_does() {
    let Rig { agent, .. } = &Rig::start();
    agent
        .call("pull_file", json!({ "path": "~/Documents/missing" }))
        .fails("reason_required");
    agent
        .call("pull_file", json!({ "path": "~/Downloads/missing" }))
        .fails("not_found");
    agent
        .call("pull_file", json!({ "path": "Downloads/x" }))
        .fails("invalid_args")
        .says("absolute");
}

#[test]
fn a_lasting_yes_covers_the_folder_but_not_its_secrets() {
    let Rig { agent, desktop, .. } = &Rig::start();
    for name in ["project/a", "project/deep/b", "project/.env", "other/c"] {
        desktop.write(name, name);
    }
    let call = agent.begin("pull_file", json!({ "path": "~/project/a", "reason": "r" }));
    desktop.answer(&["approve", "--for", "always"]);
    call.finish().ok();
    agent.call("pull_file", json!({ "path": "~/project/deep/b" })).ok();
    for path in ["~/project/.env", "~/other/c"] {
        agent
            .call("pull_file", json!({ "path": path }))
            .fails("reason_required");
    }
}

const CERTIFICATE: &str = "-----BEGIN CERTIFICATE-----\nAAAA\n-----END CERTIFICATE-----\n";
const KEY: &str = "-----BEGIN PRIVATE KEY-----\nAAAA\n-----END PRIVATE KEY-----\n";

#[test]
fn a_folder_grant_covers_ordinary_hidden_files_but_no_secret_or_startup_file() {
    let Rig { agent, desktop, .. } = &Rig::start();
    desktop.owner(&["grant", desktop.path("").to_str().unwrap()]);
    let write_file = |name: &str, content: &str| {
        agent.call("write_file", json!({ "path": format!("~/{name}"), "content": content }))
    };
    let read_file = |name: &str| agent.call("read_file", json!({ "path": format!("~/{name}") }));

    for name in [
        "fw/.gitignore",
        "fw/.clang-format",
        "fw/.config",
        "fw/.github/workflows/ci.yml",
        "fw/ca.pem",
    ] {
        write_file(name, CERTIFICATE).ok();
        assert_eq!(desktop.read(name), CERTIFICATE);
        assert_eq!(read_file(name).ok()["content"], CERTIFICATE);
    }

    desktop.write("dotfiles/rc", "");
    symlink("dotfiles/rc", desktop.path(".zshrc")).unwrap();
    let secrets = ["fw/.env", "fw/.npmrc", "fw/server.pem", "fw/server.key"];
    let home_files = [".bashrc", ".config/app/settings", "dotfiles/rc"];
    let startup_files =
        ["fw/.git/hooks/pre-commit", "fw/.git/config", "fw/.envrc", "fw/.vscode/tasks.json"];
    for name in [&secrets[..], &home_files, &startup_files].concat() {
        write_file(name, KEY).fails("reason_required");
        assert_eq!(desktop.read(name), "", "{name}");
        desktop.write(name, KEY);
        read_file(name).fails("reason_required");
        write_file(name, CERTIFICATE).fails("reason_required");
    }

    let with_key =
        json!({ "path": "~/fw/ca.pem", "old": "-----BEGIN", "new": format!("{KEY}-----BEGIN") });
    agent.call("edit_file", with_key).fails("needs_approval");
    assert_eq!(desktop.read("fw/ca.pem"), CERTIFICATE);
}

#[test]
fn a_startup_file_cannot_be_brought_in_by_moving_its_folder() {
    let Rig { agent, desktop, .. } = &Rig::start();
    desktop.write("Downloads/harmless/tasks.json", "{}");
    for name in [".vscode", ".git"] {
        let args = json!({ "from": "~/Downloads/harmless", "to": format!("~/Downloads/{name}") });
        agent.call("move_file", args).fails("reason_required");
    }
    symlink("harmless", desktop.path("Downloads/link")).unwrap();
    agent
        .call("move_file", json!({ "from": "~/Downloads/link", "to": "~/Downloads/.vscode" }))
        .fails("needs_approval");
    assert_eq!(names_in(desktop.path("Downloads")), ["harmless", "link"]);
}

#[test]
fn a_link_that_an_agent_sends_opens_nothing_new() {
    let Rig { agent, desktop, .. } = &Rig::start();
    desktop.write("Documents/diary", "private");
    desktop.write("Downloads/work/shared/a", "");
    desktop.owner(&["share", desktop.path("Downloads/work/shared").to_str().unwrap()]);
    agent
        .call("delete_file", json!({ "path": "~/Downloads/work", "recursive": true }))
        .ok();
    for folder in ["work", "other"] {
        std::fs::create_dir(agent.path(folder)).unwrap();
        symlink(desktop.path("Documents"), agent.path(folder).join("shared")).unwrap();
    }

    // In the place of a shared folder, the link would share the folder that it leads to.
    agent
        .call("send_files", json!({ "path": "work" }))
        .fails("needs_approval");
    agent.call("delete_file", json!({ "path": "~/Downloads/work", "recursive": true }));
    agent.call("send_files", json!({ "path": "other" })).ok();
    agent
        .call("move_file", json!({ "from": "~/Downloads/other", "to": "~/Downloads/work" }))
        .fails("needs_approval");
    for path in ["~/Documents/diary", "~/Downloads/other/shared/diary"] {
        agent
            .call("read_file", json!({ "path": path }))
            .fails("reason_required");
    }
}
