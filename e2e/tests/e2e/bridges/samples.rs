//! The two sample bridges, `hello-python` and `hello-rust`, which authors of bridges start from.

use std::os::unix::fs::symlink;
use std::process::Command;

use adom_e2e::{Agent, Rig, bridge_folder, executable, http, names_in, read, stdout_of, write};
use serde_json::{Value, json};

#[test]
fn the_python_sample_works_as_it_is() {
    let rig = Rig::with(&["--virtual-display"], |desktop| {
        desktop.owner(&["grant", "all"]);
    });
    let agent = &rig.agent;

    agent
        .call("bridge_install", json!({ "path": bridge_folder("hello-python") }))
        .ok();

    let echoed = agent.call("hellopy_echo", json!({ "message": "é中" })).ok();
    assert_eq!(echoed["echoed"], "é中");
    let windows = agent.run(&["hellopy_windows"]).ok();
    assert_eq!(windows["count"], 0);
}

#[test]
fn a_rust_bridges_declarations_give_it_validation_permissions_and_undo() {
    let rig = Rig::granting("execute");
    package_and_install_the_rust_sample(&rig);

    its_verbs_are_listed_without_starting_it(&rig.agent);
    its_arguments_are_validated(&rig.agent);
    its_port_refuses_other_callers(&rig.agent);
    a_verb_that_times_out_is_cancelled(&rig.agent);

    rig.desktop.owner(&["grant", "app:hello-rust"]);
    its_paths_need_permission(&rig);
    its_output_reaches_both_machines_and_can_be_undone(&rig);
}

fn package_and_install_the_rust_sample(rig: &Rig) {
    let folder = rig.desktop.path("Downloads/hello");
    let mut package = Command::new(executable("hello-rust"));
    stdout_of(package.arg("--package").arg(&folder));

    let args = json!({ "path": folder, "timeoutSeconds": 80 });
    rig.agent.call("bridge_install", args).ok();
}

fn its_verbs_are_listed_without_starting_it(agent: &Agent) {
    let listed = agent.run(&["--target", "laptop", "commands"]);

    assert!(listed["commands"]["hello-rust"]["hellors_echo"].is_string());
    assert_eq!(rust_sample_process(agent)["instanceCount"], 0);
}

fn its_arguments_are_validated(agent: &Agent) {
    let misspelt = json!({ "mesage": "a" });
    agent
        .call("hellors_echo", misspelt)
        .fails("invalid_args")
        .error_contains("`message`");

    let echoed = agent.call("hellors_echo", json!({ "message": "a" })).ok();
    assert_eq!(echoed["echoed"], "a");
}

fn its_port_refuses_other_callers(agent: &Agent) {
    let port = rust_sample_process(agent)["runtimePort"].as_u64().unwrap() as u16;

    let no_headers = &[];
    let body = r#"{"command":"hellors_ping"}"#;
    let status = http(port, "/command", no_headers, Some(body)).status;

    assert_eq!(status, 401);
}

fn a_verb_that_times_out_is_cancelled(agent: &Agent) {
    // The verb would count for 60 seconds.
    let args = json!({ "to": 60, "timeoutSeconds": 0.3 });

    let timed_out = agent.call("hellors_count", args).fails("timed_out");

    // A verb that had been left running would have this field.
    assert_eq!(timed_out["stillRunning"], Value::Null);
}

fn its_paths_need_permission(rig: &Rig) {
    let Rig { agent, desktop, .. } = rig;
    let secret = desktop.write("secret.txt", "s");
    symlink(secret, desktop.path("Downloads/link")).unwrap();

    // Downloads is open to the agent, but the file that the link leads to is not.
    agent
        .call("hellors_shout", json!({ "path": "~/Downloads/link" }))
        .fails("reason_required");
    agent
        .call("hellors_shout", json!({ "path": "~/.adom/owner-token" }))
        .fails("human_only");
}

/// Uses `hellors_shout`, which writes a file's text in capitals.
fn its_output_reaches_both_machines_and_can_be_undone(rig: &Rig) {
    let Rig { agent, desktop, .. } = rig;
    desktop.write("Downloads/out.txt", "before");
    let input = write(agent.path("in.txt"), "quiet");

    let args =
        json!({ "agentFiles": [input], "outputPath": "~/Downloads/out.txt", "saveTo": "got" });
    agent.call("hellors_shout", args).ok();
    assert_eq!(read(agent.path("got/shout.txt")), "QUIET");
    assert_eq!(desktop.read("Downloads/out.txt"), "QUIET");

    // The undo brings back "before", which a second shout then reads.
    agent.call("file_undo", json!({ "path": "~/Downloads/out.txt" })).ok();
    let shouted = agent
        .call("hellors_shout", json!({ "path": "~/Downloads/out.txt" }))
        .ok();
    let outputs = shouted.column("files", "path");
    assert_eq!(read(&outputs[0]), "BEFORE");

    assert!(names_in(desktop.path(".adom/bridge-scratch")).is_empty());
}

/// Returns what the daemon knows of the Rust sample's process, such as its port.
fn rust_sample_process(agent: &Agent) -> Value {
    let info = agent.call("bridge_info", json!({ "name": "hello-rust" }));
    info["spawn"].clone()
}
