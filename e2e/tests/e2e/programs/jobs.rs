//! Jobs and commands whose processes are harder to follow than a plain shell's.

use adom_e2e::{Rig, is_alive, wait_until};
use serde_json::json;

use crate::support::{assert_contains, pid_in};

/// A pattern that matches when Python waits for its next line.
const PYTHON_PROMPT: &str = ">>> $";

#[test]
fn a_python_repl_is_driven_on_a_terminal_across_a_cut_link() {
    let Rig { agent, proxy, .. } = &Rig::granting("execute");
    let python = json!({
        "command": "python3",
        "args": ["-q"],
        "pty": true,
        "cols": 91,
        "env": { "WORD": "é" },
    });
    let launched = agent.call("launch_process", python).ok();
    let job_id = &launched["jobId"];
    let type_and_wait_for = |text: &str, pattern: &str| {
        let args = json!({ "jobId": job_id, "text": text, "waitFor": pattern });
        agent.call("process_write", args).ok().text("output")
    };
    agent
        .call("process_read", json!({ "jobId": job_id, "waitFor": PYTHON_PROMPT }))
        .ok();

    // The interpreter keeps its state while the link is down.
    type_and_wait_for("import os, time; x = 6 * 7\n", PYTHON_PROMPT);
    proxy.cut();
    agent.wait_for("laptop");
    let print_in_bold =
        "print('\\x1b[1m', x, os.environ['WORD'], os.get_terminal_size().columns)\n";
    let output = type_and_wait_for(print_in_bold, r"91\n>>> $");
    assert!(output.ends_with("\n 42 é 91\n>>> "), "{output:?}");
    assert!(!output.contains('\x1b'), "an escape sequence was left in {output:?}");

    // "asleep" is typed in two parts, so that only Python's output matches, and not the echo.
    type_and_wait_for("print('a' + 'sleep'); time.sleep(300)\n", "^asleep");
    let ctrl_c = "\x03";
    type_and_wait_for(ctrl_c, r"KeyboardInterrupt\n>>> $");

    agent
        .call("process_write", json!({ "jobId": job_id, "text": "exit(3)\n" }))
        .ok();
    let ended = agent.call("process_wait", json!({ "jobId": job_id }));
    assert_eq!(ended["exitCode"], 3);
    assert_eq!(ended["success"], false);
    assert_eq!(ended["running"], false);

    // A job that has ended can still be read, but takes no more input.
    let transcript = agent
        .call("process_read", json!({ "jobId": job_id, "cursor": 0 }))
        .ok();
    assert_contains(&transcript.text("output"), "42 é");
    let late_input = agent.call("process_write", json!({ "jobId": job_id, "text": "late" }));
    late_input.fails("input_closed");
}

#[test]
fn a_timeout_kills_a_child_that_has_left_the_commands_session() {
    let Rig { agent, desktop, .. } = &Rig::granting("execute");
    let line = "(setsid sleep 300 & echo $! > pid); sleep 300";

    let reply = agent.call("shell_execute", json!({ "command": line, "timeoutSeconds": 3 }));

    reply.fails("timed_out");
    let child = pid_in(desktop, "pid");
    wait_until("the child to end", || !is_alive(child));
}
