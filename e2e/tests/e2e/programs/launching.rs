//! Finding, starting and ending the owner's programs.

use std::path::Path;

use adom_e2e::{Reply, Rig, is_alive, write_script};
use serde_json::json;

use crate::support::{pid_in, set_modified, unix_time};

/// A script that prints each of its arguments followed by a bar.
const PRINT_ARGUMENTS: &str = r#"printf '%s|' "$@""#;

/// Starts a rig whose daemon looks for programs in the owner's `~/bin` first.
pub fn start_with_own_bin_folder(daemon_flags: &[&str]) -> Rig {
    Rig::with(daemon_flags, |desktop| {
        let search_path = format!("{}:/usr/bin:/bin", desktop.path("bin").display());
        desktop.env.push(("PATH", search_path));
    })
}

/// Asserts that `find_exe` found this file, by the method that it calls `source`.
#[track_caller]
fn assert_found(reply: Reply, expected_path: impl AsRef<Path>, source: &str) {
    let reply = reply.ok();
    let found = std::fs::canonicalize(reply.text("path")).unwrap();
    assert_eq!(found, expected_path.as_ref().canonicalize().unwrap());
    assert_eq!(reply["source"], source);
}

#[test]
fn a_program_is_found_by_name_by_path_or_as_the_newest_match_of_a_glob() {
    let Rig { agent, desktop, .. } = &Rig::start();
    let find = |args| agent.call("find_exe", args);
    // The newer tool is in the folder with the lower number, so choosing by name would fail.
    let older_tool = write_script(desktop.path("Downloads/app [x]/2/tool"), "");
    set_modified(older_tool, unix_time(0));
    let newer_tool = write_script(desktop.path("Downloads/app [x]/1/tool"), "");
    desktop.write("Downloads/app [x]/3/tool", "not executable");

    assert_found(find(json!({ "name": "sh" })), "/usr/bin/sh", "path");
    assert_found(find(json!({ "name": "/bin/sh" })), "/bin/sh", "absolute");
    assert_found(find(json!({ "name": "~/Downloads/app [x]/*/tool" })), &newer_tool, "glob");

    let in_given_folder = json!({ "name": "tool", "searchPaths": ["~/Downloads/app [x]/1"] });
    assert_found(find(in_given_folder), &newer_tool, "path");

    find(json!({ "name": "no-such-program" })).fails("not_found");
}

#[test]
fn searching_for_a_program_does_not_reveal_private_files() {
    let Rig { agent, .. } = &Rig::start();

    for glob in ["~/secret-project/*", "/*/*/home/*/run"] {
        let reply = agent.call("find_exe", json!({ "name": glob }));
        reply.fails("reason_required");
    }
}

#[test]
fn launching_a_missing_program_fails_without_a_prompt() {
    let Rig { agent, .. } = &Rig::start();

    let reply = agent.call("launch", json!({ "path": "no-such-program", "reason": "r" }));

    reply.fails("not_found");
}

#[test]
fn a_launched_program_gets_its_exact_arguments_and_runs_until_it_is_killed_by_id() {
    let Rig { agent, desktop, .. } = &Rig::start();
    let script = format!("{PRINT_ARGUMENTS} > args; echo $$ > pid; exec sleep 300");
    let program = write_script(desktop.path("Downloads/app"), &script);

    let args = json!({ "path": program, "args": ["a b", "$(touch x)"], "reason": "r" });
    let call = agent.begin("launch", args);
    let prompt = desktop.answer(&["approve", "--for", "1h"]);
    let launched = call.finish().ok();

    let pid = pid_in(desktop, "pid");
    assert_eq!(prompt["detail"], format!("{} 'a b' '$(touch x)'", program.display()));
    assert_eq!(launched["pid"], pid);
    assert_eq!(desktop.read("args"), "a b|$(touch x)|");

    // The program is the owner's, so it does not end with the agent's commands.
    agent.call("shell_kill_all", json!({ "all": true })).ok();
    let listed = agent.call("process_list", json!({ "pid": pid })).ok();
    assert_eq!(listed.column("processes", "name"), ["sleep"]);

    // A command line may hold secrets, so reading it needs approval.
    let with_command_line = agent.call("process_list", json!({ "pid": pid, "commandLines": true }));
    with_command_line.fails("reason_required");

    let killed = agent.call("process_kill", json!({ "pid": pid })).ok();
    assert_eq!(killed["killed"], json!([pid]));
    assert!(!is_alive(pid));
}

#[test]
fn an_agent_cannot_kill_the_daemon() {
    let Rig { agent, desktop, .. } = &Rig::granting("execute");

    let reply = agent.call("process_kill", json!({ "pid": desktop.pid() }));

    reply.fails("human_only");
}

#[test]
fn a_launch_that_is_not_detached_returns_the_programs_output() {
    let Rig { agent, .. } = &Rig::granting("execute");

    let reply = agent.call("launch", json!({ "path": "echo", "args": ["hi"], "detached": false }));

    assert_eq!(reply.ok()["stdout"], "hi\n");
}

#[test]
fn a_process_that_will_not_end_is_reported_until_it_is_forced() {
    let Rig { agent, desktop, .. } = &Rig::granting("execute");
    // The daemon's id makes the name unique, so that no other test's process is killed.
    let name = format!("stubborn{}", desktop.pid());
    let script = "trap '' TERM; echo $$ > pid; while :; do sleep 0.1; done";
    let program = write_script(desktop.path(&name), script);
    agent.call("launch", json!({ "path": program })).ok();
    let pid = pid_in(desktop, "pid");

    // A name matches in any case.
    let asked_to_end = agent.call("process_kill", json!({ "name": name.to_uppercase() }));
    asked_to_end.fails("still_running");

    agent
        .call("process_kill", json!({ "name": name, "force": true }))
        .ok();
    assert!(!is_alive(pid));
}

#[test]
fn wsl_and_the_wiki_cli_are_named_when_missing_and_get_exact_arguments_when_present() {
    let Rig { agent, desktop, .. } = &start_with_own_bin_folder(&[]);
    // The script is `echo "$0 'x'"`.
    let wsl_args = json!({ "distro": "Ubuntu", "user": "me", "scriptB64": "ZWNobyAiJDAgJ3gnIg==" });
    let wiki_args = json!({ "args": ["repo", "-m", "rev B"], "timeoutSec": 9 });

    let without_wsl = agent.call("wsl_exec", wsl_args.clone()).fails("wsl_not_installed");
    assert_eq!(without_wsl["failedAt"], "spawn");
    let without_distro = agent.call("wsl_exec", json!({ "script": "true" }));
    assert_eq!(without_distro["failedAt"], "args");
    agent.call("wiki_exec", wiki_args.clone()).fails("wiki_cli_missing");

    // Neither program exists for Linux, so these scripts only print the arguments that they get.
    write_script(desktop.path("bin/wsl.exe"), PRINT_ARGUMENTS);
    write_script(desktop.path("bin/adom-wiki"), PRINT_ARGUMENTS);
    desktop.owner(&["grant", "execute"]);

    let wsl = agent.call("wsl_exec", wsl_args).ok();
    assert_eq!(wsl["stdout"], r#"--distribution|Ubuntu|--user|me|--exec|bash|-lc|echo "$0 'x'"|"#);

    let wiki = agent.call("wiki_exec", wiki_args).ok();
    assert_eq!(wiki["stdout"], "repo|-m|rev B|");
    assert_eq!(wiki["timedOut"], false);
    assert_eq!(wiki["timeoutSeconds"], 9);
}
