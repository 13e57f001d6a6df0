//! Nothing that asks runs without the owner's yes, and a yes runs exactly what was shown.

use adom_e2e::{Agent, Pending, Rig, http, is_alive, wait_until};
use serde_json::json;

use crate::support::{command, pid_in};

#[test]
fn a_command_waits_for_approval_and_runs_once() {
    let Rig { agent, desktop, proxy: _proxy } = &Rig::start();
    let args = command("echo ran >> runs; echo done").to_string();
    let call =
        Pending::start(&mut agent.cli(&["--ai-thread", "tab 3", "shell_execute", &args])).asked();
    assert!(!desktop.path("runs").exists());

    let prompt = desktop.answer(&["approve"]);
    assert_eq!((&prompt["verb"], &prompt["caller"]), (&json!("shell_execute"), &json!("tab 3")));
    assert_eq!(
        (&prompt["reason"], &prompt["detail"]),
        (&json!("Needed for a test."), &json!("echo ran >> runs; echo done"))
    );
    assert!(prompt["lastingAllows"][0].as_str().unwrap().contains("full control"));
    assert_eq!(call.finish().ok()["stdout"], "done\n");
    assert_eq!(desktop.read("runs"), "ran\n");

    agent
        .call("shell_execute", json!({ "command": "echo ran >> runs; echo done" }))
        .fails("reason_required");
    let logged = &desktop.owner(&["log"])["activity"];
    assert_eq!(
        [&logged[0]["outcome"], &logged[1]["outcome"], &logged[1]["caller"]],
        ["reason_required", "ok", "tab 3"]
    );
}

#[test]
fn a_denied_command_never_runs() {
    let Rig { agent, desktop, .. } = &Rig::start();
    let call = agent.begin("shell_execute", command("touch ran"));
    let prompt = desktop.answer(&["deny"]);
    call.finish().fails("denied");
    assert!(
        desktop
            .try_owner(&["approve", prompt["id"].as_str().unwrap()])
            .is_err()
    );
    assert!(!desktop.path("ran").exists());
}

#[test]
fn approving_one_command_approves_nothing_that_contains_it() {
    let Rig { agent, desktop, .. } = &Rig::start();
    let call = agent.begin("shell_execute", command("echo a"));
    desktop.answer(&["approve"]);
    call.finish().ok();
    for (line, shown) in [
        ("echo a\ntouch x", "echo a\ntouch x"),
        ("echo $(touch x)", "echo $(touch x)"),
        ("touch x #\r\x1b[2Kecho a\u{202e}", "touch x #\\r\\u{1b}[2Kecho a\\u{202e}"),
    ] {
        let call = agent.begin("shell_execute", command(line));
        assert_eq!(desktop.answer(&["deny"])["detail"], shown);
        call.finish().fails("denied");
    }
    assert!(!desktop.path("x").exists());
}

