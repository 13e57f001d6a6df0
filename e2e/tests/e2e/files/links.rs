//! No link, and no other spelling of a path, lets an agent skip the approval that a file needs.

use std::os::unix::fs::symlink;

use adom_e2e::{Rig, names_in, read, tree, write};
use serde_json::json;

use crate::support::tree_of;

#[test]
fn a_key_is_not_pulled_unasked_by_any_path_or_link() {
    let Rig { agent, desktop, .. } = &Rig::start();
    let key = desktop.write(".ssh/work_key", "secret");
    desktop.owner(&["share", desktop.path("").to_str().unwrap()]);
    symlink(&key, desktop.path("Downloads/soft")).unwrap();
    symlink("../.ssh", desktop.path("Downloads/folder")).unwrap();
    symlink(&key, desktop.temp("in-temp")).unwrap();
    let pull = |path: &str| agent.call("pull_file", json!({ "path": path, "saveTo": "out" }));

    for path in [
        "~/.ssh/work_key",
        "~/.ssh",
        "~/Downloads/../.ssh/work_key",
        "~/Downloads/missing/../soft",
        "~/Downloads/soft",
        "~/Downloads/folder/work_key",
        r"%USERPROFILE%\.ssh\work_key",
        "%TEMP%/in-temp",
        &format!("/proc/self/root{}", key.display()),
        "/proc/self/cwd/.ssh/work_key",
    ] {
        pull(path).fails("reason_required");
    }
    std::fs::hard_link(&key, desktop.path("Downloads/hard")).unwrap();
    pull("~/Downloads/hard").fails("reason_required");
    assert!(!agent.path("out").exists());

    // In a pulled folder, symbolic links arrive as links and the hard link is left out.
    let folder = agent.call("pull_file", json!({ "path": "~/Downloads", "saveTo": "all" }));
    assert_eq!(folder.fails("needs_approval").column("skipped", "path"), ["Downloads/hard"]);
    let link_to_key = format!("-> {}", key.display());
    let links = tree_of(&[("folder", "-> ../.ssh"), ("soft", &link_to_key)]);
    assert_eq!(tree(agent.path("all/Downloads")), links);

    // The prompt names the file that would really be read.
    let args = json!({ "path": "~/Downloads/soft", "saveTo": "out", "reason": "r" });
    let call = agent.begin("pull_file", args);
    let prompt = desktop.answer(&["approve"]);
    assert_eq!(prompt["detail"], format!("read {}", key.display()));
    call.finish().ok();
    assert_eq!(read(agent.path("out/soft")), "secret");
}

#[test]
fn a_folder_of_secrets_that_is_linked_into_a_shared_folder_still_asks() {
    let Rig { agent, desktop, .. } = &Rig::start();
    desktop.write("work/dotfiles/ssh/key", "secret");
    desktop.write("work/readme", "public");
    symlink("work/dotfiles/ssh", desktop.path(".ssh")).unwrap();
    let pull = |path: &str| agent.call("pull_file", json!({ "path": path }));

    desktop.owner(&["share", "work"]);
    pull("~/work/readme").ok();
    pull("~/work/dotfiles/ssh/key").fails("reason_required");

    desktop.owner(&["unshare", "work"]);
    pull("~/work/readme").fails("reason_required");
}

#[test]
fn a_link_swapped_in_after_the_prompt_is_not_followed() {
    let Rig { agent, desktop, .. } = &Rig::start();
    desktop.write("notes/today", "harmless");
    desktop.write(".ssh/today", "secret");
    let args = json!({ "path": "~/notes/today", "saveTo": "out", "reason": "r" });
    let call = agent.begin("pull_file", args).wait_for_prompt();

    std::fs::remove_dir_all(desktop.path("notes")).unwrap();
    symlink(".ssh", desktop.path("notes")).unwrap();
    desktop.answer(&["approve"]);

    assert_eq!(call.finish()["success"], false);
    assert!(names_in(agent.path("out")).is_empty());
}

#[test]
fn writing_through_a_link_does_not_leave_the_shared_folder() {
    let Rig { agent, desktop, .. } = &Rig::start();
    write(agent.path("link/new"), "x");

    // The temp folder has rules of its own, so the test is repeated there.
    for parent in [desktop.path(""), desktop.temp("")] {
        let shared = parent.join("shared");
        let outside = parent.join("outside");
        std::fs::create_dir(&shared).unwrap();
        std::fs::create_dir(&outside).unwrap();
        symlink(&outside, shared.join("link")).unwrap();
        symlink(outside.join("new"), shared.join("new")).unwrap();
        desktop.owner(&["share", shared.to_str().unwrap()]);

        let into_linked_folder = json!({ "path": "link/new", "dest": shared.join("link") });
        let onto_linked_file = json!({ "path": "link/new", "dest": shared });
        let onto_linked_folder = json!({ "path": "link", "dest": shared });
        for args in [into_linked_folder, onto_linked_file, onto_linked_folder] {
            agent.call("send_files", args).fails("reason_required");
        }

        assert!(names_in(outside).is_empty());
    }
}

#[test]
fn a_link_that_an_agent_sends_opens_nothing_new() {
    let Rig { agent, desktop, .. } = &Rig::start();
    desktop.write("Documents/diary", "private");

    // Share a folder and then delete it. Its path stays shared, with nothing there.
    desktop.write("Downloads/work/shared/a", "");
    desktop.owner(&["share", desktop.path("Downloads/work/shared").to_str().unwrap()]);
    let delete_work =
        || agent.call("delete_file", json!({ "path": "~/Downloads/work", "recursive": true }));
    delete_work().ok();

    // Each of the agent's two folders holds a link named `shared` to the private documents.
    for folder in [agent.path("work"), agent.path("other")] {
        std::fs::create_dir(&folder).unwrap();
        symlink(desktop.path("Documents"), folder.join("shared")).unwrap();
    }

    // If the link replaced the shared folder, the folder that it leads to would become shared.
    agent
        .call("send_files", json!({ "path": "work" }))
        .fails("needs_approval");
    // This clears away whatever the refused call left.
    delete_work();

    // The link may be sent anywhere else, but not then moved to that place.
    agent.call("send_files", json!({ "path": "other" })).ok();
    let into_place = json!({ "from": "~/Downloads/other", "to": "~/Downloads/work" });
    agent.call("move_file", into_place).fails("needs_approval");

    for path in ["~/Documents/diary", "~/Downloads/other/shared/diary"] {
        agent
            .call("read_file", json!({ "path": path }))
            .fails("reason_required");
    }
}
