//! Whatever breaks during a call, it runs once or not at all, and the caller learns which.

use adom_e2e::{Desktop, PendingCall, Rig, is_alive, wait_until};
use serde_json::json;

use crate::support::{UNTIL_GO, command, long_command, pid_in, wait_until_reachable};

/// Starts a command that runs until [`finish_slow_command`], and waits until it is running.
///
/// Each run of it adds a line to the file `runs`, and prints "result" as it ends.
fn begin_slow_command(rig: &Rig) -> PendingCall {
    let line = format!("echo ran >> runs; echo $$ > pid; {UNTIL_GO}; echo result; touch ended");
    let call = rig.agent.begin("shell_execute", long_command(&line));
    // The command is running once it has written its process id.
    pid_in(&rig.desktop, "pid");
    call
}

/// Lets the slow command end, and waits until it has.
fn finish_slow_command(desktop: &Desktop) {
    desktop.write("go", "");
    wait_until("the command to end", || desktop.path("ended").exists());
}

/// Asserts that the slow command's call returns its output, and that it ran exactly once.
#[track_caller]
fn assert_result_of_one_run(call: PendingCall, desktop: &Desktop) {
    let reply = call.finish().ok();
    assert_eq!(reply["stdout"], "result\n");
    assert_eq!(desktop.read("runs"), "ran\n");
}

#[test]
fn cutting_the_link_mid_call_returns_the_result_of_one_run() {
    let rig = Rig::granting("execute");
    let call = begin_slow_command(&rig);

    rig.proxy.refuse_connections();
    rig.proxy.cut();
    finish_slow_command(&rig.desktop);
    rig.proxy.accept_connections();

    assert_result_of_one_run(call, &rig.desktop);
}

#[test]
fn killing_the_relay_mid_call_returns_the_result_of_one_run() {
    let mut rig = Rig::granting("execute");
    let call = begin_slow_command(&rig);

    rig.agent.kill_relay();
    rig.agent.start_relay();
    rig.agent.wait_for("laptop");
    finish_slow_command(&rig.desktop);

    assert_result_of_one_run(call, &rig.desktop);
}

#[test]
fn a_resent_call_waits_for_its_own_desktop_while_only_another_is_connected() {
    let rig = Rig::granting("execute");
    let call = begin_slow_command(&rig);

    rig.proxy.refuse_connections();
    rig.proxy.cut();
    let mut other_desktop = Desktop::new("other");
    other_desktop.owner(&["connect", &rig.agent.code(), "--grant", "execute"]);
    other_desktop.start(&[]);
    wait_until("only the other desktop", || rig.agent.connected() == ["other"]);

    finish_slow_command(&rig.desktop);
    rig.proxy.accept_connections();

    assert_result_of_one_run(call, &rig.desktop);
    assert_eq!(other_desktop.read("runs"), "");
}

#[test]
fn after_a_daemon_crash_the_outcome_is_unknown_and_the_commands_processes_are_ended() {
    let mut rig = Rig::granting("execute");
    let call = begin_slow_command(&rig);
    let orphan = pid_in(&rig.desktop, "pid");

    rig.desktop.kill();
    assert!(is_alive(orphan));
    rig.desktop.start(&[]);

    call.finish().fails("outcome_unknown");
    wait_until("the orphan to end", || !is_alive(orphan));
    assert_eq!(rig.desktop.read("runs"), "ran\n");
}

#[test]
fn a_result_that_was_journalled_survives_a_daemon_crash() {
    let mut rig = Rig::granting("execute");
    let call = begin_slow_command(&rig);

    // The command ends while the link is down, so only the journal has its result.
    rig.proxy.refuse_connections();
    rig.proxy.cut();
    finish_slow_command(&rig.desktop);
    wait_until("the result to be journalled", || {
        let log = rig.desktop.owner(&["log"]);
        log["activity"][0]["outcome"] == "ok"
    });

    rig.desktop.kill();
    rig.proxy.accept_connections();
    rig.desktop.start(&[]);

    assert_result_of_one_run(call, &rig.desktop);
}

#[test]
fn a_prompt_survives_a_cut_and_is_asked_again_after_a_crash() {
    let Rig { agent, desktop, proxy } = &mut Rig::start();
    let call = agent
        .begin("shell_execute", command("echo ran >> runs"))
        .wait_for_prompt();
    let prompts_before = desktop.prompts();

    proxy.cut();
    wait_until("the desktop to reconnect", || proxy.accepted() > 1);
    wait_until_reachable(agent);
    assert_eq!(desktop.prompts(), prompts_before);

    desktop.kill();
    desktop.start(&[]);
    desktop.answer(&["approve"]);

    call.finish().ok();
    assert_eq!(desktop.read("runs"), "ran\n");
}

#[test]
fn twenty_agents_each_get_one_run_while_the_link_keeps_breaking() {
    const CALL_COUNT: usize = 20;
    let Rig { agent, desktop, proxy } = &Rig::granting("execute");
    let count_runs = || desktop.read("runs").lines().count();

    // `UNTIL_GO` keeps each command running until the file `go` exists.
    let mut calls = Vec::new();
    for number in 0..CALL_COUNT {
        let line = format!("echo {number} >> runs; {UNTIL_GO}; echo {number}");
        calls.push(agent.begin("shell_execute", long_command(&line)));
    }
    wait_until("all to be running", || count_runs() == CALL_COUNT);

    // Each new link carries a little more before it breaks.
    for byte_count in [1000, 3000, 6000] {
        proxy.cut();
        proxy.hold_after(byte_count);
        proxy.wait_until_held();
    }
    desktop.write("go", "");
    proxy.cut();

    for (number, call) in calls.into_iter().enumerate() {
        let reply = call.finish().ok();
        assert_eq!(reply["stdout"], format!("{number}\n"));
    }
    assert_eq!(count_runs(), CALL_COUNT);
}

#[test]
fn an_http_request_repeated_with_its_id_is_answered_from_the_journal() {
    let Rig { desktop, .. } = &Rig::start();
    desktop.owner(&["grant", "execute", "--to", "local"]);
    let post_with_fixed_id = |line: &str| {
        let request = json!({
            "command": "shell_execute",
            "callId": "mine-1",
            "args": { "command": line },
        });
        desktop.post(&[], request)
    };

    // `$$` is the shell's process id, so a second run would give a different reply.
    let first = post_with_fixed_id("echo ran >> runs; echo $$");
    let repeated = post_with_fixed_id("echo ran >> runs; echo $$");
    let different = post_with_fixed_id("echo other >> runs");

    assert_eq!(first, repeated);
    assert_eq!(different["errorCode"], "call_id_reused");
    assert_eq!(desktop.read("runs"), "ran\n");
}
