//! The place where a link's driver leaves what arrives for one stream, and that stream's credit.
//!
//! Credit is the number of bytes that one side may still send on a stream. Each stream has its
//! own, so a stalled reader holds up no other stream.
//!
//! The *driver* is the task that reads and writes the link's socket.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use adom_log::LogError;
use bytes::Bytes;
use tokio::sync::{Semaphore, SetOnce, mpsc};

use crate::error::Error;

/// The credit that each side has when a stream opens.
pub const INITIAL_CREDIT_BYTES: usize = 512 << 10;
/// No honest peer gives more credit than this.
const MAX_CREDIT_BYTES: usize = 1 << 30;
/// The extra cost of each frame, so that tiny frames cannot fill memory unnoticed.
const FRAME_OVERHEAD_BYTES: usize = 64;
/// A payload shorter than this is copied. As a slice, it would keep the whole decrypted message
/// that it came in alive in memory.
const MIN_SHARED_PAYLOAD_BYTES: usize = 16 << 10;

/// Returns the credit that a frame with this much payload uses up.
pub fn frame_cost(payload_bytes: usize) -> usize {
    payload_bytes + FRAME_OVERHEAD_BYTES
}

/// Something that has arrived for a stream's reader.
pub enum Arrival {
    /// A part of a message. The one with `last` ends the message.
    Part { payload: Bytes, last: bool },
    /// The peer will send no more.
    Finished,
}

/// The state that a stream's two halves share with its inbox.
pub struct FlowControl {
    /// The bytes that this side may still send.
    pub send_credit: Semaphore,
    /// The bytes that the peer may still send.
    pub peer_credit: AtomicUsize,
    /// This is set when the stream is closed.
    pub closed: SetOnce<()>,
}

/// The driver's end of a stream. Dropping it tells both halves that the stream is closed.
pub struct Inbox {
    /// This is `None` once the peer has finished sending.
    arrivals: Option<mpsc::UnboundedSender<Arrival>>,
    flow: Arc<FlowControl>,
}

/// The stream's end of an [`Inbox`].
pub struct InboxReader {
    pub arrivals: mpsc::UnboundedReceiver<Arrival>,
    pub flow: Arc<FlowControl>,
}

impl Inbox {
    /// Makes both ends of the inbox of a new stream.
    pub fn new() -> (Self, InboxReader) {
        let flow = Arc::new(FlowControl {
            send_credit: Semaphore::new(INITIAL_CREDIT_BYTES),
            peer_credit: AtomicUsize::new(INITIAL_CREDIT_BYTES),
            closed: SetOnce::new(),
        });
        // The peer's credit bounds this channel.
        let (sender, receiver) = mpsc::unbounded_channel();

        let inbox = Self { arrivals: Some(sender), flow: flow.clone() };
        (inbox, InboxReader { arrivals: receiver, flow })
    }

    /// Charges a part of a message to the peer's credit, and queues it for the reader.
    pub fn deliver(&mut self, mut payload: Bytes, last: bool) -> Result<(), Error> {
        let cost = frame_cost(payload.len());
        let charge = |credit: usize| credit.checked_sub(cost);
        let charged = self
            .flow
            .peer_credit
            .try_update(Ordering::SeqCst, Ordering::SeqCst, charge);
        if charged.is_err() {
            return Err(Error::Protocol("it sent past its credit"));
        }
        let Some(arrivals) = &self.arrivals else {
            return Err(Error::Protocol("it sent after finishing"));
        };

        if payload.len() < MIN_SHARED_PAYLOAD_BYTES {
            payload = Bytes::copy_from_slice(&payload);
        }
        arrivals
            .send(Arrival::Part { payload, last })
            .or_debug("a stream's reader has gone");
        Ok(())
    }

    /// Allows this side to send `amount` more bytes.
    pub fn add_send_credit(&mut self, amount: u32) -> Result<(), Error> {
        let amount = amount as usize;
        let new_credit = self.flow.send_credit.available_permits() + amount;
        if new_credit > MAX_CREDIT_BYTES.min(Semaphore::MAX_PERMITS) {
            return Err(Error::Protocol("it gave impossible credit"));
        }
        self.flow.send_credit.add_permits(amount);
        Ok(())
    }

    /// Tells the reader that the peer will send no more.
    pub fn finish(&mut self) -> Result<(), Error> {
        let Some(arrivals) = self.arrivals.take() else {
            return Err(Error::Protocol("it finished twice"));
        };
        arrivals
            .send(Arrival::Finished)
            .or_debug("a stream's reader has gone");
        Ok(())
    }
}

impl Drop for Inbox {
    fn drop(&mut self) {
        self.flow.send_credit.close();
        self.flow.closed.set(()).or_debug("a stream was closed twice");
    }
}
