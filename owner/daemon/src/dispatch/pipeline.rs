//! The stages that a new call goes through, in order: validate, plan, ask, run and record.
//!
//! The journal may only be used on a blocking thread, and each move to one costs time. A call that
//! needs no prompt makes two such moves: one to be planned and journalled, and one to record its
//! outcome.
//!
//! A verb *is logged* if its calls go in the journal's activity log. A call *has an effect* if its
//! verb changes something, and so must not run twice.

use std::sync::Arc;
use std::time::Duration;

use adom_protocol::conversation::MAX_MESSAGE;
use adom_protocol::{Call, OfferedFile, Reply, Result, Transfer};

use super::details::CallDetails;
use super::errors::timed_out_error;
use super::execution;
use super::planning::{PlannedCall, plan_call};
use super::record::CallRecord;
use super::validation::{Arguments, validate};
use crate::calls::ActiveCall;
use crate::conceal::replies;
use crate::gate::Prompt;
use crate::gate::approval::{self, Approval, OnDuplicate};
use crate::journal::CallState;
use crate::permission::Need;
use crate::services::Services;
use crate::support::blocking::run_blocking;
use crate::verb::{CallInfo, Cx, VerbSource};

/// The room that is left in a message for what is put around a reply.
const ENVELOPE_BYTES: usize = 1 << 20;
const MAX_REPLY_BYTES: usize = MAX_MESSAGE - ENVELOPE_BYTES;

/// Takes a new call through every stage, and gives it its reply.
pub async fn complete(
    services: Arc<Services>,
    verbs: Arc<dyn VerbSource>,
    active: Arc<ActiveCall>,
    call: Call,
) {
    let verb = match verbs.find(&call.verb) {
        Ok(verb) => verb,
        Err(error) => {
            tracing::info!(code = error.code.as_str(), "call of an unknown verb refused");
            let no_timeout = Duration::ZERO;
            let reply = finalize_reply(error.into(), active.received.elapsed(), no_timeout);
            return active.finish(reply);
        }
    };
    // The call counts as work in progress until the journal has its outcome.
    let _in_progress = if verb.is_logged {
        Some(services.workload.begin_call())
    } else {
        None
    };

    let mut details = CallDetails::new(active.clone(), verb, &call, &*verbs);
    let validated = validate(&services, &mut details, call.args);
    let pipeline = Pipeline::new(services, details);
    let reply = match validated {
        Ok(arguments) => pipeline.reply_to_valid_call(arguments, call.offered).await,
        Err(error) => pipeline.record_outcome(error.into()).await,
    };
    pipeline.details.log_outcome(&reply);
    active.finish(reply);
}

/// The state that the stages of one call share.
#[derive(Clone)]
struct Pipeline {
    services: Arc<Services>,
    details: Arc<CallDetails>,
    record: Arc<CallRecord>,
}

/// What the first move to a blocking thread found.
enum Prepared {
    /// The journal knows this call, which must not run again. This is its reply.
    Repeat(Reply),
    /// The call is new and has been planned. It is journalled as running, unless it has to ask.
    New(Box<PlannedCall>),
}

impl Pipeline {
    fn new(services: Arc<Services>, details: CallDetails) -> Self {
        let details = Arc::new(details);
        let record = Arc::new(CallRecord::new(services.clone(), details.clone()));
        Self { services, details, record }
    }

    async fn reply_to_valid_call(&self, arguments: Arguments, offered: Vec<OfferedFile>) -> Reply {
        let outcome = match self.prepare(arguments, offered).await {
            Ok(Prepared::Repeat(reply)) => return reply,
            Ok(Prepared::New(planned)) => self.gate_and_run(*planned).await,
            Err(error) => Err(error),
        };
        self.record_outcome(outcome.unwrap_or_else(Reply::from)).await
    }

    /// Looks the call up in the journal and plans it, on a blocking thread.
    async fn prepare(&self, arguments: Arguments, offered: Vec<OfferedFile>) -> Result<Prepared> {
        let timeout = self.details.timeout();
        let pipeline = self.clone();
        let preparing = run_blocking(move || pipeline.prepare_blocking(arguments, &offered));
        // A path on a dead network disk can hang the plan, so its thread may be left behind.
        tokio::select! {
            prepared = preparing => prepared,
            reason = self.details.call.stopped() => Err(reason),
            () = tokio::time::sleep(timeout) => Err(timed_out_error(timeout)),
        }
    }

    fn prepare_blocking(&self, arguments: Arguments, offered: &[OfferedFile]) -> Result<Prepared> {
        let earlier_reply = self.record.reply_if_repeat();
        if let Some(reply) = earlier_reply {
            return Ok(Prepared::Repeat(reply));
        }
        let planned = plan_call(&self.services, &self.details, arguments, offered)?;
        // A call that was stopped while it was planned counts as refused, and so can be repeated.
        self.details.call.check_stopped()?;
        if !planned.must_ask() && self.details.verb.is_logged {
            self.record.begin(CallState::Running)?;
        }
        Ok(Prepared::New(Box::new(planned)))
    }

