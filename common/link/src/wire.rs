//! The two halves of anything that carries whole messages: a link stream or a caller's WebSocket.

use bytes::Bytes;
use tokio::io::{AsyncRead, AsyncWrite};

/// A byte stream that a WebSocket can run on: TCP, TLS or a command's pipes.
pub trait Io: AsyncRead + AsyncWrite + Send + Unpin {}

impl<T: AsyncRead + AsyncWrite + Send + Unpin> Io for T {}

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
#[error("the connection is gone")]
pub struct Closed;

pub trait Tx: Send {
    /// Waits for room. Dropping the future part-way may leave half a message, so drop the sender too.
    fn send(&mut self, message: Bytes) -> impl Future<Output = Result<(), Closed>> + Send;
}

pub trait Rx: Send {
    /// Safe to cancel: no message is lost.
    fn recv(&mut self) -> impl Future<Output = Result<Bytes, Closed>> + Send;
}

/// Copies messages until `from` closes. Once `to` has closed it only waits, so that what is still coming the
/// other way is not cut short.
pub async fn forward(from: &mut impl Rx, to: &mut impl Tx) {
    while let Ok(message) = from.recv().await {
        if to.send(message).await.is_err() {
            return std::future::pending().await;
        }
    }
}
