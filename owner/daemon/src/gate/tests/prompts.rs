//! Tests of how prompts are raised, joined and answered.
//!
//! An approval runs a call only while someone awaits its reply. A test stands in for that someone
//! with `add_waiter`.

use std::pin::Pin;
use std::sync::Arc;
use std::time::Duration;

use adom_owner_api::GrantDuration;
use adom_protocol::{Call, Caller, Class, Code, Fields, Result};
use futures_util::FutureExt;
use tokio::runtime::Runtime;

use super::fixture::{EXECUTE, Fixture};
use crate::calls::{ActiveCall, CallSource, Waiter};
use crate::gate::approval::{self, Approval, OnDuplicate};
use crate::gate::prompts::MAX_PER_ORIGIN;
use crate::gate::{Prompt, Question, Subject};
use crate::permission::Need;
use crate::principal::{Origin, Principal};

const LIFETIME: Duration = Duration::from_secs(600);

/// A call's wait for approval, which a test advances by hand with [`poll`].
type Wait<'a> = Pin<Box<dyn Future<Output = Result<Approval>> + 'a>>;

/// Runs a test with a gate, and with a runtime for the timers of its prompts.
fn with_gate(test: impl FnOnce(&Fixture)) {
    let runtime = Runtime::new().unwrap();
    let _context = runtime.enter();
    test(&Fixture::new());
}

/// Makes a local call of `verb`. Two calls of one verb are identical apart from their ids.
fn call_of(verb: &str) -> Arc<ActiveCall> {
    let call = Call::new(verb, Fields::new());
    Arc::new(ActiveCall::new(Origin::local(), &call, CallSource::Caller))
}

fn question_of(call: &ActiveCall) -> Question {
    Question {
        origin: call.origin.clone(),
        caller: Caller::default(),
        verb: call.verb.clone(),
        reason: Some("To test.".into()),
        detail: String::new(),
        needs: vec![EXECUTE],
        subject: Subject::Call(call.fingerprint.clone()),
    }
}

fn ask(fixture: &Fixture, call: &ActiveCall) -> Arc<Prompt> {
    approval::ask(&fixture.gate, question_of(call), LIFETIME).unwrap()
}

/// Has `call` ask, and starts its wait for the answer.
fn start_waiting<'a>(
    fixture: &'a Fixture,
    call: &'a Arc<ActiveCall>,
    on_duplicate: OnDuplicate,
) -> Wait<'a> {
    let prompt = ask(fixture, call);
    Box::pin(approval::wait_for_call(&fixture.gate, call, prompt, on_duplicate, LIFETIME))
}

/// Advances a wait as far as it can go now, and returns its result if it has ended.
fn poll(wait: &mut Wait<'_>) -> Option<Result<Approval>> {
    wait.now_or_never()
}

fn may_run(wait: &mut Wait<'_>) -> bool {
    matches!(poll(wait), Some(Ok(Approval::Run)))
}

fn failure_of(wait: &mut Wait<'_>) -> Code {
    poll(wait).unwrap().err().unwrap().code
}

fn only_pending_id(fixture: &Fixture) -> String {
    let pending = fixture.gate.prompts.pending();
    assert_eq!(pending.len(), 1);
    pending[0].id.clone()
}

#[test]
fn a_retry_joins_its_prompt_with_any_reason_but_another_call_or_caller_does_not() {
    with_gate(|fixture| {
        let first = ask(fixture, &call_of("build"));
        let retry = Question { reason: None, ..question_of(&call_of("build")) };
        let other_caller = Question {
            caller: Caller { ai_thread: Some("other".into()), ..Caller::default() },
            ..question_of(&call_of("build"))
        };

        let id_for =
            |question| approval::ask(&fixture.gate, question, LIFETIME).unwrap().id.clone();

        assert_eq!(id_for(retry), first.id);
        assert_ne!(id_for(other_caller), first.id);
        assert_ne!(id_for(question_of(&call_of("clean"))), first.id);
        assert_eq!(fixture.gate.prompts.pending().len(), 3);
    });
}

#[test]
fn a_call_with_no_reason_raises_no_prompt_unless_it_is_input() {
    with_gate(|fixture| {
        let command = Question { reason: None, ..question_of(&call_of("build")) };
        let input = Question { needs: vec![Need::Class(Class::Input)], ..command.clone() };
        let refusal_of = |question| approval::ask(&fixture.gate, question, LIFETIME).err().unwrap();

        assert_eq!(refusal_of(command).code, Code::REASON_REQUIRED);
        assert!(fixture.gate.prompts.pending().is_empty());

        assert_eq!(refusal_of(input).code, Code::INPUT_NOT_APPROVED);
        assert_eq!(fixture.gate.prompts.views()[0].grant_for, Some(GrantDuration::HOUR));
    });
}

#[test]
fn an_approval_runs_one_call_once_and_grants_nothing() {
    with_gate(|fixture| {
        let call = call_of("build");
        let _caller = call.channel.add_waiter(Waiter::Caller);
        let mut wait = start_waiting(fixture, &call, OnDuplicate::ShareReply);
        assert!(poll(&mut wait).is_none());

        fixture.approve_once(&only_pending_id(fixture)).unwrap();

        assert!(may_run(&mut wait));
        assert!(!fixture.may_execute(Principal::Local));
        assert!(ask(fixture, &call_of("build")).is_pending());
    });
}

