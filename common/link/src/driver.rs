//! The task that moves a link's frames to and from its socket.

use std::time::Duration;

use bytes::Bytes;
use futures_util::stream::{SplitSink, SplitStream};
use futures_util::{FutureExt, SinkExt, StreamExt};
use snow::StatelessTransportState;
use tokio::sync::mpsc;
use tokio::time::timeout;
use tokio_tungstenite::tungstenite::Message;

use crate::frame::{Frame, MAX_RECORD};
use crate::handshake::{Session, Socket, next_record};
use crate::{Error, Link};

const HEARTBEAT: Duration = Duration::from_secs(6);
/// More than three missed heartbeats.
const SILENCE: Duration = Duration::from_secs(20);
const TAG: usize = 16;
/// While records keep coming, delivery is reported this often; otherwise as soon as they pause.
const REPORT_EVERY: u64 = 256 << 10;

pub async fn run(link: Link, session: Session, queued: mpsc::Receiver<Frame>) {
    let Session { socket, noise, is_relay } = session;
    let (sink, source) = socket.split();
    let Err(why) = tokio::select! {
        failed = read(&link, source, &noise, u64::from(!is_relay)) => failed,
        failed = write(queued, sink, &noise, u64::from(is_relay)) => failed,
        _ = link.ended() => return,
    };
    link.end(why);
}

type Never = std::convert::Infallible;

async fn read(
    link: &Link,
    mut source: SplitStream<Socket>,
    noise: &StatelessTransportState,
    mut nonce: u64,
) -> Result<Never, Error> {
    let (mut delivered, mut reported) = (0, 0);
    loop {
        let ready = next_record(&mut source).now_or_never();
        if delivered - reported >= if ready.is_some() { REPORT_EVERY } else { 1 } {
            link.push(Frame::Delivered { total: delivered })
                .map_err(|_| Error::Closed)?;
            reported = delivered;
        }
        let sealed = match ready {
            Some(sealed) => sealed?,
            None => timeout(SILENCE, next_record(&mut source))
                .await
                .map_err(|_| Error::Silent)??,
        };
        let mut record = vec![0; sealed.len()];
        let length = noise.read_message(nonce, &sealed, &mut record)?;
        nonce += 1;
        link.heard();

        let mut record = Bytes::from(record).split_to(length);
        while !record.is_empty() {
            let frame = Frame::decode(&mut record)?;
            if let Frame::Data { paced: true, payload, .. } = &frame {
                delivered += payload.len() as u64;
            }
            link.accept(frame)?;
        }
        tokio::task::coop::consume_budget().await;
    }
}

async fn write(
    mut queued: mpsc::Receiver<Frame>,
    mut sink: SplitSink<Socket, Message>,
    noise: &StatelessTransportState,
    mut nonce: u64,
) -> Result<Never, Error> {
    loop {
        let mut next = match timeout(HEARTBEAT, queued.recv()).await {
            Ok(frame) => Some(frame.ok_or(Error::Closed)?),
            Err(_) => Some(Frame::Beat),
        };
        let mut record = Vec::new();
        while next.is_some() {
            record.clear();
            while let Some(frame) = next.take_if(|frame| record.len() + frame.size() <= MAX_RECORD)
            {
                frame.encode(&mut record);
                next = queued.try_recv().ok();
            }
            let mut sealed = vec![0; record.len() + TAG];
            noise.write_message(nonce, &record, &mut sealed)?;
            nonce += 1;
            sink.feed(Message::binary(sealed)).await?;
        }
        sink.flush().await?;
    }
}
