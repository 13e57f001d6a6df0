//! MCP calls that take a while: prompts, progress, deferred results and cancelling.

use adom_e2e::{Desktop, McpClient, Rig, ToolResult, is_alive, read, wait_for, wait_until};
use serde_json::{Value, json};

use crate::support::{UNTIL_GO, command, pid_in};

/// Asks once for the result of a call that was unfinished when its tool returned.
fn ask_for_result(client: &McpClient, call_id: &Value) -> ToolResult {
    client.call("get_deferred_result", json!({ "callId": call_id }))
}

/// Asks for the result of an unfinished call until there is one, which must be a success.
fn wait_for_result(client: &McpClient, call_id: &Value) -> Value {
    let result = wait_for("the call to end", || {
        let result = ask_for_result(client, call_id);
        let is_unfinished = result.reply["status"] == "timeout";
        if is_unfinished { None } else { Some(result) }
    });
    result.ok()
}

#[test]
fn a_command_runs_across_an_approval_in_the_clients_name() {
    let Rig { agent, desktop, .. } = &Rig::start();
    // "auto" is the newest protocol that both sides share, and "legacy" begins with a handshake.
    for protocol_mode in ["auto", "legacy"] {
        let client = McpClient::start(agent, protocol_mode, &[]);

        let call = client.begin("shell_execute", command("echo é"));
        wait_until("a progress notification about the prompt", || {
            let notifications = json!(client.progress(call));
            notifications.to_string().contains("Waiting for the owner")
        });
        let prompt = desktop.answer(&["approve"]);

        // This is the name that the test's MCP client gives itself.
        assert!(prompt["caller"].to_string().contains("python-client"));
        assert_eq!(client.finish(call).ok()["stdout"], "é\n");
    }
}

#[test]
fn a_call_that_outlasts_the_wait_is_collected_and_runs_once() {
    let Rig { agent, desktop, .. } = &Rig::start();
    let client = McpClient::start(agent, "auto", &["--wait-seconds", "1"]);
    let line = format!("echo ran >> ~/runs; {UNTIL_GO}; echo done");

    // The wait ends while the prompt is open, which is not an error.
    let pending = client.call("shell_execute", command(&line));
    let call_id = &pending.reply["callId"];
    assert_eq!(pending.reply["errorCode"], "approval_pending");
    assert_eq!(pending.raw["isError"], false);

    desktop.answer(&["approve"]);
    assert_eq!(desktop.read("runs"), "", "an approval with nobody waiting runs nothing");

    // Asking for the result starts the command, which outlasts this wait too.
    let running = ask_for_result(&client, call_id).reply;
    assert_eq!(running["stillRunning"], true);
    assert_eq!(running["callId"], *call_id);

    // The command goes on once this file exists.
    desktop.write("go", "");
    assert_eq!(wait_for_result(&client, call_id)["stdout"], "done\n");
    assert_eq!(desktop.read("runs"), "ran\n");
}

#[test]
fn a_transfer_that_outlasts_the_wait_is_collected_or_cancelled() {
    let Rig { agent, desktop, .. } = &Rig::start();
    let client = McpClient::start(agent, "auto", &["--wait-seconds", "1"]);

    // The first transfer is approved and collected.
    let call_id = start_pull_that_prompts(&client, desktop, "a.txt");
    wait_until("a result that mentions the prompt", || {
        let result = ask_for_result(&client, &call_id);
        result.reply["errorCode"] == "approval_pending"
    });
    desktop.answer(&["approve"]);
    let pulled = wait_for_result(&client, &call_id);
    let local_path = pulled["files"][0]["path"].as_str().unwrap();
    assert_eq!(read(local_path), "a.txt");

    // The second is cancelled by its id.
    let call_id = start_pull_that_prompts(&client, desktop, "b.txt");
    let cancel = json!({ "verb": "call_cancel", "args": { "callId": call_id } });
    assert_eq!(client.call("call_verb", cancel).ok()["cancelled"], true);
    assert!(desktop.prompts().is_empty());

    // The third ends with the client's session.
    start_pull_that_prompts(&client, desktop, "c.txt");
    client.close();
    wait_until("the prompt to go with the client", || desktop.prompts().is_empty());
}

/// Makes an unshared file that holds its own name, asks to pull it, and waits for the prompt.
/// Returns the id of the unfinished call.
fn start_pull_that_prompts(client: &McpClient, desktop: &Desktop, name: &str) -> Value {
    let file = desktop.write(name, name);
    let args = json!({ "filePaths": [file], "saveTo": "got", "reason": "A test." });
    let unfinished = client.call("pull_file", args);
    wait_until("the prompt", || !desktop.prompts().is_empty());
    unfinished.reply["callId"].clone()
}

#[test]
fn a_bridges_progress_is_reported_and_cancelling_stops_a_command() {
    let Rig { agent, desktop, .. } = &Rig::with_hello_rust();
    let client = McpClient::start(agent, "auto", &[]);

    a_bridges_progress_arrives_in_order(&client);
    cancelling_stops_the_command_and_keeps_the_session(&client, desktop);
}

fn a_bridges_progress_arrives_in_order(client: &McpClient) {
    let count_to_three = json!({ "verb": "hellors_count", "args": { "to": 3 } });

    let call = client.begin("call_verb", count_to_three);

    assert_eq!(client.finish(call).ok()["progress"], 3);
    let notifications = client.progress(call);
    assert!(notifications.len() >= 2, "{notifications:?}");
    for notification in &notifications {
        assert_eq!(notification["total"], 3.0, "{notifications:?}");
    }
    let steps = notifications
        .iter()
        .map(|notification| notification["progress"].as_f64());
    assert!(steps.is_sorted_by(|earlier, later| earlier < later));
}

fn cancelling_stops_the_command_and_keeps_the_session(client: &McpClient, desktop: &Desktop) {
    let line = format!("echo $$ > ~/pid; {UNTIL_GO}");
    let call = client.begin("shell_execute", json!({ "command": line, "timeoutSeconds": 600 }));
    let pid = pid_in(desktop, "pid");

    client.cancel(call);

    wait_until("the command to end", || !is_alive(pid));
    let next_reply = client.call("shell_execute", command("echo on")).ok();
    assert_eq!(next_reply["stdout"], "on\n");
}
