//! The MCP server, as the official Python client finds it.

use adom_e2e::{Agent, McpClient, Rig, is_alive, read, wait_for, wait_until};
use base64::Engine;
use serde_json::{Value, json};

use crate::support::{UNTIL_GO, command, pid_in};

fn names(listed: &Value) -> Vec<&str> {
    listed["tools"]
        .as_array()
        .unwrap()
        .iter()
        .map(|tool| tool["name"].as_str().unwrap())
        .collect()
}

/// Asks again for as long as the call goes on.
fn collect(client: &McpClient, unfinished: &Value) -> Value {
    let ask = || client.call("get_deferred_result", json!({ "callId": unfinished["callId"] }));
    wait_for("the call to end", || Some(ask()).filter(|result| result.reply["status"] != "timeout"))
        .ok()
}

#[test]
fn the_tools_are_listed_and_any_verb_is_found_with_no_desktop() {
    let agent = Agent::idle();
    let (plain, wide) = (
        McpClient::start(&agent, "auto", &[]),
        McpClient::start(&agent, "legacy", &["--topics", "ui,shell"]),
    );
    let listed = plain.listed();
    assert!(
        names(&listed).len() <= 16 && listed.to_string().len() <= 12_000,
        "{}",
        listed.to_string().len()
    );
    assert!(
        !names(&listed).contains(&"desktop_menu")
            && names(&wide.listed()).contains(&"desktop_menu")
    );

    assert!(plain.call("find_verb", json!({ "query": "clipboard text" })).ok()["matches"]["desktop_clipboard_get"].is_string());
    assert!(
        wide.call("find_verb", json!({ "query": "desktop_menu" })).ok()["args"]["path"].is_string()
    );
    for (tool, args, code) in [
        ("desktop_list_windows", json!({}), "relay_unreachable"),
        ("call_verb", json!({ "verb": "watch", "args": { "command": "ping" } }), "cli_required"),
        ("call_verb", json!({ "args": [] }), "invalid_args"),
        ("read_file", json!({ "path": "a", "waitSeconds": -1 }), "invalid_args"),
        ("read_file", json!({ "path": "a", "target": 1 }), "invalid_args"),
    ] {
        let result = plain.call(tool, args);
        assert_eq!(
            (&result.raw["isError"], &result.reply["errorCode"]),
            (&json!(true), &json!(code))
        );
    }
    assert!(
        plain.call("desktop_menu", json!({})).raw["refused"]
            .as_str()
            .unwrap()
            .contains("call_verb")
    );

    let refused = agent.cli(&["mcp", "--topics", "iu"]).output().unwrap();
    assert!(!refused.status.success() && refused.stdout.is_empty());
    assert!(String::from_utf8(refused.stderr).unwrap().contains("shell"));
}

#[test]
fn a_screenshot_comes_as_its_safe_copy() {
    let rig = Rig::with_screen("1920x1080");
    let client = McpClient::start(&rig.agent, "auto", &["--target", "nobody"]);
    assert_eq!(
        client.call("desktop_screenshot_screen", json!({})).reply["errorCode"],
        "target_not_found"
    );

    let shot = client.call("desktop_screenshot_screen", json!({ "target": "laptop" }));
    let png = base64::engine::general_purpose::STANDARD
        .decode(shot.images()[0])
        .unwrap();
    let reply = shot.ok();
    assert_ne!(reply["localSafePath"], reply["localFullPath"]);
    assert!(png == std::fs::read(reply["localSafePath"].as_str().unwrap()).unwrap());

    let step = json!({ "verb": "desktop_screenshot_screen" });
    let batch = json!({ "verb": "batch", "args": { "calls": [step, step] }, "target": "laptop" });
    assert_eq!(client.call("call_verb", batch).images().len(), 2);
}

