use adom_e2e::{Pending, Rig, is_alive, peak_data_mb, wait_until};
use serde_json::json;

use crate::support::{UNTIL_GO, pid_in};

#[test]
fn output_exit_code_and_folder_come_back() {
    let Rig { agent, desktop, .. } = &Rig::granting("execute");
    let failed = agent.call(
        "shell_execute",
        json!({ "command": "pwd; cat; echo é >&2; exit 3", "cwd": "~/Downloads" }),
    );
    assert_eq!(
        (&failed["status"], &failed["success"], &failed["exitCode"]),
        (&json!("ok"), &json!(false), &json!(3))
    );
    assert_eq!(
        (failed.text("stdout"), failed.text("stderr")),
        (format!("{}\n", desktop.path("Downloads").display()), "é\n".into())
    );
    assert_eq!(agent.call("shell_execute", json!({ "command": "kill -9 $$" }))["exitCode"], 137);
    agent
        .call("shell_execute", json!({ "command": "true", "cwd": "~/missing" }))
        .fails("not_found")
        .says("cwd");
}

#[test]
fn a_timeout_kills_the_whole_tree_and_returns_what_was_written() {
    let Rig { agent, desktop, .. } = &Rig::granting("execute");
    let line = "echo early; sleep 300 & echo $! > a; (setsid sleep 300 & echo $! > b); (env -i sleep 300 & echo $! > c); wait";
    let reply = agent
        .call("shell_execute", json!({ "command": line, "timeoutSeconds": 3 }))
        .fails("timed_out");
    assert_eq!((&reply["status"], &reply["partialStdout"]), (&json!("timeout"), &json!("early\n")));
    for file in ["a", "b", "c"] {
        wait_until(file, || !is_alive(pid_in(desktop, file)));
    }
}

#[test]
fn a_background_child_neither_hangs_the_call_nor_dies_of_it() {
    let Rig { agent, desktop, .. } = &Rig::granting("execute");
    let line =
        format!("({UNTIL_GO}; echo late && touch wrote; sleep 300) & echo $! > pid; echo now");
    assert_eq!(
        agent
            .call("shell_execute", json!({ "command": line }))
            .ok()
            .says("background child")["stdout"],
        "now\n"
    );
    desktop.write("go", "");
    wait_until("the child to write", || desktop.path("wrote").exists());
    agent.shell("nohup sleep 300 >/dev/null 2>&1 & echo $! > quiet");
    assert_eq!(agent.run(&["shell_kill_all"]).ok()["killed"], 2);
    wait_until("the quiet child to die", || !is_alive(pid_in(desktop, "quiet")));
    wait_until("the child to die", || !is_alive(pid_in(desktop, "pid")));
}

#[test]
fn a_flood_costs_bounded_memory_and_keeps_head_tail_and_the_rest() {
    let Rig { agent, desktop, .. } = &Rig::granting("execute");
    let flood = agent.begin(
        "shell_execute",
        json!({ "command": "echo first; head -c 600000000 /dev/zero; echo last", "timeoutSeconds": 80 }),
    );
    agent.run(&["ping"]).ok();
    let flood = flood.finish().ok();
    let stdout = flood.text("stdout");
    assert!(
        stdout.starts_with("first\n")
            && stdout.ends_with("last\n")
            && stdout.contains("bytes omitted")
            && stdout.len() < 70_000
    );
    assert_eq!(flood["truncated"], true);
    assert_eq!(std::fs::metadata(flood.text("stdoutFile")).unwrap().len(), 600_000_011);
    assert!(peak_data_mb(desktop.pid()).unwrap() < 64);
}

#[test]
fn bytes_that_are_not_text_are_flagged_and_can_be_pulled_exactly() {
    let Rig { agent, .. } = &Rig::granting("execute");
    let split = agent.call(
        "shell_execute",
        json!({ "command": r"printf '\344\270'; /bin/sync /dev/null 2>/dev/null; printf '\255'" }),
    );
    assert_eq!((&split["stdout"], &split["lossy"]), (&json!("中"), &json!(null)));

    let foreign = agent
        .call("shell_execute", json!({ "command": r"printf '\262\342'" }))
        .ok();
    assert_eq!(foreign["lossy"], true);
    let pulled = agent.call("pull_file", json!({ "path": foreign["stdoutFile"] })).ok();
    assert_eq!(std::fs::read(&pulled.column("files", "path")[0]).unwrap(), [0xb2, 0xe2]);
}

