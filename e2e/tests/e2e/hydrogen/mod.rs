//! The Hydrogen bridge, against stand-ins for an application that is not public.

mod building;

use adom_e2e::{Picture, Rig, Site, free_port, wait_for};
use serde_json::json;

#[test]
fn the_control_api_is_reached_at_its_present_port_and_never_where_it_destroys() {
    let Rig { agent, desktop, .. } = &Rig::granting("app:hydrogen");
    desktop.point_hydrogen_at(free_port());
    agent
        .call("hd_api", json!({ "path": "/health" }))
        .fails("hd_not_running")
        .says("HD not reachable on :");
    assert_eq!(agent.run(&["hd_status"]).ok()["running"], false);
    agent.run(&["hd_log"]).fails("not_found");
    desktop.write(".config/adom-hydrogen/logs/App.LOG", "\u{feff}one\r\ntwo é\r\nthree\r\n");
    assert_eq!(agent.call("hd_log", json!({ "tail": 2 })).ok()["lines"], json!(["two é", "three"]));

    let hydrogen = Site::hydrogen();
    desktop.point_hydrogen_at(hydrogen.port);
    let status = agent.run(&["hd_status"]).ok();
    assert_eq!(
        (&status["running"], &status["buildinfo"]["build_sha"]),
        (&json!(true), &json!("4f2a9c1"))
    );
    assert_eq!(agent.run(&["hd_browser_profiles"]).ok()["body"]["path"], "/browser-profiles");
    let missing = agent.call("hd_api", json!({ "path": "/missing" }));
    assert_eq!((&missing["success"], &missing["httpStatus"]), (&json!(false), &json!(404)));
    assert_eq!(agent.call("hd_api", json!({ "path": "/moved" }))["httpStatus"], 307);
    agent
        .call("hd_api", json!({ "path": "@localhost/" }))
        .fails("invalid_args");

    let step = json!({ "method": "POST", "path": "/setup/run-step", "body": { "id": "\"é\"" }, "reason": "Set it up." });
    let posting = agent.begin("hd_api", step);
    assert!(
        desktop.answer(&["approve"])["detail"]
            .as_str()
            .unwrap()
            .contains("/setup/run-step")
    );
    assert_eq!(posting.finish().ok()["body"]["body"]["id"], "\"é\"");

    desktop.owner(&["grant", "execute"]);
    for path in ["/workspace/reset", "//Workspace/./x/../%2572eset/?a=1"] {
        let refused = agent
            .call("hd_api", json!({ "method": "POST", "path": path }))
            .fails("not_allowed_in_public");
        assert_eq!(refused["denylist_match"], "/workspace/reset");
    }
    assert!(!hydrogen.log().contains("eset"), "{}", hydrogen.log());
    for (verb, path, args) in [
        (
            "hd_open_url",
            "/open-in-profile",
            json!({ "url": "https://example.com", "profileDir": "Default" }),
        ),
        ("hd_iframe_eval", "/iframe-eval", json!({ "js": "1", "contextIndex": 2 })),
        ("hd_reload_vscode", "/reload-vscode", json!({})),
        ("hd_container_exec", "/container-exec", json!({ "command": "echo 'a'" })),
    ] {
        assert_eq!(
            agent.call(verb, args.clone()).ok()["body"],
            json!({ "method": "POST", "path": path, "body": args })
        );
    }
}

#[test]
fn a_named_region_is_cut_from_the_window_by_the_pages_own_measure() {
    let (rig, hydrogen) = (Rig::with_screen("1280x900"), Site::hydrogen());
    let Rig { agent, desktop, .. } = &rig;
    desktop.point_hydrogen_at(hydrogen.port);
    agent.run(&["hd_screenshot"]).fails("window_not_found");
    let flags = "--no-sandbox --test-type --disable-gpu --no-first-run --disable-background-networking --disable-component-update \
                 --class=adom-hydrogen --force-device-scale-factor=2 --window-size=500,350";
    let view = rig.open(
        "Hydrogen",
        &format!("chromium {flags} --user-data-dir=view --app={}", hydrogen.url("")),
    );
    assert_eq!(
        agent.call("hd_eval", json!({ "js": "document.title" })).ok()["body"]["result"],
        "Hydrogen"
    );

    let shot = |region: &str| agent.call("hd_shot", json!({ "region": region }));
    let panel = wait_for("the panel, and nothing else", || {
        let panel = shot("setup-panel").ok();
        let picture = Picture::open(&panel.text("localSafePath"));
        (picture.size == [400, 240] && [picture.at(2, 2), picture.at(397, 237)] == [[255, 0, 0]; 2])
            .then_some(panel)
    });
    assert_eq!(
        (&panel["regionFound"], &panel["runningBuildSha"]),
        (&json!(true), &json!("4f2a9c1"))
    );
    let pulled = agent
        .call("pull_file", json!({ "path": panel["safePath"], "saveTo": "shots" }))
        .ok();
    assert_eq!(Picture::open(&pulled.column("files", "path")[0]).size, [400, 240]);
    assert_eq!(shot("titlebar").ok()["fullSize"][1], 80);
    let absent = shot("wiki").ok();
    assert_eq!(
        (&absent["regionFound"], &absent["fullSize"]),
        (&json!(false), &absent["windowOuter"])
    );
    desktop.configure("hd_regions", json!({ "wiki": "div[class=\"setup-panel\"]" }));
    assert_eq!(shot("wiki").ok()["clipRect"], panel["clipRect"]);
    assert_eq!(shot("nowhere").fails("invalid_args")["knownRegions"][0], "full");
    assert_eq!(agent.run(&["hd_screenshot"]).ok()["hwnd"], view.hwnd);
}
