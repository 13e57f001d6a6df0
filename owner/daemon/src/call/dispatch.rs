//! The one way to a verb: validation, the gate, the journal and the deadline, in that order.

use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::Duration;

use adom_protocol::conversation::{MAX_MESSAGE, RESUME_WITHIN};
use adom_protocol::text::{clipped, visible};
use adom_protocol::{
    Call, Caller, Class, Code, Drive, Error, Fields, Options, Reply, Result, Transfer,
};
use tokio::time::{Instant, sleep, sleep_until};

use super::approval::{self, Verdict};
use super::plan::Planned;
use super::{Cx, Live, Plan};
use crate::bridges::Served;
use crate::front::AtWork;
use crate::gate::{self, Clearance, Question, Subject};
use crate::journal::{Entry, Row, State};
use crate::principal::Origin;
use crate::verb::Ready;
use crate::{Daemon, Principal, Verb};

const MAX_LIVE_CALLS: usize = 2000;
/// This leaves room in a message for what is put around a reply.
const MAX_REPLY_BYTES: usize = MAX_MESSAGE - (1 << 20);
const MAX_REASON_BYTES: usize = 500;
/// How long a stopped verb has to clean up and say what it had done.
const STOP_GRACE: Duration = Duration::from_secs(3);

#[derive(Clone, Copy)]
pub enum Arrival<'a> {
    Plain,
    /// Resent, having first gone to an earlier run of the daemon.
    AfterRestart,
    StepOf(&'a Live),
    /// From the bridge that is serving that call.
    Callback(&'a Live, &'a Arc<Served>),
}

/// Starts a call, or finds that it has been started. Says whether it is new.
pub fn submit(
    daemon: &Arc<Daemon>,
    origin: Origin,
    call: Call,
    arrival: Arrival<'_>,
) -> Result<(Arc<Live>, bool)> {
    let key = (origin.principal, call.id.clone());
    let fresh = Arc::new(Live::new(origin, &call, arrival));
    let mut live = None;
    daemon.calls.live.send_modify(|calls| {
        if calls.len() < MAX_LIVE_CALLS || calls.contains_key(&key) {
            live = Some(calls.entry(key.clone()).or_insert_with(|| fresh.clone()).clone());
        }
    });
    let live = live.ok_or_else(|| {
        Error::new(Code::BUSY, format!("{MAX_LIVE_CALLS} calls are in progress."))
            .hint("Try again.")
    })?;
    if !Arc::ptr_eq(&live, &fresh) {
        return if live.fingerprint == fresh.fingerprint {
            Ok((live, false))
        } else {
            Err(id_reused())
        };
    }

    let after_restart = matches!(arrival, Arrival::AfterRestart);
    let dispatch = Dispatch::new(daemon.clone(), live.clone(), call.caller.clone());
    let daemon = daemon.clone();
    tokio::spawn(async move {
        let crashed = tokio::spawn(dispatch.complete(call, after_restart)).await.err();
        crashed
            .into_iter()
            .for_each(|cause| fresh.finish(Error::internal(cause).into()));
        if let Some(conversation) = fresh.own_conversation() {
            tokio::select! {
                () = conversation.settled() => {}
                () = fresh.abandoned(RESUME_WITHIN + STOP_GRACE) => {}
            }
        }
        daemon.calls.live.send_modify(|calls| drop(calls.remove(&key)));
    });
    Ok((live, true))
}

/// What is learnt of a call on its way, for the journal and the reply.
struct Dispatch {
    daemon: Arc<Daemon>,
    live: Arc<Live>,
    caller: Caller,
    verb: Option<Arc<Verb>>,
    reason: Option<String>,
    detail: String,
    timeout: Duration,
    row: Option<Row>,
    /// The journal has this call already, and is not to hear of it again.
    is_repeat: bool,
    /// Dropped with this, once the journal has the outcome.
    at_work: Option<AtWork>,
}

impl Dispatch {
    fn new(daemon: Arc<Daemon>, live: Arc<Live>, caller: Caller) -> Self {
        Self {
            daemon,
            live,
            caller: caller.tidied(),
            verb: None,
            reason: None,
            detail: String::new(),
            timeout: Duration::ZERO,
            row: None,
            is_repeat: false,
            at_work: None,
        }
    }