#[test]
fn an_agent_cannot_grant_itself_anything() {
    let Rig { agent, desktop, .. } = &Rig::start();
    for args in [json!({ "permanent": true }), json!({ "duration_secs": 3600 })] {
        agent.call("shell_auto_approve", args.clone()).fails("human_only");
        assert_eq!(
            desktop.post(&[], json!({ "command": "shell_auto_approve", "args": args }))["errorCode"],
            "human_only"
        );
    }
    assert_eq!(agent.run(&["request_shell_approval"]).ok()["pending"], true);
    agent
        .call("request_access", json!({ "classes": "owner", "reason": "r" }))
        .fails("human_only");
    agent
        .call("request_access", json!({ "folders": "~/.adom", "reason": "r" }))
        .fails("human_only");

    let approve = json!({ "approve": { "id": desktop.prompts()[0]["id"] } }).to_string();
    let api_token = format!("Bearer {}", agent.api_token());
    assert_eq!(http(desktop.direct_port(), "/owner", &[], Some(&approve)).0, 403);
    assert_eq!(
        http(desktop.direct_port(), "/owner", &[("Authorization", &api_token)], Some(&approve)).0,
        401
    );

    // Not even leave to use every private file reaches the daemon's own.
    desktop.owner(&["grant", "private"]);
    let config =
        adom_e2e::write(agent.path("config.json"), r#"{"shell_auto_approve_permanent":true}"#);
    agent
        .call("send_files", json!({ "path": config, "dest": "~/.adom", "reason": "r" }))
        .fails("human_only");
    std::fs::hard_link(desktop.path(".adom/owner-token"), desktop.path("Downloads/notes")).unwrap();
    for path in ["~/.adom/owner-token", "~/Downloads/../.adom/identity.json", "~/Downloads/notes"] {
        agent
            .call("pull_file", json!({ "path": path, "reason": "r" }))
            .fails("human_only");
    }
    agent
        .call("shell_execute", json!({ "command": "true" }))
        .fails("reason_required");
    assert_eq!(agent.run(&["permissions"]).column("grants", "scope"), ["private"]);
}

#[test]
fn a_lasting_yes_settles_other_prompts_outlives_a_restart_and_can_be_revoked() {
    let Rig { agent, desktop, .. } = &mut Rig::start();
    let calls =
        ["echo 1", "echo 2"].map(|line| agent.begin("shell_execute", command(line)).asked());
    let private = agent
        .begin("pull_file", json!({ "path": "~/notes", "reason": "r" }))
        .asked();
    desktop.answer(&["approve", "--for", "1h"]);
    assert_eq!(calls.map(|call| call.finish().ok().text("stdout")), ["1\n", "2\n"]);
    assert_eq!(desktop.answer(&["deny"])["verb"], "pull_file");
    private.finish().fails("denied");

    desktop.kill();
    desktop.start(&[]);
    wait_until("the desktop to return", || agent.run(&["ping"])["success"] == true);
    assert_eq!(agent.shell("echo 3"), "3\n");
    assert_eq!(agent.run(&["permissions"])["asks"], json!(["private", "input"]));
    assert_eq!(desktop.owner(&["revoke", "execute"])["revoked"], 1);
    agent
        .call("shell_execute", json!({ "command": "true" }))
        .fails("reason_required");
}

#[test]
fn a_grant_expires_and_belongs_to_one_relay() {
    let Rig { agent, desktop, .. } = &Rig::granting("execute");
    let other = Agent::serving();
    let name = desktop.owner(&["connect", &other.code()])["server"]["name"]
        .as_str()
        .unwrap()
        .to_owned();
    assert_eq!(agent.shell("echo mine"), "mine\n");
    other
        .call("shell_execute", json!({ "command": "true" }))
        .fails("reason_required");
    assert!(
        other
            .run(&["activity_list"])
            .column("activity", "detail")
            .iter()
            .all(|detail| !detail.contains("mine"))
    );
    assert_eq!(other.run(&["desktop_revoke_approvals"]).ok()["revoked"], 0);
    assert!(desktop.try_owner(&["grant", "input"]).unwrap_err().contains("--to"));

    desktop.owner(&["grant", "execute", "--to", &name, "--for", "1s"]);
    wait_until("the grant to expire", || {
        other.call("shell_execute", json!({ "command": "true" }))["errorCode"] == "reason_required"
    });
    agent.call("shell_auto_approve", json!({ "duration_secs": 0 })).ok();
    agent
        .call("shell_execute", json!({ "command": "true" }))
        .fails("reason_required");
}

#[test]
fn the_timeout_starts_at_approval_and_the_caller_is_kept_informed() {
    let Rig { agent, desktop, .. } = &Rig::start();
    let call = agent.begin(
        "shell_execute",
        json!({ "command": "echo ran >> runs", "timeoutSeconds": 2, "reason": "r" }),
    );
    wait_until("a reminder", || call.stderr().contains("HINT: Still waiting"));
    desktop.answer(&["approve"]);
    assert_eq!(call.finish().ok()["timeoutSeconds"], 2);
    let id = &agent.run(&["activity_list"]).column("activity", "callId")[0];
    assert_eq!(agent.call("get_deferred_result", json!({ "callId": id })).ok()["exitCode"], 0);
    assert_eq!(desktop.read("runs"), "ran\n");
}

#[test]
fn an_unanswered_prompt_expires_and_a_late_yes_runs_nothing() {
    let Rig { agent, desktop, .. } =
        &Rig::with(&[], |desktop| desktop.configure("approval_timeout_seconds", json!(2)));
    let expired = agent
        .call("shell_execute", command("touch ran"))
        .fails("approval_expired");
    let id = expired
        .stderr
        .split("prompt ")
        .nth(1)
        .unwrap()
        .split(')')
        .next()
        .unwrap();
    assert!(desktop.try_owner(&["approve", id]).unwrap_err().contains("expired"));
    assert!(desktop.prompts().is_empty() && !desktop.path("ran").exists());
}

#[test]
fn identical_calls_share_one_prompt_and_one_run() {
    let Rig { agent, desktop, .. } = &Rig::start();
    let calls = [(); 2].map(|()| {
        agent
            .begin("shell_execute", command("echo ran >> runs; echo $$"))
            .asked()
    });
    assert_eq!(desktop.prompts().len(), 1);
    desktop.answer(&["approve"]);
    let [first, second] = calls.map(|call| call.finish().ok().text("stdout"));
    assert_eq!((first, desktop.read("runs")), (second, "ran\n".into()));
}

#[test]
fn a_yes_with_nobody_waiting_is_held_for_that_exact_call() {
    let Rig { agent, desktop, .. } = &Rig::start();
    agent
        .begin("shell_execute", command("echo ran >> runs"))
        .asked()
        .process
        .kill();
    // The link keeps order, so once this is answered the desktop knows that the caller has gone.
    agent.run(&["ping"]).ok();
    desktop.answer(&["approve"]);
    agent
        .call("shell_execute", json!({ "command": "echo other >> runs" }))
        .fails("reason_required");
    assert_eq!(desktop.read("runs"), "");

    agent.call("shell_execute", command("echo ran >> runs")).ok();
    agent
        .call("shell_execute", json!({ "command": "echo ran >> runs" }))
        .fails("reason_required");
    assert_eq!(desktop.read("runs"), "ran\n");
}

#[test]
fn a_call_that_stopped_waiting_runs_when_its_result_is_fetched() {
    let Rig { agent, desktop, .. } = &Rig::start();
    let ask = |line| {
        agent
            .call("shell_execute", json!({ "command": line, "reason": "r", "waitSeconds": 0 }))
            .fails("approval_pending")
    };
    let id = json!({ "callId": ask("echo ran | tee runs")["callId"] });
    desktop.answer(&["approve"]);
    assert_eq!(agent.call("get_deferred_result", id).ok()["stdout"], "ran\n");

    assert_eq!(
        agent
            .call("call_cancel", json!({ "callId": ask("rm runs")["callId"] }))
            .ok()["cancelled"],
        true
    );
    assert!(desktop.prompts().is_empty() && desktop.path("runs").exists());
}

#[test]
fn one_prompt_can_grant_a_folder_and_a_class() {
    let Rig { agent, desktop, .. } = &Rig::start();
    desktop.write("boards/a.brd", "board");
    desktop.write("boards/.env", "secret");
    let access = json!({ "folders": ["~/boards"], "classes": ["app:kicad"], "for": "24h", "reason": "Review the board." });
    let call = agent.begin("request_access", access.clone());
    assert_eq!(desktop.answer(&["approve"])["grantFor"], "24h");
    assert_eq!(
        call.finish().ok().column("grants", "scope"),
        ["app:kicad", desktop.path("boards").to_str().unwrap()]
    );

    agent.call("request_access", access).ok();
    agent.call("pull_file", json!({ "path": "~/boards/a.brd" })).ok();
    agent
        .call("pull_file", json!({ "path": "~/boards/.env" }))
        .fails("reason_required");
}

#[test]
fn input_without_a_reason_is_refused_and_asks_once_for_a_grant() {
    let Rig { agent, desktop, .. } = &Rig::start();
    agent
        .call("desktop_click", json!({ "x": 1, "y": 1 }))
        .fails("input_not_approved");
    agent
        .call("desktop_type", json!({ "text": "a" }))
        .fails("input_not_approved");
    assert_eq!(desktop.prompts().len(), 1);
    desktop.answer(&["approve"]);
    agent.call("desktop_type", json!({ "text": "a" })).fails("no_display");
}

#[test]
fn a_pause_stops_what_runs_and_refuses_the_rest_until_resumed() {
    let Rig { agent, desktop, .. } = &mut Rig::granting("execute");
    let running = agent.begin(
        "shell_execute",
        json!({ "command": "sleep 300 & echo $! > pid; wait", "timeoutSeconds": 300 }),
    );
    let waiting = agent
        .begin("pull_file", json!({ "path": "~/pid", "reason": "r" }))
        .asked();
    let child = pid_in(desktop, "pid");
    desktop.owner(&["pause"]);
    assert_eq!(running.finish().fails("paused")["status"], "busy");
    waiting.finish().fails("paused");
    wait_until("the command to die", || !is_alive(child));

    desktop.kill();
    desktop.start(&[]);
    wait_until("the desktop to return", || agent.run(&["status"])["desktop"]["paused"] == true);
    agent.run(&["desktop_list_windows"]).fails("paused");
    desktop.owner(&["resume"]);
    assert_eq!(agent.shell("echo on"), "on\n");
}

#[test]
fn the_launch_flag_decides_for_one_run_only() {
    let Rig { agent, desktop, .. } = &mut Rig::with(&["--shell-approval", "1h"], |_| {});
    let shell = || agent.call("shell_execute", json!({ "command": "true" }));
    shell().ok();
    for (is_permanent, flags, is_allowed) in
        [(false, &[][..], false), (true, &[], true), (true, &["--shell-approval", "prompt"], false)]
    {
        desktop.kill();
        desktop.configure("shell_auto_approve_permanent", json!(is_permanent));
        desktop.start(flags);
        wait_until("the desktop to return", || agent.run(&["ping"])["success"] == true);
        assert_eq!(shell()["success"], is_allowed, "{is_permanent} {flags:?}");
    }
}

#[test]
fn a_grant_leaves_no_spare_yes_behind() {
    let Rig { agent, desktop, .. } = &Rig::start();
    let args = json!({ "command": "echo ran >> runs", "reason": "r", "waitSeconds": 0 });
    let first = agent.call("shell_execute", args).fails("approval_pending");
    desktop.answer(&["approve", "--for", "1h"]);
    agent.shell("echo ran >> runs");
    agent
        .call("get_deferred_result", json!({ "callId": first["callId"] }))
        .ok();
    assert_eq!(desktop.read("runs"), "ran\n");

    desktop.owner(&["revoke"]);
    agent
        .call("shell_execute", json!({ "command": "touch late", "reason": "r", "waitSeconds": 0 }))
        .fails("approval_pending");
    desktop.owner(&["grant", "execute", "--for", "1s"]);
    wait_until("the grant to expire", || agent.run(&["permissions"])["grants"] == json!([]));
    agent
        .call("shell_execute", json!({ "command": "touch late" }))
        .fails("reason_required");
}

#[test]
fn cancelling_either_of_two_joined_calls_cancels_their_one_run() {
    let Rig { agent, desktop, .. } = &Rig::start();
    let mut args = command("echo $$ > pid; sleep 300");
    let retry = agent.begin("shell_execute", args.clone()).asked();
    args["waitSeconds"] = 0.into();
    let first = agent.call("shell_execute", args).fails("approval_pending");
    desktop.answer(&["approve"]);
    pid_in(desktop, "pid");
    assert_eq!(
        agent.call("call_cancel", json!({ "callId": first["callId"] })).ok()["cancelled"],
        true
    );
    retry.finish().fails("cancelled");
}

#[test]
fn a_withdrawn_prompt_is_not_blamed_on_the_owner_and_a_pull_cannot_be_fetched_later() {
    let Rig { agent, desktop, .. } = &Rig::start();
    let call = agent.begin("shell_execute", command("true")).asked();
    agent.run(&["shell_kill_all"]).ok();
    call.finish().fails("cancelled").says("shell_kill_all");

    desktop.write("notes", "private");
    let pull = json!({ "path": "~/notes", "saveTo": "out", "reason": "r" });
    agent.begin("pull_file", pull.clone()).asked().process.kill();
    let id = &agent.run(&["activity_list"]).column("activity", "callId")[0];
    desktop.answer(&["approve"]);
    agent
        .call("get_deferred_result", json!({ "callId": id }))
        .fails("cli_required")
        .says("Repeat");
    agent.call("pull_file", pull).ok();
}
