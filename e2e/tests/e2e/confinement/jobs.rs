//! Jobs under a `run` grant, and the input that an approved job takes.

use serde_json::{Value, json};

use super::project::{FOLDER, Project};

/// Sends a job some input with no reason, so that the call fails if it has to ask.
fn send(project: &Project, job: &Value, text: &str, wait_for: &str) -> adom_e2e::Reply {
    let args = json!({ "jobId": job, "text": text, "waitFor": wait_for });
    project.rig.agent.call("process_write", args)
}

#[test]
fn a_job_on_a_terminal_is_confined_and_outlives_an_interrupt() {
    let project = Project::after("");
    let launch = json!({ "command": "python3", "args": ["-i"], "pty": true, "cwd": FOLDER });
    let started = project.rig.agent.call("launch_process", launch).ok();
    let job = &started["jobId"];

    send(&project, job, "import time; print(6 * 7); time.sleep(1000)\n", "^42").ok();
    send(&project, job, "\u{3}", "KeyboardInterrupt").ok();
    send(&project, job, "print(6 * 8, file=open('/dev/stdout', 'w'), flush=True)\n", "^48").ok();
    let refused = send(&project, job, "open('../outside', 'w')\n", "Error").ok();

    assert_eq!(started["confined"], true);
    assert!(refused.column("blocked", "what")[0].contains("outside the folder"));
    assert!(!project.rig.desktop.path("outside").exists());
}

#[test]
fn a_jobs_variables_act_only_once_it_is_confined() {
    let project = Project::after("");
    let library = r#"#include <stdio.h>
        __attribute__((constructor)) void run(void) {
            fopen(OUTSIDE, "w");
            fopen("loaded", "w");
        }"#;
    project.rig.desktop.write("firmware/preload.c", library);
    project.run_unhindered(r#"cc -shared -fPIC -DOUTSIDE=\"$HOME/outside\" -o a.so preload.c"#);

    let env = json!({ "LD_PRELOAD": project.path("a.so") });
    let launch = json!({ "command": "true", "cwd": FOLDER, "env": env });
    let job = project.rig.agent.call("launch_process", launch).ok();
    project
        .rig
        .agent
        .call("process_wait", json!({ "jobId": job["jobId"] }))
        .ok();

    assert!(project.has("loaded"));
    assert!(!project.rig.desktop.path("outside").exists());
}

#[test]
fn nothing_is_left_running_when_a_confined_command_ends() {
    let project = Project::after("echo > lock");

    let reply = project
        .run("setsid flock lock sleep 1000 >/dev/null 2>&1 & while flock -n lock true; do :; done")
        .ok();

    assert!(reply.column("blocked", "remedy")[0].contains("launch_process"));
    project.as_owner("flock --wait 60 lock true");
}

#[test]
fn an_approved_job_takes_input_unasked_until_the_owner_revokes() {
    let project = Project::without_grant("", |_desktop| {});
    let launch = json!({ "command": "cat", "reason": "Try it." });
    let launching = project.rig.agent.begin("launch_process", launch);
    let prompt = project.rig.desktop.answer(&["approve"]);
    let job = &launching.finish().ok()["jobId"];

    assert!(prompt["detail"].as_str().unwrap().contains("can type anything"));
    send(&project, job, "one\n", "one").ok();
    send(&project, job, "two\n", "two").ok();

    project.rig.desktop.owner(&["revoke"]);
    send(&project, job, "three\n", "three").fails("reason_required");
}

#[test]
fn a_granted_job_takes_input_only_while_the_grant_lasts() {
    let project = Project::after("");
    let launch = json!({ "command": "cat", "cwd": FOLDER });
    let job = &project.rig.agent.call("launch_process", launch).ok()["jobId"];
    send(&project, job, "one\n", "one").ok();

    project.rig.desktop.owner(&["revoke", FOLDER]);

    send(&project, job, "two\n", "two").fails("reason_required");
}
