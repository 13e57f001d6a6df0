//! The steps of the Wine test that run commands, scripts and jobs through `cmd`.

use adom_e2e::{Agent, Desktop, wait_until};
use serde_json::json;

use crate::support::command;

/// A batch script with Unix line ends, a variable, a jump, both output streams and an exit code.
const BATCH_SCRIPT: &str = "\
@echo off
set WHO=a b
goto end
echo skipped
:end
echo [%WHO%]
echo oops>&2
exit /b 3";

/// Checks that the owner is asked about a command, and that only an approved one runs.
pub fn a_command_runs_only_once_approved(agent: &Agent, desktop: &Desktop) {
    let denied = agent.begin("shell_execute", command("echo denied>> runs"));
    desktop.answer(&["deny"]);
    denied.finish().fails("denied");

    let approved = agent.begin("shell_execute", command("echo approved>> runs"));
    let prompt = desktop.answer(&["approve"]);
    assert_eq!(prompt["detail"], "echo approved>> runs");
    approved.finish().ok();

    assert_eq!(desktop.read("runs"), "approved\r\n");
}

/// Checks that quotes, escapes and variables reach `cmd` intact, and that its output is decoded.
pub fn a_command_line_reaches_cmd_unchanged(agent: &Agent, _desktop: &Desktop) {
    let output = agent.shell(r#"echo "a & b!" %OS%&& echo ^<café^>"#);
    assert_eq!(output, "\"a & b!\" Windows_NT\r\n<café>\r\n");

    // With /u, cmd writes UTF-16.
    assert_eq!(agent.shell("cmd /u /c echo 中文"), "中文\r\n");

    // cmd would run only the first of two lines.
    let two_lines = agent.call("shell_execute", json!({ "command": "echo a\necho b" }));
    two_lines.fails("invalid_args").error_contains("run_script");
}

/// Checks a script's output and exit code, and that a script which cannot run well is refused.
pub fn a_batch_script_runs_and_a_risky_one_is_refused(agent: &Agent, _desktop: &Desktop) {
    let reply = agent.call("run_script", json!({ "script": BATCH_SCRIPT, "interpreter": "cmd" }));
    assert_eq!(reply["stdout"], "[a b]\r\n");
    assert_eq!(reply["stderr"], "oops\r\n");
    assert_eq!(reply["exitCode"], 3);

    // Starting a program that is not there would open an error dialog on the owner's screen.
    let risky_script = "echo a\nstart \"\" absent.exe";
    let refusal = agent
        .call("run_script", json!({ "script": risky_script }))
        .fails("popup_risk");
    assert_eq!(refusal["failedAt"], "popup_scan");
    assert_eq!(refusal["scriptLine"], 2);

    let refusal = agent.call("run_script", json!({ "script": "a", "interpreter": "zsh" }));
    assert_eq!(refusal["failedAt"], "args");
}

/// Checks that a timeout ends every process that a command started, even an orphan.
pub fn a_timeout_ends_the_whole_process_tree(agent: &Agent, desktop: &Desktop) {
    // `winemine` and `clock` are programs of Wine's that run until they are ended.
    // `winemine` is the orphan. It outlives its parent, and lacks the ADOM_JOB variable that marks
    // a command's processes. So only the Windows job object still ties it to the command.
    desktop.write("orphan.cmd", "set ADOM_JOB=\r\nstart /b winemine\r\n");
    let line = "echo begun& cmd /c orphan.cmd >nul& clock& pause";
    let call = agent.begin("shell_execute", json!({ "command": line, "timeoutSeconds": 15 }));
    wait_until("the orphan", || count_processes(agent, "winemine") == 1);

    let reply = call.finish().fails("timed_out");

    assert_eq!(reply["partialStdout"], "begun\r\n");
    wait_until("the tree to end", || {
        count_processes(agent, "winemine") == 0 && count_processes(agent, "clock") == 0
    });
}

/// Returns how many processes with this name run on the desktop.
fn count_processes(agent: &Agent, name: &str) -> u64 {
    let listing = agent.call("process_list", json!({ "name": name })).ok();
    listing["count"].as_u64().unwrap()
}

/// Checks a background job on pipes, and one on a pseudoconsole.
pub fn a_job_takes_input_and_reports_its_exit_code(agent: &Agent, _desktop: &Desktop) {
    let piped_job = agent
        .call("launch_process", json!({ "command": "cmd", "args": [] }))
        .ok();
    let job_id = &piped_job["jobId"];
    let input = json!({ "jobId": job_id, "text": "echo is %OS%\n", "waitFor": "is Windows_NT" });
    agent.call("process_write", input).ok();
    agent
        .call("process_write", json!({ "jobId": job_id, "text": "exit 7\n" }))
        .ok();

    // Under Wine a program starts on a pseudoconsole, but cannot read or write it.
    let pty_job = agent
        .call("launch_process", json!({ "command": "exit 7", "pty": true }))
        .ok();

    for job in [piped_job, pty_job] {
        let ended = agent.call("process_wait", json!({ "jobId": job["jobId"] }));
        assert_eq!(ended["exitCode"], 7);
    }
}
