//! Grants, which let an agent make a kind of call without a prompt for some time.

use adom_e2e::{Agent, Rig, wait_until};
use serde_json::json;

use crate::support::{
    assert_contains, command, crash_and_restart, try_a_command, wait_until_reachable,
};

#[test]
fn a_grant_answers_the_prompts_that_it_covers_outlives_a_restart_and_can_be_revoked() {
    let Rig { agent, desktop, .. } = &mut Rig::start();
    let first_command = agent.begin("shell_execute", command("echo 1")).wait_for_prompt();
    let second_command = agent.begin("shell_execute", command("echo 2")).wait_for_prompt();
    let pull = agent
        .begin("pull_file", json!({ "path": "~/notes", "reason": "r" }))
        .wait_for_prompt();

    desktop.answer(&["approve", "--for", "1h"]);
    assert_eq!(first_command.finish().ok()["stdout"], "1\n");
    assert_eq!(second_command.finish().ok()["stdout"], "2\n");

    // The grant is for commands, so the private file's prompt is still open.
    let remaining_prompt = desktop.answer(&["deny"]);
    assert_eq!(remaining_prompt["verb"], "pull_file");
    pull.finish().fails("denied");

    crash_and_restart(desktop, agent);
    assert_eq!(agent.shell("echo 3"), "3\n");
    // `asks` lists the classes that would still prompt the owner.
    assert_eq!(agent.run(&["permissions"])["asks"], json!(["private", "input"]));

    let revoked = desktop.owner(&["revoke", "execute"]);
    assert_eq!(revoked["revoked"], 1);
    try_a_command(agent).fails("reason_required");
}

#[test]
fn a_grant_belongs_to_one_relay_and_ends_when_it_expires_or_is_given_up() {
    let Rig { agent, desktop, .. } = &Rig::granting("execute");
    let other_agent = Agent::with_relay();
    let paired = desktop.owner(&["connect", &other_agent.code()]);
    let other_relay = paired["server"]["name"].as_str().unwrap();

    // The other relay can neither use the grant, see its use, nor revoke it.
    assert_eq!(agent.shell("echo mine"), "mine\n");
    try_a_command(&other_agent).fails("reason_required");
    let details = other_agent.run(&["activity_list"]).column("activity", "detail");
    assert!(!details.iter().any(|detail| detail.contains("mine")), "{details:?}");
    let revoked = other_agent.run(&["desktop_revoke_approvals"]).ok();
    assert_eq!(revoked["revoked"], 0);

    // With two relays, the owner must say which one a grant is for.
    let error = desktop.try_owner(&["grant", "input"]).unwrap_err();
    assert_contains(&error, "--to");

    desktop.owner(&["grant", "execute", "--to", other_relay, "--for", "1s"]);
    wait_until("the grant to expire", || {
        try_a_command(&other_agent)["errorCode"] == "reason_required"
    });

    // Asking for a duration of zero is how the first relay gives its grant up.
    agent.call("shell_auto_approve", json!({ "duration_secs": 0 })).ok();
    try_a_command(agent).fails("reason_required");
}

#[test]
fn one_prompt_can_grant_a_folder_and_an_application() {
    let Rig { agent, desktop, .. } = &Rig::start();
    desktop.write("boards/a.brd", "board");
    desktop.write("boards/.env", "secret");
    let access = json!({
        "folders": ["~/boards"],
        "classes": ["app:kicad"],
        "for": "24h",
        "reason": "Review the board.",
    });

    let call = agent.begin("request_access", access.clone());
    let prompt = desktop.answer(&["approve"]);
    let reply = call.finish().ok();

    assert_eq!(prompt["grantFor"], "24h");
    let folder = desktop.path("boards");
    assert_eq!(reply.column("grants", "scope"), ["app:kicad", folder.to_str().unwrap()]);

    // Asking for what is already granted shows no second prompt.
    agent.call("request_access", access).ok();

    agent.call("pull_file", json!({ "path": "~/boards/a.brd" })).ok();
    let secret = agent.call("pull_file", json!({ "path": "~/boards/.env" }));
    secret.fails("reason_required");
}

#[test]
fn nobody_is_asked_about_input_on_a_desktop_without_a_screen() {
    let Rig { agent, desktop, .. } = &Rig::start();

    agent
        .call("desktop_click", json!({ "x": 1, "y": 1 }))
        .fails("no_display");
    agent.call("desktop_type", json!({ "text": "a" })).fails("no_display");
    agent.run(&["desktop_clipboard_get"]).fails("no_display");

    assert!(desktop.prompts().is_empty());
}

#[test]
fn the_shell_approval_flag_overrides_the_config_for_one_run_only() {
    let Rig { agent, desktop, .. } = &mut Rig::with(&["--shell-approval", "1h"], |_| {});
    try_a_command(agent).ok();

    let mut restart_with = |config_setting: bool, flags: &[&str]| {
        desktop.kill();
        desktop.configure("shell_auto_approve_permanent", json!(config_setting));
        desktop.start(flags);
        wait_until_reachable(agent);
    };
    let config_asks = false;
    let config_approves = true;
    let no_flags: &[&str] = &[];

    restart_with(config_asks, no_flags);
    assert_eq!(try_a_command(agent)["success"], false);

    restart_with(config_approves, no_flags);
    assert_eq!(try_a_command(agent)["success"], true);

    restart_with(config_approves, &["--shell-approval", "prompt"]);
    assert_eq!(try_a_command(agent)["success"], false);
}

#[test]
fn a_grant_leaves_no_unused_approval_behind() {
    let Rig { agent, desktop, .. } = &Rig::start();
    let ask_without_waiting = |line: &str| {
        let args = json!({ "command": line, "reason": "r", "waitSeconds": 0 });
        agent.call("shell_execute", args).fails("approval_pending")
    };

    // The owner approves a call whose caller has gone, and the agent then sends the same command.
    // That uses up the approval, so fetching the first call's result does not run it a second time.
    let pending = ask_without_waiting("echo ran >> runs");
    desktop.answer(&["approve", "--for", "1h"]);
    agent.shell("echo ran >> runs");
    agent
        .call("get_deferred_result", json!({ "callId": pending["callId"] }))
        .ok();
    assert_eq!(desktop.read("runs"), "ran\n");

    // A grant answers a prompt whose caller has gone, and then expires. That leaves no approval for
    // the call, which must ask again.
    desktop.owner(&["revoke"]);
    ask_without_waiting("touch late");
    desktop.owner(&["grant", "execute", "--for", "1s"]);
    wait_until("the grant to expire", || agent.run(&["permissions"])["grants"] == json!([]));
    let late = agent.call("shell_execute", json!({ "command": "touch late" }));
    late.fails("reason_required");
}
