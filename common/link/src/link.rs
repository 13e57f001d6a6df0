//! The state that a link's streams and its driver share.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::SystemTime;

use bytes::Bytes;
use parking_lot::Mutex;
use tokio::sync::{Notify, mpsc, watch};
use tokio::time::Instant;

use crate::frame::Frame;
use crate::handshake::Session;
use crate::pacer::Pacer;
use crate::stream::{Inlet, Service, Stream};
use crate::{Closed, Error, driver};

const MAX_STREAMS: usize = 4096;
/// Tunnels leave the rest for calls.
const MAX_STREAMS_FOR_TUNNELS: usize = 3072;
/// Data is bounded by credit. This bounds the answers owed to a peer that writes and never reads.
const MAX_QUEUED_FRAMES: usize = 1 << 18;

/// Streams that the peer opened. It ends when the link does.
pub type Incoming = mpsc::Receiver<Stream>;

#[derive(Clone)]
pub struct Link(Arc<Shared>);

struct Shared {
    outgoing: mpsc::Sender<Frame>,
    streams: Mutex<Streams>,
    pacer: Mutex<Pacer>,
    /// Tokio's mutex is fair, so bulk senders take turns.
    turn: tokio::sync::Mutex<()>,
    room: Notify,
    last_heard: Mutex<SystemTime>,
    /// Why it ended, once it has.
    ended: watch::Sender<Option<Arc<Error>>>,
}

struct Streams {
    open: HashMap<u32, Inlet>,
    /// The relay numbers its streams evenly and the desktop oddly.
    next_id: u32,
    /// `None` once the link has ended.
    incoming: Option<mpsc::Sender<Stream>>,
}

impl Link {
    pub(crate) fn start(session: Session) -> (Self, Incoming) {
        let (outgoing, queued) = mpsc::channel(MAX_QUEUED_FRAMES);
        let (arrivals, incoming) = mpsc::channel(MAX_STREAMS);
        let link = Self(Arc::new(Shared {
            outgoing,
            streams: Mutex::new(Streams {
                open: HashMap::new(),
                next_id: u32::from(!session.is_relay),
                incoming: Some(arrivals),
            }),
            pacer: Mutex::new(Pacer::new()),
            turn: tokio::sync::Mutex::default(),
            room: Notify::new(),
            last_heard: Mutex::new(SystemTime::now()),
            ended: watch::Sender::new(None),
        }));
        tokio::spawn(driver::run(link.clone(), session, queued));
        (link, incoming)
    }

    /// Costs no round trip: data may follow at once.
    pub fn open(&self, service: Service) -> Result<Stream, Closed> {
        let (id, stream) = {
            let mut streams = self.0.streams.lock();
            let limit = if service == Service::Tunnel {
                MAX_STREAMS_FOR_TUNNELS
            } else {
                MAX_STREAMS
            };
            if streams.incoming.is_none() || streams.open.len() >= limit {
                return Err(Closed);
            }
            while streams.open.contains_key(&streams.next_id) {
                streams.next_id = streams.next_id.wrapping_add(2);
            }
            let id = streams.next_id;
            streams.next_id = id.wrapping_add(2);
            let (stream, inlet) = Stream::new(self.clone(), id, service);
            streams.open.insert(id, inlet);
            (id, stream)
        };
        self.push(Frame::Open { stream: id, service: service as u8 })?;
        Ok(stream)
    }

    pub fn close(&self) {
        self.end(Error::Closed);
    }

    /// Waits until the link has ended, and says why it did.
    pub async fn ended(&self) -> Arc<Error> {
        let mut ended = self.0.ended.subscribe();
        let why = ended.wait_for(Option::is_some).await.ok().and_then(|why| why.clone());
        why.unwrap_or_else(|| Arc::new(Error::Closed))
    }

    pub fn is_up(&self) -> bool {
        self.0.ended.borrow().is_none()
    }

    pub fn last_heard(&self) -> SystemTime {
        *self.0.last_heard.lock()
    }

    pub(crate) fn heard(&self) {
        *self.0.last_heard.lock() = SystemTime::now();
    }

    pub(crate) fn end(&self, why: Error) {
        let mut streams = self.0.streams.lock();
        if streams.incoming.take().is_some() {
            streams.open.clear();
            self.0.ended.send_replace(Some(Arc::new(why)));
            self.0.room.notify_one();
        }
    }

    pub(crate) fn push(&self, frame: Frame) -> Result<(), Closed> {
        self.0.outgoing.try_send(frame).map_err(|_| {
            self.end(Error::Protocol("it does not read what it is sent"));
            Closed
        })
    }

    pub(crate) fn frame_size(&self) -> usize {
        self.0.pacer.lock().frame_size()
    }

    /// Queues bulk data once the path has room for it.
    pub(crate) async fn push_paced(
        &self,
        stream: u32,
        last: bool,
        payload: Bytes,
    ) -> Result<(), Closed> {
        let _turn = self.0.turn.lock().await;
        while !self.0.pacer.lock().has_room() {
            if self.0.ended.borrow().is_some() {
                return Err(Closed);
            }
            self.0.room.notified().await;
        }
        self.0.pacer.lock().sending(payload.len(), Instant::now());
        self.push(Frame::Data { stream, last, paced: true, payload })
    }

    /// Both halves of a stream have been dropped.
    pub(crate) fn release(&self, stream: u32) {
        if self.0.streams.lock().open.remove(&stream).is_some() {
            let _ = self.push(Frame::Close { stream });
        }
    }

    /// Acts on a frame from the peer. Frames for a stream that we have closed are expected, and dropped.
    pub(crate) fn accept(&self, frame: Frame) -> Result<(), Error> {
        let with_stream = |id, act: &mut dyn FnMut(&mut Inlet) -> Result<(), Error>| {
            self.0.streams.lock().open.get_mut(&id).map_or(Ok(()), act)
        };
        match frame {
            Frame::Beat => Ok(()),
            Frame::Open { stream, service } => self.opened_by_peer(stream, service),
            Frame::Data { stream, last, mut payload, .. } => {
                with_stream(stream, &mut |inlet| inlet.deliver(std::mem::take(&mut payload), last))
            }
            Frame::Credit { stream, amount } => {
                with_stream(stream, &mut |inlet| inlet.credit(amount))
            }
            Frame::Finish { stream } => with_stream(stream, &mut |inlet| inlet.finish()),
            Frame::Close { stream } => {
                self.0.streams.lock().open.remove(&stream);
                Ok(())
            }
            Frame::Delivered { total } => {
                self.0.pacer.lock().delivered(total, Instant::now());
                self.0.room.notify_one();
                Ok(())
            }
        }
    }

    fn opened_by_peer(&self, id: u32, service: u8) -> Result<(), Error> {
        let mut streams = self.0.streams.lock();
        if id % 2 == streams.next_id % 2 || streams.open.contains_key(&id) {
            return Err(Error::Protocol("it reused a stream number"));
        }
        let arrivals = streams.incoming.clone().filter(|_| streams.open.len() < MAX_STREAMS);
        let Some((service, arrivals)) = Service::from_byte(service).zip(arrivals) else {
            drop(streams);
            return self.push(Frame::Close { stream: id }).map_err(|_| Error::Closed);
        };
        let (stream, inlet) = Stream::new(self.clone(), id, service);
        streams.open.insert(id, inlet);
        drop(streams);
        // A stream that nobody takes is dropped here, which closes it.
        let _ = arrivals.try_send(stream);
        Ok(())
    }
}
