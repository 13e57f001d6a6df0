//! The MCP server's tools and their results, as the official Python client receives them.

use std::fs;

use adom_e2e::{Agent, McpClient, Rig};
use base64::Engine;
use base64::engine::general_purpose::STANDARD as BASE64;
use serde_json::{Value, json};

/// Returns the names of the tools in a result of `tools/list`.
fn tool_names(listing: &Value) -> Vec<&str> {
    let tools = listing["tools"].as_array().unwrap();
    tools.iter().map(|tool| tool["name"].as_str().unwrap()).collect()
}

#[test]
fn the_tools_are_listed_and_any_verb_is_found_with_no_desktop() {
    let agent = Agent::without_relay();
    // "auto" is the newest protocol that both sides share, and "legacy" begins with a handshake.
    let default_client = McpClient::start(&agent, "auto", &[]);
    let client_with_topics = McpClient::start(&agent, "legacy", &["--topics", "ui,shell"]);

    // The default list is short, since a model reads it in every conversation.
    let default_listing = default_client.list_tools();
    let listing_bytes = default_listing.to_string().len();
    assert!(tool_names(&default_listing).len() <= 16);
    assert!(listing_bytes <= 12_000, "{listing_bytes}");
    assert!(!tool_names(&default_listing).contains(&"desktop_menu"));
    assert!(tool_names(&client_with_topics.list_tools()).contains(&"desktop_menu"));

    let by_keywords = default_client
        .call("find_verb", json!({ "query": "clipboard text" }))
        .ok();
    assert!(by_keywords["matches"]["desktop_clipboard_get"].is_string());
    let by_name = client_with_topics
        .call("find_verb", json!({ "query": "desktop_menu" }))
        .ok();
    assert!(by_name["args"]["path"].is_string());

    failed_calls_are_tool_errors_with_codes(&default_client);

    // A verb that is not listed as a tool is refused, and the refusal says how to call it.
    let unlisted = default_client.call("desktop_menu", json!({}));
    let refusal = unlisted.raw["refused"].as_str().unwrap();
    assert!(refusal.contains("call_verb"));
}

fn failed_calls_are_tool_errors_with_codes(client: &McpClient) {
    assert_tool_fails(client, "desktop_list_windows", json!({}), "relay_unreachable");

    let cli_only_verb = json!({ "verb": "watch", "args": { "command": "ping" } });
    assert_tool_fails(client, "call_verb", cli_only_verb, "cli_required");

    let no_verb = json!({ "args": [] });
    assert_tool_fails(client, "call_verb", no_verb, "invalid_args");

    let negative_wait = json!({ "path": "a", "waitSeconds": -1 });
    assert_tool_fails(client, "read_file", negative_wait, "invalid_args");

    let numeric_target = json!({ "path": "a", "target": 1 });
    assert_tool_fails(client, "read_file", numeric_target, "invalid_args");
}

/// Calls a tool, and checks that its result is flagged as an error and has the error code `code`.
#[track_caller]
fn assert_tool_fails(client: &McpClient, tool: &str, args: Value, code: &str) {
    let result = client.call(tool, args);
    assert_eq!(result.raw["isError"], true);
    assert_eq!(result.reply["errorCode"], code);
}

#[test]
fn an_unknown_topic_stops_the_server_and_the_known_ones_are_named() {
    let agent = Agent::without_relay();

    let output = agent.cli(&["mcp", "--topics", "iu"]).output().unwrap();

    assert!(!output.status.success());
    assert!(output.stdout.is_empty());
    let known_topic = "shell";
    assert!(String::from_utf8(output.stderr).unwrap().contains(known_topic));
}

#[test]
fn a_screenshot_comes_as_its_safe_copy() {
    // This screen is too large for a model, so the "safe" copy of a screenshot is a smaller image.
    let rig = Rig::with_screen("1920x1080");
    let client = McpClient::start(&rig.agent, "auto", &["--target", "nobody"]);

    // The server's own target applies unless a call names another.
    let untargeted = client.call("desktop_screenshot_screen", json!({}));
    assert_eq!(untargeted.reply["errorCode"], "target_not_found");

    let result = client.call("desktop_screenshot_screen", json!({ "target": "laptop" }));
    let inline_png = BASE64.decode(result.images()[0]).unwrap();
    let reply = result.ok();
    assert_ne!(reply["localSafePath"], reply["localFullPath"]);
    let safe_png = fs::read(reply["localSafePath"].as_str().unwrap()).unwrap();
    assert!(inline_png == safe_png, "the inline image is not the safe copy");

    let step = json!({ "verb": "desktop_screenshot_screen" });
    let batch = json!({ "verb": "batch", "args": { "calls": [step, step] }, "target": "laptop" });
    assert_eq!(client.call("call_verb", batch).images().len(), 2);
}
