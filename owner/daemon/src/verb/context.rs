//! The context that a running verb is given.

use std::path::Path;
use std::sync::{Arc, OnceLock};

use adom_log::LogError;
use adom_platform::{Confinement, Desktop};
use adom_protocol::conversation::{Note, Purpose, RESUME_WITHIN, SyncStep};
use adom_protocol::{CallId, Caller, Code, Error, Fields, Result};
use adom_transfer::sync::Direction;
use adom_transfer::{Receiver, Sender};
use tokio::runtime::Handle;

use crate::calls::{ActiveCall, Inbound, InputTurn, JobInProgress, Outbound};
use crate::files::{CallGuard, Files, StoredBaseline};
use crate::gate::{Clearance, Prompt};
use crate::journal::{CallRow, Journal};
use crate::principal::Principal;
use crate::services::Services;
use crate::spool::Spool;
use crate::support::blocking::run_blocking;

const MAX_PROGRESS_REPORT_BYTES: usize = 8 << 10;

/// What the dispatcher has learned of a call by the time that it may run.
pub(crate) struct CallInfo {
    /// The call itself.
    pub call: Arc<ActiveCall>,
    /// Who the caller says that it is.
    pub caller: Caller,
    /// The reason that the caller gave.
    pub reason: Option<String>,
    /// What the call may do. This is an error while the config is broken.
    pub clearance: Result<Clearance>,
    /// The windows that the call's input may reach, if it may not reach them all.
    pub confinement: Option<Confinement>,
    /// The call's row in the journal, if it has one.
    pub row: Option<CallRow>,
}

/// The context of one running call: who made it, what it may do, and the way back to its caller.
///
/// It is cheap to clone, and clones are handles on the same call.
#[derive(Clone)]
pub struct Cx {
    context: Arc<Context>,
}

struct Context {
    services: Arc<Services>,
    info: CallInfo,
    process_mark: String,
    /// The desktop, as this call may use it.
    desktop: Arc<Desktop>,
    /// An input verb's sole right to the mouse and keyboard. It is held until the last thread of
    /// the call is done with its context, even if that is after the call's deadline.
    input_turn: OnceLock<Arc<InputTurn>>,
}

impl Cx {
    pub(crate) fn new(services: Arc<Services>, info: CallInfo) -> Self {
        let process_mark = match info.row {
            Some(row) => row.process_mark(&services.identity.instance),
            None => String::new(),
        };
        let desktop = match &info.confinement {
            Some(confinement) => Arc::new(services.desktop.confined_to(confinement.clone())),
            None => services.desktop.clone(),
        };
        let context =
            Context { services, info, process_mark, desktop, input_turn: OnceLock::new() };
        Self { context: Arc::new(context) }
    }

    /// Returns the id that the caller gave the call.
    pub fn id(&self) -> &CallId {
        &self.call().id
    }

    /// Returns the number of this call in the journal. A reply gives it as the `id` for `file_undo`.
    ///
    /// It is 0 for a call that is not in the journal.
    pub fn journal_id(&self) -> i64 {
        match self.context.info.row {
            Some(CallRow(number)) => number,
            None => 0,
        }
    }

    /// Returns who the call is proved to come from.
    pub fn principal(&self) -> Principal {
        self.call().origin.principal
    }

    /// Says whether this call may see and stop something that belongs to `principal`.
    pub fn owns(&self, principal: Principal) -> bool {
        self.principal().owns(principal)
    }

    /// Returns who the caller says that it is. Nothing proves this.
    pub fn caller(&self) -> &Caller {
        &self.context.info.caller
    }

    /// Returns the reason that the caller gave, made safe to show.
    pub fn reason(&self) -> Option<&str> {
        self.context.info.reason.as_deref()
    }

    /// Returns the daemon's windows, overlays and shared state, which outlast the call.
    pub fn services(&self) -> &Arc<Services> {
        &self.context.services
    }

