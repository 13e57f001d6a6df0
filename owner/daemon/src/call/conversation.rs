//! The desktop's side of a conversation, which outlives any one connection.

use std::collections::VecDeque;
use std::io::{self, BufRead, Read, Write};
use std::sync::Arc;

use adom_link::{Rx, Tx};
use adom_protocol::conversation::{CHUNK, KEEPALIVE, Ledger, Message, Signal, WINDOW, broken};
use adom_protocol::{Code, Error, Result};
use bytes::{Buf, Bytes};
use tokio::runtime::Handle;
use tokio::sync::watch;
use tokio::time::{Instant, timeout};

use super::Live;

#[derive(Default)]
struct State {
    ledger: Ledger,
    /// Data from the caller that the verb has not taken.
    inbox: VecDeque<Bytes>,
    inbox_cost: usize,
    /// Counts connections. Only the latest may act.
    connection: u64,
    /// The answer is queued, and nothing follows it.
    concluded: bool,
    last_progress: Option<Instant>,
}

#[derive(Default)]
pub struct Conversation(watch::Sender<State>);

/// A connection's claim on a conversation.
pub struct Attachment {
    connection: u64,
    /// How many of the caller's messages have been taken.
    pub seen: u64,
}

impl Conversation {
    /// Queues a short note, room or not.
    pub fn tell(&self, note: Bytes) {
        self.0.send_modify(|state| state.ledger.queue(note));
    }

    pub fn tell_if_room(&self, note: Bytes) {
        self.0.send_modify(|state| {
            if state.ledger.has_room() && !state.concluded {
                state.ledger.queue(note);
            }
        });
    }

    pub fn conclude(&self, answer: Bytes) {
        self.0.send_modify(|state| {
            state.ledger.queue(answer);
            state.concluded = true;
        });
    }

    /// Resolves when the caller has the answer.
    pub async fn settled(&self) {
        let _ = self
            .0
            .subscribe()
            .wait_for(|state| state.concluded && state.ledger.is_settled())
            .await;
    }

    /// When file data last moved.
    pub fn last_progress(&self) -> Option<Instant> {
        self.0.borrow().last_progress
    }

    /// Takes over from any earlier connection, for a caller who has seen `peer_seen` of our messages.
    pub fn attach(&self, peer_seen: u64) -> Result<Attachment> {
        self.update(|state| {
            state.ledger.resume(peer_seen)?;
            state.inbox.clear();
            state.inbox_cost = 0;
            state.connection += 1;
            Ok(Attachment { connection: state.connection, seen: state.ledger.report() })
        })
    }

    /// Moves messages until the connection fails or is replaced, or the conversation is over.
    pub async fn carry(
        &self,
        live: &Live,
        attachment: Attachment,
        tx: &mut impl Tx,
        rx: &mut impl Rx,
    ) {
        let mut state = self.0.subscribe();
        let is_over = |state: &State| {
            state.connection != attachment.connection
                || state.concluded && state.ledger.is_settled()
        };
        tokio::select! {
            () = self.write(attachment.connection, tx) => {}
            () = self.read(live, attachment.connection, rx) => {}
            _ = state.wait_for(is_over) => {}
        }
    }

    async fn write(&self, connection: u64, tx: &mut impl Tx) {
        let mut state = self.0.subscribe();
        loop {
            let has_work =
                |state: &State| state.ledger.has_unwritten() || state.ledger.owes_report();
            let _ = timeout(KEEPALIVE, state.wait_for(has_work)).await;
            let mut next = None;
            self.0.send_if_modified(|state| {
                if state.connection == connection {
                    let message = if state.ledger.owes_report() {
                        None
                    } else {
                        state.ledger.next_to_write()
                    };
                    next =
                        Some(message.unwrap_or_else(|| {
                            Signal::Ack { seen: state.ledger.report() }.encode()
                        }));
                }
                false
            });
            let Some(message) = next else { return };
            if tx.send(message).await.is_err() {
                return std::future::pending().await;
            }
        }
    }

