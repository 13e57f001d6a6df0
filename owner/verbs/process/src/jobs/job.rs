//! One job: who started it, what it has written, and whether it has ended.
//!
//! A *cursor* is a position in a job's output: the number of bytes that came before it. A
//! *follower* is a call that is waiting for a pattern in the output.

use std::io;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, AtomicUsize, Ordering};

use adom_daemon::{ConfinementReport, Cx, Principal, Reporter, Spool};
use adom_log::LogError;
use adom_protocol::{Code, Error, Result};
use parking_lot::Mutex;
use tokio::sync::{mpsc, oneshot, watch};

use super::consent::Consent;
use super::follower::{Follower, Followers};
use super::output::Output;
use super::process::Process;

/// A job's id, which is the journal's number for the call that started it.
pub type JobId = i64;

/// A process that outlives the call that started it.
pub struct Job {
    pub id: JobId,
    pub principal: Principal,
    /// The value of the environment variable that all of the job's processes carry.
    pub mark: String,
    pub pid: Option<u32>,
    /// The command line, for showing to the owner and the agent.
    pub command_line: String,
    /// The name of the agent's thread that started the job.
    pub thread: Option<String>,
    pub has_terminal: bool,
    pub consent: Consent,
    pub state: watch::Sender<State>,
    /// Where a read starts if its call gives no cursor.
    pub unread_cursor: AtomicU64,
    /// Code that needs both this and `state` locks this first.
    followers: Mutex<Followers>,
    input: mpsc::Sender<Input>,
    /// What describes the job's confinement, if it has one.
    reporter: Option<Reporter>,
    /// How many files and folders a confined job has changed. It is 0 until the job has ended.
    changed_count: AtomicUsize,
}

/// The part of a job that changes, and that calls wait on.
#[derive(Default)]
pub struct State {
    pub output: Output,
    /// The exit code, which is set once the process has ended and its last output has been read.
    pub exit_code: Option<i32>,
}

impl State {
    /// Says whether the job has ended, so that its output is complete.
    pub fn has_ended(&self) -> bool {
        self.exit_code.is_some()
    }
}

/// A request to write to a job's standard input.
pub struct Input {
    pub bytes: Vec<u8>,
    pub after_write: AfterWrite,
    /// Receives the outcome of the write.
    pub reply: oneshot::Sender<io::Result<()>>,
}

/// What happens to a job's standard input after a write.
#[derive(Clone, Copy, PartialEq)]
pub enum AfterWrite {
    KeepOpen,
    Close,
}

impl Job {
    /// Describes the process that the call `cx` has started. Writes to it are sent to `input`.
    pub fn new(
        cx: &Cx,
        command_line: String,
        process: &Process,
        input: mpsc::Sender<Input>,
        consent: Consent,
        reporter: Option<Reporter>,
    ) -> Self {
        Self {
            id: cx.journal_id(),
            principal: cx.principal(),
            mark: cx.mark().to_owned(),
            pid: process.child.process_id(),
            command_line,
            thread: cx.caller().ai_thread.clone(),
            has_terminal: process.terminal.is_some(),
            state: watch::Sender::new(State::default()),
            unread_cursor: AtomicU64::new(0),
            followers: Mutex::default(),
            input,
            consent,
            reporter,
            changed_count: AtomicUsize::new(0),
        }
    }

    /// Describes the job's confinement, if it has one, after looking in `output` for its effects.
    pub fn confinement_report(&self, output: &str) -> Option<ConfinementReport> {
        let reporter = self.reporter.as_ref()?;
        reporter.examine(output);
        Some(reporter.report(self.changed_count.load(Ordering::SeqCst)))
    }

    /// Returns the exit code, or `None` while the job runs.
    pub fn exit_code(&self) -> Option<i32> {
        self.state.borrow().exit_code
    }

    /// Fails, as a write would, if the job has ended.
    pub fn check_is_running(&self) -> Result<()> {
        match self.exit_code() {
            Some(_) => Err(input_closed()),
            None => Ok(()),
        }
    }

    /// Returns the cursor after all the output so far.
    pub fn output_end(&self) -> u64 {
        self.state.borrow().output.end()
    }

    /// Takes in new output. This blocks while a follower is behind.
    pub fn publish(&self, spool: &Spool, bytes: &[u8]) {
        let mut followers = self.followers.lock();
        followers.archive(spool, self.output_end(), bytes);
        self.state.send_modify(|state| state.output.push(bytes));
        let queues = followers.open_queues();
        // Sending may block, so the lock is released first.
        drop(followers);

        let shared: Arc<[u8]> = bytes.into();
        for queue in queues {
            queue
                .blocking_send(shared.clone())
                .or_debug("a job's follower has left");
        }
    }

    /// Says whether a slow follower is keeping the job's output from being read.
    pub fn is_blocked_by_follower(&self) -> bool {
        self.followers.lock().is_any_queue_full()
    }

    /// Records the job's end, after which its followers get nothing new.
    pub fn finish(&self, exit_code: i32, changed_count: usize) {
        self.changed_count.store(changed_count, Ordering::SeqCst);
        let mut followers = self.followers.lock();
        self.state.send_modify(|state| state.exit_code = Some(exit_code));
        followers.close();
    }

    /// Follows the output from `cursor`, or from the oldest kept byte if that is later.
    pub fn follow(&self, cursor: u64) -> Follower {
        let mut followers = self.followers.lock();
        let state = self.state.borrow();
        followers.add(&state.output, cursor)
    }

    /// Sends `text` to the job's standard input, and waits until the job has taken it.
    pub async fn write(&self, mut text: String, after_write: AfterWrite) -> Result<()> {
        if cfg!(windows) && self.has_terminal {
            // Windows' terminal takes only a carriage return for the Enter key.
            text = text.replace("\r\n", "\n").replace('\n', "\r");
        }
        let (reply, outcome) = oneshot::channel();
        let input = Input { bytes: text.into_bytes(), after_write, reply };
        self.input.send(input).await.map_err(|_| input_closed())?;
        match outcome.await {
            Ok(Ok(())) => Ok(()),
            Ok(Err(error)) => {
                tracing::debug!(kind = %error.kind(), "cannot write to a job's input");
                Err(input_closed())
            }
            Err(_writer_ended) => Err(input_closed()),
        }
    }
}

fn input_closed() -> Error {
    Error::new(Code::INPUT_CLOSED, "The job has ended, or its input has.")
        .hint("process_read gives its last output.")
}
