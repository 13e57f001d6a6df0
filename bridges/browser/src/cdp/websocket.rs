//! The transport over a WebSocket, which a debugging port and the extension both use.

use futures_util::{SinkExt, StreamExt};
use tokio::net::TcpStream;
use tokio::sync::mpsc;
use tokio_tungstenite::WebSocketStream;
use tokio_tungstenite::tungstenite::{self, Message};

/// A WebSocket on which the other end speaks the protocol.
pub type Socket = WebSocketStream<TcpStream>;

/// Writes each queued message and passes each incoming one to `on_message`, until the queue or the
/// socket closes.
pub async fn exchange_messages(
    socket: Socket,
    mut outgoing: mpsc::Receiver<String>,
    on_message: impl Fn(&str),
) -> tungstenite::Result<()> {
    let (mut sink, mut stream) = socket.split();
    let writing = async {
        while let Some(message) = outgoing.recv().await {
            sink.send(Message::text(message)).await?;
        }
        Ok(())
    };
    let reading = async {
        while let Some(message) = stream.next().await {
            on_message(message?.to_text().unwrap_or_default());
        }
        Ok(())
    };
    tokio::select! {
        outcome = writing => outcome,
        outcome = reading => outcome,
    }
}