    async fn complete(mut self, call: Call, after_restart: bool) {
        let mut reply = self.answer(call, after_restart).await.unwrap_or_else(Reply::from);
        reply.cut_to(MAX_REPLY_BYTES);
        let took = self.live.received.elapsed();
        if !self.is_repeat {
            (reply.duration_ms, reply.timeout_seconds) =
                (took.as_millis() as u64, self.timeout.as_secs_f64().ceil() as u64);
        }
        let is_logged = !self.is_repeat && self.verb.as_ref().is_some_and(|verb| verb.is_logged);
        // A call that was refused outright has done nothing, so a repeat of it is judged afresh.
        let refused = || self.daemon.journal.begin(&self.entry(false), State::Running).ok();
        if let Some(row) = self.row.or_else(|| is_logged.then(refused).flatten()) {
            let keep_reply = self.row.is_some() && self.changes() || self.live.is_answered();
            // The effect has happened, so the caller hears of it even if the journal cannot.
            let _ = self.daemon.journal.finish(row, &reply, took, keep_reply);
        }
        self.live.finish(reply);
    }

    async fn answer(&mut self, mut call: Call, after_restart: bool) -> Result<Reply> {
        let verb = self.verb.insert(self.daemon.find_verb(&call.verb)?).clone();
        self.timeout = Duration::from_secs(verb.spec.timeout_seconds);
        self.at_work = verb.is_logged.then(|| self.daemon.at_work());
        if let Some(reply) = self.recall(after_restart) {
            self.is_repeat = true;
            return Ok(reply);
        }
        let (args, options) = verb.spec.sort_args(std::mem::take(&mut call.args))?;
        self.identify(&options);
        self.detail = describe(&args);
        self.check_admission(&verb)?;

        let (ready, planned, clearance) = self.plan(&verb, args, call).await?;
        self.timeout = options.timeout()?.or(planned.timeout).unwrap_or(self.timeout);
        if !planned.shown.is_empty() {
            self.detail = planned.shown.join("\n");
        }
        if (planned.moves_files || verb.spec.transfer != Transfer::None)
            && self.live.served.is_none()
        {
            self.live.line.moves_files.store(true, Ordering::SeqCst);
        }
        let (live, wait) = (self.live.clone(), options.wait()?);
        tokio::select! {
            // The gate goes first, so that even the shortest wait learns of its prompt.
            biased;
            reply = self.gate_and_run(&verb, ready, planned, clearance) => reply,
            never = answer_early(&live, wait) => match never {},
        }
    }

    /// The answer to a call that must not run again.
    fn recall(&self, after_restart: bool) -> Option<Reply> {
        if !self.changes() {
            return None;
        }
        match self.daemon.journal.recall(self.live.origin.principal, &self.live.id) {
            Err(error) => Some(error.into()),
            Ok(Some(known)) if known.fingerprint != self.live.fingerprint => {
                Some(id_reused().into())
            }
            Ok(Some(known)) if known.changes && known.may_have_run => {
                Some(known.reply.unwrap_or_else(|| outcome_unknown().into()))
            }
            Ok(Some(_)) => None,
            // A power cut can take the journal's last rows with it, so their absence proves nothing.
            Ok(None) => after_restart.then(|| outcome_unknown().into()),
        }
    }

    fn identify(&mut self, options: &Options) {
        if let Some(given) = options
            .caller
            .clone()
            .map(Caller::tidied)
            .filter(|given| *given != Caller::default())
        {
            self.caller = given;
        }
        let reason = options
            .reason
            .as_deref()
            .map(str::trim)
            .filter(|reason| !reason.is_empty());
        self.reason = reason.map(|reason| visible(&clipped(reason, MAX_REASON_BYTES)));
    }

