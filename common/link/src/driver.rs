//! The task that moves a link's frames to and from its socket, and encrypts and decrypts them.
//!
//! A *record* is one encrypted WebSocket message, which holds one or more frames. Bulk data is
//! *paced*: its sender limits how much is in flight, and so needs reports of how much has been
//! delivered.

use std::convert::Infallible;
use std::sync::Arc;
use std::time::Duration;

use adom_log::LogError;
use bytes::Bytes;
use futures_util::stream::{SplitSink, SplitStream};
use futures_util::{FutureExt, SinkExt, StreamExt};
use snow::StatelessTransportState;
use tokio::sync::mpsc;
use tokio::time::timeout;
use tokio_tungstenite::tungstenite::Message;

use crate::error::Error;
use crate::frame::{Frame, MAX_RECORD_BYTES, TAG_BYTES};
use crate::inbox::Inbox;
use crate::multiplexer::Multiplexer;
use crate::session::{Session, Socket, next_record};
use crate::stream::{Service, Stream};
use crate::transport::Closed;

/// A side that has sent nothing for this long sends a heartbeat.
const HEARTBEAT_INTERVAL: Duration = Duration::from_secs(6);
/// The link ends after this much silence, which is more than three missed heartbeats.
const SILENCE_TIMEOUT: Duration = Duration::from_secs(20);
/// While records keep coming, their delivery is reported each time that this much has arrived.
const REPORT_INTERVAL_BYTES: u64 = 256 << 10;

/// Runs a link until it fails or is closed.
///
/// It sends the frames in `queued_frames`, and puts each stream that the peer opens in `incoming`.
pub async fn run(
    multiplexer: Arc<Multiplexer>,
    session: Session,
    queued_frames: mpsc::Receiver<Frame>,
    incoming: mpsc::Sender<Stream>,
) {
    let Session { socket, cipher, side } = session;
    let (sink, source) = socket.split();
    let mut reader = Reader {
        source,
        cipher: &cipher,
        nonce: side.peer().first_nonce(),
        multiplexer: &multiplexer,
        incoming,
        delivered_bytes: 0,
        reported_bytes: 0,
    };
    let mut writer = Writer { sink, cipher: &cipher, nonce: side.first_nonce(), queued_frames };

    let Err(error) = tokio::select! {
        failed = reader.run() => failed,
        failed = writer.run() => failed,
        _reason = multiplexer.ended() => return,
    };
    multiplexer.end(error);
}

/// The half of the driver that receives records and acts on their frames.
struct Reader<'a> {
    source: SplitStream<Socket>,
    cipher: &'a StatelessTransportState,
    /// The number of the next record, which its decryption needs.
    nonce: u64,
    multiplexer: &'a Arc<Multiplexer>,
    incoming: mpsc::Sender<Stream>,
    /// The total of the paced bytes that have arrived.
    delivered_bytes: u64,
    /// The total that was last reported to the peer.
    reported_bytes: u64,
}

