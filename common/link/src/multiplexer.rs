//! The state that all of a link's streams share with its driver.
//!
//! The *driver* is the task that reads and writes the link's socket. It leaves what arrives for a
//! stream in that stream's *inbox*. The *pacer* limits how much bulk data is in flight.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::SystemTime;

use adom_log::LogError;
use bytes::Bytes;
use parking_lot::Mutex;
use tokio::sync::{Notify, mpsc, watch};
use tokio::time::Instant;

use crate::error::Error;
use crate::frame::Frame;
use crate::inbox::Inbox;
use crate::pacer::Pacer;
use crate::session::Side;
use crate::transport::Closed;

/// The most streams that one link can have open.
pub const MAX_STREAMS: usize = 4096;
/// The most frames that may wait to be sent. Flow control limits only the frames of data. Without
/// this limit, the other frames would pile up for a peer that keeps sending but never reads.
const MAX_QUEUED_FRAMES: usize = 1 << 18;
/// One side uses the odd stream ids and the other side the even ones.
const STREAM_ID_STEP: u32 = 2;

/// A link's table of open streams, and its queue of frames to send.
pub struct Multiplexer {
    outgoing: mpsc::Sender<Frame>,
    streams: Mutex<StreamTable>,
    pacer: Mutex<Pacer>,
    /// A sender holds this while it waits for the pacer. The mutex is fair, so senders take turns.
    pacer_queue: tokio::sync::Mutex<()>,
    /// This wakes the sender that is waiting for the pacer.
    pacer_changed: Notify,
    last_heard: Mutex<SystemTime>,
    /// This is `None` until the link ends.
    end_reason: watch::Sender<Option<Arc<Error>>>,
}

struct StreamTable {
    inboxes: HashMap<u32, Inbox>,
    /// The id to try first for the next stream that this side opens.
    next_id: u32,
    has_link_ended: bool,
}

impl StreamTable {
    fn has_room(&self, max_streams: usize) -> bool {
        !self.has_link_ended && self.inboxes.len() < max_streams
    }

    fn take_free_id(&mut self) -> u32 {
        loop {
            let id = self.next_id;
            self.next_id = id.wrapping_add(STREAM_ID_STEP);
            if !self.inboxes.contains_key(&id) {
                return id;
            }
        }
    }
}

impl Multiplexer {
    /// Makes the state of a new link, and the queue from which its driver takes frames to send.
    pub fn new(side: Side) -> (Arc<Self>, mpsc::Receiver<Frame>) {
        let (outgoing, queued_frames) = mpsc::channel(MAX_QUEUED_FRAMES);
        let streams = StreamTable {
            inboxes: HashMap::new(),
            next_id: side.first_stream_id(),
            has_link_ended: false,
        };
        let multiplexer = Self {
            outgoing,
            streams: Mutex::new(streams),
            pacer: Mutex::new(Pacer::new()),
            pacer_queue: tokio::sync::Mutex::default(),
            pacer_changed: Notify::new(),
            last_heard: Mutex::new(SystemTime::now()),
            end_reason: watch::Sender::new(None),
        };
        (Arc::new(multiplexer), queued_frames)
    }

    /// Adds a stream that this side opens, and returns its id. Fails if `max_streams` are open.
    pub fn add_own_stream(&self, inbox: Inbox, max_streams: usize) -> Result<u32, Closed> {
        let mut streams = self.streams.lock();
        if !streams.has_room(max_streams) {
            return Err(Closed);
        }
        let id = streams.take_free_id();
        streams.inboxes.insert(id, inbox);
        Ok(id)
    }

    /// Checks that the peer may open a stream with this id.
    pub fn check_peer_stream_id(&self, id: u32) -> Result<(), Error> {
        let streams = self.streams.lock();
        let own_parity = streams.next_id % STREAM_ID_STEP;
        let is_reserved_for_this_side = id % STREAM_ID_STEP == own_parity;
        let is_in_use = streams.inboxes.contains_key(&id);
        if is_reserved_for_this_side || is_in_use {
            return Err(Error::Protocol("it reused a stream number"));
        }
        Ok(())
    }

