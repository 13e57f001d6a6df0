//! The daemon's side of a conversation with a caller, which outlives any one connection.
//!
//! Each side keeps the messages that the other has not acknowledged. After a cut, a new connection
//! attaches to the conversation and both sides go on from where the other had got to.
//!
//! The daemon sends *notes*, such as progress reports, and any file data. Its last message is the
//! call's *answer*. A sender waits once [`WINDOW`] bytes are unacknowledged.

use std::collections::VecDeque;

use adom_link::{Rx, Tx};
use adom_log::LogError;
use adom_protocol::Result;
use adom_protocol::conversation::{KEEPALIVE, Ledger, Message, Signal, WINDOW, protocol_violation};
use bytes::Bytes;
use tokio::sync::watch;
use tokio::time::Instant;

use crate::support::wait::{wait_at_most, wait_until};

/// The limit on unread data. A caller that keeps to the protocol's window never comes near it.
const MAX_INBOX_COST: usize = 2 * WINDOW;

/// The messages between one call and its caller.
#[derive(Default)]
pub struct Conversation {
    state: watch::Sender<State>,
}

#[derive(Default)]
struct State {
    /// The outgoing messages that the caller has not acknowledged, and the counts of both sides.
    ledger: Ledger,
    /// The data from the caller that the verb has not taken.
    inbox: VecDeque<Bytes>,
    /// How many bytes of the caller's [`WINDOW`] the inbox takes up, by [`Ledger::cost`].
    inbox_cost: usize,
    /// The number of the latest connection, which is the only one that may act.
    connection: u64,
    /// Whether the answer has been queued. Nothing follows it.
    is_concluded: bool,
    /// When file data last moved in either direction.
    last_progress: Option<Instant>,
}

/// A connection's claim on a conversation.
pub struct Attachment {
    connection: u64,
    /// How many of the caller's messages the daemon has taken.
    pub seen: u64,
}

/// Why a connection stopped carrying a conversation.
#[derive(PartialEq, Eq)]
pub enum Disconnection {
    /// The caller asked for the call to be cancelled.
    Cancelled,
    /// The conversation is over, or the connection has failed or been replaced.
    Ended,
}

impl Conversation {
    /// Queues a short note, even if the caller is behind.
    pub fn queue_note(&self, note: Bytes) {
        self.state.send_modify(|state| state.ledger.queue(note));
    }

    /// Queues a note that is not essential. It is dropped if the caller is behind, or has already
    /// been answered.
    pub fn queue_note_if_room(&self, note: Bytes) {
        self.state.send_modify(|state| {
            if state.ledger.has_room() && !state.is_concluded {
                state.ledger.queue(note);
            }
        });
    }

    /// Queues the answer, which is the last message.
    pub fn conclude(&self, answer: Bytes) {
        self.state.send_modify(|state| {
            state.ledger.queue(answer);
            state.is_concluded = true;
        });
    }

    /// Resolves once the caller has acknowledged the answer.
    pub async fn delivered(&self) {
        wait_until(&self.state, State::is_delivered).await;
    }

    /// Returns when file data last moved in either direction.
    pub fn last_progress(&self) -> Option<Instant> {
        self.state.borrow().last_progress
    }

    /// Queues a message of file data if there is room, and says whether there was.
    pub(super) fn try_send_data(&self, message: &Bytes) -> bool {
        self.state.send_if_modified(|state| {
            if !state.ledger.has_room() {
                return false;
            }
            state.ledger.queue(message.clone());
            state.last_progress = Some(Instant::now());
            true
        })
    }

    /// Resolves once there is room for more file data.
    pub(super) async fn writable(&self) {
        wait_until(&self.state, |state| state.ledger.has_room()).await;
    }

    /// Takes the next piece of file data from the caller, if one has come.
    pub(super) fn try_take_data(&self) -> Option<Bytes> {
        let mut data = None;
        self.state.send_if_modified(|state| {
            data = state.take_data();
            data.is_some()
        });
        data
    }

    /// Resolves once there is file data to take.
    pub(super) async fn readable(&self) {
        wait_until(&self.state, |state| !state.inbox.is_empty()).await;
    }

