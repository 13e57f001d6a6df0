//! The `move_file` verb. This file is also the example to copy when you test a new verb.
//!
//! Add your copy to `mod.rs`, and run it with `cargo xtask test --quick files`.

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

#[test]
fn a_private_file_is_moved_only_once_the_owner_approves() {
    let Rig { agent, desktop, .. } = &Rig::start();
    let private_file = desktop.write("Documents/draft.txt", "hello");
    let mut args = json!({ "from": private_file, "to": "~/Downloads/final.txt" });

    // The owner is asked only if the call gives a reason.
    agent.call("move_file", args.clone()).fails("reason_required");
    args["reason"] = json!("Needed for a test.");

    // `begin` returns while the call is waiting, so that the test can answer as the owner.
    let denied_call = agent.begin("move_file", args.clone());
    desktop.answer(&["deny"]);
    denied_call.finish().fails("denied");
    assert!(private_file.exists());

    let approved_call = agent.begin("move_file", args);
    desktop.answer(&["approve"]);
    approved_call.finish().ok();
    assert_eq!(desktop.read("Downloads/final.txt"), "hello");
}
