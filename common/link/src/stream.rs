//! One two-way stream of messages on a link.
//!
//! Two things hold a sender back. *Credit* is the number of bytes that the peer's reader has room
//! for on this stream. The *pacer* limits the bulk data in flight on the whole link.

use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::Duration;

use adom_log::LogError;
use adom_protocol::conversation::MAX_MESSAGE;
use bytes::{Bytes, BytesMut};
use tokio::sync::mpsc;
use tokio::time::Instant;

use crate::frame::Frame;
use crate::inbox::{Arrival, FlowControl, INITIAL_CREDIT_BYTES, Inbox, InboxReader, frame_cost};
use crate::multiplexer::{MAX_STREAMS, Multiplexer};
use crate::transport::{Closed, Rx, Tx};

/// No tunnel's stream is opened once a link has this many streams, which leaves room for calls.
const MAX_STREAMS_FOR_TUNNELS: usize = 3072;
/// The most credit that a reader gives its peer.
const MAX_WINDOW_BYTES: usize = 2 << 20;

/// A message up to this size may skip the pacer, and so overtake bulk data.
const MAX_PRIORITY_MESSAGE_BYTES: usize = 4 << 10;
/// The bytes that one stream may send without the pacer during each [`PRIORITY_PERIOD`].
const PRIORITY_BYTES_PER_PERIOD: usize = 16 << 10;
const PRIORITY_PERIOD: Duration = Duration::from_millis(200);

/// What a stream is for. The numbers are sent on the wire.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Service {
    /// The stream carries the messages of one call.
    Call = 0,
    /// The stream carries one TCP connection of a tunnel.
    Tunnel = 1,
}

impl Service {
    pub(crate) fn from_byte(byte: u8) -> Option<Self> {
        match byte {
            0 => Some(Self::Call),
            1 => Some(Self::Tunnel),
            _ => None,
        }
    }
}

/// A two-way stream of messages. It is closed when both of its halves have been dropped.
pub struct Stream {
    /// What the stream was opened for.
    pub service: Service,
    /// The half that sends to the peer.
    pub tx: StreamTx,
    /// The half that receives from the peer.
    pub rx: StreamRx,
}

impl Stream {
    /// Opens a stream from this side.
    pub(crate) fn open(multiplexer: &Arc<Multiplexer>, service: Service) -> Result<Self, Closed> {
        let max_streams = match service {
            Service::Call => MAX_STREAMS,
            Service::Tunnel => MAX_STREAMS_FOR_TUNNELS,
        };
        let (inbox, reader) = Inbox::new();
        let id = multiplexer.add_own_stream(inbox, max_streams)?;
        let stream = Self::new(multiplexer, id, service, reader);

        multiplexer.queue(Frame::Open { stream: id, service: service as u8 })?;
        Ok(stream)
    }

    /// Accepts a stream that the peer opened.
    pub(crate) fn accept(
        multiplexer: &Arc<Multiplexer>,
        id: u32,
        service: Service,
    ) -> Result<Self, Closed> {
        let (inbox, reader) = Inbox::new();
        multiplexer.add_peer_stream(id, inbox)?;
        Ok(Self::new(multiplexer, id, service, reader))
    }

    fn new(multiplexer: &Arc<Multiplexer>, id: u32, service: Service, reader: InboxReader) -> Self {
        let handle = Arc::new(Handle { multiplexer: multiplexer.clone(), id });
        let tx = StreamTx {
            handle: handle.clone(),
            flow: reader.flow.clone(),
            priority: PriorityBudget::new(),
        };
        let rx = StreamRx {
            handle,
            flow: reader.flow,
            arrivals: reader.arrivals,
            partial_message: BytesMut::new(),
            window_bytes: INITIAL_CREDIT_BYTES,
            credit_owed: 0,
        };
        Self { service, tx, rx }
    }
}

/// A stream's link and id. The two halves share this, so the stream closes when both are dropped.
struct Handle {
    multiplexer: Arc<Multiplexer>,
    id: u32,
}

impl Drop for Handle {
    fn drop(&mut self) {
        self.multiplexer.close_stream(self.id);
    }
}

/// The count of what one stream has sent ahead of bulk data in the current period.
struct PriorityBudget {
    period_start: Instant,
    used_bytes: usize,
}

impl PriorityBudget {
    fn new() -> Self {
        Self { period_start: Instant::now(), used_bytes: 0 }
    }

