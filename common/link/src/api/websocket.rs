//! The WebSocket on which a caller exchanges the messages of one call.

use adom_protocol::conversation::MAX_MESSAGE;
use axum::extract::ws::{Message, WebSocket, WebSocketUpgrade};
use axum::response::Response;
use bytes::Bytes;
use futures_util::stream::{SplitSink, SplitStream};
use futures_util::{SinkExt, StreamExt};

use crate::transport::{Closed, Rx, Tx};

const READ_BUFFER_BYTES: usize = 64 << 10;

/// The half of a caller's WebSocket that sends to the caller.
pub type CallerTx = SplitSink<WebSocket, Message>;
/// The half of a caller's WebSocket that receives from the caller.
pub type CallerRx = SplitStream<WebSocket>;

/// Accepts a caller's WebSocket, and runs `serve` on its two halves once it is open.
pub fn accept_websocket<F>(
    upgrade: WebSocketUpgrade,
    serve: impl FnOnce(CallerTx, CallerRx) -> F + Send + 'static,
) -> Response
where
    F: Future<Output = ()> + Send + 'static,
{
    let upgrade = upgrade
        .read_buffer_size(READ_BUFFER_BYTES)
        .max_message_size(MAX_MESSAGE)
        .max_frame_size(MAX_MESSAGE);
    upgrade.on_upgrade(|socket| {
        let (tx, rx) = socket.split();
        serve(tx, rx)
    })
}

impl Tx for CallerTx {
    async fn send(&mut self, message: Bytes) -> Result<(), Closed> {
        let sent = SinkExt::send(self, Message::Binary(message)).await;
        sent.map_err(|_| Closed)
    }
}

impl Rx for CallerRx {
    async fn recv(&mut self) -> Result<Bytes, Closed> {
        loop {
            match self.next().await {
                Some(Ok(Message::Binary(message))) => return Ok(message),
                Some(Ok(Message::Ping(_) | Message::Pong(_))) => {}
                _ => return Err(Closed),
            }
        }
    }
}