    /// Takes over from any earlier connection, for a caller who has seen this many messages.
    pub fn attach(&self, seen_by_caller: u64) -> Result<Attachment> {
        self.update(|state| {
            state.ledger.resume(seen_by_caller)?;
            // The caller will send again whatever the verb had not taken.
            state.inbox.clear();
            state.inbox_cost = 0;
            state.connection += 1;
            Ok(Attachment { connection: state.connection, seen: state.ledger.take_ack() })
        })
    }

    /// Moves messages until the connection fails or is replaced, or the conversation is over.
    pub async fn carry(
        &self,
        attachment: Attachment,
        tx: &mut impl Tx,
        rx: &mut impl Rx,
    ) -> Disconnection {
        let connection = attachment.connection;
        let is_over = |state: &State| state.connection != connection || state.is_delivered();
        tokio::select! {
            () = self.write_messages(connection, tx) => Disconnection::Ended,
            disconnection = self.read_messages(connection, rx) => disconnection,
            () = wait_until(&self.state, is_over) => Disconnection::Ended,
        }
    }

    async fn write_messages(&self, connection: u64, tx: &mut impl Tx) {
        loop {
            // When this wait times out, the next message is an acknowledgement, as a keepalive.
            wait_at_most(KEEPALIVE, wait_until(&self.state, State::has_something_to_send)).await;
            let Some(message) = self.next_message(connection) else { return };

            let sent = tx.send(message).await;
            if sent.is_err() {
                // Wait for ever. `read_messages` may still get the caller's last messages, so it
                // is left to end the connection.
                std::future::pending::<()>().await;
            }
        }
    }

    /// Takes the next message to send, or returns `None` if this connection has been replaced.
    fn next_message(&self, connection: u64) -> Option<Bytes> {
        let mut message = None;
        self.state.send_if_modified(|state| {
            if state.connection == connection {
                message = Some(state.take_message_or_ack());
            }
            // Nobody waits for a message to be written, so nobody is woken.
            false
        });
        message
    }

    async fn read_messages(&self, connection: u64, rx: &mut impl Rx) -> Disconnection {
        while let Ok(bytes) = rx.recv().await {
            let decoded = Message::decode(bytes);
            let Some(message) = decoded.or_warn("a caller's message is malformed") else { break };
            if message == Message::Signal(Signal::Cancel) {
                return Disconnection::Cancelled;
            }

            let accepted = self.update(|state| state.receive(connection, message));
            if accepted.or_debug("a caller's message was refused").is_none() {
                break;
            }
        }
        Disconnection::Ended
    }

    /// Changes the state, wakes whoever is waiting on it, and returns what `change` returned.
    fn update<T>(&self, change: impl FnOnce(&mut State) -> Result<T>) -> Result<T> {
        let mut outcome = None;
        self.state.send_modify(|state| outcome = Some(change(state)));
        // `send_modify` always runs its closure, so the error is never returned.
        outcome.unwrap_or_else(|| Err(protocol_violation("the conversation was not updated")))
    }
}

impl State {
    fn is_delivered(&self) -> bool {
        self.is_concluded && self.ledger.is_all_acknowledged()
    }

    fn has_something_to_send(&self) -> bool {
        self.ledger.has_unwritten() || self.ledger.is_ack_due()
    }

    /// Takes the next message to send. An acknowledgement that is due goes first, and one is also
    /// sent as the keepalive when there is nothing else.
    fn take_message_or_ack(&mut self) -> Bytes {
        if !self.ledger.is_ack_due() {
            let queued = self.ledger.next_to_write();
            if let Some(message) = queued {
                return message;
            }
        }
        Signal::Ack { seen: self.ledger.take_ack() }.encode()
    }

    fn receive(&mut self, connection: u64, message: Message) -> Result<()> {
        if self.connection != connection {
            return Err(protocol_violation("a replaced connection spoke"));
        }
        match message {
            Message::Signal(Signal::Ack { seen }) => self.ledger.acknowledge(seen),
            Message::Data(data) if self.inbox_cost < MAX_INBOX_COST => {
                self.inbox_cost += Ledger::cost(data.len());
                self.inbox.push_back(data);
                Ok(())
            }
            _ => Err(protocol_violation("unexpected message")),
        }
    }

    fn take_data(&mut self) -> Option<Bytes> {
        let data = self.inbox.pop_front()?;
        self.inbox_cost -= Ledger::cost(data.len());
        self.ledger.record_received(data.len());
        self.last_progress = Some(Instant::now());
        Some(data)
    }
}
