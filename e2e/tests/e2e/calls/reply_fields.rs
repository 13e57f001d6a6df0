//! Reply fields and help topics that scripts rely on.

use adom_e2e::{Rig, Seat, names_in, write_script};
use serde_json::json;

#[test]
fn help_knows_short_topics_and_commands_names_the_desktops_bridges() {
    let Rig { agent, .. } = &Rig::with_hello_rust();
    for (short, topic) in [("hd", "hydrogen"), ("pup", "browser"), ("bridge", "bridges")] {
        let whole = agent.run(&["help", topic]).ok();
        assert!(whole["commands"][topic].is_object());
        assert_eq!(agent.run(&["help", short]).ok()["commands"], whole["commands"]);
    }
    let installed = json!(agent.run(&["bridge_list"]).ok().column("bridges", "name"));
    assert_eq!(agent.run(&["commands"]).ok()["installed_bridges_on_target"], installed);
    assert_eq!(
        agent.run(&["--target", "laptop", "commands"]).ok()["installed_bridges_on_target"],
        installed
    );
    assert_eq!(
        agent.run(&["bridge_check_updates"]).ok().column("bridges", "source"),
        agent.run(&["bridge_list"]).column("bridges", "source")
    );
}

#[test]
fn commands_give_their_output_and_every_failure_gives_its_stage_and_a_hint() {
    let Rig { agent, .. } = &Rig::granting("execute");
    let ran = agent.call("shell_execute", json!({ "command": "echo hello; exit 3" }));
    assert_eq!(
        (&ran["output"], &ran["status"], &ran["errorCode"]),
        (&json!("hello\n"), &json!("ok"), &json!(null))
    );
    ran.says("exited with 3");

    for (verb, args, stage) in [
        ("run_script", json!({ "interpreter": "cmd", "script": "true" }), "args"),
        ("run_script", json!({ "scriptB64": "" }), "args"),
        ("run_script", json!({ "scriptB64": "!" }), "decode"),
        ("run_script", json!({ "scriptB64": "6Q==" }), "decode"),
        ("run_script", json!({ "script": "true", "cwd": "~/nowhere" }), "spawn"),
        ("run_script", json!({ "script": "sleep 300", "timeoutSeconds": 0.5 }), "timeout"),
        ("wsl_exec", json!({ "script": "true" }), "args"),
    ] {
        let failed = agent.call(verb, args);
        let fields = ["failedAt", "exitCode", "stdout", "stderr"].map(|name| &failed[name]);
        assert_eq!(json!(fields), json!([stage, -1, "", ""]));
        assert!(failed["_hint"].is_string(), "{failed:?}");
    }
}

#[test]
fn status_describes_the_applications_without_starting_their_bridges() {
    let Rig { agent, desktop, .. } = &Rig::start();
    let apps = || agent.run(&["status"]).ok()["desktop"]["apps"].clone();
    let before = names_in(desktop.path(""));
    assert_eq!(apps()["fusion360"]["addinInstalled"], false);
    assert_eq!(names_in(desktop.path("")), before);

    desktop.configure("kicad_cli", json!(write_script(desktop.path("kicad-cli"), "echo 9.9.9")));
    desktop.write(".config/Autodesk/Autodesk Fusion/API/AddIns/AdomBridge/AdomBridge.py", "");
    let found = apps();
    let kicad = ["installed", "version", "bridgeRunning"].map(|name| &found["kicad"][name]);
    assert_eq!(json!(kicad), json!([true, "9.9.9", false]));
    let fusion =
        ["running", "addinInstalled", "addinConnected"].map(|name| &found["fusion360"][name]);
    assert_eq!(json!(fusion), json!([false, true, false]));

    std::fs::remove_file(desktop.path("kicad-cli")).unwrap();
    assert_eq!(apps()["kicad"]["installed"], false);
}

#[test]
fn the_cursor_gives_the_window_that_shows_it() {
    let seat = Seat::quiet();
    let shown = seat
        .rig
        .agent
        .call("desktop_cursor", json!({ "x": 300, "y": 200 }))
        .ok();
    let geometry =
        seat.run("xdotool", &["getwindowgeometry", "--shell", &shown["hwnd"].to_string()]);
    let left: i32 = geometry
        .lines()
        .find_map(|line| line.strip_prefix("X="))
        .unwrap()
        .parse()
        .unwrap();
    assert!((280..=300).contains(&left), "{geometry}");
    assert_eq!(
        seat.rig
            .agent
            .call("desktop_cursor", json!({ "action": "hide" }))
            .ok()["hwnd"],
        json!(null)
    );
}
