//! The ways to give a verb its arguments, and what the caller is told when they are wrong.

use std::fs::File;

use adom_e2e::{PendingCall, Rig, write};
use serde_json::json;

use crate::support::{MIB, utf16le};

#[test]
fn a_mistake_in_the_arguments_is_named_with_its_remedy() {
    let Rig { agent, .. } = &Rig::start();

    for (args, advice) in [
        (r#"{"cmd":"ls"}"#, "Did you mean `command`?"),
        (r#"{"comand":"ls"}"#, "Did you mean `command`?"),
        (r#"{"command":"ls","timeout_seconds":5}"#, "Did you mean `timeoutSeconds`?"),
        (r#"{"command":"ls","caller":{"thread":"me"}}"#, "aiThread"),
        (r#"{"command":["ls"]}"#, "`command` must be string"),
        (r#"{"command":"ls","timeoutSeconds":-1}"#, "cannot be negative"),
        ("{}", "`command` is required"),
        ("{command:ls}", "line 1 column 2"),
        ("ls", "one JSON object"),
    ] {
        let reply = agent.run(&["shell_execute", args]);
        reply.fails("invalid_args").error_contains(advice);
    }
}

#[test]
fn arguments_come_from_a_file_or_standard_input_in_utf8_or_utf16() {
    let Rig { agent, .. } = &Rig::granting("execute");
    let text = "\u{feff}{\r\n\"command\": \"echo é\"\r\n}\r\n";

    for content in [text.as_bytes(), &utf16le(text)] {
        let path = write(agent.path("my args.json"), content);

        let from_file = agent.run(&["shell_execute", "@my args.json"]).ok();
        assert_eq!(from_file["stdout"], "é\n");

        let mut cli = agent.cli(&["shell_execute", "-"]);
        cli.stdin(File::open(path).unwrap());
        let from_stdin = PendingCall::start(&mut cli).finish().ok();
        assert_eq!(from_stdin["stdout"], "é\n");
    }
}

#[test]
fn a_file_of_arguments_is_refused_if_it_is_not_unicode_or_never_ends() {
    let Rig { agent, .. } = &Rig::granting("execute");
    write(agent.path("latin1"), b"{\"command\":\"echo \xe9\"}");

    let not_unicode = agent.run(&["shell_execute", "@latin1"]);
    let endless = agent.run(&["shell_execute", "@/dev/zero"]);

    not_unicode.fails("invalid_args").error_contains("not UTF-8");
    endless.fails("too_large");
}

#[test]
fn a_file_of_arguments_can_hold_megabytes() {
    let Rig { agent, .. } = &Rig::granting("execute");
    let padding = "x".repeat(5 * MIB as usize);
    let args = json!({ "script": format!("# {padding}\necho long") });
    write(agent.path("args.json"), args.to_string());

    let reply = agent.run(&["run_script", "@args.json"]).ok();

    assert_eq!(reply["stdout"], "long\n");
}
