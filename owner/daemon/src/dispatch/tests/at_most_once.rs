//! Tests that a call with an effect runs at most once, however often it is sent.
//!
//! The verbs are the fixture's. `look` and `ping` have no effect, and `change` has one. `hang` runs
//! until it is stopped, `execute` asks the owner, and the plan of `slow_plan` waits to be released.

use std::sync::Arc;

use adom_protocol::{Call, Code, Error};
use serde_json::json;

use super::fixture::{Fixture, assert_fails, call_of, wait_until};
use crate::calls::CallSource;
use crate::principal::Origin;

/// Makes a call that has the id of `first`, but asks for something else.
fn different_call_with_id_of(first: &Call) -> Call {
    Call { id: first.id.clone(), ..call_of(&first.verb, json!({ "value": 2 })) }
}

#[test]
fn a_call_is_in_the_journal_before_its_verb_runs() {
    let fixture = Fixture::new();
    let call = call_of("read_own_row", json!({}));

    let row = fixture.call(&call).fields;

    assert_eq!(row["callId"], call.id.as_str());
    assert_eq!(row["outcome"], "running");
}

#[test]
fn a_repeat_of_a_running_call_joins_it() {
    let fixture = Fixture::new();
    let call = call_of("hang", json!({}));
    let first = fixture.start(&call);
    wait_until(|| fixture.runs() == 1);

    let second = fixture.start(&call);

    assert!(Arc::ptr_eq(&first, &second));
}

#[test]
fn a_repeat_of_an_ended_call_gets_its_reply_from_the_journal_even_after_a_restart() {
    let fixture = Fixture::new();
    let call = call_of("change", json!({}));
    let reply = fixture.call(&call);

    assert_eq!(fixture.call(&call), reply);
    assert_eq!(fixture.runs(), 1);

    // The count of runs starts again from 0.
    let fixture = fixture.crash_and_restart();
    assert_eq!(fixture.call(&call), reply);
    assert_eq!(fixture.runs(), 0);
    assert_eq!(fixture.activity().len(), 1);
}

#[test]
fn a_repeat_gets_its_reply_even_when_a_new_call_would_be_refused() {
    let fixture = Fixture::new();
    let call = call_of("change", json!({}));
    let reply = fixture.call(&call);

    fixture.services.gate.set_paused(true);

    assert_eq!(fixture.call(&call), reply);
    assert_eq!(fixture.activity()[0].outcome, "ok");
}

#[test]
fn a_call_that_only_looks_or_was_refused_is_judged_afresh() {
    let fixture = Fixture::new();
    let look = call_of("look", json!({}));
    fixture.call(&look);
    fixture.call(&look);
    assert_eq!(fixture.runs(), 2);

    let change = call_of("change", json!({}));
    fixture.services.gate.set_paused(true);
    assert_fails(&fixture.call(&change), Code::PAUSED);
    fixture.services.gate.set_paused(false);

    assert!(fixture.call(&change).succeeded());
}

#[test]
fn an_id_cannot_be_reused_for_a_different_call() {
    let fixture = Fixture::new();
    let running = call_of("hang", json!({ "value": 1 }));
    let ended = call_of("change", json!({ "value": 1 }));
    fixture.start(&running);
    let reply = fixture.call(&ended);

    let reusing_running = different_call_with_id_of(&running);
    let refusal = fixture
        .submit(Origin::local(), &reusing_running, CallSource::Caller)
        .err();
    assert_eq!(refusal.unwrap().code, Code::CALL_ID_REUSED);

    assert_fails(&fixture.call(&different_call_with_id_of(&ended)), Code::CALL_ID_REUSED);
    assert_eq!(fixture.call(&ended), reply);
}

#[test]
fn each_principal_has_ids_of_its_own() {
    let fixture = Fixture::new();
    let call = call_of("change", json!({}));
    fixture.call(&call);

    let by_bridge = fixture.submit(Origin::bridges(), &call, CallSource::Caller).unwrap();

    assert!(fixture.reply_of(&by_bridge).succeeded());
    assert_eq!(fixture.runs(), 2);
}

#[test]
fn after_a_crash_a_call_that_was_running_is_not_run_again_but_one_that_was_waiting_asks_again() {
    let fixture = Fixture::new();
    let running = call_of("hang", json!({}));
    let waiting = call_of("execute", json!({ "reason": "To test." }));
    fixture.start(&running);
    fixture.wait_for_prompt(&fixture.start(&waiting));
    wait_until(|| fixture.runs() == 1);

    let fixture = fixture.crash_and_restart();

    assert_fails(&fixture.call(&running), Code::OUTCOME_UNKNOWN);
    let asking_again = fixture.start(&waiting);
    fixture.wait_for_prompt(&asking_again);
    assert_eq!(fixture.runs(), 0);
}

#[test]
fn a_call_that_was_sent_to_an_earlier_run_and_is_not_in_the_journal_is_not_run() {
    let fixture = Fixture::new();
    let call = call_of("change", json!({}));

    let resent = fixture.submit(Origin::local(), &call, CallSource::ResentAfterRestart);

    assert_fails(&fixture.reply_of(&resent.unwrap()), Code::OUTCOME_UNKNOWN);
    assert_eq!(fixture.runs(), 0);
}

#[test]
fn a_repeat_that_is_stopped_before_it_is_looked_up_leaves_the_first_record_alone() {
    let fixture = Fixture::new();
    let call = call_of("change", json!({}));
    let reply = fixture.call(&call);

    // While this lock is held, the repeat cannot be looked up.
    let journal_lock = fixture.services.journal.hold_connection();
    let repeat = fixture.start(&call);
    repeat.stop(Error::new(Code::CANCELLED, "Stopped."));
    // The runtime has one worker thread. So once this later call has ended, that thread has seen
    // the stop.
    fixture.call(&call_of("ping", json!({})));
    drop(journal_lock);

    assert_eq!(fixture.reply_of(&repeat), reply);
    assert_eq!(fixture.call(&call), reply);
}

#[test]
fn a_plan_that_ends_after_its_call_was_stopped_journals_nothing() {
    let fixture = Fixture::new();
    let call = fixture.start(&call_of("slow_plan", json!({})));
    fixture.wait_for_slow_plan();
    call.stop(Error::new(Code::CANCELLED, "Stopped."));
    assert_fails(&fixture.reply_of(&call), Code::CANCELLED);

    fixture.release_slow_plans();
    // The planning thread is done once this test has the only reference to the call.
    wait_until(|| Arc::strong_count(&call) == 1);

    assert_eq!(fixture.activity()[0].outcome, "cancelled");
    assert_eq!(fixture.runs(), 0);
}

#[test]
fn the_journal_has_no_hash_from_which_a_password_could_be_guessed() {
    let fixture = Fixture::new();
    let call = fixture.start(&call_of("slow_plan", json!({ "password": "hunter2" })));
    assert_fails(&fixture.reply_of(&call), Code::INVALID_ARGS);

    let found = fixture.services.journal.find_call(call.origin.principal, &call.id);

    assert!(!found.unwrap().unwrap().asked_for(&call.fingerprint));
}
