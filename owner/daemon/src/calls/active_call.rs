//! A call that is in memory, shared by the task that runs it and by whoever waits for it.
//!
//! A call is *nested* if it is a step of a batch, or a callback that a bridge makes while it serves
//! another call. A [`Conversation`] carries notes, files and the answer to the caller.

use std::sync::Arc;
use std::time::Instant;

use adom_log::LogError;
use adom_protocol::conversation::{MAX_MESSAGE, Note};
use adom_protocol::{Call, CallId, Code, Error, Fields, Reply};
use bytes::Bytes;
use ring::digest::{SHA256, digest};
use tokio::sync::SetOnce;

use super::channel::CallerChannel;
use super::conversation::Conversation;
use super::delegation::Delegation;
use crate::principal::Origin;

/// The arguments that a retry may change and still be the same call.
const ARGUMENTS_OUTSIDE_FINGERPRINT: [&str; 3] = ["reason", "caller", "waitSeconds"];

/// How a call reached the dispatcher.
#[derive(Clone, Copy)]
pub enum CallSource<'a> {
    /// A caller sent it.
    Caller,
    /// A caller sent it again, having first sent it to an earlier run of the daemon.
    ResentAfterRestart,
    /// It is a step of this batch.
    BatchStep(&'a ActiveCall),
    /// A bridge made it while serving this call, with the authority delegated to the bridge.
    BridgeCallback(&'a ActiveCall, &'a Arc<Delegation>),
}

/// A call that is waiting, running, or being delivered.
///
/// A call has one *reply*, which is its result, and one *answer*, which is what its caller is sent.
/// The answer is usually the reply. But a caller who gave `waitSeconds` may stop waiting early, and
/// its answer then says that the call is still going on.
pub struct ActiveCall {
    /// The id that the caller gave the call.
    pub id: CallId,
    /// The verb, as the caller spelled it.
    pub verb: String,
    /// Who the call is proved to come from.
    pub origin: Origin,
    /// A hash that is the same for two calls that ask for the same thing, whoever asks and why.
    /// It is never stored, since a typed password could be guessed from it.
    pub fingerprint: String,
    /// When the dispatcher took the call.
    pub received: Instant,
    /// Whether the call first went to an earlier run of the daemon.
    pub was_resent_after_restart: bool,
    /// The way to the caller. A batch's steps and a bridge's callbacks share their parent's
    /// channel.
    pub channel: Arc<CallerChannel>,
    /// The authority that the call acts under, if a bridge made it while serving another call.
    pub delegation: Option<Arc<Delegation>>,
    /// Whether the reply goes to a batch or a bridge, and not to the caller.
    is_nested: bool,
    stop_reason: SetOnce<Error>,
    answer: SetOnce<Reply>,
    reply: SetOnce<Reply>,
}

impl ActiveCall {
    /// Makes the state of a call that has just arrived.
    pub fn new(origin: Origin, call: &Call, source: CallSource<'_>) -> Self {
        let (parent, delegation) = match source {
            CallSource::Caller | CallSource::ResentAfterRestart => (None, None),
            CallSource::BatchStep(batch) => (Some(batch), batch.delegation.clone()),
            CallSource::BridgeCallback(served, delegation) => {
                (Some(served), Some(delegation.clone()))
            }
        };
        let channel = match parent {
            Some(parent) => parent.channel.clone(),
            None if call.streams => Arc::new(CallerChannel::with_conversation()),
            None => Arc::new(CallerChannel::default()),
        };
        Self {
            id: call.id.clone(),
            verb: call.verb.clone(),
            origin,
            fingerprint: fingerprint(call, &call.args),
            received: Instant::now(),
            was_resent_after_restart: matches!(source, CallSource::ResentAfterRestart),
            channel,
            delegation,
            is_nested: parent.is_some(),
            stop_reason: SetOnce::new(),
            answer: SetOnce::new(),
            reply: SetOnce::new(),
        }
    }

    /// Returns the conversation that this call's answer will end. A nested call has none.
    pub fn own_conversation(&self) -> Option<&Conversation> {
        if self.is_nested {
            return None;
        }
        self.channel.conversation()
    }

    /// Says whether files can travel to and from whoever made the call.
    ///
    /// A bridge's callback can never move files, even if it shares the channel of a call that can.
    pub fn can_stream(&self) -> bool {
        let is_from_bridge = self.delegation.is_some();
        self.channel.conversation().is_some() && !is_from_bridge
    }

