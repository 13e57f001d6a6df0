//! When a command and its children are ended, and when they are left running.

use adom_e2e::{Agent, PendingCall, Rig, is_alive, signal, wait_until};
use serde_json::{Value, json};

use crate::support::{UNTIL_GO, long_command, pid_in, with_fields};

/// Starts a command, stops waiting for it almost at once, and returns the id of its call.
fn start_without_waiting(agent: &Agent, line: &str) -> Value {
    let args = with_fields(long_command(line), json!({ "waitSeconds": 0.1 }));
    let reply = agent.call("shell_execute", args);
    assert_eq!(reply["stillRunning"], true);
    reply["callId"].clone()
}

/// Starts an endless command for an AI thread, which is the name that an agent gives its task. The
/// command writes its process id to a file named after the thread.
fn begin_command_of_thread(agent: &Agent, thread: &str) -> PendingCall {
    let args = long_command(&format!("echo $$ > {thread}; sleep 300")).to_string();
    let mut cli = agent.cli(&["--ai-thread", thread, "shell_execute", &args]);
    PendingCall::start(&mut cli)
}

#[test]
fn a_timeout_kills_the_commands_children_and_returns_what_was_written() {
    let Rig { agent, desktop, .. } = &Rig::granting("execute");
    // The second child loses its parent. `env -i` also removes the environment variable that marks
    // it as one of the command's processes.
    let script = "
        echo early
        sleep 300 & echo $! > child
        (env -i sleep 300 & echo $! > orphan)
        wait
    ";

    let reply = agent.call("shell_execute", json!({ "command": script, "timeoutSeconds": 3 }));

    let reply = reply.fails("timed_out");
    assert_eq!(reply["status"], "timeout");
    assert_eq!(reply["partialStdout"], "early\n");
    for pid_file in ["child", "orphan"] {
        let pid = pid_in(desktop, pid_file);
        wait_until(&format!("the {pid_file} to end"), || !is_alive(pid));
    }
}

#[test]
fn a_background_child_neither_holds_up_the_call_nor_ends_with_it() {
    let Rig { agent, desktop, .. } = &Rig::granting("execute");
    let noisy_child = format!("{UNTIL_GO}; echo late && touch wrote; sleep 300");
    let line = format!("({noisy_child}) & echo $! > noisy; echo now");

    let reply = agent.call("shell_execute", json!({ "command": line })).ok();
    assert_eq!(reply["stdout"], "now\n");
    reply.error_contains("background child");

    // The child can still write to the output that it inherited.
    desktop.write("go", "");
    wait_until("the child to write", || desktop.path("wrote").exists());

    // `shell_kill_all` finds that noisy child, and also a quiet one that has closed its output.
    agent.shell("nohup sleep 300 >/dev/null 2>&1 & echo $! > quiet");
    let killed = agent.run(&["shell_kill_all"]).ok();
    assert_eq!(killed["killed"], 2);
    for pid_file in ["quiet", "noisy"] {
        let pid = pid_in(desktop, pid_file);
        wait_until(&format!("the {pid_file} child to end"), || !is_alive(pid));
    }
}

#[test]
fn a_call_that_outlives_its_wait_can_be_fetched_or_cancelled() {
    let Rig { agent, desktop, .. } = &Rig::granting("execute");
    let fetch = |args| agent.call("get_deferred_result", args);
    let slow_id = start_without_waiting(agent, &format!("{UNTIL_GO}; echo done"));
    let endless_id = start_without_waiting(agent, "echo $$ > pid; sleep 300");

    // `requestId` is another name for `callId`.
    let too_early = fetch(json!({ "requestId": slow_id, "waitSeconds": 0 }));
    assert_eq!(too_early["stillRunning"], true);
    desktop.write("go", "");
    let finished = fetch(json!({ "callId": slow_id })).ok();
    assert_eq!(finished["stdout"], "done\n");

    let endless_pid = pid_in(desktop, "pid");
    let cancelled = agent.call("call_cancel", json!({ "callId": endless_id })).ok();
    assert_eq!(cancelled["cancelled"], true);
    wait_until("the command to end", || !is_alive(endless_pid));
    fetch(json!({ "callId": endless_id })).fails("cancelled");

    fetch(json!({ "callId": "unheard-of" })).fails("not_found");
}

#[test]
fn killing_all_spares_the_commands_of_other_named_threads_by_default() {
    let Rig { agent, desktop, .. } = &Rig::granting("execute");
    let my_call = begin_command_of_thread(agent, "mine");
    let their_call = begin_command_of_thread(agent, "theirs");
    // Each command is running once it has written its process id.
    pid_in(desktop, "mine");
    let their_pid = pid_in(desktop, "theirs");

    let reply = agent.run(&["--ai-thread", "mine", "shell_kill_all"]).ok();
    assert_eq!(reply["killed"], 1);
    assert_eq!(reply["spared"], 1);
    my_call.finish().fails("cancelled");
    assert!(is_alive(their_pid));

    agent.call("shell_kill_all", json!({ "all": true })).ok();
    their_call.finish().fails("cancelled");
}

#[test]
fn stopping_the_daemon_ends_its_commands_and_tells_their_callers() {
    let Rig { agent, desktop, .. } = &mut Rig::granting("execute");
    let call = agent.begin("shell_execute", long_command("echo $$ > pid; sleep 300"));
    let command_pid = pid_in(desktop, "pid");

    signal(desktop.pid(), "TERM");
    let daemon_status = desktop.daemon.as_mut().unwrap().wait();

    assert!(daemon_status.success());
    call.finish().fails("cancelled");
    assert!(!is_alive(command_pid));
    assert!(!desktop.path(".adom/direct-api-port").exists());
}
