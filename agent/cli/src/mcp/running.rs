//! One call, on a thread of its own, which may outlive the tool call that started it.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::{Duration, Instant};

use adom_protocol::{CallId, Code, Error, Fields, Reply, Result};
use tokio::sync::watch;

use crate::invocation::Request;
use crate::observer::{News, Observer, Progress};
use crate::{client, files, verbs};

/// How long a cancelled call has to end.
const CANCEL_PATIENCE: Duration = Duration::from_secs(5);
const CANCEL_RETRY: Duration = Duration::from_millis(200);

#[derive(Clone)]
pub struct Running {
    pub id: CallId,
    /// Without its arguments.
    origin: Arc<Request>,
    state: watch::Receiver<State>,
}

#[derive(Default)]
struct State {
    /// What has gone to desktops.
    sent: Vec<(Option<String>, CallId)>,
    progress: Option<Progress>,
    shots: Vec<PathBuf>,
    reply: Option<Reply>,
}

pub struct Answer {
    pub reply: Reply,
    /// Files that this process saved. A path in a reply is only the desktop's word, and is never opened.
    pub shots: Vec<PathBuf>,
}

impl From<Error> for Answer {
    fn from(error: Error) -> Self {
        Self { reply: error.into(), shots: Vec::new() }
    }
}

impl Running {
    pub fn start(request: Request) -> Result<Self> {
        let (writer, state) = watch::channel(State::default());
        let this = Self {
            id: request.call.id.clone(),
            origin: Arc::new(request.asking("", Fields::new())),
            state,
        };
        let listener = writer.clone();
        let observer = Observer::new(move |news| {
            listener.send_modify(|state| match news {
                News::Sent { target, id } => state.sent.push((target, id)),
                News::Progress(progress) => state.progress = Some(progress),
                News::Shot(path) => state.shots.push(path),
            });
        });
        std::thread::Builder::new().spawn(move || {
            files::janitor::sweep_if_due(&request.home);
            let started = Instant::now();
            let mut reply = verbs::answer(Request { observer, ..request });
            reply.duration_ms = started.elapsed().as_millis() as u64;
            writer.send_modify(|state| state.reply = Some(reply));
        })?;
        Ok(this)
    }

    pub fn is_finished(&self) -> bool {
        self.state.borrow().reply.is_some() || self.state.has_changed().is_err()
    }

    pub async fn answer(&self) -> Answer {
        let mut state = self.state.clone();
        let finished = state.wait_for(|state| state.reply.is_some()).await.ok();
        let answer = finished.and_then(|state| {
            Some(Answer { reply: state.reply.clone()?, shots: state.shots.clone() })
        });
        answer.unwrap_or_else(|| Error::internal("a thread failed").into())
    }

    /// The latest progress, once it differs from `known`. `None` when the call has ended.
    pub async fn progress_after(&self, known: Option<&Progress>) -> Option<Progress> {
        self.state
            .clone()
            .wait_for(|state| state.progress.as_ref() != known)
            .await
            .ok()?
            .progress
            .clone()
    }

    /// What to tell a client that can wait no longer.
    pub fn unfinished(&self) -> Error {
        let error = match &self.state.borrow().progress {
            Some(Progress::AwaitingApproval { prompt_id }) => {
                Error::new(Code::APPROVAL_PENDING, "The owner has not answered yet.")
                    .with("promptId", prompt_id)
            }
            _ => Error::new(Code::TIMED_OUT, "The call is still running.")
                .with("stillRunning", true)
                .with("statusVerb", "get_deferred_result"),
        };
        error.with("callId", &self.id)
    }

    /// Stops it on the desktop. Says whether that is how it ended.
    pub async fn cancel(&self) -> Result<bool> {
        let attempts = async {
            // The desktop may not have the call yet, so it is asked until the call ends.
            while !self.is_finished() {
                let sent = self.state.borrow().sent.clone();
                for (target, id) in sent {
                    let args = Fields::from_iter([("callId".to_owned(), id.as_str().into())]);
                    let request = Request { target, ..self.origin.asking("call_cancel", args) };
                    let _ = tokio::task::spawn_blocking(move || {
                        client::call_desktop(&request).map(drop)
                    })
                    .await;
                }
                let _ = tokio::time::timeout(CANCEL_RETRY, self.answer()).await;
            }
            self.answer().await.reply.error_code == Some(Code::CANCELLED)
        };
        tokio::time::timeout(CANCEL_PATIENCE, attempts)
            .await
            .map_err(|_| Error::new(Code::BUSY, "The call has not stopped yet.").hint("Try again."))
    }
}
