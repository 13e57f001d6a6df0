//! Traits for connections, so that the same code can serve a link's stream or a plain WebSocket.

use bytes::Bytes;
use tokio::io::{AsyncRead, AsyncWrite};

/// A byte stream that a WebSocket can run on: TCP, TLS or a command's pipes.
pub trait Io: AsyncRead + AsyncWrite + Send + Unpin {}

impl<T: AsyncRead + AsyncWrite + Send + Unpin> Io for T {}

/// The error of sending or receiving on a connection that has ended.
#[derive(Debug, PartialEq, Eq, thiserror::Error)]
#[error("the connection is gone")]
pub struct Closed;

/// The sending half of a connection that carries whole messages.
pub trait Tx: Send {
    /// Sends one message, waiting until there is room for it.
    ///
    /// Cancelling this may leave half a message sent, so the sender must then be dropped too.
    fn send(&mut self, message: Bytes) -> impl Future<Output = Result<(), Closed>> + Send;
}

/// The receiving half of a connection that carries whole messages.
pub trait Rx: Send {
    /// Waits for the next message. Cancelling this loses no message.
    fn recv(&mut self) -> impl Future<Output = Result<Bytes, Closed>> + Send;
}

/// Copies messages from `source` to `destination` until `source` closes.
///
/// Callers run one `forward` in each direction, and stop both when either returns. So if
/// `destination` closes first, this waits forever. That lets the other direction deliver the
/// messages that it still has.
pub async fn forward(source: &mut impl Rx, destination: &mut impl Tx) {
    while let Ok(message) = source.recv().await {
        let sent = destination.send(message).await;
        if sent.is_err() {
            return std::future::pending().await;
        }
    }
}
