//! What the owner is asked about a command, and what each answer gives.

use adom_e2e::{PendingCall, Reply, write_script};
use serde_json::{Value, json};

use super::project::{FOLDER, Project};

/// This writes one file in the folder and one outside it.
const WRITE_BOTH: &str = "touch ~/firmware/inside ~/outside";

fn ungranted() -> Project {
    Project::without_grant("git init -q; mkdir src ~/other ~/.config", |_desktop| {})
}

fn begin(project: &Project, cwd: &str) -> PendingCall {
    let args = json!({ "command": WRITE_BOTH, "cwd": cwd, "reason": "Build it." });
    project.rig.agent.begin("shell_execute", args)
}

/// Calls with no reason, so that a call which has to ask fails and lists its needs.
fn try_in(project: &Project, cwd: &str) -> Reply {
    project
        .rig
        .agent
        .call("shell_execute", json!({ "command": "true", "cwd": cwd }))
}

fn run_need(project: &Project) -> Value {
    json!([format!("run:{}", project.rig.desktop.path("firmware").display())])
}

#[test]
fn the_prompt_offers_the_project_and_a_lasting_yes_gives_no_more() {
    let project = ungranted();

    let call = begin(&project, "~/firmware/src");
    let prompt = project.rig.desktop.answer(&["approve", "--for", "1h"]);

    assert_eq!(prompt["needs"], run_need(&project));
    assert!(
        prompt["fullControlAllows"][0]
            .as_str()
            .unwrap()
            .contains("full control")
    );
    assert_eq!(call.finish()["confined"], true);
    assert!(project.has("inside") && !project.rig.desktop.path("outside").exists());
    try_in(&project, FOLDER).ok();
    project
        .rig
        .agent
        .call("read_file", json!({ "path": "~/firmware/inside" }))
        .ok();
    try_in(&project, "~/other").fails("reason_required");
}

#[test]
fn a_single_yes_runs_one_confined_command() {
    let project = ungranted();

    let call = begin(&project, FOLDER);
    project.rig.desktop.answer(&["approve"]);

    assert_eq!(call.finish()["confined"], true);
    assert!(project.has("inside") && !project.rig.desktop.path("outside").exists());
    try_in(&project, FOLDER).fails("reason_required");
}

#[test]
fn full_control_is_a_separate_answer_and_runs_commands_loose() {
    let project = ungranted();

    let call = begin(&project, FOLDER);
    project
        .rig
        .desktop
        .answer(&["approve", "--full-control", "--for", "1h"]);

    assert!(call.finish().ok().get("confined").is_none());
    assert!(project.rig.desktop.path("outside").exists());
}

#[test]
fn a_command_that_cannot_be_confined_asks_for_full_control() {
    let project = Project::after("mkdir ~/.config; ln -s ~ home");
    let loose = json!({ "command": "true", "cwd": FOLDER, "confined": false });

    assert_eq!(project.rig.agent.call("shell_execute", loose)["needs"], json!(["execute"]));
    for cwd in ["~", "~/firmware/home", "~/.config", "~/Downloads", "/", "/etc", "/tmp"] {
        assert_eq!(try_in(&project, cwd)["needs"], json!(["execute"]), "{cwd}");
    }
    for folder in ["run:~", "run:/", "run:~/.adom/history"] {
        project.rig.desktop.try_owner(&["grant", folder]).unwrap_err();
    }
}

#[test]
fn nobody_is_asked_about_a_command_that_cannot_start() {
    let project = ungranted();

    begin(&project, "~/missing").finish().fails("not_found");

    assert!(project.rig.desktop.prompts().is_empty());
}

#[test]
fn where_the_probe_fails_nothing_is_offered_and_nothing_runs_loose() {
    // This `bwrap` fails as the real one does where the system forbids user namespaces.
    let project = Project::without_grant("", |desktop| {
        let failure = "echo 'bwrap: setting up uid map: Permission denied' >&2; exit 1";
        write_script(desktop.path("tools/bwrap"), failure);
        let search_path = format!("{}:/usr/bin:/bin", desktop.path("tools").display());
        desktop.env.push(("PATH", search_path));
    });
    let request = json!({ "run": FOLDER, "reason": "Build it." });

    let refusal = project
        .rig
        .desktop
        .try_owner(&["grant", "run:~/firmware"])
        .unwrap_err();

    assert!(refusal.contains("uid map"), "{refusal}");
    assert_eq!(project.rig.agent.run(&["permissions"])["canConfine"], false);
    project
        .rig
        .agent
        .call("request_access", request)
        .fails("confinement_unavailable");
    assert_eq!(try_in(&project, FOLDER)["needs"], json!(["execute"]));
}
