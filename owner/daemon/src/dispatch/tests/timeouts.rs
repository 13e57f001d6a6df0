//! Tests of a call's deadline, and of the early answer to a caller who will not wait.
//!
//! The verbs are the fixture's. `hang` runs until it is stopped, and then says `cleanedUp`.
//! `ignore_stop` never ends, and `execute` asks the owner.

use std::time::Duration;

use adom_protocol::{Code, Error};
use serde_json::json;

use super::fixture::{Fixture, assert_fails, call_of};
use crate::calls::Waiter;
use crate::principal::Principal;

#[test]
fn a_verb_is_stopped_at_its_deadline_and_may_say_what_it_had_done() {
    let fixture = Fixture::new();

    let reply = fixture.call(&call_of("hang", json!({ "timeoutSeconds": 0.05 })));

    assert_fails(&reply, Code::TIMED_OUT);
    assert_eq!(reply.fields["cleanedUp"], true);
    assert!(reply.duration_ms >= 50);
    // A reply gives the timeout rounded up to whole seconds.
    assert_eq!(reply.timeout_seconds, 1);
    assert_eq!(fixture.activity()[0].outcome, "timed_out");
}

#[test]
fn a_verb_that_ignores_its_deadline_is_dropped() {
    let fixture = Fixture::new();

    let reply = fixture.call(&call_of("ignore_stop", json!({ "timeoutSeconds": 0.01 })));

    assert_fails(&reply, Code::TIMED_OUT);
}

#[test]
fn the_time_that_the_owner_takes_does_not_count_against_the_deadline() {
    let fixture = Fixture::new();
    let args = json!({ "reason": "To test.", "timeoutSeconds": 0.05 });
    let call = fixture.start(&call_of("execute", args));
    // An approved call runs only while someone awaits its reply.
    let _caller = call.channel.add_waiter(Waiter::Caller);
    let prompt_id = fixture.wait_for_prompt(&call);

    // The owner takes three times as long as the call's timeout.
    std::thread::sleep(Duration::from_millis(150));
    fixture.approve_once(&prompt_id);

    assert!(fixture.reply_of(&call).succeeded());
}

#[test]
fn even_a_caller_who_will_not_wait_at_all_learns_of_its_prompt() {
    let fixture = Fixture::new();
    let args = json!({ "reason": "To test.", "waitSeconds": 0 });
    let call = fixture.start(&call_of("execute", args));

    let answer = fixture.answer_of(&call);

    assert_fails(&answer, Code::APPROVAL_PENDING);
    assert_eq!(answer.fields["promptId"], fixture.wait_for_prompt(&call));
}

#[test]
fn a_call_goes_on_after_an_early_answer_and_its_reply_is_kept() {
    let fixture = Fixture::new();
    let call = fixture.start(&call_of("hang", json!({ "waitSeconds": 0.01 })));
    assert_eq!(fixture.answer_of(&call).fields["stillRunning"], true);
    assert!(!call.is_finished());

    call.stop(Error::new(Code::CANCELLED, "Stopped."));
    let reply = fixture.reply_of(&call);

    let journalled = fixture.services.journal.find_call(Principal::Local, &call.id);
    assert_eq!(journalled.unwrap().unwrap().reply, Some(reply));
}
