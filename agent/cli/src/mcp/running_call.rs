//! One call on a thread of its own, which may outlive the tool call that started it.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::{Duration, Instant};

use adom_log::LogError;
use adom_protocol::{CallId, Code, Error, Fields, Reply, Result};
use tokio::sync::watch;
use tokio::time::timeout;

use crate::call::call_desktop;
use crate::files::janitor;
use crate::observer::{CallEvent, Observer, Progress, SentCall};
use crate::request::{Request, one_arg};
use crate::verbs;

/// The verb that waits for the reply of an earlier call.
pub const GET_DEFERRED_RESULT: &str = "get_deferred_result";
/// The verb that cancels an earlier call.
pub const CALL_CANCEL: &str = "call_cancel";

/// How long a cancelled call has to end.
const CANCEL_TIMEOUT: Duration = Duration::from_secs(5);
const CANCEL_RETRY_DELAY: Duration = Duration::from_millis(200);

/// The outcome of a call.
pub struct Answer {
    pub reply: Reply,
    /// The images that this process saved. Only these are shown to the client, because a path in a
    /// reply comes from the desktop and could name any file.
    pub screenshots: Vec<PathBuf>,
}

impl<T: Into<Reply>> From<T> for Answer {
    fn from(reply: T) -> Self {
        Self { reply: reply.into(), screenshots: Vec::new() }
    }
}

/// What a call's thread has reported so far.
#[derive(Default)]
struct CallState {
    sent_calls: Vec<SentCall>,
    progress: Option<Progress>,
    screenshots: Vec<PathBuf>,
    reply: Option<Reply>,
}

impl CallState {
    fn record(&mut self, event: CallEvent) {
        match event {
            CallEvent::Sent(call) => self.sent_calls.push(call),
            CallEvent::Progress(progress) => self.progress = Some(progress),
            CallEvent::ScreenshotSaved(path) => self.screenshots.push(path),
        }
    }
}

/// A handle on a call that has been started. Clones refer to the same call.
#[derive(Clone)]
pub struct RunningCall {
    pub id: CallId,
    /// Each cancellation is a copy of this request, so that it comes from the call's own caller.
    cancel_template: Arc<Request>,
    state: watch::Receiver<CallState>,
}

impl RunningCall {
    pub fn start(request: Request) -> Result<Self> {
        let (state_sender, state) = watch::channel(CallState::default());
        let id = request.call.id.clone();
        let cancel_template = Arc::new(request.for_verb(CALL_CANCEL, Fields::new()));

        std::thread::Builder::new().spawn(move || run_to_end(request, &state_sender))?;
        Ok(Self { id, cancel_template, state })
    }

    pub fn is_finished(&self) -> bool {
        let has_reply = self.state.borrow().reply.is_some();
        // `has_changed` fails once the sender, which the thread owns, has been dropped.
        let has_thread_ended = self.state.has_changed().is_err();
        has_reply || has_thread_ended
    }

    /// Waits for the call to end.
    pub async fn answer(&self) -> Answer {
        let mut state = self.state.clone();
        let finished = state.wait_for(|state| state.reply.is_some()).await;
        if let Ok(state) = finished
            && let Some(reply) = &state.reply
        {
            return Answer { reply: reply.clone(), screenshots: state.screenshots.clone() };
        }
        Error::internal("a thread failed").into()
    }

    /// Waits for progress that differs from `known`, or returns `None` when the call has ended.
    pub async fn next_progress(&self, known: Option<&Progress>) -> Option<Progress> {
        let mut state = self.state.clone();
        let changed = state.wait_for(|state| state.progress.as_ref() != known).await;
        changed.ok()?.progress.clone()
    }

    /// Makes the error that tells a client that the call goes on, and how to collect it.
    pub fn still_running_error(&self) -> Error {
        let error = match &self.state.borrow().progress {
            Some(Progress::AwaitingApproval { prompt_id }) => {
                Error::new(Code::APPROVAL_PENDING, "The owner has not answered yet.")
                    .with("promptId", prompt_id)
            }
            _ => Error::new(Code::TIMED_OUT, "The call is still running.")
                .with("stillRunning", true)
                .with("statusVerb", GET_DEFERRED_RESULT),
        };
        error.with("callId", &self.id)
    }

    /// Stops the call on the desktop, and says whether it ended because of that.
    pub async fn cancel(&self) -> Result<bool> {
        match timeout(CANCEL_TIMEOUT, self.cancel_until_finished()).await {
            Ok(answer) => Ok(answer.reply.error_code == Some(Code::CANCELLED)),
            Err(_elapsed) => {
                Err(Error::new(Code::BUSY, "The call has not stopped yet.").hint("Try again."))
            }
        }
    }

    /// Sends the cancellation repeatedly until the call ends. Once is not enough, because a
    /// cancellation may reach the desktop before the call does.
    async fn cancel_until_finished(&self) -> Answer {
        while !self.is_finished() {
            let sent_calls = self.state.borrow().sent_calls.clone();
            for sent in sent_calls {
                self.send_cancel(sent).await;
            }
            if let Ok(answer) = timeout(CANCEL_RETRY_DELAY, self.answer()).await {
                return answer;
            }
        }
        self.answer().await
    }

    async fn send_cancel(&self, sent: SentCall) {
        let args = one_arg("callId", sent.id.as_str());
        let request = self
            .cancel_template
            .for_verb(CALL_CANCEL, args)
            .with_target(sent.target);
        let sending = tokio::task::spawn_blocking(move || {
            call_desktop(&request).or_debug("cannot cancel a call");
        });
        sending.await.or_warn("the thread that cancels a call failed");
    }
}

/// Answers a request, and reports its events and then its reply to `state`.
fn run_to_end(mut request: Request, state: &watch::Sender<CallState>) {
    janitor::sweep_if_due(&request.home);

    let observed_state = state.clone();
    request.observer =
        Observer::new(move |event| observed_state.send_modify(|state| state.record(event)));

    let started = Instant::now();
    let mut reply = verbs::answer(request);
    reply.duration_ms = started.elapsed().as_millis() as u64;
    state.send_modify(|state| state.reply = Some(reply));
}