    /// Returns the state that a family of verbs keeps between calls. There is one of each type.
    pub fn shared<T: Default + Send + Sync + 'static>(&self) -> Arc<T> {
        self.services().shared()
    }

    /// Returns the owner's desktop: its windows, screen, input and clipboard.
    ///
    /// If the call was allowed for one application, its input reaches no other.
    pub fn desktop(&self) -> &Arc<Desktop> {
        &self.context.desktop
    }

    /// Lists the variables to set, or with `None` to remove, so that a program uses this desktop.
    pub fn desktop_env(&self) -> impl Iterator<Item = (&str, Option<&str>)> {
        self.services().desktop_env.iter()
    }

    /// Returns the owner's files, as far as this call may use them. Use it on a blocking thread.
    pub fn files(&self) -> Result<Files<'_>> {
        Files::new(self.file_guard()?)
    }

    /// Returns the folder in which the call can leave files for its caller to pull.
    pub fn spool(&self) -> Spool {
        Spool::new(&self.services().home, self.principal())
    }

    /// Runs `work` on a thread where it may block, and waits for its result.
    pub async fn blocking<T: Send + 'static>(
        &self,
        work: impl FnOnce(&Self) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        let cx = self.clone();
        run_blocking(move || work(&cx)).await
    }

    /// Waits until the call times out or is cancelled, and returns the error to reply with.
    pub async fn stopped(&self) -> Error {
        self.call().stopped().await
    }

    /// Fails, with the error to reply with, if the call has timed out or been cancelled.
    pub fn check_stopped(&self) -> Result<()> {
        self.call().check_stopped()
    }

    /// Resolves once the call's caller has been gone for so long that it will not come back.
    pub async fn abandoned(&self) {
        self.call().channel.abandoned(RESUME_WITHIN).await;
    }

    /// Returns the value of [`adom_os::processes::JOB_VARIABLE`] for the processes that this call
    /// starts. It is how they are found again, even after a crash of the daemon.
    pub fn mark(&self) -> &str {
        &self.context.process_mark
    }

    /// Records that this call's processes outlive the call. The record lasts until it is dropped.
    ///
    /// If the daemon crashes before then, its next run kills the processes. This blocks on the
    /// journal, so call it on a blocking thread.
    pub fn record_job(&self) -> Result<JobRecord> {
        let services = self.services();
        services.journal.add_job(self.mark())?;
        Ok(JobRecord {
            journal: services.journal.clone(),
            process_mark: self.mark().to_owned(),
            _job: services.workload.begin_job(),
        })
    }

    /// Withdraws this principal's prompts whose caller matches, and returns how many there were.
    pub fn withdraw_own_prompts(&self, matches: impl Fn(&Caller) -> bool) -> usize {
        let message = format!("Its prompt was withdrawn by {}.", self.call().verb);
        let should_withdraw = |prompt: &Prompt| {
            self.owns(prompt.question.origin.principal) && matches(&prompt.question.caller)
        };
        let prompts = &self.services().gate.prompts;
        prompts.withdraw(should_withdraw, &Error::new(Code::CANCELLED, message))
    }

    /// Tells a caller who is watching how the call is going.
    ///
    /// The report is dropped if it is long, or if the caller is behind.
    pub fn progress(&self, report: Fields) {
        let call = self.call();
        let Some(conversation) = call.channel.conversation() else { return };
        let note = Note::Progress(report).encode();
        if !call.is_answered() && note.len() <= MAX_PROGRESS_REPORT_BYTES {
            conversation.queue_note_if_room(note);
        }
    }

    /// Says whether the caller can send and take files. A plain HTTP caller cannot.
    pub fn can_stream(&self) -> bool {
        self.call().can_stream()
    }

    /// Starts sending files, of about `bytes` in all, to the caller. Use it on a blocking thread.
    pub fn send_files(&self, purpose: Purpose, bytes: u64) -> Sender<Outbound> {
        self.call().send_note(&Note::Files { purpose, bytes });
        Sender::new(Outbound::new(self.call().clone()))
    }

    /// Asks the caller for the files that it offered. Use it on a blocking thread.
    pub fn receive_files(&self) -> Receiver<Inbound> {
        self.call().send_note(&Note::SendFiles);
        Receiver::new(Inbound::new(self.call().clone()))
    }

    /// Tells the caller the next step of a sync, and returns the stream of its answer.
    ///
    /// Use it on a blocking thread.
    pub fn sync_step(&self, step: SyncStep) -> Receiver<Inbound> {
        self.call().send_note(&Note::Sync(step));
        Receiver::new(Inbound::new(self.call().clone()))
    }

    /// Returns the call's shared state.
    pub(crate) fn call(&self) -> &Arc<ActiveCall> {
        &self.context.info.call
    }

    /// Returns what the call may do. It fails if the config was broken when the call was planned.
    pub(crate) fn clearance(&self) -> Result<&Clearance> {
        self.context.info.clearance.as_ref().map_err(Error::clone)
    }

    /// Returns what checks and records this call's use of files.
    pub(crate) fn file_guard(&self) -> Result<CallGuard<'_>> {
        Ok(CallGuard {
            call: self.call(),
            call_number: self.journal_id(),
            caller: self.caller(),
            clearance: self.clearance()?,
            history: &self.services().history,
        })
    }

    /// Waits for the mouse and keyboard, unless an earlier step of the same batch has them.
    pub(crate) async fn take_input_turn(&self) -> Result<()> {
        let channel = &self.call().channel;
        let turn = match channel.input_turn() {
            Some(turn) => turn,
            None => tokio::select! {
                turn = self.services().input.take_turn() => Arc::new(turn),
                reason = self.stopped() => return Err(reason),
            },
        };
        // The context holds the turn for this call, and the channel for a batch's later steps.
        let turn = self.context.input_turn.get_or_init(|| turn);
        channel.keep_input_turn(turn.clone());
        Ok(())
    }

    /// Finds the record of how the desktop's folder `root` and `callers_folder` last agreed.
    pub fn baseline(
        &self,
        root: &Path,
        callers_folder: &str,
        direction: Direction,
    ) -> Result<StoredBaseline> {
        let home = &self.services().home;
        StoredBaseline::locate(home, self.principal(), root, callers_folder, direction)
    }
}

/// Keeps the record that a call's processes are still running. See [`Cx::record_job`].
///
/// It may be dropped on any thread.
pub struct JobRecord {
    journal: Arc<Journal>,
    process_mark: String,
    _job: JobInProgress,
}

impl Drop for JobRecord {
    fn drop(&mut self) {
        let journal = self.journal.clone();
        let mark = std::mem::take(&mut self.process_mark);
        // A failure is harmless: the next run would only look for processes that have gone.
        let remove_record = move || {
            journal.remove_job(&mark).or_warn("cannot record the end of a job");
        };
        if let Ok(runtime) = Handle::try_current() {
            runtime.spawn_blocking(remove_record);
        } else {
            remove_record();
        }
    }
}
