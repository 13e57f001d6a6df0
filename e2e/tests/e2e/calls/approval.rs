//! A call that needs approval runs only once the owner approves, exactly as the prompt showed it.

use adom_e2e::{PendingCall, Rig, http, is_alive, wait_until, write};
use serde_json::json;

use crate::support::{assert_contains, command, long_command, pid_in, try_a_command};

#[test]
fn a_command_waits_for_approval_and_runs_once() {
    let Rig { agent, desktop, .. } = &Rig::start();
    let line = "echo ran >> runs; echo done";

    let args = command(line).to_string();
    let mut cli = agent.cli(&["--ai-thread", "tab 3", "shell_execute", &args]);
    let call = PendingCall::start(&mut cli).wait_for_prompt();
    assert!(!desktop.path("runs").exists());

    let prompt = desktop.answer(&["approve"]);
    assert_eq!(prompt["verb"], "shell_execute");
    assert_eq!(prompt["caller"], "tab 3");
    assert_eq!(prompt["reason"], "Needed for a test.");
    assert_eq!(prompt["detail"], line);
    assert_contains(prompt["lastingAllows"][0].as_str().unwrap(), "full control");

    let reply = call.finish().ok();
    assert_eq!(reply["stdout"], "done\n");
    assert_eq!(desktop.read("runs"), "ran\n");

    // The approval is used up, so the same command must ask again.
    let repeated = agent.call("shell_execute", json!({ "command": line }));
    repeated.fails("reason_required");

    let newest_first = &desktop.owner(&["log"])["activity"];
    assert_eq!(newest_first[0]["outcome"], "reason_required");
    assert_eq!(newest_first[1]["outcome"], "ok");
    assert_eq!(newest_first[1]["caller"], "tab 3");
}

#[test]
fn a_denied_command_never_runs() {
    let Rig { agent, desktop, .. } = &Rig::start();
    let call = agent.begin("shell_execute", command("touch ran"));

    let prompt = desktop.answer(&["deny"]);
    call.finish().fails("denied");
    let late_approval = desktop.try_owner(&["approve", prompt["id"].as_str().unwrap()]);

    assert!(late_approval.is_err());
    assert!(!desktop.path("ran").exists());
}

#[test]
fn approving_one_command_approves_nothing_that_contains_it() {
    let Rig { agent, desktop, .. } = &Rig::start();
    let call = agent.begin("shell_execute", command("echo a"));
    desktop.answer(&["approve"]);
    call.finish().ok();

    for (line, shown_as) in [
        ("echo a\ntouch x", "echo a\ntouch x"),
        ("echo $(touch x)", "echo $(touch x)"),
        // Unless they were escaped, these control characters would hide the first command.
        ("touch x #\r\x1b[2Kecho a\u{202e}", r"touch x #\r\u{1b}[2Kecho a\u{202e}"),
    ] {
        let call = agent.begin("shell_execute", command(line));
        let prompt = desktop.answer(&["deny"]);

        assert_eq!(prompt["detail"], shown_as);
        call.finish().fails("denied");
    }
    assert!(!desktop.path("x").exists());
}

#[test]
fn an_agent_cannot_grant_itself_anything() {
    let rig = Rig::start();

    assert_verbs_grant_nothing(&rig);
    assert_agent_cannot_answer_a_prompt(&rig);
    // Not even the permission for every private file reaches the daemon's own files.
    rig.desktop.owner(&["grant", "private"]);
    assert_daemons_files_are_out_of_reach(&rig);

    try_a_command(&rig.agent).fails("reason_required");
    let permissions = rig.agent.run(&["permissions"]);
    assert_eq!(permissions.column("grants", "scope"), ["private"]);
}

/// Asserts that the verbs about permissions refuse what only the owner may decide.
fn assert_verbs_grant_nothing(rig: &Rig) {
    let Rig { agent, desktop, .. } = rig;

    for args in [json!({ "permanent": true }), json!({ "duration_secs": 3600 })] {
        agent.call("shell_auto_approve", args.clone()).fails("human_only");

        let request = json!({ "command": "shell_auto_approve", "args": args });
        assert_eq!(desktop.post(&[], request)["errorCode"], "human_only");
    }

    let owners_role = json!({ "classes": "owner", "reason": "r" });
    agent.call("request_access", owners_role).fails("human_only");

    let state_folder = json!({ "folders": "~/.adom", "reason": "r" });
    agent.call("request_access", state_folder).fails("human_only");
}

/// Asserts that the owner's API refuses a caller who has no token, or only the agent's.
fn assert_agent_cannot_answer_a_prompt(rig: &Rig) {
    let Rig { agent, desktop, .. } = rig;
    let requested = agent.run(&["request_shell_approval"]).ok();
    assert_eq!(requested["pending"], true);
    let approval = json!({ "approve": { "id": desktop.prompts()[0]["id"] } }).to_string();
    let port = desktop.direct_port();

    let no_token = &[];
    let status = http(port, "/owner", no_token, Some(&approval)).status;
    assert_eq!(status, 403);

    let agents_token = format!("Bearer {}", agent.api_token());
    let status = http(port, "/owner", &[("Authorization", &agents_token)], Some(&approval)).status;
    assert_eq!(status, 401);
}

/// Asserts that the agent can neither replace the daemon's config nor read its secrets.
fn assert_daemons_files_are_out_of_reach(rig: &Rig) {
    let Rig { agent, desktop, .. } = rig;

    let config = write(agent.path("config.json"), r#"{"shell_auto_approve_permanent":true}"#);
    let args = json!({ "path": config, "dest": "~/.adom", "reason": "r" });
    agent.call("send_files", args).fails("human_only");

    // A hard link gives the token a second, harmless name in a shared folder.
    std::fs::hard_link(desktop.path(".adom/owner-token"), desktop.path("Downloads/notes")).unwrap();
    for path in ["~/.adom/owner-token", "~/Downloads/../.adom/identity.json", "~/Downloads/notes"] {
        let args = json!({ "path": path, "reason": "r" });
        agent.call("pull_file", args).fails("human_only");
    }
}

#[test]
fn a_pause_stops_what_runs_and_refuses_the_rest_until_resumed() {
    let Rig { agent, desktop, .. } = &mut Rig::granting("execute");
    // One call is running a command that has a child, and another waits on a prompt.
    let running_call =
        agent.begin("shell_execute", long_command("sleep 300 & echo $! > pid; wait"));
    let private_file = json!({ "path": "~/pid", "reason": "r" });
    let waiting_call = agent.begin("pull_file", private_file).wait_for_prompt();
    let child = pid_in(desktop, "pid");

    desktop.owner(&["pause"]);

    let stopped = running_call.finish().fails("paused");
    assert_eq!(stopped["status"], "busy");
    waiting_call.finish().fails("paused");
    wait_until("the command's child to end", || !is_alive(child));

    // The pause outlives a restart.
    desktop.kill();
    desktop.start(&[]);
    wait_until("the desktop to return", || agent.run(&["status"])["desktop"]["paused"] == true);
    agent.run(&["desktop_list_windows"]).fails("paused");

    desktop.owner(&["resume"]);
    assert_eq!(agent.shell("echo on"), "on\n");
}