    fn check_admission(&self, verb: &Verb) -> Result<()> {
        if verb.is_for_bridges
            && self.live.served.is_none()
            && self.live.origin.principal != Principal::Bridges
        {
            return Err(Error::new(Code::FORBIDDEN, "Only a bridge may call this."));
        }
        if verb.spec.transfer == Transfer::Required && !self.live.can_stream() {
            return Err(Error::new(
                Code::CLI_REQUIRED,
                "This verb streams files, which a plain request cannot carry.",
            )
            .hint(format!("Use the CLI: {}", verb.spec.usage())));
        }
        if verb.works_paused || self.live.origin.principal == Principal::Owner {
            return Ok(());
        }
        if self.daemon.gate.is_paused() {
            return Err(gate::paused());
        }
        if self.daemon.config.current()?.preferences.require_caller_identity
            && self.caller.ai_thread.is_none()
        {
            return Err(Caller::required_by(&verb.spec.name));
        }
        Ok(())
    }

    async fn plan(
        &self,
        verb: &Arc<Verb>,
        args: Fields,
        call: Call,
    ) -> Result<(Ready, Planned, Result<Clearance>)> {
        let (verb, principal, served) =
            (verb.clone(), self.live.origin.principal, self.live.served.clone());
        let plan = move |daemon: &Arc<Daemon>| {
            let mut clearance = Clearance::of(daemon, principal);
            if let (Some(served), Ok(clearance)) = (&served, &mut clearance) {
                clearance.approve(served.approved.lock().clone());
            }
            let mut plan = Plan {
                daemon,
                principal,
                clearance: &clearance,
                offered: &call.offered,
                served: served.as_ref(),
                outcome: Planned::default(),
            };
            if !verb.plans_its_class {
                let within_app = served
                    .as_ref()
                    .and_then(|served| served.class_for_input(&verb.spec, &args));
                plan.need(within_app.unwrap_or_else(|| verb.spec.class.clone()))?;
            }
            let ready = verb.prepare(args, &mut plan)?;
            Ok((ready, plan.outcome, clearance))
        };
        // A path on a dead network disk can hang the look at it.
        tokio::select! {
            planned = self.daemon.blocking(plan) => planned,
            why = self.live.stopped() => Err(why),
            () = sleep(self.timeout) => Err(timed_out(self.timeout)),
        }
    }

    async fn gate_and_run(
        &mut self,
        verb: &Verb,
        ready: Ready,
        planned: Planned,
        mut clearance: Result<Clearance>,
    ) -> Result<Reply> {
        if let (false, Ok(clearance)) = (planned.needs.is_empty(), &mut clearance) {
            let question = Question {
                origin: self.live.origin.clone(),
                caller: self.caller.clone(),
                verb: verb.spec.name.clone(),
                reason: self.reason.clone(),
                detail: self.detail.clone(),
                needs: planned.needs.clone(),
                subject: Subject::Call(self.live.fingerprint.clone()),
            };
            let prompt =
                approval::ask(&self.daemon, &question, clearance.config().prompt_lifetime())?;
            self.journal(State::Waiting).inspect_err(|error| {
                self.daemon.gate.prompts.withdraw(|each| each.id == prompt.id, error);
            })?;
            // Nobody else should wait for the keyboard while the owner thinks.
            self.live.line.input_turn.lock().take();
            // A grant may have come between the plan and the prompt.
            self.daemon.settle_covered_prompts();
            let may_share = verb.spec.changes && verb.spec.transfer == Transfer::None;
            if let Verdict::Share(winner) =
                approval::wait(&self.daemon, &self.live, prompt, may_share).await?
            {
                return Ok(approval::share(&self.live, &winner).await);
            }
            clearance.approve(planned.needs);
            if let Some(row) = self.row.filter(|_| verb.spec.changes) {
                self.daemon
                    .blocking(move |daemon| daemon.journal.approved(row))
                    .await?;
            }
        } else if verb.is_logged {
            self.journal(State::Running)?;
            self.daemon.gate.prompts.spend_held(&self.live, &self.caller);
        }

        if let Ok(clearance) = &mut clearance {
            clearance.approve(planned.covered);
        }
        let cx = Cx::new(
            self.daemon.clone(),
            self.live.clone(),
            self.caller.clone(),
            self.reason.clone(),
            clearance,
            self.row,
        );
        let mut reply = self.run(verb, ready, cx).await?;
        if verb.spec.drive != Drive::Neither
            && reply.succeeded()
            && !reply.fields.contains_key("drive")
        {
            reply.set("drive", verb.spec.drive);
        }
        Ok(reply)
    }

