//! Waiting for a pattern in a job's output.

use adom_e2e::{Agent, PATIENCE, Reply, Rig, peak_data_mb, wait_until};
use serde_json::{Value, json};

/// About 11 MB, which is far more than a job keeps in memory.
const BUILD_LOG: &str = "seq -f 'line %.0f of the build log, where all is going well' 1 200000";

fn launch(agent: &Agent, command: &str, pty: bool) -> Value {
    agent
        .call("launch_process", json!({ "command": command, "pty": pty }))
        .ok()["jobId"]
        .clone()
}

fn wait(agent: &Agent, job: &Value, pattern: &str) -> Reply {
    agent.call(
        "process_read",
        json!({ "jobId": job, "waitFor": pattern, "timeoutSeconds": PATIENCE.as_secs() }),
    )
}

#[test]
fn a_line_in_a_flood_is_seen_on_pipes_and_on_a_terminal() {
    let Rig { agent, desktop, .. } = &Rig::granting("execute");
    for pty in [false, true] {
        // More follows the line than the disk keeps, so only a wait that keeps up can see it.
        let job =
            launch(agent, &format!("read go; {BUILD_LOG}; yes 'and more' | head -c 45000000"), pty);
        let args = json!({ "jobId": job, "text": "go\n", "waitFor": "^line 100000 of", "timeoutSeconds": 80 });
        let seen = agent.call("process_write", args).ok();
        assert_eq!(seen["matched"], "line 100000 of the build log, where all is going well");
        assert!(
            seen.text("output")
                .ends_with("line 100000 of the build log, where all is going well\n")
        );
        agent.call("process_kill", json!({ "jobId": job }));
    }
    assert!(peak_data_mb(desktop.pid()).unwrap() < 64);
}

#[test]
fn waits_that_start_late_see_each_line_in_turn() {
    let Rig { agent, .. } = &Rig::granting("execute");
    let job = launch(agent, BUILD_LOG, false);
    wait_until("the job to end", || {
        agent.run(&["process_list"]).column("jobs", "running") == ["false"]
    });
    for line in [7, 8, 123_456, 200_000] {
        let seen = wait(agent, &job, r"^line (7|8|123456|200000) of").ok();
        assert!(
            seen.text("matched").starts_with(&format!("line {line} of")),
            "{}",
            seen["matched"]
        );
    }
    assert_eq!(wait(agent, &job, "line").fails("pattern_not_seen")["unsearched"], json!(null));
}

#[test]
fn output_that_was_gone_before_the_wait_is_not_said_to_be_searched() {
    let Rig { agent, .. } = &Rig::granting("execute");
    let job = launch(agent, "echo first; yes 'and more' | head -c 50000000", false);
    wait_until("the job to end", || {
        agent.run(&["process_list"]).column("jobs", "running") == ["false"]
    });
    let missed = wait(agent, &job, "first")
        .fails("pattern_not_seen")
        .says("before the wait began");
    assert!((1..=50_000_006 - (32 << 20)).contains(&missed["unsearched"].as_u64().unwrap()));
}

#[test]
fn a_job_that_answers_at_length_before_it_has_taken_its_input_is_not_deadlocked() {
    let Rig { agent, .. } = &Rig::granting("execute");
    let job = launch(agent, "cat", false);
    let text = format!("{}middle\n{}", "early\n".repeat(400_000), "late\n".repeat(400_000));
    let args = json!({ "jobId": job, "text": text, "waitFor": "early\nmiddle\nlate", "timeoutSeconds": 80 });
    adom_e2e::write(agent.path("args.json"), args.to_string());
    let seen = agent
        .run(&["process_write", &format!("@{}", agent.path("args.json").display())])
        .ok();
    assert_eq!(
        (&seen["matched"], &seen["written"]),
        (&json!("early\nmiddle\nlate"), &json!(text.len()))
    );
}