#[test]
fn an_approval_is_held_while_nobody_waits_and_is_then_spent_on_the_retry() {
    with_gate(|fixture| {
        let abandoned = call_of("build");
        let mut abandoned_wait = start_waiting(fixture, &abandoned, OnDuplicate::ShareReply);
        fixture.approve_once(&only_pending_id(fixture)).unwrap();
        assert!(poll(&mut abandoned_wait).is_none());

        let retry = call_of("build");
        let _caller = retry.channel.add_waiter(Waiter::Caller);
        let mut retry_wait = start_waiting(fixture, &retry, OnDuplicate::ShareReply);

        assert!(may_run(&mut retry_wait));
        let Some(Ok(Approval::ShareReplyOf(claimant))) = poll(&mut abandoned_wait) else {
            panic!("the abandoned call does not share the retry's reply");
        };
        assert_eq!(claimant.id, retry.id);
    });
}

#[test]
fn a_duplicate_that_cannot_share_a_reply_asks_again() {
    with_gate(|fixture| {
        let first = call_of("send");
        let second = call_of("send");
        let _first_caller = first.channel.add_waiter(Waiter::Caller);
        let _second_caller = second.channel.add_waiter(Waiter::Caller);
        let mut first_wait = start_waiting(fixture, &first, OnDuplicate::AskAgain);
        let mut second_wait = start_waiting(fixture, &second, OnDuplicate::AskAgain);
        let shared_id = only_pending_id(fixture);

        fixture.approve_once(&shared_id).unwrap();

        assert!(may_run(&mut first_wait));
        assert!(poll(&mut second_wait).is_none());
        assert_ne!(only_pending_id(fixture), shared_id);
    });
}

#[test]
fn a_call_that_runs_under_a_grant_uses_up_the_approval_that_was_held_for_it() {
    with_gate(|fixture| {
        let prompt = ask(fixture, &call_of("build"));
        fixture.approve_once(&prompt.id).unwrap();

        let prompts = &fixture.gate.prompts;
        prompts.spend_held_approvals(&call_of("build"), &Caller::default());

        assert!(ask(fixture, &call_of("build")).is_pending());
    });
}

#[test]
fn approving_one_prompt_for_a_time_answers_the_others_that_the_grant_covers() {
    with_gate(|fixture| {
        let approved = ask(fixture, &call_of("build"));
        let other = call_of("clean");
        let _caller = other.channel.add_waiter(Waiter::Caller);
        let mut other_wait = start_waiting(fixture, &other, OnDuplicate::ShareReply);

        fixture.gate.approve(&approved.id, Some(GrantDuration::HOUR)).unwrap();

        assert!(fixture.gate.prompts.pending().is_empty());
        assert!(may_run(&mut other_wait));
        assert!(fixture.may_execute(Principal::Local));
    });
}

#[test]
fn a_call_asks_again_if_the_grant_that_covered_it_ends_before_its_caller_returns() {
    with_gate(|fixture| {
        let call = call_of("build");
        let mut wait = start_waiting(fixture, &call, OnDuplicate::ShareReply);
        fixture.grant_execute(GrantDuration::HOUR);
        assert!(fixture.gate.prompts.pending().is_empty());

        fixture.gate.grants.revoke(|_| true).unwrap();
        let _collector = call.channel.add_waiter(Waiter::Collector);

        assert!(poll(&mut wait).is_none());
        assert_eq!(call.channel.prompt_id(), Some(only_pending_id(fixture)));
    });
}

#[test]
fn a_denial_fails_every_call_on_the_prompt_and_cannot_be_taken_back() {
    with_gate(|fixture| {
        let first = call_of("build");
        let second = call_of("build");
        let mut first_wait = start_waiting(fixture, &first, OnDuplicate::ShareReply);
        let mut second_wait = start_waiting(fixture, &second, OnDuplicate::ShareReply);
        let id = only_pending_id(fixture);

        fixture.gate.deny(&id).unwrap();

        assert_eq!(failure_of(&mut first_wait), Code::DENIED);
        assert_eq!(failure_of(&mut second_wait), Code::DENIED);
        assert_eq!(fixture.approve_once(&id).unwrap_err().code, Code::NOT_FOUND);
    });
}

#[test]
fn an_expired_prompt_fails_its_call_and_cannot_be_approved() {
    with_gate(|fixture| {
        let gate = &fixture.gate;
        let call = call_of("build");
        let prompt = approval::ask(gate, question_of(&call), Duration::ZERO).unwrap();
        let id = prompt.id.clone();

        let wait = approval::wait_for_call(gate, &call, prompt, OnDuplicate::AskAgain, LIFETIME);
        let outcome = tokio::runtime::Handle::current().block_on(wait);

        assert_eq!(outcome.err().unwrap().code, Code::APPROVAL_EXPIRED);
        assert_eq!(fixture.approve_once(&id).unwrap_err().code, Code::NOT_FOUND);
    });
}

#[test]
fn one_origin_cannot_bury_the_owner_in_prompts() {
    with_gate(|fixture| {
        for index in 0..MAX_PER_ORIGIN {
            ask(fixture, &call_of(&format!("verb_{index}")));
        }
        let one_more = question_of(&call_of("build"));
        let from_another = Question { origin: Origin::bridges(), ..one_more.clone() };

        let refusal = approval::ask(&fixture.gate, one_more, LIFETIME).err().unwrap();

        assert_eq!(refusal.code, Code::BUSY);
        assert!(approval::ask(&fixture.gate, from_another, LIFETIME).is_ok());
    });
}
