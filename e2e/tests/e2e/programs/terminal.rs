//! The daemon and the CLI at a terminal.

use std::io::Write;
use std::process::Stdio;

use adom_e2e::{Rig, executable, system_program, wait_until};
use serde_json::json;

use crate::support::command;

#[test]
fn the_daemon_prompts_at_its_terminal_and_ignores_what_an_agent_may_have_typed() {
    let Rig { agent, desktop, .. } = &mut Rig::start();
    desktop.kill();
    let line = format!(
        "exec {} {}",
        executable("adom-bridge").display(),
        desktop.daemon_flags().join(" ")
    );
    let mut on_a_terminal =
        desktop.program(system_program("script"), &["-qfec", &line, "/dev/null"]);
    on_a_terminal.stdin(Stdio::piped());
    desktop.start_as(on_a_terminal);
    let mut keyboard = desktop.daemon.as_mut().unwrap().0.stdin.take().unwrap();
    desktop.wait_for_log("Connected to");
    let mut shown = 0;
    let mut answer = |keys: &str| {
        shown += 1;
        wait_until("the question", || desktop.log().matches("Allow?").count() == shown);
        writeln!(keyboard, "{keys}").unwrap();
    };

    let call = agent.begin("shell_execute", command("echo one\necho two"));
    answer("");
    answer("y");
    assert_eq!(call.finish().ok()["stdout"], "one\ntwo\n");
    assert!(desktop.log().contains("│ echo one\r\n  │ echo two"));

    desktop.owner(&["grant", "input"]);
    let call = agent.begin("shell_execute", command("touch ran"));
    wait_until("the question", || desktop.log().contains("touch ran"));
    agent.call("desktop_type", json!({ "text": "y\n" }));
    answer("y");
    answer("n");
    call.finish().fails("denied");
    assert!(desktop.log().contains("may not be yours") && !desktop.path("ran").exists());
}

#[test]
fn a_transfer_shows_progress_only_on_a_terminal() {
    let Rig { agent, desktop, .. } = &Rig::start();
    adom_e2e::write_large(&desktop.path("Downloads/file"), 4);
    assert_eq!(
        agent
            .call("pull_file", json!({ "path": "~/Downloads/file" }))
            .ok()
            .stderr,
        ""
    );

    let cli = agent.cli(&[]);
    let line = format!(
        r#"{} pull_file '{{"path":"~/Downloads/file"}}'"#,
        executable("adom-desktop").display()
    );
    let mut on_a_terminal = std::process::Command::new("script");
    on_a_terminal
        .args(["-qec", &line, "/dev/null"])
        .env_clear()
        .envs(cli.get_envs().map(|(name, value)| (name, value.unwrap())));
    let screen =
        String::from_utf8(on_a_terminal.env("TERM", "xterm").output().unwrap().stdout).unwrap();
    assert!(screen.contains("of 4.00 MiB") && screen.contains("  \"success\": true"), "{screen}");
}
