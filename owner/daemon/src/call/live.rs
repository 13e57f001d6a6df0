//! A call that is in memory, shared by the task that runs it and whoever waits for it.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use adom_protocol::conversation::{MAX_MESSAGE, Note};
use adom_protocol::{Call, CallId, Code, Error, Reply};
use bytes::Bytes;
use parking_lot::Mutex;
use ring::digest::{SHA256, digest};
use tokio::sync::{SetOnce, watch};

use super::Arrival;
use super::conversation::Conversation;
use super::input::Turn;
use crate::bridges::Served;
use crate::gate::Prompt;
use crate::principal::Origin;

pub struct Live {
    pub id: CallId,
    pub verb: String,
    pub origin: Origin,
    pub fingerprint: String,
    pub received: Instant,
    pub line: Arc<Line>,
    /// For a bridge's callback: the call whose authority it has.
    pub served: Option<Arc<Served>>,
    /// Its reply goes to its batch or its bridge, not to the caller.
    is_step: bool,
    stop: SetOnce<Error>,
    /// What the caller is told: the reply, or that the call goes on.
    answer: SetOnce<Reply>,
    reply: SetOnce<Reply>,
}

/// A call's way to its caller, which a batch shares with its steps.
#[derive(Default)]
pub struct Line {
    /// `None` for a caller that cannot hold one.
    pub conversation: Option<Conversation>,
    /// The prompt that the call is waiting on.
    pub prompt: watch::Sender<Option<String>>,
    /// Only the caller's own connection can carry files, so nobody else can wait in its place.
    pub moves_files: AtomicBool,
    /// Kept between the steps of a batch.
    pub input_turn: Mutex<Option<Arc<Turn>>>,
    audience: watch::Sender<Audience>,
}

#[derive(Default)]
struct Audience {
    /// Connections that leave with the first answer.
    callers: usize,
    /// Those who came back for the reply.
    collectors: usize,
    is_answered: bool,
}

impl Audience {
    fn is_present(&self) -> bool {
        self.callers + self.collectors > 0
    }

    /// A caller who has been answered may linger, but will take no reply.
    fn awaits_reply(&self) -> bool {
        self.collectors > 0 || self.callers > 0 && !self.is_answered
    }
}

/// Stands for someone who is waiting on the call.
pub struct Watching<'a>(&'a Live, fn(&mut Audience) -> &mut usize);

impl Drop for Watching<'_> {
    fn drop(&mut self) {
        self.0.line.audience.send_modify(|audience| *self.1(audience) -= 1);
    }
}

/// The same for two calls that ask for the same thing, whoever asks and why.
fn fingerprint(call: &Call) -> String {
    let mut args = call.args.clone();
    args.retain(|name, _| !["reason", "caller", "waitSeconds"].contains(&name.as_str()));
    let mut request = serde_json::json!([call.verb, args, call.offered]);
    request.sort_all_objects();
    hex::encode(digest(&SHA256, request.to_string().as_bytes()))
}

pub fn encode_reply(reply: Reply) -> Bytes {
    let too_large = || {
        Error::new(Code::TOO_LARGE, "The call ran, but its reply is too large to send.")
            .hint("Ask for less at once.")
    };
    Some(Note::Reply(reply).encode())
        .filter(|bytes| bytes.len() <= MAX_MESSAGE)
        .unwrap_or_else(|| Note::Reply(too_large().into()).encode())
}

impl Live {
    pub fn new(origin: Origin, call: &Call, arrival: Arrival<'_>) -> Self {
        let (batch, served) = match arrival {
            Arrival::Plain | Arrival::AfterRestart => (None, None),
            Arrival::StepOf(batch) => (Some(batch), batch.served.clone()),
            Arrival::Callback(call, served) => (Some(call), Some(served.clone())),
        };
        let own_line = || {
            Arc::new(Line {
                conversation: call.streams.then(Conversation::default),
                ..Line::default()
            })
        };
        Self {
            id: call.id.clone(),
            verb: call.verb.clone(),
            origin,
            fingerprint: fingerprint(call),
            received: Instant::now(),
            line: batch.map_or_else(own_line, |batch| batch.line.clone()),
            served,
            is_step: batch.is_some(),
            stop: SetOnce::new(),
            answer: SetOnce::new(),
            reply: SetOnce::new(),
        }
    }

    pub fn own_conversation(&self) -> Option<&Conversation> {
        self.line.conversation.as_ref().filter(|_| !self.is_step)
    }

