//! Tests of what calls do when the journal cannot be written, or hangs.
//!
//! The verbs are the fixture's. `look` has no effect, `change` has one, and `ping` is never
//! journalled. `execute` asks the owner. `hang` runs until it is stopped, then says `cleanedUp`.

use adom_protocol::{Code, Error};
use serde_json::json;

use super::fixture::{Fixture, assert_fails, call_of, wait_until};
use crate::calls::Waiter;

#[test]
fn a_call_with_an_effect_is_refused_if_it_cannot_be_journalled_and_may_be_repeated_later() {
    let fixture = Fixture::new();
    let call = call_of("change", json!({}));
    fixture.services.journal.refuse_writes();

    assert_fails(&fixture.call(&call), Code::JOURNAL_UNAVAILABLE);
    assert_eq!(fixture.runs(), 0);

    fixture.services.journal.accept_writes();
    assert!(fixture.call(&call).succeeded());
}

#[test]
fn a_call_that_only_looks_runs_without_the_journal() {
    let fixture = Fixture::new();
    fixture.services.journal.refuse_writes();

    assert!(fixture.call(&call_of("look", json!({}))).succeeded());
}

#[test]
fn a_call_that_cannot_be_journalled_leaves_no_prompt() {
    let fixture = Fixture::new();
    fixture.services.journal.refuse_writes();

    let reply = fixture.call(&call_of("execute", json!({ "reason": "To test." })));

    assert_fails(&reply, Code::JOURNAL_UNAVAILABLE);
    assert!(fixture.services.gate.prompts.pending().is_empty());
}

#[test]
fn an_approved_call_does_not_run_if_its_approval_cannot_be_journalled() {
    let fixture = Fixture::new();
    let call = fixture.start(&call_of("execute", json!({ "reason": "To test." })));
    // An approved call runs only while someone awaits its reply.
    let _caller = call.channel.add_waiter(Waiter::Caller);
    let prompt_id = fixture.wait_for_prompt(&call);
    fixture.services.journal.refuse_writes();

    fixture.approve_once(&prompt_id);

    assert_fails(&fixture.reply_of(&call), Code::JOURNAL_UNAVAILABLE);
    assert_eq!(fixture.runs(), 0);
}

#[test]
fn a_call_that_has_run_gets_its_reply_even_if_that_cannot_be_journalled() {
    let fixture = Fixture::new();
    let call = call_of("hang", json!({}));
    let running = fixture.start(&call);
    wait_until(|| fixture.runs() == 1);
    fixture.services.journal.refuse_writes();

    running.stop(Error::new(Code::CANCELLED, "Stopped."));

    assert_eq!(fixture.reply_of(&running).fields["cleanedUp"], true);
    // The journal has the start of the call but not its reply, so a repeat is refused.
    assert_fails(&fixture.call(&call), Code::OUTCOME_UNKNOWN);
}

#[test]
fn a_stalled_journal_holds_up_only_the_calls_that_need_it() {
    let fixture = Fixture::new();
    let recording_outcome = fixture.start(&call_of("hang", json!({})));
    wait_until(|| fixture.runs() == 1);

    let journal_lock = fixture.services.journal.hold_connection();
    recording_outcome.stop(Error::new(Code::CANCELLED, "Stopped."));
    let checking_for_repeat = fixture.start(&call_of("change", json!({})));
    let recording_start = fixture.start(&call_of("look", json!({})));
    let recording_refusal = fixture.start(&call_of("look", json!({ "unknown": 1 })));
    let held_up = [recording_outcome, checking_for_repeat, recording_start, recording_refusal];

    for _ in 0..3 {
        assert!(fixture.call(&call_of("ping", json!({}))).succeeded());
    }
    assert!(held_up.iter().all(|call| !call.is_finished()));

    drop(journal_lock);
    for call in &held_up {
        fixture.reply_of(call);
    }
    assert_eq!(fixture.activity().len(), held_up.len());
}
