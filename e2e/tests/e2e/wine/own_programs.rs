//! The steps of the Wine test that run the product's other Windows processes: a bridge, the
//! agent's CLI and its relay.

use std::process::{Command, Stdio};

use adom_e2e::{Agent, Desktop, PendingCall, Reply};

/// Checks that the browser bridge starts and answers, though Wine has no browser for it.
pub fn a_bundled_bridge_answers(agent: &Agent, _desktop: &Desktop) {
    let readiness = agent.run(&["browser_readiness"]).ok();
    assert_eq!(readiness["ready"], false);

    agent.run(&["browser_list_windows"]).ok();
}

/// Checks that `adom-desktop.exe` reaches the daemon beside it, and starts and stops a relay.
pub fn the_windows_cli_calls_the_daemon_and_runs_a_relay(_agent: &Agent, desktop: &Desktop) {
    // Setting a token keeps the CLI from searching the default ports, where a real daemon may
    // listen. The CLI then uses only the address that this test's daemon published. Any value will
    // do, because the daemon needs no token.
    let mut ask_daemon = windows_cli(desktop, &["update_status"]);
    ask_daemon.env("ADOM_AUTH_TOKEN", "unused");
    let status = PendingCall::start(&mut ask_daemon).finish().ok();
    assert_eq!(status["state"], "idle");

    // `output` waits until the output pipe closes, so it would hang if the relay inherited it.
    let mut serve = windows_cli(desktop, &["serve", "--supervise"]);
    let output = serve.stderr(Stdio::null()).output().unwrap();
    assert!(output.status.success());

    let setup = run_windows_cli(desktop, &["setup_desktop"]);
    assert!(setup.text("pairing_code").starts_with("adom1_"));

    let stop = run_windows_cli(desktop, &["serve", "--stop"]);
    assert_eq!(stop["stopped"], true);
}

/// Returns a command that runs `adom-desktop.exe` on the desktop. A relay that it starts listens
/// on free loopback ports.
fn windows_cli(desktop: &Desktop, args: &[&str]) -> Command {
    let wine = desktop.wine.as_ref().unwrap();
    let mut cli = wine.windows_build("adom-desktop", args);
    cli.env("ADOM_WS_HOST", "127.0.0.1");
    cli.env("ADOM_WS_PORT", "0");
    cli.env("ADOM_HTTP_PORT", "0");
    cli
}

/// Runs `adom-desktop.exe` on the desktop, and returns its reply, which must be a success.
#[track_caller]
fn run_windows_cli(desktop: &Desktop, args: &[&str]) -> Reply {
    let mut cli = windows_cli(desktop, args);
    PendingCall::start(&mut cli).finish().ok()
}
