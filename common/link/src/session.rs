//! The encrypted WebSocket that a handshake produces and a link then runs on.
//!
//! A *record* is one encrypted message on it. Each side numbers the records that it sends, and that
//! number is the *nonce* of their encryption.

use bytes::Bytes;
use futures_util::{Stream, StreamExt};
use snow::StatelessTransportState;
use tokio_tungstenite::WebSocketStream;
use tokio_tungstenite::tungstenite::error::ProtocolError;
use tokio_tungstenite::tungstenite::{self, Message};

use crate::error::Error;
use crate::transport::Io;

/// The nonce of the relay's first record, its *verdict*, which says whether it admits the desktop.
pub const VERDICT_NONCE: u64 = 0;

pub type Socket = WebSocketStream<Box<dyn Io>>;

/// A WebSocket whose handshake is over, with the keys for its records.
pub struct Session {
    pub socket: Socket,
    pub cipher: StatelessTransportState,
    pub side: Side,
}

/// One of the two ends of a link.
#[derive(Clone, Copy)]
pub enum Side {
    Desktop,
    Relay,
}

impl Side {
    /// Returns the other end.
    pub fn peer(self) -> Self {
        match self {
            Self::Desktop => Self::Relay,
            Self::Relay => Self::Desktop,
        }
    }

    /// Returns the nonce of the first record that this side sends once the desktop is admitted.
    pub fn first_nonce(self) -> u64 {
        match self {
            Self::Desktop => 0,
            Self::Relay => VERDICT_NONCE + 1,
        }
    }

    /// Returns the id of this side's first stream. A desktop's ids are odd, and a relay's even.
    pub fn first_stream_id(self) -> u32 {
        match self {
            Self::Desktop => 1,
            Self::Relay => 0,
        }
    }
}

/// Waits for the next binary message on a WebSocket, and returns it still encrypted.
pub async fn next_record(
    socket: &mut (impl Stream<Item = tungstenite::Result<Message>> + Unpin),
) -> Result<Bytes, Error> {
    while let Some(received) = socket.next().await {
        match received {
            Ok(Message::Binary(record)) => return Ok(record),
            Ok(Message::Ping(_) | Message::Pong(_) | Message::Frame(_)) => {}
            Ok(Message::Text(_)) => return Err(Error::Protocol("it sent text")),
            Ok(Message::Close(_)) => break,
            Err(tungstenite::Error::Protocol(ProtocolError::ResetWithoutClosingHandshake)) => break,
            Err(error) => return Err(error.into()),
        }
    }
    Err(Error::Closed)
}
