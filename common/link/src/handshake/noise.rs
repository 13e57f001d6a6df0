//! Sending and receiving the handshake's Noise messages on a WebSocket.

use futures_util::SinkExt;
use tokio_tungstenite::tungstenite::Message;
use tokio_tungstenite::tungstenite::protocol::WebSocketConfig;

use crate::error::Error;
use crate::session::{Socket, next_record};

const MAX_HANDSHAKE_MESSAGE_BYTES: usize = 4096;
/// Each WebSocket message is one Noise message, whose length must fit in 16 bits.
const MAX_WEBSOCKET_MESSAGE_BYTES: usize = u16::MAX as usize;
const WRITE_BUFFER_BYTES: usize = 256 << 10;

/// Returns the settings of a link's WebSocket.
pub fn websocket_config(read_buffer_bytes: usize) -> WebSocketConfig {
    WebSocketConfig::default()
        .read_buffer_size(read_buffer_bytes)
        .write_buffer_size(WRITE_BUFFER_BYTES)
        .max_message_size(Some(MAX_WEBSOCKET_MESSAGE_BYTES))
        .max_frame_size(Some(MAX_WEBSOCKET_MESSAGE_BYTES))
}

/// Sends one message. `encrypt` writes it into the buffer that it is given, and returns its length.
pub async fn send(
    socket: &mut Socket,
    encrypt: impl FnOnce(&mut [u8]) -> Result<usize, snow::Error>,
) -> Result<(), Error> {
    let mut message = vec![0; MAX_HANDSHAKE_MESSAGE_BYTES];
    let length = encrypt(&mut message)?;
    message.truncate(length);
    socket.send(Message::binary(message)).await?;
    Ok(())
}

/// Receives one message, and returns its payload.
///
/// `decrypt` is given the message and a buffer for the payload, and returns the payload's length.
pub async fn receive(
    socket: &mut Socket,
    decrypt: impl FnOnce(&[u8], &mut [u8]) -> Result<usize, snow::Error>,
) -> Result<Vec<u8>, Error> {
    let message = next_record(socket).await?;
    let mut payload = vec![0; MAX_HANDSHAKE_MESSAGE_BYTES];
    let length = decrypt(&message, &mut payload)?;
    payload.truncate(length);
    Ok(payload)
}
