//! The daemon and the CLI at a terminal, which the program `script` provides.

use std::io::Write;
use std::process::{ChildStdin, Command, Stdio};

use adom_e2e::{Agent, Desktop, Rig, executable, system_program, wait_until, write_large};
use serde_json::json;

use crate::support::{assert_contains, command};

/// The terminal in which the daemon runs. `Desktop::log` returns what the terminal displays.
struct OwnersTerminal {
    keyboard: ChildStdin,
    /// The number of questions that have been answered so far.
    answer_count: usize,
}

impl OwnersTerminal {
    /// Restarts the daemon in a terminal, and waits until it has connected.
    fn restart_daemon(desktop: &mut Desktop) -> Self {
        let daemon = executable("adom-bridge");
        let line = format!("exec {} {}", daemon.display(), desktop.daemon_flags().join(" "));
        // `script` runs `line` on a terminal, quietly, and keeps no transcript.
        let mut script = desktop.program(system_program("script"), &["-qfec", &line, "/dev/null"]);
        script.stdin(Stdio::piped());

        desktop.kill();
        desktop.start_with_command(script);
        let keyboard = desktop.daemon.as_mut().unwrap().child.stdin.take().unwrap();
        desktop.wait_for_log("Connected to");
        Self { keyboard, answer_count: 0 }
    }

    /// Waits for the daemon's next question, and types one line in answer.
    fn answer(&mut self, desktop: &Desktop, line: &str) {
        self.answer_count += 1;
        wait_until("the question", || desktop.log().matches("Allow?").count() == self.answer_count);
        writeln!(self.keyboard, "{line}").unwrap();
    }
}

/// Runs the CLI in a terminal with arguments in shell syntax, and returns what it displayed.
fn run_cli_in_terminal(agent: &Agent, args: &str) -> String {
    let line = format!("{} {args}", executable("adom-desktop").display());
    let mut script = Command::new(system_program("script"));
    script.args(["-qec", &line, "/dev/null"]);

    // `script` gets the environment in which the agent's CLI usually runs.
    let cli = agent.cli(&[]);
    script.env_clear().env("TERM", "xterm");
    for (name, value) in cli.get_envs() {
        script.env(name, value.unwrap());
    }

    let output = script.output().unwrap();
    String::from_utf8(output.stdout).unwrap()
}

#[test]
fn the_daemon_prompts_at_its_terminal_and_ignores_what_an_agent_may_have_typed() {
    let Rig { agent, desktop, .. } = &mut Rig::start();
    let mut terminal = OwnersTerminal::restart_daemon(desktop);

    // An empty answer only repeats the question.
    let call = agent.begin("shell_execute", command("echo one\necho two"));
    terminal.answer(desktop, "");
    terminal.answer(desktop, "y");
    assert_eq!(call.finish().ok()["stdout"], "one\ntwo\n");
    assert_contains(&desktop.log(), "│ echo one\r\n  │ echo two");

    // A "y" that follows an agent's input may be the agent's own, so the daemon asks again.
    desktop.owner(&["grant", "input"]);
    let call = agent.begin("shell_execute", command("touch ran"));
    desktop.wait_for_log("touch ran");
    agent.call("desktop_type", json!({ "text": "y\n" }));
    terminal.answer(desktop, "y");
    terminal.answer(desktop, "n");

    call.finish().fails("denied");
    assert_contains(&desktop.log(), "may not be yours");
    assert!(!desktop.path("ran").exists());
}

#[test]
fn a_transfer_shows_progress_only_on_a_terminal() {
    let Rig { agent, desktop, .. } = &Rig::start();
    let size_mib = 4;
    write_large(&desktop.path("Downloads/file"), size_mib);

    let without_terminal = agent.call("pull_file", json!({ "path": "~/Downloads/file" })).ok();
    assert_eq!(without_terminal.stderr, "");

    let displayed = run_cli_in_terminal(agent, r#"pull_file '{"path":"~/Downloads/file"}'"#);
    assert_contains(&displayed, "of 4.00 MiB");
    // The two spaces show that the JSON is indented for a person to read.
    assert_contains(&displayed, "  \"success\": true");
}
