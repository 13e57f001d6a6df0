//! Reply fields that scripts rely on.

use adom_e2e::{Agent, Rig, names_in, write_script};
use serde_json::{Value, json};

/// The file whose presence shows that the add-in for Fusion is installed.
const FUSION_ADD_IN: &str = ".config/Autodesk/Autodesk Fusion/API/AddIns/AdomBridge/AdomBridge.py";

/// Returns what `status` says about the applications on the desktop.
fn application_status(agent: &Agent) -> Value {
    let status = agent.run(&["status"]).ok();
    status["desktop"]["apps"].clone()
}

#[test]
fn commands_and_the_update_check_list_the_installed_bridges() {
    let Rig { agent, .. } = &Rig::with_hello_rust();
    let installed = agent.run(&["bridge_list"]).ok();
    let names = json!(installed.column("bridges", "name"));

    let commands = agent.run(&["commands"]).ok();
    let commands_of_target = agent.run(&["--target", "laptop", "commands"]).ok();
    let updates = agent.run(&["bridge_check_updates"]).ok();

    assert_eq!(commands["installed_bridges_on_target"], names);
    assert_eq!(commands_of_target["installed_bridges_on_target"], names);
    assert_eq!(updates.column("bridges", "source"), installed.column("bridges", "source"));
}

#[test]
fn a_command_that_exits_with_an_error_gives_its_output_and_no_error_code() {
    let Rig { agent, .. } = &Rig::granting("execute");

    let reply = agent.call("shell_execute", json!({ "command": "echo hello; exit 3" }));

    assert_eq!(reply["output"], "hello\n");
    assert_eq!(reply["status"], "ok");
    assert_eq!(reply["errorCode"], Value::Null);
    reply.error_contains("exited with 3");
}

#[test]
fn a_script_that_does_not_run_to_its_end_gives_the_stage_that_failed_and_a_hint() {
    let Rig { agent, .. } = &Rig::granting("execute");
    let assert_fails_at = |stage: &str, verb: &str, args: Value| {
        let reply = agent.call(verb, args);
        assert_eq!(reply["failedAt"], stage, "{reply:?}");
        assert_eq!(reply["exitCode"], -1, "{reply:?}");
        assert_eq!(reply["stdout"], "", "{reply:?}");
        assert_eq!(reply["stderr"], "", "{reply:?}");
        assert!(reply["_hint"].is_string(), "{reply:?}");
    };

    // Linux has neither the `cmd` interpreter nor WSL.
    assert_fails_at("args", "run_script", json!({ "interpreter": "cmd", "script": "true" }));
    assert_fails_at("args", "wsl_exec", json!({ "script": "true" }));

    let empty_script = json!({ "scriptB64": "" });
    assert_fails_at("args", "run_script", empty_script);

    let not_base64 = "!";
    let base64_of_invalid_utf8 = "6Q==";
    assert_fails_at("decode", "run_script", json!({ "scriptB64": not_base64 }));
    assert_fails_at("decode", "run_script", json!({ "scriptB64": base64_of_invalid_utf8 }));

    assert_fails_at("spawn", "run_script", json!({ "script": "true", "cwd": "~/nowhere" }));

    let too_slow = json!({ "script": "sleep 300", "timeoutSeconds": 0.5 });
    assert_fails_at("timeout", "run_script", too_slow);
}

#[test]
fn status_describes_the_applications_without_starting_their_bridges() {
    let Rig { agent, desktop, .. } = &Rig::start();
    let home_before = names_in(desktop.path(""));

    let apps = application_status(agent);
    assert_eq!(apps["fusion360"]["addinInstalled"], false);
    assert_eq!(names_in(desktop.path("")), home_before);

    let fake_kicad = write_script(desktop.path("kicad-cli"), "echo 9.9.9");
    desktop.configure("kicad_cli", json!(fake_kicad));
    desktop.write(FUSION_ADD_IN, "");
    let apps = application_status(agent);
    assert_eq!(apps["kicad"]["installed"], true);
    assert_eq!(apps["kicad"]["version"], "9.9.9");
    assert_eq!(apps["kicad"]["bridgeRunning"], false);
    assert_eq!(apps["fusion360"]["running"], false);
    assert_eq!(apps["fusion360"]["addinInstalled"], true);
    assert_eq!(apps["fusion360"]["addinConnected"], false);

    std::fs::remove_file(fake_kicad).unwrap();
    let apps = application_status(agent);
    assert_eq!(apps["kicad"]["installed"], false);
}
