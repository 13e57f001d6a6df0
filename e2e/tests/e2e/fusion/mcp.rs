//! The verbs that forward to the MCP server inside Fusion.
//!
//! They run on a stand-in that is made with the official SDK. It logs "RAN" and the script's text
//! for each script that it is asked to run.

use adom_e2e::{Agent, Picture, Reply, Site};
use serde_json::json;

use super::support::{ResponseFormat, start_mcp_server, start_mcp_server_named, start_rig};

/// The port number that asks the system for a free port.
const ANY_PORT: u16 = 0;

#[test]
fn tools_resources_and_pictures_come_through_and_a_script_needs_permission() {
    let rig = start_rig();

    for format in [ResponseFormat::Json, ResponseFormat::EventStream] {
        let server = start_mcp_server(ANY_PORT, format);
        rig.desktop.configure("fusion_mcp_port", server.port.into());

        tools_and_resources_are_listed(&rig.agent);
        the_reading_tool_returns_data_and_pictures(&rig.agent);
        any_other_tool_needs_permission(&rig.agent, &server);
    }

    // A server that introduces itself by another name is not taken for Fusion's.
    let other_server = start_mcp_server_named("Notes", ANY_PORT, ResponseFormat::Json);
    rig.desktop.configure("fusion_mcp_port", other_server.port.into());
    let refused = rig.agent.call("fusion_mcp_tools", json!({}));
    refused.fails("fusion_mcp_unavailable").error_contains("not Fusion");
}

fn tools_and_resources_are_listed(agent: &Agent) {
    let tools = agent.call("fusion_mcp_tools", json!({})).ok();
    assert_eq!(tools.column("tools", "name"), ["fusion_mcp_read", "fusion_mcp_execute"]);

    let resources = agent.call("fusion_mcp_resources", json!({})).ok();
    let uris = resources.column("resources", "uri");
    let resource = agent.call("fusion_mcp_resources", json!({ "uri": uris[0] })).ok();
    assert_eq!(resource.column("contents", "text"), ["Board"]);
}

fn the_reading_tool_returns_data_and_pictures(agent: &Agent) {
    let query = |query_type: &str| {
        let call = json!({ "tool": "fusion_mcp_read", "arguments": { "queryType": query_type } });
        agent.call("fusion_mcp_call", call).ok()
    };

    let projects = query("projects");
    assert_eq!(projects["result"]["projects"][0]["name"], "Main");

    let picture_paths = query("screenshot").column("screenshots", "localSafePath");
    let [width, _] = Picture::open(&picture_paths[0]).size;
    assert!(width > 100);
}

fn any_other_tool_needs_permission(agent: &Agent, server: &Site) {
    run_script(agent, "print(1)").fails("reason_required");
    agent
        .call("fusion_mcp_call", json!({ "tool": "fusion_mcp_new" }))
        .fails("reason_required");

    assert!(!server.log().contains("RAN"));
}

#[test]
fn a_dropped_session_is_renewed_but_a_script_that_may_have_run_is_not_repeated() {
    let rig = start_rig();
    let agent = &rig.agent;
    let first_server = start_mcp_server(ANY_PORT, ResponseFormat::EventStream);
    let port = first_server.port;
    rig.desktop.configure("fusion_mcp_port", port.into());
    rig.desktop.owner(&["grant", "execute"]);

    // This script makes the server answer with an error.
    run_script(agent, "raise")
        .fails("fusion_mcp_error")
        .error_contains("ran raise");

    // A restarted server does not know the bridge's session.
    drop(first_server);
    let second_server = start_mcp_server(port, ResponseFormat::EventStream);
    let ran = run_script(agent, "once").ok();
    assert_eq!(ran["result"]["message"], "ran once");

    // This script makes the server exit before it answers.
    run_script(agent, "crash").fails("outcome_unknown");

    let log = second_server.log();
    let scripts_run: Vec<_> = log.lines().filter(|line| line.starts_with("RAN")).collect();
    assert_eq!(scripts_run, ["RAN once", "RAN crash"]);
    agent
        .call("fusion_mcp_tools", json!({}))
        .fails("fusion_mcp_unavailable");
}

#[track_caller]
fn run_script(agent: &Agent, script: &str) -> Reply {
    let call = json!({
        "tool": "fusion_mcp_execute",
        "arguments": { "featureType": "script", "object": { "script": script } },
    });
    agent.call("fusion_mcp_call", call)
}
