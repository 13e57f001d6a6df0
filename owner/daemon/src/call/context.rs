//! What a running verb is given.

use std::sync::{Arc, OnceLock};

use adom_platform::Desktop;
use adom_protocol::conversation::{Note, Purpose, SyncStep};
use adom_protocol::{Call, CallId, Caller, Code, Error, Fields, Reply, Result};
use adom_transfer::{Receiver, Sender};

use super::input::Turn;
use super::{Arrival, Inbound, Live, Outbound, submit};
use crate::files::Files;
use crate::gate::Clearance;
use crate::journal::Row;
use crate::{Daemon, Principal, Spool};

const MAX_REPORT_BYTES: usize = 8 << 10;

#[derive(Clone)]
pub struct Cx(Arc<Inner>);

struct Inner {
    daemon: Arc<Daemon>,
    live: Arc<Live>,
    caller: Caller,
    reason: Option<String>,
    clearance: Result<Clearance>,
    row: Option<Row>,
    mark: String,
    /// Held until the last thread of the call is done, even past its deadline.
    input_turn: OnceLock<Arc<Turn>>,
}

/// See [`Cx::outlast`].
pub struct Outlasting {
    daemon: Arc<Daemon>,
    mark: String,
    _counted: Arc<()>,
}

impl Drop for Outlasting {
    fn drop(&mut self) {
        let _ = self.daemon.journal.note_job(&self.mark, false);
    }
}

impl Cx {
    pub(super) fn new(
        daemon: Arc<Daemon>,
        live: Arc<Live>,
        caller: Caller,
        reason: Option<String>,
        clearance: Result<Clearance>,
        row: Option<Row>,
    ) -> Self {
        let mark = row.map(|row| row.mark(&daemon.instance)).unwrap_or_default();
        Self(Arc::new(Inner {
            daemon,
            live,
            caller,
            reason,
            clearance,
            row,
            mark,
            input_turn: OnceLock::new(),
        }))
    }

    pub fn daemon(&self) -> &Arc<Daemon> {
        &self.0.daemon
    }

    pub(crate) fn live(&self) -> &Arc<Live> {
        &self.0.live
    }

    pub fn reason(&self) -> Option<&str> {
        self.0.reason.as_deref()
    }

    pub(crate) fn clearance(&self) -> Result<&Clearance> {
        self.0.clearance.as_ref().map_err(Error::clone)
    }

    pub(super) async fn take_input_turn(&self) -> Result<()> {
        let kept = self.0.live.line.input_turn.lock().clone();
        let turn = match kept {
            Some(turn) => turn,
            None => tokio::select! {
                turn = self.0.daemon.calls.input.take_turn() => Arc::new(turn),
                why = self.stopped() => return Err(why),
            },
        };
        *self.0.live.line.input_turn.lock() = Some(self.0.input_turn.get_or_init(|| turn).clone());
        Ok(())
    }

    /// Short, and never used for another call on this desktop.
    pub fn number(&self) -> i64 {
        self.0.row.map_or(0, |row| row.0)
    }

    pub fn id(&self) -> &CallId {
        &self.0.live.id
    }

    pub fn principal(&self) -> Principal {
        self.0.live.origin.principal
    }

    pub fn caller(&self) -> &Caller {
        &self.0.caller
    }

    pub fn desktop(&self) -> &Arc<Desktop> {
        &self.0.daemon.desktop
    }