#[test]
fn a_script_runs_as_written_however_it_was_saved() {
    let Rig { agent, desktop, .. } = &Rig::start();
    // "cat\r\necho \"$((1+1)) 'é'\"\r\n", with a byte-order mark.
    let call = agent.begin(
        "run_script",
        json!({ "scriptB64": "77u/Y2F0DQplY2hvICIkKCgx\nKzEpKSAnw6knIg0K", "reason": "r" }),
    );
    assert_eq!(
        desktop.answer(&["approve", "--for", "1h"])["detail"],
        "# bash script\ncat\necho \"$((1+1)) 'é'\"\n"
    );
    let ran = call.finish().ok();
    assert_eq!([&ran["stdout"], &ran["interpreter"]], ["2 'é'\n", "bash"]);

    for (args, stage) in [
        (json!({ "scriptB64": "not base64!" }), "decode"),
        (json!({ "scriptB64": "" }), "args"),
        (json!({ "script": "true", "interpreter": "cobol" }), "args"),
        (json!({ "script": "sleep 300", "interpreter": "sh", "timeoutSeconds": 0.2 }), "timeout"),
    ] {
        let failed = agent.call("run_script", args);
        assert_eq!((&failed["failedAt"], &failed["exitCode"]), (&json!(stage), &json!(-1)));
    }
}

#[test]
fn a_call_that_outlives_its_wait_can_be_fetched_or_cancelled() {
    let Rig { agent, desktop, .. } = &Rig::granting("execute");
    let begin = |line: &str| {
        let reply = agent.call(
            "shell_execute",
            json!({ "command": line, "waitSeconds": 0.1, "timeoutSeconds": 300 }),
        );
        assert_eq!(reply["stillRunning"], true);
        reply["callId"].clone()
    };
    let (slow, endless) =
        (begin(&format!("{UNTIL_GO}; echo done")), begin("echo $$ > pid; sleep 300"));
    assert_eq!(
        agent.call("get_deferred_result", json!({ "requestId": slow, "waitSeconds": 0 }))["stillRunning"],
        true
    );
    desktop.write("go", "");
    assert_eq!(
        agent.call("get_deferred_result", json!({ "callId": slow })).ok()["stdout"],
        "done\n"
    );

    let pid = pid_in(desktop, "pid");
    assert_eq!(agent.call("call_cancel", json!({ "callId": endless })).ok()["cancelled"], true);
    wait_until("the command to die", || !is_alive(pid));
    agent
        .call("get_deferred_result", json!({ "callId": endless }))
        .fails("cancelled");
    agent
        .call("get_deferred_result", json!({ "callId": "unheard-of" }))
        .fails("not_found");
}

#[test]
fn killing_all_spares_other_named_threads_unless_told() {
    let Rig { agent, desktop, .. } = &Rig::granting("execute");
    let [mine, theirs] = ["mine", "theirs"].map(|thread| {
        let args =
            json!({ "command": format!("echo $$ > {thread}; sleep 300"), "timeoutSeconds": 300 })
                .to_string();
        Pending::start(&mut agent.cli(&["--ai-thread", thread, "shell_execute", &args]))
    });
    let [_, their_pid] = ["mine", "theirs"].map(|file| pid_in(desktop, file));
    let killed = agent.run(&["--ai-thread", "mine", "shell_kill_all"]).ok();
    assert_eq!([&killed["killed"], &killed["spared"]], [1, 1]);
    mine.finish().fails("cancelled");
    assert!(is_alive(their_pid));

    agent.call("shell_kill_all", json!({ "all": true })).ok();
    theirs.finish().fails("cancelled");
}

#[test]
fn stopping_the_daemon_ends_its_commands_and_tells_their_callers() {
    let Rig { agent, desktop, .. } = &mut Rig::granting("execute");
    let call = agent.begin(
        "shell_execute",
        json!({ "command": "echo $$ > pid; sleep 300", "timeoutSeconds": 300 }),
    );
    let pid = pid_in(desktop, "pid");
    adom_e2e::signal(desktop.pid(), "TERM");
    assert!(desktop.daemon.as_mut().unwrap().wait().success());
    call.finish().fails("cancelled");
    assert!(!is_alive(pid) && !desktop.path(".adom/direct-api-port").exists());
}
