//! One stream of messages on a link. Each has its own credit, so a stalled reader holds up no other.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use adom_protocol::conversation::MAX_MESSAGE;
use bytes::{Bytes, BytesMut};
use tokio::sync::{Semaphore, SetOnce, mpsc};
use tokio::time::Instant;

use crate::frame::Frame;
use crate::{Closed, Error, Link, Rx, Tx};

const FIRST_WINDOW: usize = 512 << 10;
const LARGEST_WINDOW: usize = 2 << 20;
/// Charged for each frame, so that tiny ones cannot fill memory unnoticed.
const FRAME_COST: usize = 64;
/// A stream may send this much in each period ahead of bulk data, in messages no larger than `EXPRESS_MESSAGE`.
const EXPRESS_BYTES: usize = 16 << 10;
const EXPRESS_MESSAGE: usize = 4 << 10;
const EXPRESS_PERIOD: Duration = Duration::from_millis(200);

/// What a stream is for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Service {
    Call = 0,
    Tunnel = 1,
}

impl Service {
    pub(crate) fn from_byte(byte: u8) -> Option<Self> {
        [Self::Call, Self::Tunnel]
            .into_iter()
            .find(|service| *service as u8 == byte)
    }
}

/// Closed when both halves are dropped.
pub struct Stream {
    pub service: Service,
    pub tx: StreamTx,
    pub rx: StreamRx,
}

struct Handle {
    link: Link,
    id: u32,
}

impl Drop for Handle {
    fn drop(&mut self) {
        self.link.release(self.id);
    }
}

enum Arrival {
    Part { payload: Bytes, last: bool },
    Finished,
}

struct Credit {
    /// What we may send.
    ours: Semaphore,
    /// What the peer may send.
    theirs: AtomicUsize,
    gone: SetOnce<()>,
}

/// The link's end of a stream. Dropping it tells both halves that the stream is gone.
pub(crate) struct Inlet {
    arrivals: Option<mpsc::UnboundedSender<Arrival>>,
    credit: Arc<Credit>,
}

impl Stream {
    pub(crate) fn new(link: Link, id: u32, service: Service) -> (Self, Inlet) {
        let handle = Arc::new(Handle { link, id });
        let credit = Arc::new(Credit {
            ours: Semaphore::new(FIRST_WINDOW),
            theirs: AtomicUsize::new(FIRST_WINDOW),
            gone: SetOnce::new(),
        });
        let (sender, arrivals) = mpsc::unbounded_channel();
        let tx = StreamTx {
            handle: handle.clone(),
            credit: credit.clone(),
            express_used: 0,
            express_since: Instant::now(),
        };
        let rx = StreamRx {
            handle,
            credit: credit.clone(),
            arrivals,
            partial: BytesMut::new(),
            window: FIRST_WINDOW,
            taken: 0,
        };
        (Self { service, tx, rx }, Inlet { arrivals: Some(sender), credit })
    }
}

impl Inlet {
    pub(crate) fn deliver(&mut self, payload: Bytes, last: bool) -> Result<(), Error> {
        let cost = payload.len() + FRAME_COST;
        let spend = |credit: usize| credit.checked_sub(cost);
        self.credit
            .theirs
            .try_update(Ordering::SeqCst, Ordering::SeqCst, spend)
            .map_err(|_| Error::Protocol("it sent past its credit"))?;
        // A short slice would keep its whole record in memory for as long as it waits here.
        let payload = if payload.len() < 16 << 10 {
            Bytes::copy_from_slice(&payload)
        } else {
            payload
        };
        let arrivals = self
            .arrivals
            .as_ref()
            .ok_or(Error::Protocol("it sent after finishing"))?;
        let _ = arrivals.send(Arrival::Part { payload, last });
        Ok(())
    }

    pub(crate) fn credit(&mut self, amount: u32) -> Result<(), Error> {
        if self.credit.ours.available_permits() + amount as usize
            > Semaphore::MAX_PERMITS.min(1 << 30)
        {
            return Err(Error::Protocol("it gave impossible credit"));
        }
        self.credit.ours.add_permits(amount as usize);
        Ok(())
    }