    async fn read(&self, live: &Live, connection: u64, rx: &mut impl Rx) {
        while let Ok(Ok(message)) = rx.recv().await.map(Message::decode) {
            if message == Message::Signal(Signal::Cancel) {
                return live.stop(Error::new(Code::CANCELLED, "The caller gave up."));
            }
            let accepted = self.update(|state| match message {
                _ if state.connection != connection => Err(broken("a replaced connection spoke")),
                Message::Signal(Signal::Ack { seen }) => state.ledger.acknowledge(seen),
                Message::Data(data) if state.inbox_cost < 2 * WINDOW => {
                    state.inbox_cost += Ledger::cost(data.len());
                    state.inbox.push_back(data);
                    Ok(())
                }
                _ => Err(broken("unexpected message")),
            });
            if accepted.is_err() {
                return;
            }
        }
    }

    fn update<T>(&self, change: impl FnOnce(&mut State) -> Result<T>) -> Result<T> {
        let mut outcome = Err(Error::internal("the conversation was not updated"));
        self.0.send_modify(|state| outcome = change(state));
        outcome
    }
}

/// Lets a blocking thread wait on its call's conversation.
struct Port {
    live: Arc<Live>,
    runtime: Handle,
}

impl Port {
    /// Waits until `act` gives something, or the call is stopped.
    fn when<T>(
        &self,
        is_ready: fn(&State) -> bool,
        mut act: impl FnMut(&mut State) -> Option<T>,
    ) -> Result<T> {
        let Some(Conversation(state)) = &self.live.line.conversation else {
            return Err(Error::internal("no conversation"));
        };
        loop {
            if let Some(why) = self.live.stop_reason() {
                return Err(why.clone());
            }
            let mut outcome = None;
            state.send_if_modified(|state| {
                outcome = if is_ready(state) { act(state) } else { None };
                if outcome.is_some() {
                    state.last_progress = Some(Instant::now());
                }
                outcome.is_some()
            });
            if let Some(outcome) = outcome {
                return Ok(outcome);
            }
            self.runtime.block_on(async {
                let mut state = state.subscribe();
                tokio::select! {
                    _ = state.wait_for(is_ready) => {}
                    _ = self.live.stopped() => {}
                }
            });
        }
    }
}

/// Bytes to the caller. For a blocking thread.
pub struct Outbound {
    port: Port,
    chunk: Vec<u8>,
}

impl Outbound {
    pub(super) fn new(live: Arc<Live>) -> Self {
        Self {
            port: Port { live, runtime: Handle::current() },
            chunk: Vec::with_capacity(CHUNK),
        }
    }
}

impl Write for Outbound {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        if self.chunk.len() == CHUNK {
            self.flush()?;
        }
        let count = bytes.len().min(CHUNK - self.chunk.len());
        self.chunk.extend_from_slice(&bytes[..count]);
        Ok(count)
    }

    fn flush(&mut self) -> io::Result<()> {
        if !self.chunk.is_empty() {
            let message = Message::data(&self.chunk);
            self.chunk.clear();
            let queue = |state: &mut State| {
                state.ledger.queue(message.clone());
                Some(())
            };
            self.port.when(|state| state.ledger.has_room(), queue)?;
        }
        Ok(())
    }
}

/// Bytes from the caller. For a blocking thread.
pub struct Inbound {
    port: Port,
    chunk: Bytes,
}

impl Inbound {
    pub(super) fn new(live: Arc<Live>) -> Self {
        Self { port: Port { live, runtime: Handle::current() }, chunk: Bytes::new() }
    }
}

impl BufRead for Inbound {
    fn fill_buf(&mut self) -> io::Result<&[u8]> {
        while self.chunk.is_empty() {
            let take = |state: &mut State| {
                let data = state.inbox.pop_front()?;
                state.inbox_cost -= Ledger::cost(data.len());
                state.ledger.took(data.len());
                Some(data)
            };
            self.chunk = self.port.when(|state| !state.inbox.is_empty(), take)?;
        }
        Ok(&self.chunk)
    }

    fn consume(&mut self, count: usize) {
        self.chunk.advance(count);
    }
}

impl Read for Inbound {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.fill_buf()?.read(buffer)?;
        self.consume(count);
        Ok(count)
    }
}
