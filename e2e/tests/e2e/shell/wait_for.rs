//! The `waitFor` argument, which waits for a pattern in a job's output.

use adom_e2e::{Agent, Reply, Rig, WAIT_TIMEOUT, peak_data_mb, wait_until, write};
use serde_json::{Value, json};

use crate::support::{MIB, STREAMING_MEMORY_LIMIT_MB};

/// A command that prints about 11 MB, which is far more than a job keeps in memory.
const PRINT_BUILD_LOG: &str =
    "seq -f 'line %.0f of the build log, where all is going well' 1 200000";

/// The daemon keeps at least this much of a job's newest output for a wait to search.
const KEPT_OUTPUT_BYTES: u64 = 32 * MIB;

/// Launches a job, and returns its id.
fn launch_job(agent: &Agent, args: Value) -> Value {
    let launched = agent.call("launch_process", args).ok();
    launched["jobId"].clone()
}

/// Launches the agent's only job, waits for its end without reading any output, and returns its id.
fn run_job_to_its_end(agent: &Agent, line: &str) -> Value {
    let job_id = launch_job(agent, json!({ "command": line, "pty": false }));
    wait_until("the job to end", || {
        agent.run(&["process_list"]).column("jobs", "running") == ["false"]
    });
    job_id
}

/// Reads a job's output up to the next match of `pattern`.
fn read_until(agent: &Agent, job_id: &Value, pattern: &str) -> Reply {
    let args =
        json!({ "jobId": job_id, "waitFor": pattern, "timeoutSeconds": WAIT_TIMEOUT.as_secs() });
    agent.call("process_read", args)
}

#[test]
fn a_line_in_a_flood_is_seen_on_pipes_and_on_a_terminal() {
    let Rig { agent, desktop, .. } = &Rig::granting("execute");
    // The output after the awaited line is more than the daemon keeps on disk. So only a wait that
    // searches the output as it arrives can see that line.
    let flood = format!("read go; {PRINT_BUILD_LOG}; yes 'and more' | head -c 45000000");
    let awaited_line = "line 100000 of the build log, where all is going well";

    for has_terminal in [false, true] {
        let job_id = launch_job(agent, json!({ "command": flood, "pty": has_terminal }));
        let args = json!({
            "jobId": job_id,
            "text": "go\n",
            "waitFor": "^line 100000 of",
            "timeoutSeconds": 80,
        });

        let reply = agent.call("process_write", args).ok();

        assert_eq!(reply["matched"], awaited_line);
        assert!(reply.text("output").ends_with(&format!("{awaited_line}\n")));
        agent.call("process_kill", json!({ "jobId": job_id }));
    }
    assert!(peak_data_mb(desktop.pid()).unwrap() < STREAMING_MEMORY_LIMIT_MB);
}

#[test]
fn waits_that_start_late_see_each_line_in_turn() {
    let Rig { agent, .. } = &Rig::granting("execute");
    let job_id = run_job_to_its_end(agent, PRINT_BUILD_LOG);

    for line_number in [7, 8, 123_456, 200_000] {
        let reply = read_until(agent, &job_id, "^line (7|8|123456|200000) of").ok();

        let matched = reply.text("matched");
        assert!(matched.starts_with(&format!("line {line_number} of")), "{matched}");
    }

    let past_the_end = read_until(agent, &job_id, "line").fails("pattern_not_seen");
    assert_eq!(past_the_end["unsearched"], Value::Null);
}

#[test]
fn output_that_was_dropped_before_the_wait_is_reported_as_unsearched() {
    const FLOOD_BYTES: u64 = 50_000_000;
    let Rig { agent, .. } = &Rig::granting("execute");
    let line = format!("echo first; yes 'and more' | head -c {FLOOD_BYTES}");
    let job_id = run_job_to_its_end(agent, &line);

    let reply = read_until(agent, &job_id, "first");

    let reply = reply
        .fails("pattern_not_seen")
        .error_contains("before the wait began");
    let printed_bytes = "first\n".len() as u64 + FLOOD_BYTES;
    let unsearched_bytes = reply["unsearched"].as_u64().unwrap();
    assert!(unsearched_bytes > 0);
    assert!(unsearched_bytes <= printed_bytes - KEPT_OUTPUT_BYTES);
}

#[test]
fn a_job_that_prints_much_before_it_has_read_all_its_input_does_not_deadlock() {
    let Rig { agent, .. } = &Rig::granting("execute");
    let job_id = launch_job(agent, json!({ "command": "cat", "pty": false }));
    let text = format!("{}middle\n{}", "early\n".repeat(400_000), "late\n".repeat(400_000));
    let pattern = "early\nmiddle\nlate";
    let args = json!({ "jobId": job_id, "text": text, "waitFor": pattern, "timeoutSeconds": 80 });
    // These arguments are too long for a command line, so the CLI reads them from a file.
    let args_file = write(agent.path("args.json"), args.to_string());

    let reply = agent
        .run(&["process_write", &format!("@{}", args_file.display())])
        .ok();

    assert_eq!(reply["matched"], pattern);
    assert_eq!(reply["written"], text.len());
}
