//! What `shell_execute` and `run_script` run, and what they return.

use adom_e2e::{Rig, peak_data_mb};
use serde_json::{Value, json};

use crate::support::STREAMING_MEMORY_LIMIT_MB;

#[test]
fn a_command_runs_in_the_given_folder_and_returns_its_output_and_exit_code() {
    let Rig { agent, desktop, .. } = &Rig::granting("execute");
    // `cat` would hang if the command's input were left open.
    let args = json!({ "command": "pwd; cat; echo é >&2; exit 3", "cwd": "~/Downloads" });

    let reply = agent.call("shell_execute", args);

    // `status` says that the command was run, and `success` whether it exited with 0.
    assert_eq!(reply["status"], "ok");
    assert_eq!(reply["success"], false);
    assert_eq!(reply["exitCode"], 3);
    assert_eq!(reply["stdout"], format!("{}\n", desktop.path("Downloads").display()));
    assert_eq!(reply["stderr"], "é\n");
}

#[test]
fn a_command_that_a_signal_kills_exits_with_128_plus_the_signals_number() {
    let Rig { agent, .. } = &Rig::granting("execute");

    let reply = agent.call("shell_execute", json!({ "command": "kill -9 $$" }));

    assert_eq!(reply["exitCode"], 128 + 9);
}

#[test]
fn a_missing_working_folder_is_named_as_the_cause() {
    let Rig { agent, .. } = &Rig::granting("execute");

    let reply = agent.call("shell_execute", json!({ "command": "true", "cwd": "~/missing" }));

    reply.fails("not_found").error_contains("cwd");
}

#[test]
fn a_flood_of_output_returns_its_two_ends_and_a_file_of_all_of_it_in_bounded_memory() {
    const FLOOD_BYTES: usize = 600_000_000;
    let Rig { agent, desktop, .. } = &Rig::granting("execute");
    let line = format!("echo first; head -c {FLOOD_BYTES} /dev/zero; echo last");

    let call = agent.begin("shell_execute", json!({ "command": line, "timeoutSeconds": 80 }));
    // The daemon answers other calls meanwhile.
    agent.run(&["ping"]).ok();
    let reply = call.finish().ok();

    let stdout = reply.text("stdout");
    assert!(stdout.starts_with("first\n"));
    assert!(stdout.contains("bytes omitted"));
    assert!(stdout.ends_with("last\n"));
    assert!(stdout.len() < 70_000);
    assert_eq!(reply["truncated"], true);

    let saved_output = std::fs::metadata(reply.text("stdoutFile")).unwrap();
    assert_eq!(saved_output.len() as usize, "first\n".len() + FLOOD_BYTES + "last\n".len());
    assert!(peak_data_mb(desktop.pid()).unwrap() < STREAMING_MEMORY_LIMIT_MB);
}

#[test]
fn a_character_that_is_written_in_two_parts_arrives_whole() {
    let Rig { agent, .. } = &Rig::granting("execute");
    // Running another program between the parts makes the daemon read them separately.
    // The three bytes are the UTF-8 of 中.
    let line = r"printf '\344\270'; sync /dev/null 2>/dev/null; printf '\255'";

    let reply = agent.call("shell_execute", json!({ "command": line }));

    assert_eq!(reply["stdout"], "中");
    assert_eq!(reply["lossy"], Value::Null);
}

#[test]
fn output_that_is_not_text_is_flagged_and_can_be_pulled_exactly() {
    let Rig { agent, .. } = &Rig::granting("execute");

    let reply = agent
        .call("shell_execute", json!({ "command": r"printf '\262\342'" }))
        .ok();
    assert_eq!(reply["lossy"], true);

    let pulled = agent.call("pull_file", json!({ "path": reply["stdoutFile"] })).ok();
    let local_path = &pulled.column("files", "path")[0];
    assert_eq!(std::fs::read(local_path).unwrap(), [0o262, 0o342]);
}

#[test]
fn a_script_that_was_saved_on_windows_is_shown_and_run_as_written() {
    let Rig { agent, desktop, .. } = &Rig::start();
    let script = "cat\necho \"$((1+1)) 'é'\"\n";
    // The same script with a byte-order mark and carriage returns, in base64 that is wrapped.
    let encoded_script = "77u/Y2F0DQplY2hvICIkKCgx\nKzEpKSAnw6knIg0K";

    let call = agent.begin("run_script", json!({ "scriptB64": encoded_script, "reason": "r" }));
    let prompt = desktop.answer(&["approve", "--for", "1h"]);
    let reply = call.finish().ok();

    assert_eq!(prompt["detail"], format!("# bash script\n{script}"));
    assert_eq!(reply["stdout"], "2 'é'\n");
    assert_eq!(reply["interpreter"], "bash");
}

#[test]
fn a_script_that_cannot_run_names_the_stage_that_failed() {
    let Rig { agent, .. } = &Rig::granting("execute");

    for (stage, args) in [
        ("decode", json!({ "scriptB64": "not base64!" })),
        ("args", json!({ "scriptB64": "" })),
        ("args", json!({ "script": "true", "interpreter": "cobol" })),
        ("timeout", json!({ "script": "sleep 300", "interpreter": "sh", "timeoutSeconds": 0.2 })),
    ] {
        let reply = agent.call("run_script", args);

        assert_eq!(reply["failedAt"], stage);
        assert_eq!(reply["exitCode"], -1);
    }
}
