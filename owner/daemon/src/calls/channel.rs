//! The state that ties a call to its caller: who is waiting, and what the call is waiting for.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use parking_lot::Mutex;
use tokio::sync::watch;

use super::conversation::Conversation;
use super::input::InputTurn;
use crate::support::wait::{wait_at_most, wait_until};

/// A call's way to its caller. A batch shares it with its steps, and a call that a bridge serves
/// shares it with that bridge's callbacks.
#[derive(Default)]
pub struct CallerChannel {
    /// This is `None` for a caller that cannot hold a conversation, such as a plain HTTP request.
    conversation: Option<Conversation>,
    /// The id of the prompt that the call is waiting on.
    prompt_id: watch::Sender<Option<String>>,
    moves_files: AtomicBool,
    /// The turn at the mouse and keyboard, which is kept between the steps of a batch.
    input_turn: Mutex<Option<Arc<InputTurn>>>,
    waiters: watch::Sender<Waiters>,
}

/// A kind of client that waits on a call.
#[derive(Clone, Copy)]
pub enum Waiter {
    /// The call's own caller, who leaves as soon as it is answered. The answer is either the call's
    /// reply, or a message that the call is still going on.
    Caller,
    /// Someone who came back for the reply with `get_deferred_result`.
    Collector,
}

/// How many clients are waiting on a call.
#[derive(Default)]
struct Waiters {
    callers: usize,
    collectors: usize,
    is_answered: bool,
}

impl Waiters {
    fn count_of(&mut self, kind: Waiter) -> &mut usize {
        match kind {
            Waiter::Caller => &mut self.callers,
            Waiter::Collector => &mut self.collectors,
        }
    }

    fn is_anyone_present(&self) -> bool {
        self.callers + self.collectors > 0
    }

    fn is_reply_awaited(&self) -> bool {
        // A caller who has been answered may linger, but will take no reply.
        let caller_awaits = self.callers > 0 && !self.is_answered;
        caller_awaits || self.collectors > 0
    }
}

/// Counts one client as waiting on a call, until it is dropped.
pub struct WaiterGuard<'a> {
    channel: &'a CallerChannel,
    kind: Waiter,
}

impl Drop for WaiterGuard<'_> {
    fn drop(&mut self) {
        let waiters = &self.channel.waiters;
        waiters.send_modify(|waiters| *waiters.count_of(self.kind) -= 1);
    }
}

impl CallerChannel {
    /// Makes the channel to a caller who can take notes and files, and resume after a cut.
    pub fn with_conversation() -> Self {
        Self { conversation: Some(Conversation::default()), ..Self::default() }
    }

    /// Returns the conversation with the caller, if it can hold one.
    pub fn conversation(&self) -> Option<&Conversation> {
        self.conversation.as_ref()
    }

    /// Says whether the call transfers files.
    ///
    /// Only the caller's own connection can carry them, so nobody else can wait in its place.
    pub fn moves_files(&self) -> bool {
        self.moves_files.load(Ordering::SeqCst)
    }

    /// Notes that the call transfers files.
    pub fn set_moves_files(&self) {
        self.moves_files.store(true, Ordering::SeqCst);
    }

    /// Returns the id of the prompt that the call is waiting on.
    pub fn prompt_id(&self) -> Option<String> {
        self.prompt_id.borrow().clone()
    }

    /// Notes that the call is waiting on the prompt with this id.
    pub fn set_prompt(&self, id: String) {
        self.prompt_id.send_replace(Some(id));
    }

    /// Notes that the call is not waiting on any prompt. Watchers are woken only if that is a
    /// change.
    pub fn clear_prompt(&self) {
        self.prompt_id.send_if_modified(|id| id.take().is_some());
    }

    /// Resolves once the call is waiting on a prompt.
    pub async fn prompt_raised(&self) {
        wait_until(&self.prompt_id, Option::is_some).await;
    }

    /// Resolves once the call is not waiting on any prompt.
    pub async fn prompt_cleared(&self) {
        wait_until(&self.prompt_id, Option::is_none).await;
    }

    /// Returns the turn at the mouse and keyboard that an earlier step took.
    pub fn input_turn(&self) -> Option<Arc<InputTurn>> {
        self.input_turn.lock().clone()
    }

    /// Keeps a turn at the mouse and keyboard for the steps that follow.
    pub fn keep_input_turn(&self, turn: Arc<InputTurn>) {
        *self.input_turn.lock() = Some(turn);
    }

    /// Stops keeping the turn. It ends once the step that is using it, if any, has ended.
    pub fn release_input_turn(&self) {
        *self.input_turn.lock() = None;
    }

    /// Counts a client as waiting on the call, until the guard is dropped.
    pub fn add_waiter(&self, kind: Waiter) -> WaiterGuard<'_> {
        self.waiters.send_modify(|waiters| *waiters.count_of(kind) += 1);
        WaiterGuard { channel: self, kind }
    }

    /// Notes that the caller has been answered, and so will take no later reply.
    pub fn mark_answered(&self) {
        self.waiters.send_modify(|waiters| waiters.is_answered = true);
    }

    /// Says whether someone is there to take the reply.
    pub fn is_reply_awaited(&self) -> bool {
        self.waiters.borrow().is_reply_awaited()
    }

    /// Resolves once someone is there to take the reply.
    pub async fn reply_awaited(&self) {
        wait_until(&self.waiters, Waiters::is_reply_awaited).await;
    }

    /// Resolves once any client is waiting on the call.
    pub async fn attended(&self) {
        wait_until(&self.waiters, Waiters::is_anyone_present).await;
    }

    /// Resolves once no client is waiting on the call.
    pub async fn unattended(&self) {
        wait_until(&self.waiters, |waiters| !waiters.is_anyone_present()).await;
    }

    /// Resolves once the whole of `grace_period` has passed with no client waiting on the call.
    pub async fn abandoned(&self, grace_period: Duration) {
        loop {
            self.unattended().await;
            let came_back = wait_at_most(grace_period, self.attended()).await;
            if came_back.is_none() {
                return;
            }
        }
    }
}
