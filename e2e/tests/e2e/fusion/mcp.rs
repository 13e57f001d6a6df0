use adom_e2e::Picture;

use super::*;

fn script(text: &str) -> Value {
    json!({ "tool": "fusion_mcp_execute", "arguments": { "featureType": "script", "object": { "script": text } } })
}

#[test]
fn tools_resources_and_pictures_come_through_and_a_script_needs_execute() {
    let rig = rig(&[], |_| {});
    for form in ["json", "stream"] {
        let server = mcp_server(0, &[form]);
        rig.desktop.configure("fusion_mcp_port", server.port.into());
        assert_eq!(
            fusion(&rig, "mcp_tools", json!({})).ok().column("tools", "name"),
            ["fusion_mcp_read", "fusion_mcp_execute"]
        );
        let uri = fusion(&rig, "mcp_resources", json!({}))
            .ok()
            .column("resources", "uri")
            .remove(0);
        assert_eq!(
            fusion(&rig, "mcp_resources", json!({ "uri": uri }))
                .ok()
                .column("contents", "text"),
            ["Board"]
        );
        let ask = |query: &str| {
            fusion(
                &rig,
                "mcp_call",
                json!({ "tool": "fusion_mcp_read", "arguments": { "queryType": query } }),
            )
            .ok()
        };
        assert_eq!(ask("projects")["result"]["projects"][0]["name"], "Main");
        assert!(
            Picture::open(ask("screenshot")["screenshots"][0]["localSafePath"].as_str().unwrap())
                .size[0]
                > 100
        );
        fusion(&rig, "mcp_call", script("print(1)")).fails("reason_required");
        fusion(&rig, "mcp_call", json!({ "tool": "fusion_mcp_new" })).fails("reason_required");
        assert!(!server.log().contains("RAN"));
    }
    let stranger = mcp_server(0, &["json", "Notes"]);
    rig.desktop.configure("fusion_mcp_port", stranger.port.into());
    fusion(&rig, "mcp_tools", json!({}))
        .fails("fusion_mcp_unavailable")
        .says("not Fusion");
}

#[test]
fn a_dropped_session_is_renewed_but_a_script_that_may_have_run_is_not_repeated() {
    let (rig, first) = (rig(&[], |_| {}), mcp_server(0, &["stream"]));
    let port = first.port;
    rig.desktop.configure("fusion_mcp_port", port.into());
    rig.desktop.owner(&["grant", "execute"]);
    fusion(&rig, "mcp_call", script("raise"))
        .fails("fusion_mcp_error")
        .says("ran raise");
    drop(first);
    let second = mcp_server(port, &["stream"]);
    assert_eq!(fusion(&rig, "mcp_call", script("once")).ok()["result"]["message"], "ran once");
    fusion(&rig, "mcp_call", script("crash")).fails("outcome_unknown");
    assert_eq!(
        Vec::from_iter(second.log().lines().filter(|line| line.starts_with("RAN"))),
        ["RAN once", "RAN crash"]
    );
    fusion(&rig, "mcp_tools", json!({})).fails("fusion_mcp_unavailable");
}
