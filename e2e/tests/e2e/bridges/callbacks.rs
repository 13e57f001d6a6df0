//! Callbacks, which are the calls that a bridge makes to the daemon while it serves a verb.
//!
//! The tests use the bridge in `fixtures/unruly.py`, whose verbs start with `un_`.

use adom_e2e::{Agent, Rig};
use serde_json::{Value, json};

use super::unruly;

/// Whose authority the bridge claims for a callback.
#[derive(Clone, Copy, PartialEq)]
enum Authority {
    /// It passes on the headers of the agent's call that it is serving.
    Caller,
    /// It sends only its own token.
    Bridge,
}

#[test]
fn a_callback_has_its_callers_permissions_and_no_more() {
    let rig = unruly::start_rig();
    let Rig { agent, desktop, .. } = &rig;
    // The agent may not run commands. Local programs may do anything, but a bridge does not count
    // as a local program.
    desktop.owner(&["revoke", "execute"]);
    desktop.owner(&["grant", "all", "--to", "local"]);
    // Every call must now name its thread, so a callback has to carry its caller's.
    desktop.configure("require_caller_identity", true.into());
    // The agent may use this one folder.
    desktop.write("project/a.txt", "one");
    desktop.owner(&["grant", desktop.path("project").to_str().unwrap()]);
    let read_args = json!({ "path": "~/project/a.txt" });
    let shell_args = json!({ "command": "touch ran" });

    let read_as_caller = call_back(agent, Authority::Caller, "read_file", &read_args);
    assert_eq!(read_as_caller["success"], true);
    let activity = agent.call("activity_list", json!({ "text": "read_file", "limit": 1 }));
    // `call_back` names the agent's thread "layout".
    assert_eq!(activity["activity"][0]["caller"], "layout (via unruly)");

    // `reason_required` shows that a call lacks permission, and would have to ask the owner.
    let run_as_caller = call_back(agent, Authority::Caller, "shell_execute", &shell_args);
    assert_eq!(run_as_caller["errorCode"], "reason_required");

    let read_as_bridge = call_back(agent, Authority::Bridge, "read_file", &read_args);
    assert_eq!(read_as_bridge["errorCode"], "reason_required");

    let run_as_bridge = call_back(agent, Authority::Bridge, "shell_execute", &shell_args);
    assert_eq!(run_as_bridge["errorCode"], "reason_required");
    assert!(!desktop.path("ran").exists());

    only_a_bridge_can_act_as_one(&rig);
}

fn only_a_bridge_can_act_as_one(rig: &Rig) {
    let permission_request = json!({ "classes": ["execute"] });
    rig.agent.call("bridge_need", permission_request).fails("forbidden");

    let wrong_token = [("X-Adom-Bridge-Token", "guess")];
    let refused = rig.desktop.post(&wrong_token, json!({ "command": "ping" }));
    assert_eq!(refused["errorCode"], "unauthorized");
}

#[test]
fn a_callbacks_prompt_names_the_bridge_and_does_not_count_against_the_timeout() {
    let rig = unruly::start_rig();
    let Rig { agent, desktop, .. } = &rig;
    desktop.write("secret.txt", "s");
    unruly::ensure_running(agent);
    let args = json!({
        "verb": "read_file",
        "with": { "path": "~/secret.txt" },
        "reason": "Look.",
        "timeoutSeconds": 3,
        "caller": { "aiThread": "layout" },
    });
    let calling = agent.begin("un_call_back", args).wait_for_prompt();

    // The owner takes longer than the call's timeout to answer.
    agent.shell("sleep 3.5");
    let prompt = desktop.answer(&["approve"]);

    assert_eq!(prompt["caller"], "layout (via unruly)");
    let reply = calling.finish().ok();
    assert_eq!(reply["answer"]["success"], true);
}

/// Has the bridge call `verb` while it serves the thread "layout", and returns the daemon's answer.
#[track_caller]
fn call_back(agent: &Agent, authority: Authority, verb: &str, args: &Value) -> Value {
    let request = json!({
        "verb": verb,
        "with": args,
        "asItself": authority == Authority::Bridge,
        "caller": { "aiThread": "layout" },
    });
    let reply = agent.call("un_call_back", request).ok();
    reply["answer"].clone()
}
