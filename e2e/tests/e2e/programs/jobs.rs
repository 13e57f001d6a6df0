//! Processes that outlive their call.

use adom_e2e::{Agent, Pending, Rig, is_alive, peak_data_mb, wait_until};
use serde_json::{Value, json};

use crate::support::{UNTIL_GO, pid_in};

fn launch(agent: &Agent, args: Value) -> Value {
    agent.call("launch_process", args).ok()["jobId"].clone()
}

#[test]
fn a_python_repl_is_driven_on_a_terminal_across_a_cut_link() {
    let Rig { agent, proxy, .. } = &Rig::granting("execute");
    let job = launch(
        agent,
        json!({ "command": "python3", "args": ["-q"], "pty": true, "cols": 91, "env": { "WORD": "é" } }),
    );
    agent
        .call("process_read", json!({ "jobId": job, "waitFor": ">>> $" }))
        .ok();
    let say = |text: &str, until: &str| {
        agent
            .call("process_write", json!({ "jobId": job, "text": text, "waitFor": until }))
            .ok()
            .text("output")
    };
    say("import os, time; x = 6 * 7\n", ">>> $");
    proxy.cut();
    agent.wait_for("laptop");
    let answer = say(
        "print('\\x1b[1m', x, os.environ['WORD'], os.get_terminal_size().columns)\n",
        r"91\n>>> $",
    );
    assert!(answer.ends_with("\n 42 é 91\n>>> ") && !answer.contains('\x1b'), "{answer:?}");

    say("print('a' + 'sleep'); time.sleep(300)\n", "^asleep");
    say("\x03", r"KeyboardInterrupt\n>>> $");
    agent
        .call("process_write", json!({ "jobId": job, "text": "exit(3)\n" }))
        .ok();
    let ended = agent.call("process_wait", json!({ "jobId": job }));
    assert_eq!(
        (&ended["exitCode"], &ended["success"], &ended["running"]),
        (&json!(3), &json!(false), &json!(false))
    );
    assert!(
        agent
            .call("process_read", json!({ "jobId": job, "cursor": 0 }))
            .ok()
            .text("output")
            .contains("42 é")
    );
    agent
        .call("process_write", json!({ "jobId": job, "text": "late" }))
        .fails("input_closed");
}

#[test]
fn a_wait_that_times_out_leaves_the_job_running_and_input_can_be_ended() {
    let Rig { agent, desktop, .. } = &Rig::granting("execute");
    let job = launch(agent, json!({ "command": format!("echo ready >&2; {UNTIL_GO}; wc -c") }));
    agent
        .call("process_read", json!({ "jobId": job, "waitFor": "ready" }))
        .ok();
    for (verb, args) in
        [("process_wait", json!({})), ("process_read", json!({ "waitFor": "never" }))]
    {
        let mut args = args;
        (args["jobId"], args["timeoutSeconds"]) = (job.clone(), json!(0.2));
        assert_eq!(agent.call(verb, args).fails("timed_out")["stillRunning"], true);
    }
    agent
        .call("process_write", json!({ "jobId": job, "text": "12345", "eof": true }))
        .ok();
    desktop.write("go", "");
    assert_eq!(
        agent
            .call("process_read", json!({ "jobId": job, "waitFor": "never" }))
            .fails("pattern_not_seen")["output"],
        "5\n"
    );
    assert_eq!(agent.run(&["process_list"]).column("jobs", "exitCode"), ["0"]);
}

#[test]
fn a_flooding_job_costs_bounded_memory_and_says_what_was_dropped() {
    let Rig { agent, desktop, .. } = &Rig::granting("execute");
    let job = launch(agent, json!({ "command": "yes | head -c 200000000; echo end" }));
    let ended = agent
        .call("process_wait", json!({ "jobId": job, "maxBytes": 8, "timeoutSeconds": 80 }))
        .ok();
    assert_eq!((&ended["output"], &ended["dropped"]), (&json!("y\ny\nend\n"), &json!(199_999_996)));
    let page = agent.call("process_read", json!({ "jobId": job, "cursor": 0 })).ok();
    assert!(
        page["more"] == true
            && page["dropped"].is_u64()
            && peak_data_mb(desktop.pid()).unwrap() < 64
    );
}

#[test]
fn input_to_a_job_asks_but_reading_and_ending_it_do_not_and_other_relays_cannot_see_it() {
    let Rig { agent, desktop, .. } = &Rig::start();
    let call = agent.begin(
        "launch_process",
        json!({ "command": "sleep 300 & echo $! > pid; sh", "pty": true, "reason": "r" }),
    );
    desktop.answer(&["approve"]);
    let (job, child) = (json!({ "jobId": call.finish().ok()["jobId"] }), pid_in(desktop, "pid"));
    agent
        .call("process_write", json!({ "jobId": job["jobId"], "text": "touch x\n" }))
        .fails("reason_required");

    let other = Agent::serving();
    desktop.owner(&["connect", &other.code()]);
    for verb in ["process_read", "process_kill"] {
        other.call(verb, job.clone()).fails("job_not_found");
        agent.call(verb, job.clone()).ok();
    }
    assert_eq!(agent.call("process_wait", job)["exitCode"], 137);
    wait_until("its child to die", || !is_alive(child));
}

#[test]
fn jobs_end_with_their_threads_kill_a_pause_or_a_crash() {
    let Rig { agent, desktop, .. } = &mut Rig::granting("execute");
    let start = |thread: &str| {
        let started = Pending::start(&mut agent.cli(&[
            "--ai-thread",
            thread,
            "launch_process",
            r#"{"command":"exec sleep 300"}"#,
        ]));
        started.finish().ok()["pid"].as_u64().unwrap() as u32
    };
    let [mine, theirs] = ["mine", "theirs"].map(start);
    agent.run(&["--ai-thread", "mine", "shell_kill_all"]).ok();
    assert!(!is_alive(mine) && is_alive(theirs));
    desktop.owner(&["pause"]);
    assert!(!is_alive(theirs));

    desktop.owner(&["resume"]);
    let orphan = start("mine");
    desktop.kill();
    desktop.start(&[]);
    wait_until("the orphan to be reaped", || !is_alive(orphan));
}