impl Reader<'_> {
    async fn run(&mut self) -> Result<Infallible, Error> {
        loop {
            let encrypted = self.receive_record().await?;
            let mut record = self.decrypt(&encrypted)?;
            self.multiplexer.record_heard();

            while !record.is_empty() {
                let frame = Frame::decode(&mut record)?;
                self.handle_frame(frame)?;
            }
            // A peer that never pauses must not starve the other tasks on this thread.
            tokio::task::coop::consume_budget().await;
        }
    }

    /// Waits for the next record, and first sends a delivery report if one is due.
    async fn receive_record(&mut self) -> Result<Bytes, Error> {
        let unreported_bytes = self.delivered_bytes - self.reported_bytes;
        let waiting_record = next_record(&mut self.source).now_or_never();
        if let Some(received) = waiting_record {
            if unreported_bytes >= REPORT_INTERVAL_BYTES {
                self.report_delivery()?;
            }
            return received;
        }

        // The peer has paused, and may be waiting for this report.
        if unreported_bytes > 0 {
            self.report_delivery()?;
        }
        match timeout(SILENCE_TIMEOUT, next_record(&mut self.source)).await {
            Ok(received) => received,
            Err(_elapsed) => Err(Error::Silent),
        }
    }

    fn report_delivery(&mut self) -> Result<(), Error> {
        self.queue(Frame::Delivered { total: self.delivered_bytes })?;
        self.reported_bytes = self.delivered_bytes;
        Ok(())
    }

    fn decrypt(&mut self, encrypted: &[u8]) -> Result<Bytes, Error> {
        let mut record = vec![0; encrypted.len()];
        let length = self.cipher.read_message(self.nonce, encrypted, &mut record)?;
        self.nonce += 1;
        Ok(Bytes::from(record).split_to(length))
    }

    fn handle_frame(&mut self, frame: Frame) -> Result<(), Error> {
        let multiplexer = self.multiplexer;
        match frame {
            Frame::Heartbeat => {}
            Frame::Open { stream, service } => self.accept_stream(stream, service)?,
            Frame::Data { stream, last, paced, payload } => {
                if paced {
                    self.delivered_bytes += payload.len() as u64;
                }
                multiplexer.with_inbox(stream, |inbox| inbox.deliver(payload, last))?;
            }
            Frame::Credit { stream, amount } => {
                multiplexer.with_inbox(stream, |inbox| inbox.add_send_credit(amount))?;
            }
            Frame::Finish { stream } => multiplexer.with_inbox(stream, Inbox::finish)?,
            Frame::Close { stream } => multiplexer.remove_stream(stream),
            Frame::Delivered { total } => multiplexer.record_delivered(total),
        }
        Ok(())
    }

    /// Hands on a stream that the peer opened, or closes it if it cannot be served.
    fn accept_stream(&self, id: u32, service_byte: u8) -> Result<(), Error> {
        self.multiplexer.check_peer_stream_id(id)?;
        let Some(service) = Service::from_byte(service_byte) else {
            return self.queue(Frame::Close { stream: id });
        };
        let Ok(stream) = Stream::accept(self.multiplexer, id, service) else {
            return self.queue(Frame::Close { stream: id });
        };
        // A stream that cannot be handed on is dropped here, which closes it.
        self.incoming
            .try_send(stream)
            .or_debug("nothing takes the peer's new stream");
        Ok(())
    }

    fn queue(&self, frame: Frame) -> Result<(), Error> {
        self.multiplexer.queue(frame).map_err(|Closed| Error::Closed)
    }
}

/// The half of the driver that packs queued frames into records and sends them.
struct Writer<'a> {
    sink: SplitSink<Socket, Message>,
    cipher: &'a StatelessTransportState,
    nonce: u64,
    queued_frames: mpsc::Receiver<Frame>,
}

impl Writer<'_> {
    async fn run(&mut self) -> Result<Infallible, Error> {
        loop {
            let first_frame = match timeout(HEARTBEAT_INTERVAL, self.queued_frames.recv()).await {
                Ok(Some(frame)) => frame,
                Ok(None) => return Err(Error::Closed),
                Err(_elapsed) => Frame::Heartbeat,
            };
            self.send_all_queued(first_frame).await?;
        }
    }

    /// Sends `first_frame` and every frame queued behind it, and then flushes the socket.
    async fn send_all_queued(&mut self, first_frame: Frame) -> Result<(), Error> {
        let mut record = Vec::new();
        let mut unsent_frame = Some(first_frame);
        while let Some(frame) = unsent_frame {
            record.clear();
            unsent_frame = self.fill_record(&mut record, frame);
            let encrypted = self.encrypt(&record)?;
            self.sink.feed(Message::binary(encrypted)).await?;
        }
        self.sink.flush().await?;
        Ok(())
    }

    /// Fills `record` with `first_frame` and queued frames. Returns the frame that did not fit, or
    /// `None` if the queue ran out first.
    fn fill_record(&mut self, record: &mut Vec<u8>, first_frame: Frame) -> Option<Frame> {
        first_frame.encode(record);
        while let Ok(frame) = self.queued_frames.try_recv() {
            if record.len() + frame.size() > MAX_RECORD_BYTES {
                return Some(frame);
            }
            frame.encode(record);
        }
        None
    }

    fn encrypt(&mut self, record: &[u8]) -> Result<Vec<u8>, Error> {
        let mut encrypted = vec![0; record.len() + TAG_BYTES];
        self.cipher.write_message(self.nonce, record, &mut encrypted)?;
        self.nonce += 1;
        Ok(encrypted)
    }
}
