//! What can happen to a call while its prompt is open: expiry, repeats and cancellation.

use adom_e2e::{Agent, Reply, Rig, wait_until};
use serde_json::{Value, json};

use crate::support::{assert_contains, command, pid_in, with_fields};

/// Asks to run a command, and returns at once with its prompt still open.
fn ask_without_waiting(agent: &Agent, line: &str) -> Reply {
    let args = with_fields(command(line), json!({ "waitSeconds": 0 }));
    agent.call("shell_execute", args).fails("approval_pending")
}

/// Makes a call that prompts the owner, and kills its CLI while the prompt is open.
fn ask_and_go_away(agent: &Agent, verb: &str, args: Value) {
    let mut call = agent.begin(verb, args).wait_for_prompt();
    call.process.kill();
}

/// Returns the id of the agent's newest call.
fn last_call_id(agent: &Agent) -> String {
    let call_ids = agent.run(&["activity_list"]).column("activity", "callId");
    call_ids[0].clone()
}

/// Extracts the prompt's id from what the CLI printed while it waited: "… (prompt ID) …".
fn prompt_id_in(stderr: &str) -> &str {
    let (_, after_label) = stderr.split_once("prompt ").unwrap();
    let (id, _) = after_label.split_once(')').unwrap();
    id
}

#[test]
fn the_timeout_starts_at_approval_and_the_caller_is_kept_informed() {
    let Rig { agent, desktop, .. } = &Rig::start();
    let args = json!({ "command": "echo ran >> runs", "timeoutSeconds": 2, "reason": "r" });
    let call = agent.begin("shell_execute", args);

    // The first reminder takes more than 2 seconds, so the prompt outlasts the call's timeout.
    wait_until("a reminder", || call.stderr().contains("HINT: Still waiting"));
    desktop.answer(&["approve"]);

    let reply = call.finish().ok();
    assert_eq!(reply["timeoutSeconds"], 2);
    let fetched = agent.call("get_deferred_result", json!({ "callId": last_call_id(agent) }));
    assert_eq!(fetched.ok()["exitCode"], 0);
    assert_eq!(desktop.read("runs"), "ran\n");
}

#[test]
fn an_unanswered_prompt_expires_and_a_late_approval_runs_nothing() {
    let Rig { agent, desktop, .. } =
        &Rig::with(&[], |desktop| desktop.configure("approval_timeout_seconds", json!(2)));

    let reply = agent.call("shell_execute", command("touch ran"));
    let reply = reply.fails("approval_expired");
    let late_approval = desktop.try_owner(&["approve", prompt_id_in(&reply.stderr)]);

    assert_contains(&late_approval.unwrap_err(), "expired");
    assert!(desktop.prompts().is_empty());
    assert!(!desktop.path("ran").exists());
}

#[test]
fn identical_calls_share_one_prompt_and_one_run() {
    let Rig { agent, desktop, .. } = &Rig::start();
    let args = command("echo ran >> runs; echo $$");
    let first_call = agent.begin("shell_execute", args.clone()).wait_for_prompt();
    let second_call = agent.begin("shell_execute", args).wait_for_prompt();
    assert_eq!(desktop.prompts().len(), 1);

    desktop.answer(&["approve"]);

    let first_pid = first_call.finish().ok().text("stdout");
    let second_pid = second_call.finish().ok().text("stdout");
    assert_eq!(first_pid, second_pid);
    assert_eq!(desktop.read("runs"), "ran\n");
}

#[test]
fn an_approval_with_nobody_waiting_is_held_for_that_exact_call() {
    let Rig { agent, desktop, .. } = &Rig::start();
    let line = "echo ran >> runs";
    ask_and_go_away(agent, "shell_execute", command(line));
    // The link delivers messages in order. So once this ping is answered, the desktop knows that
    // the caller has gone.
    agent.run(&["ping"]).ok();
    desktop.answer(&["approve"]);

    // A call with no reason cannot prompt, so `reason_required` shows that it had no approval.
    let other_command = agent.call("shell_execute", json!({ "command": "echo other >> runs" }));
    other_command.fails("reason_required");
    assert_eq!(desktop.read("runs"), "");

    // The approved command runs, but only once.
    agent.call("shell_execute", command(line)).ok();
    let second_use = agent.call("shell_execute", json!({ "command": line }));
    second_use.fails("reason_required");
    assert_eq!(desktop.read("runs"), "ran\n");
}

#[test]
fn a_call_that_stopped_waiting_runs_when_its_result_is_fetched_and_can_be_cancelled() {
    let Rig { agent, desktop, .. } = &Rig::start();

    let pending = ask_without_waiting(agent, "echo ran | tee runs");
    desktop.answer(&["approve"]);
    let fetched = agent.call("get_deferred_result", json!({ "callId": pending["callId"] }));
    assert_eq!(fetched.ok()["stdout"], "ran\n");

    let pending = ask_without_waiting(agent, "rm runs");
    let cancelled = agent.call("call_cancel", json!({ "callId": pending["callId"] }));
    assert_eq!(cancelled.ok()["cancelled"], true);
    assert!(desktop.prompts().is_empty());
    assert!(desktop.path("runs").exists());
}

#[test]
fn cancelling_either_of_two_identical_calls_cancels_their_one_run() {
    let Rig { agent, desktop, .. } = &Rig::start();
    let line = "echo $$ > pid; sleep 300";
    let waiting_call = agent.begin("shell_execute", command(line)).wait_for_prompt();
    let pending = ask_without_waiting(agent, line);
    desktop.answer(&["approve"]);
    // The command is running once it has written its process id.
    pid_in(desktop, "pid");

    let cancelled = agent.call("call_cancel", json!({ "callId": pending["callId"] }));

    assert_eq!(cancelled.ok()["cancelled"], true);
    waiting_call.finish().fails("cancelled");
}

#[test]
fn a_prompt_that_the_agent_withdrew_is_not_reported_as_denied() {
    let Rig { agent, .. } = &Rig::start();
    let call = agent.begin("shell_execute", command("true")).wait_for_prompt();

    agent.run(&["shell_kill_all"]).ok();

    call.finish().fails("cancelled").error_contains("shell_kill_all");
}

#[test]
fn a_pull_that_was_approved_after_its_caller_left_must_be_repeated() {
    let Rig { agent, desktop, .. } = &Rig::start();
    desktop.write("notes", "private");
    let args = json!({ "path": "~/notes", "saveTo": "out", "reason": "r" });
    ask_and_go_away(agent, "pull_file", args.clone());
    let call_id = last_call_id(agent);
    desktop.answer(&["approve"]);

    let fetched = agent.call("get_deferred_result", json!({ "callId": call_id }));
    fetched.fails("cli_required").error_contains("Repeat");

    agent.call("pull_file", args).ok();
}
