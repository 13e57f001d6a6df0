//! Tests that a call which is invalid, paused or denied does not run.
//!
//! The verbs are the fixture's. `change` takes an unsigned `value`, and `execute` asks the owner.
//! `ping` is *quiet*, which means that it only reports on the daemon, and `look` is not.

use adom_protocol::Code;
use serde_json::json;

use super::fixture::{Fixture, assert_fails, call_of};
use crate::calls::{CallSource, Waiter};
use crate::principal::Origin;

#[test]
fn an_invalid_call_does_not_run_and_is_logged_as_refused() {
    let fixture = Fixture::new();
    let invalid_arguments = [
        json!({ "unknown": 1 }),
        json!({ "value": "text" }),
        json!({ "value": -1 }),
        json!({ "timeoutSeconds": 0 }),
        json!({ "waitSeconds": -1 }),
    ];

    for args in invalid_arguments {
        assert_fails(&fixture.call(&call_of("change", args)), Code::INVALID_ARGS);
        assert_eq!(fixture.activity()[0].outcome, "invalid_args");
    }
    assert_fails(&fixture.call(&call_of("no_such_verb", json!({}))), Code::UNKNOWN_VERB);
    assert_fails(&fixture.call(&call_of("bridge_only", json!({}))), Code::FORBIDDEN);

    assert_eq!(fixture.runs(), 0);
}

#[test]
fn a_pause_refuses_agents_but_not_the_owner_or_a_quiet_verb() {
    let fixture = Fixture::new();
    fixture.services.gate.set_paused(true);

    assert_fails(&fixture.call(&call_of("look", json!({}))), Code::PAUSED);
    assert_eq!(fixture.runs(), 0);

    let by_owner = fixture.submit(Origin::owner(), &call_of("look", json!({})), CallSource::Caller);
    assert!(fixture.reply_of(&by_owner.unwrap()).succeeded());
    assert!(fixture.call(&call_of("ping", json!({}))).succeeded());
}

#[test]
fn an_unnamed_caller_is_refused_when_the_owner_requires_names() {
    let fixture = Fixture::new();
    let edited = fixture.services.config.edit(|config| {
        config.preferences.require_caller_identity = true;
        Ok(())
    });
    edited.unwrap();

    let unnamed = fixture.call(&call_of("look", json!({})));
    let named = fixture.call(&call_of("look", json!({ "caller": { "aiThread": "review" } })));

    assert_fails(&unnamed, Code::CALLER_IDENTITY_REQUIRED);
    assert!(named.succeeded());
    assert_eq!(fixture.activity()[0].caller, "review");
}

#[test]
fn a_call_that_lacks_its_class_waits_and_runs_only_when_approved() {
    let fixture = Fixture::new();
    let call = fixture.start(&call_of("execute", json!({ "reason": "To test." })));
    // An approved call runs only while someone awaits its reply.
    let _caller = call.channel.add_waiter(Waiter::Caller);
    let prompt_id = fixture.wait_for_prompt(&call);
    assert_eq!(fixture.activity()[0].outcome, "waiting");
    assert_eq!(fixture.runs(), 0);

    fixture.approve_once(&prompt_id);

    assert!(fixture.reply_of(&call).succeeded());
    assert_eq!(fixture.activity()[0].outcome, "ok");
    assert_eq!(fixture.runs(), 1);
}

#[test]
fn a_denied_call_does_not_run() {
    let fixture = Fixture::new();
    let call = fixture.start(&call_of("execute", json!({ "reason": "To test." })));

    fixture.services.gate.deny(&fixture.wait_for_prompt(&call)).unwrap();

    assert_fails(&fixture.reply_of(&call), Code::DENIED);
    assert_eq!(fixture.runs(), 0);
}

#[test]
fn a_verb_that_panics_still_gives_its_caller_a_reply() {
    let fixture = Fixture::new();

    assert_fails(&fixture.call(&call_of("panic", json!({}))), Code::INTERNAL);
    assert!(!fixture.services.workload.has_anything_in_progress());
}
