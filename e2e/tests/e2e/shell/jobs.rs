//! Jobs, which are processes that keep running after the call that launched them.

use adom_e2e::{Agent, Rig, is_alive, peak_data_mb, wait_until};
use serde_json::{Value, json};

use crate::support::{STREAMING_MEMORY_LIMIT_MB, UNTIL_GO, as_pid, pid_in};

/// Launches a command line as a job, and returns the job's id.
fn launch_job(agent: &Agent, line: &str) -> Value {
    let launched = agent.call("launch_process", json!({ "command": line })).ok();
    launched["jobId"].clone()
}

/// Launches an endless job for a named AI thread, and returns its process id.
fn launch_job_of_thread(agent: &Agent, thread: &str) -> u32 {
    let args = r#"{"command":"exec sleep 300"}"#;
    let launched = agent.run(&["--ai-thread", thread, "launch_process", args]).ok();
    as_pid(&launched["pid"])
}

#[test]
fn a_wait_that_times_out_leaves_the_job_running_and_its_input_can_be_closed() {
    let Rig { agent, desktop, .. } = &Rig::granting("execute");
    let job_id = launch_job(agent, &format!("echo ready >&2; {UNTIL_GO}; wc -c"));
    agent
        .call("process_read", json!({ "jobId": job_id, "waitFor": "ready" }))
        .ok();

    for (verb, args) in [
        ("process_wait", json!({ "jobId": job_id, "timeoutSeconds": 0.2 })),
        ("process_read", json!({ "jobId": job_id, "timeoutSeconds": 0.2, "waitFor": "never" })),
    ] {
        let reply = agent.call(verb, args).fails("timed_out");
        assert_eq!(reply["stillRunning"], true);
    }

    // `wc` prints its count, and ends, only once its input is closed.
    let input = json!({ "jobId": job_id, "text": "12345", "eof": true });
    agent.call("process_write", input).ok();
    desktop.write("go", "");
    // The job never prints "never", so this reads until the job ends.
    let reply = agent.call("process_read", json!({ "jobId": job_id, "waitFor": "never" }));

    assert_eq!(reply.fails("pattern_not_seen")["output"], "5\n");
    assert_eq!(agent.run(&["process_list"]).column("jobs", "exitCode"), ["0"]);
}

#[test]
fn a_job_that_floods_its_output_costs_bounded_memory_and_says_what_was_dropped() {
    const FLOOD_BYTES: usize = 200_000_000;
    const MAX_BYTES: usize = 8;
    let Rig { agent, desktop, .. } = &Rig::granting("execute");
    let job_id = launch_job(agent, &format!("yes | head -c {FLOOD_BYTES}; echo end"));

    let args = json!({ "jobId": job_id, "maxBytes": MAX_BYTES, "timeoutSeconds": 80 });
    let ended = agent.call("process_wait", args).ok();
    assert_eq!(ended["output"], "y\ny\nend\n");
    let printed_bytes = FLOOD_BYTES + "end\n".len();
    assert_eq!(ended["dropped"], printed_bytes - MAX_BYTES);

    let first_page = agent
        .call("process_read", json!({ "jobId": job_id, "cursor": 0 }))
        .ok();
    assert_eq!(first_page["more"], true);
    assert!(first_page["dropped"].is_u64());
    assert!(peak_data_mb(desktop.pid()).unwrap() < STREAMING_MEMORY_LIMIT_MB);
}

#[test]
fn an_approved_job_is_written_to_read_and_ended_unasked_and_other_relays_cannot_see_it() {
    let Rig { agent, desktop, .. } = &Rig::start();
    let args = json!({ "command": "sleep 300 & echo $! > pid; sh", "pty": true, "reason": "r" });
    let call = agent.begin("launch_process", args);
    // The owner allows only this one call, and gives no grant.
    desktop.answer(&["approve"]);
    let launched = call.finish().ok();
    let job_id = &launched["jobId"];
    let child = pid_in(desktop, "pid");

    let written = agent.call("process_write", json!({ "jobId": job_id, "text": "touch x\n" }));
    written.ok();
    wait_until("the job to obey its input", || desktop.path("x").exists());

    let other_agent = Agent::with_relay();
    desktop.owner(&["connect", &other_agent.code()]);
    for verb in ["process_write", "process_read", "process_kill"] {
        other_agent
            .call(verb, json!({ "jobId": job_id }))
            .fails("job_not_found");
        agent.call(verb, json!({ "jobId": job_id })).ok();
    }

    let ended = agent.call("process_wait", json!({ "jobId": job_id }));
    assert_eq!(ended["exitCode"], 137, "the exit code after SIGKILL");
    wait_until("the job's child to end", || !is_alive(child));
}

#[test]
fn a_job_ends_when_its_thread_kills_all_when_the_owner_pauses_or_after_a_crash() {
    let Rig { agent, desktop, .. } = &mut Rig::granting("execute");
    let my_job = launch_job_of_thread(agent, "mine");
    let their_job = launch_job_of_thread(agent, "theirs");

    agent.run(&["--ai-thread", "mine", "shell_kill_all"]).ok();
    assert!(!is_alive(my_job));
    assert!(is_alive(their_job));

    desktop.owner(&["pause"]);
    assert!(!is_alive(their_job));
    desktop.owner(&["resume"]);

    let orphan = launch_job_of_thread(agent, "mine");
    desktop.kill();
    desktop.start(&[]);
    wait_until("the orphan to end", || !is_alive(orphan));
}