#[test]
fn a_command_runs_across_an_approval_in_the_clients_name() {
    let Rig { agent, desktop, .. } = &Rig::start();
    for mode in ["auto", "legacy"] {
        let client = McpClient::start(agent, mode, &[]);
        let call = client.begin("shell_execute", command("echo é"));
        wait_until("word of the prompt", || {
            json!(client.progress(call))
                .to_string()
                .contains("Waiting for the owner")
        });
        assert!(
            desktop.answer(&["approve"])["caller"]
                .to_string()
                .contains("python-client")
        );
        assert_eq!(client.finish(call).ok()["stdout"], "é\n");
    }
}

#[test]
fn a_call_that_outlasts_the_wait_is_collected_and_runs_once() {
    let Rig { agent, desktop, .. } = &Rig::start();
    let client = McpClient::start(agent, "auto", &["--wait-seconds", "1"]);
    let pending = client
        .call("shell_execute", command(&format!("echo ran >> ~/runs; {UNTIL_GO}; echo done")));
    assert_eq!(
        (&pending.reply["errorCode"], &pending.raw["isError"]),
        (&json!("approval_pending"), &json!(false))
    );
    desktop.answer(&["approve"]);
    assert_eq!(desktop.read("runs"), "", "a yes with nobody waiting runs nothing");

    let running = client
        .call("get_deferred_result", json!({ "callId": pending.reply["callId"] }))
        .reply;
    assert_eq!(
        (&running["stillRunning"], &running["callId"]),
        (&json!(true), &pending.reply["callId"])
    );
    desktop.write("go", "");
    assert_eq!(collect(&client, &running)["stdout"], "done\n");
    assert_eq!(desktop.read("runs"), "ran\n");
}

#[test]
fn a_transfer_that_outlasts_the_wait_is_collected_or_cancelled() {
    let Rig { agent, desktop, .. } = &Rig::start();
    let client = McpClient::start(agent, "auto", &["--wait-seconds", "1"]);
    let pull = |name| {
        let args = json!({ "filePaths": [desktop.write(name, name)], "saveTo": "got", "reason": "A test." });
        let unfinished = client.call("pull_file", args).reply;
        wait_until("the prompt", || !desktop.prompts().is_empty());
        unfinished
    };
    let unfinished = pull("a.txt");
    wait_until("word of the prompt", || {
        client
            .call("get_deferred_result", json!({ "callId": unfinished["callId"] }))
            .reply["errorCode"]
            == "approval_pending"
    });
    desktop.answer(&["approve"]);
    assert_eq!(read(collect(&client, &unfinished)["files"][0]["path"].as_str().unwrap()), "a.txt");

    let cancel = json!({ "verb": "call_cancel", "args": { "callId": pull("b.txt")["callId"] } });
    assert_eq!(client.call("call_verb", cancel).ok()["cancelled"], true);
    assert!(desktop.prompts().is_empty());

    pull("c.txt");
    client.close();
    wait_until("the prompt to go with the client", || desktop.prompts().is_empty());
}

#[test]
fn a_bridges_progress_is_reported_and_cancelling_stops_a_command() {
    let Rig { agent, desktop, .. } = &Rig::with_hello_rust();
    let client = McpClient::start(agent, "auto", &[]);
    let counting =
        client.begin("call_verb", json!({ "verb": "hellors_count", "args": { "to": 3 } }));
    assert_eq!(client.finish(counting).ok()["progress"], 3);
    let progress = client.progress(counting);
    assert!(
        progress.len() >= 2 && progress.iter().all(|notice| notice["total"] == 3.0),
        "{progress:?}"
    );
    assert!(progress.is_sorted_by(|a, b| a["progress"].as_f64() < b["progress"].as_f64()));

    let call = client.begin(
        "shell_execute",
        json!({ "command": format!("echo $$ > ~/pid; {UNTIL_GO}"), "timeoutSeconds": 600 }),
    );
    let pid = pid_in(desktop, "pid");
    client.cancel(call);
    wait_until("the command to end", || !is_alive(pid));
    assert_eq!(client.call("shell_execute", command("echo on")).ok()["stdout"], "on\n");
}