    /// Asks the owner if the call lacks a permission, and runs it once it may.
    async fn gate_and_run(&self, planned: PlannedCall) -> Result<Reply> {
        let call = &self.details.call;
        // A callback shares the channel of the call that its bridge serves. It can move no files,
        // so it must not mark that call as a transfer.
        let is_bridge_callback = call.delegation.is_some();
        if planned.moves_files && !is_bridge_callback {
            call.channel.set_moves_files();
        }
        let prompt = if planned.must_ask() {
            let lifetime = planned.prompt_lifetime()?;
            Some(self.raise_prompt(planned.needs.clone(), lifetime).await?)
        } else {
            None
        };

        let max_wait = planned.max_wait;
        tokio::select! {
            // The call is polled first, so that the early answer names the call's prompt even if
            // `waitSeconds` is 0.
            biased;
            reply = self.run_once_allowed(planned, prompt) => reply,
            never = execution::answer_early(call, max_wait) => match never {},
        }
    }

    /// Puts the call's question to the owner, and journals the call as waiting.
    async fn raise_prompt(&self, needs: Vec<Need>, lifetime: Duration) -> Result<Arc<Prompt>> {
        let gate = &self.services.gate;
        let prompt = approval::ask(gate, self.details.question(needs), lifetime)?;

        let record = self.record.clone();
        let journalled = run_blocking(move || record.begin(CallState::Waiting)).await;
        if let Err(error) = journalled {
            gate.prompts.withdraw(|open| open.id == prompt.id, &error);
            return Err(error);
        }
        Ok(prompt)
    }

    async fn run_once_allowed(
        &self,
        planned: PlannedCall,
        prompt: Option<Arc<Prompt>>,
    ) -> Result<Reply> {
        let CallDetails { call, verb, caller, .. } = &*self.details;
        if let Some(prompt) = prompt {
            match self.wait_for_approval(prompt).await? {
                Approval::Run => self.record_approval().await?,
                // An identical call has taken the approval, and runs for both. Cancelling this
                // call cancels that one too.
                Approval::ShareReplyOf(twin) => return Ok(twin.reply_for(call).await),
            }
        } else if verb.is_logged {
            // The owner may have approved an earlier try of this call, whose caller had left. That
            // approval is used up now, so that it cannot run the call a second time.
            self.services.gate.prompts.spend_held_approvals(call, caller);
        }

        // The `job` is the verb's planned work, which needs only a context to run.
        let confinement = planned.confinement.clone();
        let (job, clearance) = planned.into_approved();
        let info = CallInfo {
            call: call.clone(),
            caller: caller.clone(),
            // A bridge's callbacks are journalled with this reason, and do not know the secrets.
            reason: self.details.stored_reason(),
            clearance,
            confinement,
            row: self.record.row(),
        };
        execution::run(&self.details, job, Cx::new(self.services.clone(), info)).await
    }

    async fn wait_for_approval(&self, prompt: Arc<Prompt>) -> Result<Approval> {
        let CallDetails { call, verb, .. } = &*self.details;
        let gate = &self.services.gate;
        // Nobody else should have to wait for the keyboard while the owner thinks.
        call.channel.release_input_turn();
        // A grant may have come between the plan and the prompt.
        gate.resolve_covered_prompts();

        // Two identical calls that have an effect run as one, unless each has files to move.
        let transfers_files = verb.spec.transfer != Transfer::None;
        let on_duplicate = if self.details.has_effect() && !transfers_files {
            OnDuplicate::ShareReply
        } else {
            OnDuplicate::AskAgain
        };
        let lifetime = self.services.config.last_good().prompt_lifetime();
        approval::wait_for_call(gate, call, prompt, on_duplicate, lifetime).await
    }

    /// Journals that an approved call with an effect is about to run.
    async fn record_approval(&self) -> Result<()> {
        if !self.details.has_effect() {
            return Ok(());
        }
        let record = self.record.clone();
        run_blocking(move || record.mark_approved()).await
    }

    /// Journals how the call ended, and returns the reply for its caller.
    async fn record_outcome(&self, mut reply: Reply) -> Reply {
        replies::conceal_for_caller(&mut reply, &self.details.secrets);
        let duration = self.details.call.received.elapsed();
        let reply = finalize_reply(reply, duration, self.details.timeout());
        if !self.record.concerns_journal() {
            return reply;
        }

        let record = self.record.clone();
        let recorded = run_blocking(move || Ok(record.finish(reply, duration))).await;
        recorded.unwrap_or_else(Reply::from)
    }
}

/// Cuts a reply to size, and fills in how long its call took and was allowed to take.
fn finalize_reply(mut reply: Reply, duration: Duration, timeout: Duration) -> Reply {
    reply.truncate_to(MAX_REPLY_BYTES);
    reply.duration_ms = duration.as_millis() as u64;
    reply.timeout_seconds = timeout.as_secs_f64().ceil() as u64;
    reply
}