    pub(crate) fn finish(&mut self) -> Result<(), Error> {
        let _ = self
            .arrivals
            .take()
            .ok_or(Error::Protocol("it finished twice"))?
            .send(Arrival::Finished);
        Ok(())
    }
}

impl Drop for Inlet {
    fn drop(&mut self) {
        self.credit.ours.close();
        let _ = self.credit.gone.set(());
    }
}

pub struct StreamTx {
    handle: Arc<Handle>,
    credit: Arc<Credit>,
    express_used: usize,
    express_since: Instant,
}

impl StreamTx {
    /// Says that no more will be sent. The other direction stays open.
    pub fn finish(self) {
        let _ = self.handle.link.push(Frame::Finish { stream: self.handle.id });
    }

    /// Resolves when the peer has closed the stream, or the link has ended.
    pub async fn gone(&self) {
        self.credit.gone.wait().await;
    }

    fn may_go_express(&mut self, length: usize) -> bool {
        if length > EXPRESS_MESSAGE {
            return false;
        }
        if self.express_since.elapsed() > EXPRESS_PERIOD {
            (self.express_used, self.express_since) = (0, Instant::now());
        }
        self.express_used += length + FRAME_COST;
        self.express_used <= EXPRESS_BYTES
    }
}

impl Tx for StreamTx {
    async fn send(&mut self, mut message: Bytes) -> Result<(), Closed> {
        let express = self.may_go_express(message.len());
        let Handle { link, id } = &*self.handle;
        loop {
            let payload = message.split_to(message.len().min(link.frame_size()));
            let last = message.is_empty();
            self.credit
                .ours
                .acquire_many((payload.len() + FRAME_COST) as u32)
                .await
                .map_err(|_| Closed)?
                .forget();
            if express {
                link.push(Frame::Data { stream: *id, last, paced: false, payload })?;
            } else {
                link.push_paced(*id, last, payload).await?;
            }
            if last {
                return Ok(());
            }
        }
    }
}

pub struct StreamRx {
    handle: Arc<Handle>,
    credit: Arc<Credit>,
    arrivals: mpsc::UnboundedReceiver<Arrival>,
    partial: BytesMut,
    window: usize,
    /// Read, and not yet given back as credit.
    taken: usize,
}

impl StreamRx {
    /// The next message, or `None` when the peer has finished sending. Safe to cancel.
    pub async fn next(&mut self) -> Result<Option<Bytes>, Closed> {
        loop {
            let Arrival::Part { payload, last } = self.arrivals.recv().await.ok_or(Closed)? else {
                return Ok(None);
            };
            self.give_back(payload.len() + FRAME_COST);
            if last && self.partial.is_empty() {
                return Ok(Some(payload));
            }
            if self.partial.len() + payload.len() > MAX_MESSAGE {
                self.handle.link.release(self.handle.id);
                return Err(Closed);
            }
            self.partial.extend_from_slice(&payload);
            if last {
                return Ok(Some(std::mem::take(&mut self.partial).freeze()));
            }
        }
    }

    fn give_back(&mut self, cost: usize) {
        self.taken += cost;
        if self.taken < self.window / 4 {
            return;
        }
        // Only a reader that keeps up earns a larger window.
        let growth = if self.arrivals.is_empty() {
            self.window.min(LARGEST_WINDOW - self.window)
        } else {
            0
        };
        self.window += growth;
        let amount = std::mem::take(&mut self.taken) + growth;
        self.credit.theirs.fetch_add(amount, Ordering::SeqCst);
        let _ = self
            .handle
            .link
            .push(Frame::Credit { stream: self.handle.id, amount: amount as u32 });
    }
}

impl Rx for StreamRx {
    async fn recv(&mut self) -> Result<Bytes, Closed> {
        self.next().await?.ok_or(Closed)
    }
}
