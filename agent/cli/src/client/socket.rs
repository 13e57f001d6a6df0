//! A blocking WebSocket client.
//!
//! A connection to this machine needs neither an async runtime nor TLS, so a local call is quick.

use std::io::{self, Read, Write};
use std::net::TcpStream;
use std::time::Duration;

use adom_link::Closed;
use adom_link::dial::Address;
use adom_protocol::conversation::MAX_MESSAGE;
use bytes::Bytes;
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::runtime::Runtime;
use tungstenite::protocol::WebSocketConfig;
use tungstenite::{ClientRequestBuilder, HandshakeError, Message, WebSocket};

const READ_BUFFER_BYTES: usize = 64 << 10;

trait ByteStream: Read + Write {}

impl<T: Read + Write> ByteStream for T {}

/// The reason why a WebSocket could not be opened.
pub enum ConnectError {
    /// The server answered with this HTTP status.
    Status(u16),
    /// The connection failed, as this text describes.
    Other(String),
}

impl<E: std::error::Error> From<E> for ConnectError {
    fn from(cause: E) -> Self {
        Self::Other(cause.to_string())
    }
}

pub struct Socket {
    websocket: WebSocket<Box<dyn ByteStream>>,
}

impl Socket {
    /// Opens a WebSocket at `path` below `address`. No read or write waits past `io_timeout`.
    pub fn connect(
        address: &Address,
        path: &str,
        token: Option<&str>,
        io_timeout: Duration,
    ) -> Result<Self, ConnectError> {
        let stream: Box<dyn ByteStream> = if address.is_plain_loopback() {
            Box::new(connect_locally(address, io_timeout)?)
        } else {
            Box::new(RemoteStream::connect(address, io_timeout)?)
        };

        let url = format!("{}/{path}", address.url.trim_end_matches('/'));
        let mut request = ClientRequestBuilder::new(url.parse()?);
        if let Some(token) = token {
            request = request.with_header("Authorization", format!("Bearer {token}"));
        }
        let config = WebSocketConfig::default()
            .read_buffer_size(READ_BUFFER_BYTES)
            .max_message_size(Some(MAX_MESSAGE))
            .max_frame_size(Some(MAX_MESSAGE));

        match tungstenite::client::client_with_config(request, stream, Some(config)) {
            Ok((websocket, _response)) => Ok(Self { websocket }),
            Err(HandshakeError::Failure(tungstenite::Error::Http(response))) => {
                Err(ConnectError::Status(response.status().as_u16()))
            }
            Err(HandshakeError::Failure(cause)) => Err(cause.into()),
            // On a blocking socket, only a timeout interrupts the handshake.
            Err(HandshakeError::Interrupted(_)) => {
                Err(ConnectError::Other("it stayed silent".into()))
            }
        }
    }

    pub fn send(&mut self, message: Bytes) -> Result<(), Closed> {
        self.websocket.send(Message::Binary(message)).map_err(|_| Closed)
    }

    pub fn recv(&mut self) -> Result<Bytes, Closed> {
        loop {
            match self.websocket.read() {
                Ok(Message::Binary(message)) => return Ok(message),
                Ok(Message::Ping(_) | Message::Pong(_)) => {}
                _ => return Err(Closed),
            }
        }
    }
}

fn connect_locally(address: &Address, io_timeout: Duration) -> io::Result<TcpStream> {
    let stream = TcpStream::connect((address.bare_host(), address.port))?;
    stream.set_nodelay(true)?;
    stream.set_read_timeout(Some(io_timeout))?;
    stream.set_write_timeout(Some(io_timeout))?;
    Ok(stream)
}

/// A blocking connection that may use TLS or a proxy, made in the same way as a desktop's link.
struct RemoteStream {
    stream: Box<dyn adom_link::Io>,
    runtime: Runtime,
    io_timeout: Duration,
}

impl RemoteStream {
    fn connect(address: &Address, io_timeout: Duration) -> io::Result<Self> {
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
        let stream = block_on_with_timeout(&runtime, io_timeout, address.connect())?;
        Ok(Self { stream, runtime, io_timeout })
    }
}

impl Read for RemoteStream {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        block_on_with_timeout(&self.runtime, self.io_timeout, self.stream.read(buffer))
    }
}

impl Write for RemoteStream {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        block_on_with_timeout(&self.runtime, self.io_timeout, self.stream.write(bytes))
    }

    fn flush(&mut self) -> io::Result<()> {
        block_on_with_timeout(&self.runtime, self.io_timeout, self.stream.flush())
    }
}

fn block_on_with_timeout<T>(
    runtime: &Runtime,
    timeout: Duration,
    operation: impl Future<Output = io::Result<T>>,
) -> io::Result<T> {
    // The timer has to be made inside the runtime, which is what the async block is for.
    runtime.block_on(async { tokio::time::timeout(timeout, operation).await? })
}