    async fn run(&self, verb: &Verb, ready: Ready, cx: Cx) -> Result<Reply> {
        let work = async {
            if verb.spec.class == Class::Input {
                cx.take_input_turn().await?;
            }
            cx.check_stopped()?;
            Ok(ready(cx).await)
        };
        let overdue = async {
            tokio::select! {
                () = self.deadline() => self.live.stop(timed_out(self.timeout)),
                _ = self.live.stopped() => {}
            }
            sleep(STOP_GRACE).await;
            self.live.stopped().await
        };
        tokio::select! {
            reply = work => reply,
            why = overdue => Err(why),
        }
    }

    /// Moving file data pushes the deadline back, so a transfer times out only when it stalls.
    /// So does a prompt that the call's bridge has raised.
    async fn deadline(&self) {
        let (mut deadline, mut prompt) =
            (Instant::now() + self.timeout, self.live.line.prompt.subscribe());
        while Instant::now() < deadline {
            let was_asking = tokio::select! {
                () = sleep_until(deadline) => false,
                asking = prompt.wait_for(Option::is_some) => asking.is_ok(),
            };
            if was_asking {
                let _ = prompt.wait_for(Option::is_none).await;
                deadline = Instant::now() + self.timeout;
            }
            let progress = self
                .live
                .line
                .conversation
                .as_ref()
                .and_then(|conversation| conversation.last_progress());
            deadline = progress.map_or(deadline, |progress| deadline.max(progress + self.timeout));
        }
    }

    /// A call that changes things does not run unless it is journalled. One that only looks does.
    fn journal(&mut self, state: State) -> Result<()> {
        match self.daemon.journal.begin(&self.entry(self.changes()), state) {
            Ok(row) => self.row = Some(row),
            Err(error) if self.changes() => return Err(error),
            Err(_) => {}
        }
        self.daemon.note_change();
        Ok(())
    }

    fn changes(&self) -> bool {
        self.verb.as_ref().is_some_and(|verb| verb.spec.changes)
    }

    fn entry(&self, changes: bool) -> Entry<'_> {
        Entry {
            origin: &self.live.origin,
            id: &self.live.id,
            fingerprint: &self.live.fingerprint,
            instance: &self.daemon.instance,
            caller: self.caller.to_string(),
            verb: &self.live.verb,
            topic: self.verb.as_ref().map_or("", |verb| &verb.spec.topic),
            reason: self.reason.as_deref(),
            detail: &self.detail,
            changes,
        }
    }
}

/// Tells a caller who gave `waitSeconds` that the call goes on.
async fn answer_early(live: &Live, wait: Option<Duration>) -> std::convert::Infallible {
    if let Some(wait) = wait {
        sleep(wait).await;
        if !live.moves_files() {
            live.set_answer(live.unfinished().into());
        } else if live.line.prompt.borrow().is_some() {
            // Files cannot be fetched later, so the prompt stays for a retry and this call ends.
            let mut pending = live
                .unfinished()
                .hint("Repeat this same call once they have approved.");
            pending.fields.remove("callId");
            live.stop(pending);
        }
    }
    std::future::pending().await
}

/// Arguments as the owner sees them, one on each line.
pub fn describe(args: &Fields) -> String {
    args.iter()
        .map(|(name, value)| visible(&format!("{name}: {value}")))
        .collect::<Vec<_>>()
        .join("\n")
}

fn timed_out(timeout: Duration) -> Error {
    Error::new(Code::TIMED_OUT, format!("Stopped after {} s.", timeout.as_secs_f64()))
        .hint("Raise timeoutSeconds if it needs longer.")
}

fn id_reused() -> Error {
    Error::new(Code::CALL_ID_REUSED, "That callId belongs to a different call.")
        .hint("Use a new id for each call.")
}

pub fn outcome_unknown() -> Error {
    Error::new(
        Code::OUTCOME_UNKNOWN,
        "This call may have run, wholly or in part, but its result was lost. It was not run again.",
    )
    .hint("Check for its effect before you repeat it.")
}