    /// Asks the call to stop, and to fail with `reason`. Only the first reason counts.
    pub fn stop(&self, reason: Error) {
        self.stop_reason.set(reason).or_debug("the call was already stopped");
    }

    /// Fails with the reason for which the call was stopped, if it has been.
    pub fn check_stopped(&self) -> Result<(), Error> {
        match self.stop_reason.get() {
            Some(reason) => Err(reason.clone()),
            None => Ok(()),
        }
    }

    /// Waits until the call is stopped, and returns the reason.
    pub async fn stopped(&self) -> Error {
        self.stop_reason.wait().await.clone()
    }

    /// Sends a note to a caller who holds a conversation and has not been answered yet.
    pub fn send_note(&self, note: &Note) {
        if self.is_answered() {
            return;
        }
        if let Some(conversation) = self.channel.conversation() {
            conversation.queue_note(note.encode());
        }
    }

    /// Answers the caller, unless it has been answered already.
    pub fn set_answer(&self, answer: Reply) {
        if !self.is_nested {
            self.channel.mark_answered();
        }
        let is_first_answer = self.answer.set(answer.clone()).is_ok();
        if is_first_answer && let Some(conversation) = self.own_conversation() {
            conversation.conclude(encode_reply(answer));
        }
    }

    /// Ends the call with its reply, which is also the answer unless there was an earlier one.
    pub fn finish(&self, reply: Reply) {
        // A nested call's parent goes on, and keeps its turn at the mouse and keyboard.
        if self.is_nested {
            self.channel.clear_prompt();
        } else {
            self.channel.release_input_turn();
        }
        self.reply.set(reply.clone()).or_warn("the call was finished twice");
        self.set_answer(reply);
    }

    /// Says whether the caller has been answered.
    pub fn is_answered(&self) -> bool {
        self.answer.initialized()
    }

    /// Says whether the call has its reply.
    pub fn is_finished(&self) -> bool {
        self.reply.initialized()
    }

    /// Waits for the answer. If the call has its reply by then, it returns that instead.
    pub async fn answer(&self) -> Reply {
        let answer = self.answer.wait().await;
        self.reply.get().unwrap_or(answer).clone()
    }

    /// Waits until the call has ended, and returns its reply.
    pub async fn reply(&self) -> Reply {
        self.reply.wait().await.clone()
    }

    /// Waits until the call has ended.
    pub async fn finished(&self) {
        self.reply.wait().await;
    }

    /// Waits for the reply on behalf of `dependent`. Stopping `dependent` stops this call too.
    pub async fn reply_for(&self, dependent: &Self) -> Reply {
        tokio::select! {
            () = self.finished() => {}
            reason = dependent.stopped() => self.stop(reason),
        }
        self.reply().await
    }

    /// Makes the error for a caller who will wait no longer. It says how to get the reply later.
    pub fn unfinished_error(&self) -> Error {
        let command = format!(r#"adom-desktop get_deferred_result '{{"callId":"{}"}}'"#, self.id);
        let error = match self.channel.prompt_id() {
            Some(id) => Error::new(Code::APPROVAL_PENDING, "The owner has not answered yet.")
                .with("promptId", id)
                .hint(format!("Once approved, it runs when you wait for it: {command}")),
            None => Error::new(Code::TIMED_OUT, "The call is still running.")
                .with("stillRunning", true)
                .with("statusVerb", "get_deferred_result")
                .hint(format!("Do not repeat it. Wait with: {command}")),
        };
        error.with("callId", &self.id)
    }
}

/// Encodes a reply as one message. A reply that does not fit becomes an error that says so.
pub fn encode_reply(reply: Reply) -> Bytes {
    let message = Note::Reply(reply).encode();
    if message.len() <= MAX_MESSAGE {
        return message;
    }
    let error = Error::new(Code::TOO_LARGE, "The call ran, but its reply is too large to send.")
        .hint("Ask for less at once.");
    Note::Reply(error.into()).encode()
}

/// Hashes what a call asks for, with `args` as its arguments.
pub fn fingerprint(call: &Call, args: &Fields) -> String {
    let mut args = args.clone();
    args.retain(|name, _| !ARGUMENTS_OUTSIDE_FINGERPRINT.contains(&name.as_str()));

    let mut request = serde_json::json!([call.verb, args, call.offered]);
    request.sort_all_objects();
    hex::encode(digest(&SHA256, request.to_string().as_bytes()))
}
