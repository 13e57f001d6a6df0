//! The `batch` verb, which makes several calls in order.

use adom_e2e::{Rig, read, wait_until, write};
use serde_json::json;

use crate::support::batch_step;

#[test]
fn steps_run_in_order_with_their_files_and_stop_at_the_first_failure_by_default() {
    let Rig { agent, desktop, .. } = &Rig::start();
    write(agent.path("f"), "one");
    let steps = [
        batch_step("send_files", json!({ "path": "f" })),
        batch_step("edit_file", json!({ "path": "~/Downloads/f", "old": "one", "new": "two" })),
        batch_step("pull_file", json!({ "path": "~/Downloads/f", "saveTo": "out" })),
        // This step fails, because the path is outside the shared folders.
        batch_step("read_file", json!({ "path": "~/private" })),
        batch_step("write_file", json!({ "path": "~/Downloads/last", "content": "" })),
    ];

    let stopped = agent.call("batch", json!({ "calls": steps }));

    assert_eq!(stopped.column("results", "success"), ["true", "true", "true", "false"]);
    assert_eq!(stopped["results"][2]["files"][0]["path"], json!(agent.path("out/f")));
    assert_eq!(read(agent.path("out/f")), "two");
    assert_eq!(stopped["failedStep"], 3);
    assert_eq!(stopped["results"][3]["errorCode"], "reason_required");
    assert!(!desktop.path("Downloads/last").exists());

    let continued = agent.call("batch", json!({ "calls": steps, "continueOnError": true }));

    assert_eq!(continued["success"], false);
    assert!(desktop.path("Downloads/last").exists());
}

#[test]
fn a_mistake_in_any_step_stops_the_batch_before_the_first() {
    let Rig { agent, desktop, .. } = &Rig::start();
    let valid = batch_step("write_file", json!({ "path": "~/Downloads/first", "content": "" }));
    let unknown_verb = batch_step("read_fil", json!({}));
    let unknown_argument = batch_step("read_file", json!({ "pth": "x" }));
    let nested_batch = batch_step("batch", json!({ "calls": [] }));

    for mistake in [unknown_verb, unknown_argument, nested_batch] {
        let reply = agent.call("batch", json!({ "calls": [valid, mistake] }));
        // Steps count from 0, so this names the mistake.
        reply.error_contains("Step 1");
    }

    assert!(!desktop.path("Downloads/first").exists());
}

#[test]
fn each_step_asks_the_owner_and_runs_once_across_a_cut() {
    let Rig { agent, desktop, proxy } = &Rig::start();
    let steps = [
        batch_step("shell_execute", json!({ "command": "echo a >> runs" })),
        batch_step("shell_execute", json!({ "command": "echo b >> runs" })),
        batch_step("shell_execute", json!({ "command": "echo c >> runs" })),
    ];
    let call = agent.begin("batch", json!({ "calls": steps, "reason": "Three things." }));

    let first_prompt = desktop.answer(&["approve"]);
    wait_until("the second prompt", || !desktop.prompts().is_empty());
    proxy.cut();
    let second_prompt = desktop.answer(&["approve"]);
    desktop.answer(&["deny"]);
    let reply = call.finish();

    assert_eq!(first_prompt["reason"], "Three things.");
    assert_eq!(second_prompt["detail"], "echo b >> runs");
    assert_eq!(reply["results"][2]["errorCode"], "denied");
    assert_eq!(desktop.read("runs"), "a\nb\n");
}
