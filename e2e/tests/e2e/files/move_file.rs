//! The `move_file` verb. This file is also the example to copy when you test a new verb.
//!
//! Add your copy to `mod.rs`, and run it with `cargo xtask test files`.

use adom_e2e::Rig;
use serde_json::json;

#[test]
fn a_file_is_moved_to_its_new_path() {
    // A rig is an agent and a paired desktop, each with a temporary home folder of its own.
    // The agent may use the desktop's Downloads folder without asking its owner.
    let Rig { agent, desktop, .. } = &Rig::start();
    desktop.write("Downloads/draft.txt", "hello");

    // `call` runs the real CLI, and `ok` asserts that the verb succeeded.
    let args = json!({ "from": "~/Downloads/draft.txt", "to": "~/Downloads/final.txt" });
    let reply = agent.call("move_file", args).ok();

    // Check the reply, and also what really happened on the desktop.
    assert_eq!(reply["to"], json!(desktop.path("Downloads/final.txt")));
    assert_eq!(desktop.read("Downloads/final.txt"), "hello");
    assert!(!desktop.path("Downloads/draft.txt").exists());
}

#[test]
fn a_move_does_not_replace_an_existing_file() {
    let Rig { agent, desktop, .. } = &Rig::start();
    desktop.write("Downloads/draft.txt", "new");
    desktop.write("Downloads/final.txt", "old");

    let args = json!({ "from": "~/Downloads/draft.txt", "to": "~/Downloads/final.txt" });
    let reply = agent.call("move_file", args);

    // `fails` asserts the reply's error code.
    reply.fails("already_exists");
    assert_eq!(desktop.read("Downloads/draft.txt"), "new");
    assert_eq!(desktop.read("Downloads/final.txt"), "old");
}