    /// Charges a message to the budget, and says whether the message may skip the pacer.
    fn try_spend(&mut self, message_bytes: usize) -> bool {
        if message_bytes > MAX_PRIORITY_MESSAGE_BYTES {
            return false;
        }
        if self.period_start.elapsed() > PRIORITY_PERIOD {
            *self = Self::new();
        }
        self.used_bytes += frame_cost(message_bytes);
        self.used_bytes <= PRIORITY_BYTES_PER_PERIOD
    }
}

/// The sending half of a [`Stream`].
pub struct StreamTx {
    handle: Arc<Handle>,
    flow: Arc<FlowControl>,
    priority: PriorityBudget,
}

impl StreamTx {
    /// Tells the peer that no more will be sent. The other direction stays open.
    pub fn finish(self) {
        let frame = Frame::Finish { stream: self.handle.id };
        self.handle
            .multiplexer
            .queue(frame)
            .or_debug("cannot finish a stream");
    }

    /// Waits until the peer has closed the stream, or the link has ended.
    pub async fn closed(&self) {
        self.flow.closed.wait().await;
    }
}

impl Tx for StreamTx {
    async fn send(&mut self, mut message: Bytes) -> Result<(), Closed> {
        let has_priority = self.priority.try_spend(message.len());
        let multiplexer = &self.handle.multiplexer;
        let stream = self.handle.id;

        loop {
            let length = message.len().min(multiplexer.max_payload_bytes());
            let payload = message.split_to(length);
            let last = message.is_empty();

            let cost = frame_cost(length) as u32;
            let credit = self.flow.send_credit.acquire_many(cost).await.map_err(|_| Closed)?;
            // Dropping the permit would give the credit back, and only the peer may do that.
            credit.forget();

            if has_priority {
                multiplexer.queue(Frame::Data { stream, last, paced: false, payload })?;
            } else {
                multiplexer.queue_paced(stream, last, payload).await?;
            }
            if last {
                return Ok(());
            }
        }
    }
}

/// The receiving half of a [`Stream`].
pub struct StreamRx {
    handle: Arc<Handle>,
    flow: Arc<FlowControl>,
    arrivals: mpsc::UnboundedReceiver<Arrival>,
    /// The parts of the current message that have arrived so far.
    partial_message: BytesMut,
    /// The size of the *window*, which is the credit that the peer has when nothing is outstanding.
    window_bytes: usize,
    /// The cost of what has been read, but not yet given back to the peer as credit.
    credit_owed: usize,
}

impl StreamRx {
    /// Waits for the next message, or returns `None` when the peer has finished sending.
    ///
    /// Cancelling this loses no data.
    pub async fn next(&mut self) -> Result<Option<Bytes>, Closed> {
        loop {
            let arrival = self.arrivals.recv().await.ok_or(Closed)?;
            let Arrival::Part { payload, last } = arrival else { return Ok(None) };
            self.return_credit(frame_cost(payload.len()));

            let is_whole_message = last && self.partial_message.is_empty();
            if is_whole_message {
                return Ok(Some(payload));
            }
            if self.partial_message.len() + payload.len() > MAX_MESSAGE {
                self.handle.multiplexer.close_stream(self.handle.id);
                return Err(Closed);
            }
            self.partial_message.extend_from_slice(&payload);
            if last {
                let message = std::mem::take(&mut self.partial_message);
                return Ok(Some(message.freeze()));
            }
        }
    }

    /// Gives credit back to the peer, in batches of at least a quarter of the window.
    fn return_credit(&mut self, cost: usize) {
        self.credit_owed += cost;
        let min_batch = self.window_bytes / 4;
        if self.credit_owed < min_batch {
            return;
        }
        let mut amount = std::mem::take(&mut self.credit_owed);

        // Only a reader that keeps up earns a larger window. The peer gets the growth as credit.
        let is_keeping_up = self.arrivals.is_empty();
        if is_keeping_up {
            let larger_window = MAX_WINDOW_BYTES.min(self.window_bytes * 2);
            amount += larger_window - self.window_bytes;
            self.window_bytes = larger_window;
        }

        self.flow.peer_credit.fetch_add(amount, Ordering::SeqCst);
        let frame = Frame::Credit { stream: self.handle.id, amount: amount as u32 };
        self.handle
            .multiplexer
            .queue(frame)
            .or_debug("cannot give a stream more credit");
    }
}

impl Rx for StreamRx {
    async fn recv(&mut self) -> Result<Bytes, Closed> {
        self.next().await?.ok_or(Closed)
    }
}