    /// A callback shares its call's line, but a bridge takes no files.
    pub fn can_stream(&self) -> bool {
        self.line.conversation.is_some() && self.served.is_none()
    }

    pub fn moves_files(&self) -> bool {
        self.line.moves_files.load(Ordering::SeqCst)
    }

    pub fn watch(&self) -> Watching<'_> {
        self.join(|audience| &mut audience.callers)
    }

    pub fn watch_for_reply(&self) -> Watching<'_> {
        self.join(|audience| &mut audience.collectors)
    }

    fn join(&self, count: fn(&mut Audience) -> &mut usize) -> Watching<'_> {
        self.line.audience.send_modify(|audience| *count(audience) += 1);
        Watching(self, count)
    }

    pub fn is_awaited(&self) -> bool {
        self.line.audience.borrow().awaits_reply()
    }

    /// Resolves once someone is there to take the reply.
    pub async fn awaited(&self) {
        let _ = self.line.audience.subscribe().wait_for(Audience::awaits_reply).await;
    }

    pub async fn watched(&self) {
        let _ = self.line.audience.subscribe().wait_for(Audience::is_present).await;
    }

    pub async fn unwatched(&self) {
        let _ = self
            .line
            .audience
            .subscribe()
            .wait_for(|audience| !audience.is_present())
            .await;
    }

    /// Resolves once nobody has been waiting for all of `patience`.
    pub async fn abandoned(&self, patience: Duration) {
        loop {
            self.unwatched().await;
            if tokio::time::timeout(patience, self.watched()).await.is_err() {
                return;
            }
        }
    }

    /// The first reason given is the one that counts.
    pub fn stop(&self, why: Error) {
        let _ = self.stop.set(why);
    }

    pub fn stop_reason(&self) -> Option<&Error> {
        self.stop.get()
    }

    pub async fn stopped(&self) -> Error {
        self.stop.wait().await.clone()
    }

    pub fn tell(&self, note: &Note) {
        if let Some(conversation) = self.line.conversation.as_ref().filter(|_| !self.is_answered())
        {
            conversation.tell(note.encode());
        }
    }

    /// Notes that the call waits on `prompt`, or with `None` that it has been approved, and tells the caller.
    pub fn await_prompt(&self, prompt: Option<&Prompt>) {
        self.line.prompt.send_replace(prompt.map(|prompt| prompt.id.clone()));
        match prompt {
            Some(prompt) if prompt.is_pending() => {
                self.tell(&Note::Waiting { prompt: prompt.id.clone() })
            }
            Some(_) => {}
            None => self.tell(&Note::Approved),
        }
    }

    /// Only the first answer reaches the caller.
    pub fn set_answer(&self, answer: Reply) {
        if !self.is_step {
            self.line.audience.send_modify(|audience| audience.is_answered = true);
        }
        if let (Ok(()), Some(conversation)) =
            (self.answer.set(answer.clone()), self.own_conversation())
        {
            conversation.conclude(encode_reply(answer));
        }
    }

    pub fn finish(&self, reply: Reply) {
        if self.is_step {
            self.line.prompt.send_if_modified(|prompt| prompt.take().is_some());
        } else {
            self.line.input_turn.lock().take();
        }
        let _ = self.reply.set(reply.clone());
        self.set_answer(reply);
    }

    pub fn is_answered(&self) -> bool {
        self.answer.initialized()
    }

    pub fn is_finished(&self) -> bool {
        self.reply.initialized()
    }

    /// The reply if there is one by now, or else the first answer.
    pub async fn answer(&self) -> Reply {
        let answer = self.answer.wait().await;
        self.reply.get().unwrap_or(answer).clone()
    }

    pub async fn reply(&self) -> Reply {
        self.reply.wait().await.clone()
    }

    /// What to tell a caller who will wait no longer.
    pub fn unfinished(&self) -> Error {
        let fetch = format!(r#"adom-desktop get_deferred_result '{{"callId":"{}"}}'"#, self.id);
        let error = match &*self.line.prompt.borrow() {
            Some(prompt) => Error::new(Code::APPROVAL_PENDING, "The owner has not answered yet.")
                .with("promptId", prompt)
                .hint(format!("Once approved, it runs when you wait for it: {fetch}")),
            None => Error::new(Code::TIMED_OUT, "The call is still running.")
                .with("stillRunning", true)
                .with("statusVerb", "get_deferred_result")
                .hint(format!("Do not repeat it. Wait with: {fetch}")),
        };
        error.with("callId", &self.id)
    }
}
