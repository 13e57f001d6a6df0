//! Whatever breaks during a call, it runs once or not at all, and the caller learns which.

use adom_e2e::{Desktop, Pending, Rig, is_alive, wait_until};
use serde_json::json;

use crate::support::{UNTIL_GO, command, pid_in};

/// Starts a command that counts its runs and ends on `go`, and waits until it is running.
fn begin_slow_command(rig: &Rig) -> Pending {
    let line = format!("echo ran >> runs; echo $$ > pid; {UNTIL_GO}; echo result; touch ended");
    let call = rig
        .agent
        .begin("shell_execute", json!({ "command": line, "timeoutSeconds": 300 }));
    pid_in(&rig.desktop, "pid");
    call
}

fn let_it_end(desktop: &Desktop) {
    desktop.write("go", "");
    wait_until("the command to end", || desktop.path("ended").exists());
}

#[test]
fn cutting_the_link_mid_call_returns_the_result_of_one_run() {
    let rig = Rig::granting("execute");
    let call = begin_slow_command(&rig);
    rig.proxy.refuse(true);
    rig.proxy.cut();
    let_it_end(&rig.desktop);
    rig.proxy.refuse(false);
    assert_eq!(call.finish().ok()["stdout"], "result\n");
    assert_eq!(rig.desktop.read("runs"), "ran\n");
}

#[test]
fn killing_the_relay_mid_call_returns_the_result_of_one_run() {
    let mut rig = Rig::granting("execute");
    let call = begin_slow_command(&rig);
    rig.agent.kill_relay();
    rig.agent.start_relay();
    rig.agent.wait_for("laptop");
    let_it_end(&rig.desktop);
    assert_eq!(call.finish().ok()["stdout"], "result\n");
    assert_eq!(rig.desktop.read("runs"), "ran\n");
}

#[test]
fn a_resent_call_goes_to_the_same_desktop_though_another_is_the_only_one() {
    let rig = Rig::granting("execute");
    let call = begin_slow_command(&rig);
    rig.proxy.refuse(true);
    rig.proxy.cut();
    let mut other = Desktop::new("other");
    other.owner(&["connect", &rig.agent.code(), "--grant", "execute"]);
    other.start(&[]);
    wait_until("only the other desktop", || rig.agent.connected() == ["other"]);
    let_it_end(&rig.desktop);
    rig.proxy.refuse(false);
    assert_eq!(call.finish().ok()["stdout"], "result\n");
    assert_eq!((rig.desktop.read("runs"), other.read("runs")), ("ran\n".into(), String::new()));
}

#[test]
fn after_a_daemon_crash_the_outcome_is_unknown_and_the_commands_processes_are_reaped() {
    let mut rig = Rig::granting("execute");
    let call = begin_slow_command(&rig);
    let orphan = pid_in(&rig.desktop, "pid");
    rig.desktop.kill();
    assert!(is_alive(orphan));
    rig.desktop.start(&[]);
    call.finish().fails("outcome_unknown");
    wait_until("the orphan to be reaped", || !is_alive(orphan));
    assert_eq!(rig.desktop.read("runs"), "ran\n");
}

#[test]
fn a_result_that_was_journalled_survives_a_daemon_crash() {
    let mut rig = Rig::granting("execute");
    let call = begin_slow_command(&rig);
    rig.proxy.refuse(true);
    rig.proxy.cut();
    let_it_end(&rig.desktop);
    wait_until("the result to be journalled", || {
        rig.desktop.owner(&["log"])["activity"][0]["outcome"] == "ok"
    });
    rig.desktop.kill();
    rig.proxy.refuse(false);
    rig.desktop.start(&[]);
    assert_eq!(call.finish().ok()["stdout"], "result\n");
    assert_eq!(rig.desktop.read("runs"), "ran\n");
}

#[test]
fn a_prompt_survives_a_cut_and_is_asked_again_after_a_crash() {
    let Rig { agent, desktop, proxy } = &mut Rig::start();
    let call = agent.begin("shell_execute", command("echo ran >> runs")).asked();
    let before = desktop.prompts();
    proxy.cut();
    wait_until("the link to return", || {
        proxy.accepted() > 1 && agent.run(&["ping"])["success"] == true
    });
    assert_eq!(desktop.prompts(), before);

    desktop.kill();
    desktop.start(&[]);
    desktop.answer(&["approve"]);
    call.finish().ok();
    assert_eq!(desktop.read("runs"), "ran\n");
}

#[test]
fn twenty_agents_each_get_one_run_while_the_link_keeps_breaking() {
    let Rig { agent, desktop, proxy } = &Rig::granting("execute");
    let begin = |number| {
        agent.begin("shell_execute", json!({ "command": format!("echo {number} >> runs; {UNTIL_GO}; echo {number}"), "timeoutSeconds": 300 }))
    };
    let calls: Vec<_> = (0..20).map(begin).collect();
    wait_until("all to be running", || desktop.read("runs").lines().count() == 20);
    for bytes in [1000, 3000, 6000] {
        proxy.cut();
        proxy.hold_after(bytes);
        proxy.wait_until_held();
    }
    desktop.write("go", "");
    proxy.cut();
    for (number, call) in calls.into_iter().enumerate() {
        assert_eq!(call.finish().ok()["stdout"], format!("{number}\n"));
    }
    assert_eq!(desktop.read("runs").lines().count(), 20);
}

#[test]
fn a_plain_request_repeated_with_its_id_is_answered_from_the_journal() {
    let Rig { desktop, .. } = &Rig::start();
    desktop.owner(&["grant", "execute", "--to", "local"]);
    let post = |line| {
        desktop.post(
            &[],
            json!({ "command": "shell_execute", "callId": "mine-1", "args": { "command": line } }),
        )
    };
    assert_eq!(post("echo ran >> runs; echo $$"), post("echo ran >> runs; echo $$"));
    assert_eq!(post("echo other >> runs")["errorCode"], "call_id_reused");
    assert_eq!(desktop.read("runs"), "ran\n");
}