    /// Adds a stream that the peer opened. Fails if the link is full or has ended.
    pub fn add_peer_stream(&self, id: u32, inbox: Inbox) -> Result<(), Closed> {
        let mut streams = self.streams.lock();
        if !streams.has_room(MAX_STREAMS) {
            return Err(Closed);
        }
        streams.inboxes.insert(id, inbox);
        Ok(())
    }

    /// Runs `action` on a stream's inbox.
    ///
    /// Frames still arrive for a while after this side closes a stream, so a missing stream is not
    /// an error.
    pub fn with_inbox(
        &self,
        id: u32,
        action: impl FnOnce(&mut Inbox) -> Result<(), Error>,
    ) -> Result<(), Error> {
        let mut streams = self.streams.lock();
        match streams.inboxes.get_mut(&id) {
            Some(inbox) => action(inbox),
            None => Ok(()),
        }
    }

    /// Removes a stream that the peer has closed.
    pub fn remove_stream(&self, id: u32) {
        self.streams.lock().inboxes.remove(&id);
    }

    /// Removes a stream and tells the peer, unless the stream is closed already.
    pub fn close_stream(&self, id: u32) {
        let was_open = self.streams.lock().inboxes.remove(&id).is_some();
        if was_open {
            self.queue(Frame::Close { stream: id })
                .or_debug("cannot close a stream");
        }
    }

    /// Queues a frame at once, ahead of the bulk data that is waiting for the pacer.
    pub fn queue(&self, frame: Frame) -> Result<(), Closed> {
        let queued = self.outgoing.try_send(frame);
        if queued.is_err() {
            self.end(Error::Protocol("it does not read what it is sent"));
            return Err(Closed);
        }
        Ok(())
    }

    /// Waits until the pacer has room, and then queues a frame of bulk data.
    ///
    /// `last` says whether the payload ends its message.
    pub async fn queue_paced(&self, stream: u32, last: bool, payload: Bytes) -> Result<(), Closed> {
        let _first_in_queue = self.pacer_queue.lock().await;
        while !self.pacer_has_room() {
            if self.has_ended() {
                return Err(Closed);
            }
            self.pacer_changed.notified().await;
        }
        self.pacer.lock().record_sent(payload.len(), Instant::now());
        self.queue(Frame::Data { stream, last, paced: true, payload })
    }

    fn pacer_has_room(&self) -> bool {
        self.pacer.lock().has_room()
    }

    /// Returns the largest payload that a frame should have on this network path.
    pub fn max_payload_bytes(&self) -> usize {
        self.pacer.lock().max_payload_bytes()
    }

    /// Records the peer's report that `total` paced bytes have arrived.
    pub fn record_delivered(&self, total: u64) {
        self.pacer.lock().record_delivered(total, Instant::now());
        self.pacer_changed.notify_one();
    }

    /// Records that something has just arrived from the peer.
    pub fn record_heard(&self) {
        *self.last_heard.lock() = SystemTime::now();
    }

    pub fn last_heard(&self) -> SystemTime {
        *self.last_heard.lock()
    }

    /// Ends the link and all of its streams. Only the first reason is kept.
    pub fn end(&self, reason: Error) {
        let mut streams = self.streams.lock();
        if streams.has_link_ended {
            return;
        }
        streams.has_link_ended = true;
        streams.inboxes.clear();
        self.end_reason.send_replace(Some(Arc::new(reason)));
        self.pacer_changed.notify_one();
    }

    pub fn has_ended(&self) -> bool {
        self.end_reason.borrow().is_some()
    }

    /// Waits until the link has ended, and returns the reason.
    pub async fn ended(&self) -> Arc<Error> {
        let mut end_reason = self.end_reason.subscribe();
        let reason = match end_reason.wait_for(Option::is_some).await {
            Ok(reason) => reason.clone(),
            Err(_sender_dropped) => None,
        };
        reason.unwrap_or_else(|| Arc::new(Error::Closed))
    }
}
