//! How a caller names itself, and what the owner's log then shows.
//!
//! These tests call `shell_kill_all` because it is logged, and needs no permission or argument.

use adom_e2e::{Desktop, PendingCall, Rig};
use serde_json::{Value, json};

use crate::support::assert_contains;

/// Returns the newest entry of the owner's activity log.
fn last_logged_call(desktop: &Desktop) -> Value {
    desktop.owner(&["log"])["activity"][0].clone()
}

#[test]
fn the_cli_takes_the_callers_name_from_the_arguments_then_the_flag_then_the_environment() {
    let Rig { agent, desktop, .. } = &Rig::start();
    let logged_caller = |cli_args: &[&str]| {
        let mut cli = agent.cli(&["shell_kill_all"]);
        cli.args(cli_args).env("ADOM_AI_THREAD", "env");
        PendingCall::start(&mut cli).finish().ok();
        last_logged_call(desktop)["caller"].clone()
    };

    // This name ends in a control character, which the log must show escaped.
    let args_with_name = r#"{"caller":{"aiThread":"args\u001b"}}"#;
    assert_eq!(logged_caller(&["--ai-thread", "flag", args_with_name]), r"args\u{1b}");
    assert_eq!(logged_caller(&["--ai-thread", "flag"]), "flag");
    assert_eq!(logged_caller(&[]), "env");

    // This call has no name in any of the three places.
    agent.run(&["shell_kill_all"]).ok();
    assert_eq!(last_logged_call(desktop)["caller"], "unnamed");
}

#[test]
fn the_direct_api_takes_the_callers_name_from_the_arguments_then_the_headers() {
    let Rig { desktop, .. } = &Rig::start();
    let headers = [
        ("X-Adom-Caller-Thread", "tab 3"),
        ("X-Adom-Caller-Reason", "Tidy up."),
        ("X-Adom-Caller-Delegate", "kicad"),
    ];

    desktop.post(&headers, json!({ "command": "shell_kill_all" }));
    let logged = last_logged_call(desktop);
    assert_eq!(logged["caller"], "tab 3 (via kicad)");
    assert_eq!(logged["reason"], "Tidy up.");

    let args = json!({ "caller": { "aiThread": "kicad bridge (self)" } });
    desktop.post(&headers, json!({ "command": "shell_kill_all", "args": args }));
    assert_eq!(last_logged_call(desktop)["caller"], "kicad bridge (self)");
}

#[test]
fn the_owner_can_require_callers_to_name_themselves() {
    let Rig { agent, desktop, .. } = &Rig::start();
    desktop.configure("require_caller_identity", json!(true));

    let unnamed = agent.run(&["desktop_list_windows"]).fails("caller_identity_required");
    let advice = unnamed["supplyIdentity"]["bestWay"].as_str().unwrap();
    assert_contains(advice, "--ai-thread");

    // A named call gets past the check, and fails only because this desktop has no screen.
    let named = agent.run(&["--ai-thread", "named", "desktop_list_windows"]);
    named.fails("no_display");
}
