//! Copying data in both directions between a TCP connection and a link's stream.

use std::io::{self, IoSlice};

use adom_log::LogError;
use bytes::{Bytes, BytesMut};
use futures_util::FutureExt;
use tokio::io::AsyncWriteExt;
use tokio::net::TcpStream;
use tokio::net::tcp::{ReadHalf, WriteHalf};

use crate::frame::MAX_PAYLOAD_BYTES;
use crate::stream::{Stream, StreamRx, StreamTx};
use crate::transport::{Closed, Rx, Tx};

/// System calls are most of a tunnel's cost, so each one moves up to this many messages.
const MESSAGES_PER_SYSTEM_CALL: usize = 4;

/// Which end of a tunnel a connection is at.
#[derive(Clone, Copy, PartialEq)]
pub enum TunnelSide {
    /// This end accepted the connection, and has yet to hear whether the other end could connect.
    Listening,
    /// This end made the connection.
    Dialling,
}

/// A TCP connection that is reset when dropped, unless all of its data was carried.
///
/// A normal close would let its peer mistake a broken tunnel for the end of the data.
pub struct Connection {
    tcp: TcpStream,
    is_complete: bool,
}

impl Connection {
    pub fn new(tcp: TcpStream) -> Self {
        tcp.set_nodelay(true).or_debug("cannot turn off Nagle's algorithm");
        // A linger time of zero makes closing reset the connection. It is set from the start, so
        // that the connection is reset even if this process is killed.
        tcp.set_zero_linger()
            .or_debug("cannot make a tunnel's connection reset on close");
        Self { tcp, is_complete: false }
    }

    /// Copies in both directions until both have ended. As in TCP, one may end before the other.
    pub async fn splice(mut self, stream: Stream, side: TunnelSide) {
        let (tcp_reader, tcp_writer) = self.tcp.split();
        let copied = tokio::try_join!(
            copy_to_stream(tcp_reader, stream.tx),
            copy_to_tcp(stream.rx, tcp_writer, side),
        );
        self.is_complete = copied.is_ok();
    }
}

impl Drop for Connection {
    #[allow(deprecated, reason = "only a linger time can block a thread, and this sets none")]
    fn drop(&mut self) {
        if self.is_complete {
            self.tcp
                .set_linger(None)
                .or_debug("cannot close a tunnel's connection gracefully");
        }
    }
}

/// Copies from the TCP connection to the stream.
///
/// A stream that the peer has closed is not a failure, because the data that the peer sent before
/// closing may still be on its way to the TCP connection.
async fn copy_to_stream(tcp: ReadHalf<'_>, mut tx: StreamTx) -> Result<(), Closed> {
    let mut buffer_bytes = MAX_PAYLOAD_BYTES;
    loop {
        tokio::select! {
            ready = tcp.readable() => ready.map_err(|_| Closed)?,
            () = tx.closed() => return Ok(()),
        }
        let mut data = match try_read(&tcp, buffer_bytes) {
            Ok(data) => data,
            Err(error) if error.kind() == io::ErrorKind::WouldBlock => continue,
            Err(error) => {
                tracing::debug!(kind = %error.kind(), "cannot read a tunnel's connection");
                return Err(Closed);
            }
        };
        if data.is_empty() {
            tx.finish();
            return Ok(());
        }

        // Only a busy connection gets a larger buffer.
        buffer_bytes = if data.len() >= MAX_PAYLOAD_BYTES {
            MAX_PAYLOAD_BYTES * MESSAGES_PER_SYSTEM_CALL
        } else {
            MAX_PAYLOAD_BYTES
        };

        while !data.is_empty() {
            let message = data.split_to(data.len().min(MAX_PAYLOAD_BYTES));
            let sent = tx.send(message).await;
            if sent.is_err() {
                return Ok(());
            }
        }
    }
}

/// Reads what has arrived, without waiting. The result is empty at the end of the data.
///
/// The buffer is made for each read, so that an idle connection holds none.
fn try_read(tcp: &ReadHalf<'_>, buffer_bytes: usize) -> io::Result<Bytes> {
    let mut buffer = BytesMut::with_capacity(buffer_bytes);
    let count = tcp.try_read_buf(&mut buffer)?;

    // A little data should not keep a large buffer alive while it waits to be sent.
    let is_mostly_empty = count < buffer_bytes / 4;
    if is_mostly_empty {
        return Ok(Bytes::copy_from_slice(&buffer));
    }
    Ok(buffer.freeze())
}

/// Copies from the stream to the TCP connection.
async fn copy_to_tcp(
    mut rx: StreamRx,
    mut tcp: WriteHalf<'_>,
    side: TunnelSide,
) -> Result<(), Closed> {
    if side == TunnelSide::Listening {
        // The other end's first message is empty if it could connect, and otherwise says why not.
        let refusal = rx.recv().await?;
        if !refusal.is_empty() {
            return Err(Closed);
        }
    }

    while let Some(first_message) = rx.next().await? {
        let mut batch = vec![first_message];
        let state = fill_batch(&mut rx, &mut batch);
        write_batch(&mut tcp, &batch).await.map_err(|_| Closed)?;
        match state {
            StreamState::Open => {}
            StreamState::Finished => break,
            StreamState::Closed => return Err(Closed),
        }
    }
    tcp.shutdown().await.map_err(|_| Closed)
}

/// The state of a stream after a batch of its messages.
enum StreamState {
    /// More messages may come.
    Open,
    /// The peer has sent all of its data.
    Finished,
    /// The stream broke off.
    Closed,
}

/// Adds the messages that have already arrived to `batch`, without waiting for more.
fn fill_batch(rx: &mut StreamRx, batch: &mut Vec<Bytes>) -> StreamState {
    while batch.len() < MESSAGES_PER_SYSTEM_CALL {
        let Some(received) = rx.next().now_or_never() else { break };
        match received {
            Ok(Some(message)) => batch.push(message),
            Ok(None) => return StreamState::Finished,
            Err(Closed) => return StreamState::Closed,
        }
    }
    StreamState::Open
}

async fn write_batch(tcp: &mut WriteHalf<'_>, batch: &[Bytes]) -> io::Result<()> {
    let mut slices: Vec<_> = batch
        .iter()
        .filter(|message| !message.is_empty())
        .map(|message| IoSlice::new(message))
        .collect();
    let mut unwritten = slices.as_mut_slice();
    while !unwritten.is_empty() {
        let count = tcp.write_vectored(unwritten).await?;
        IoSlice::advance_slices(&mut unwritten, count);
    }
    Ok(())
}