    /// See [`Daemon::shared`].
    pub fn shared<T: Default + Send + Sync + 'static>(&self) -> Arc<T> {
        self.0.daemon.shared()
    }

    /// Resolves, with the error to reply with, when the call times out or is cancelled.
    pub async fn stopped(&self) -> Error {
        self.0.live.stopped().await
    }

    pub fn check_stopped(&self) -> Result<()> {
        self.0.live.stop_reason().map_or(Ok(()), |why| Err(why.clone()))
    }

    /// Runs blocking work off the threads that serve calls.
    pub async fn blocking<T: Send + 'static>(
        &self,
        work: impl FnOnce(&Self) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        let cx = self.clone();
        self.0.daemon.blocking(move |_| work(&cx)).await
    }

    /// The value of [`adom_os::processes::MARK`] for this call's processes.
    pub fn mark(&self) -> &str {
        &self.0.mark
    }

    /// The variables to set, or with `None` to remove, so that a program's windows open on this desktop.
    pub fn desktop_env(&self) -> impl Iterator<Item = (&str, Option<&str>)> {
        self.0.daemon.desktop_env()
    }

    /// Notes that this call's processes go on after it, until the guard is dropped. A restart kills any left noted.
    pub fn outlast(&self) -> Result<Outlasting> {
        self.0.daemon.journal.note_job(self.mark(), true)?;
        let daemon = self.0.daemon.clone();
        Ok(Outlasting {
            _counted: daemon.calls.jobs.clone(),
            mark: self.mark().to_owned(),
            daemon,
        })
    }

    /// Withdraws this principal's prompts whose caller fits, and says how many there were.
    pub fn withdraw_own_prompts(&self, fits: impl Fn(&Caller) -> bool) -> usize {
        let why = Error::new(
            Code::CANCELLED,
            format!("Its prompt was withdrawn by {}.", self.0.live.verb),
        );
        self.0.daemon.gate.prompts.withdraw(
            |prompt| self.owns(prompt.question.origin.principal) && fits(&prompt.question.caller),
            &why,
        )
    }

    /// Runs one step of a batch, through the dispatcher, for the same caller.
    pub(crate) async fn step(&self, index: usize, mut call: Call) -> Reply {
        call.caller = self.0.caller.clone();
        if let Some(reason) = self.reason() {
            call.args.entry("reason").or_insert(reason.into());
        }
        if self.can_stream() {
            self.0.live.tell(&Note::Step(index));
        }
        let step = match submit(
            &self.0.daemon,
            self.0.live.origin.clone(),
            call,
            Arrival::StepOf(&self.0.live),
        ) {
            Ok((step, _)) => step,
            Err(error) => return error.into(),
        };
        tokio::select! {
            _ = step.reply() => {}
            why = self.stopped() => step.stop(why),
        }
        step.reply().await
    }

    /// Whether something of `principal`'s is this caller's to see or stop.
    pub fn owns(&self, principal: Principal) -> bool {
        self.principal().owns(principal)
    }

    /// The owner's files, as far as this call may use them. For a blocking thread.
    pub fn files(&self) -> Result<Files<'_>> {
        Files::new(self)
    }

    pub fn spool(&self) -> Spool {
        Spool::new(&self.0.daemon.home, self.principal())
    }

    /// Tells a caller who is watching how it is going. A report is dropped if it is long, or the caller is behind.
    pub fn progress(&self, report: Fields) {
        let (live, note) = (&self.0.live, Note::Progress(report).encode());
        if let Some(conversation) = live
            .line
            .conversation
            .as_ref()
            .filter(|_| !live.is_answered() && note.len() <= MAX_REPORT_BYTES)
        {
            conversation.tell_if_room(note);
        }
    }

    /// Whether the caller can take files.
    pub fn can_stream(&self) -> bool {
        self.0.live.can_stream()
    }

    /// Starts sending files, of about `bytes` in all, to the caller. For a blocking thread.
    pub fn send_files(&self, purpose: Purpose, bytes: u64) -> Sender<Outbound> {
        self.0.live.tell(&Note::Files { purpose, bytes });
        Sender::new(Outbound::new(self.0.live.clone()))
    }

    /// Resolves when nobody has been waiting for this call for so long that they will not come back.
    pub async fn abandoned(&self) {
        self.0
            .live
            .abandoned(adom_protocol::conversation::RESUME_WITHIN)
            .await;
    }

    /// Tells the caller a step of synchronizing, and gives what it sends in answer. For a blocking thread.
    pub fn sync_step(&self, step: SyncStep) -> Receiver<Inbound> {
        self.0.live.tell(&Note::Sync(step));
        Receiver::new(Inbound::new(self.0.live.clone()))
    }

    /// Asks the caller for the files that it offered. For a blocking thread.
    pub fn receive_files(&self) -> Receiver<Inbound> {
        self.0.live.tell(&Note::SendFiles);
        Receiver::new(Inbound::new(self.0.live.clone()))
    }
}
