//! A blocking WebSocket. To this machine it needs neither a runtime nor TLS, which keeps a call quick.

use std::io::{self, Read, Write};
use std::net::TcpStream;
use std::time::Duration;

use adom_link::Closed;
use adom_link::dial::Address;
use adom_protocol::conversation::MAX_MESSAGE;
use bytes::Bytes;
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tungstenite::protocol::WebSocketConfig;
use tungstenite::{ClientRequestBuilder, HandshakeError, Message, WebSocket};

trait Duplex: Read + Write {}

impl<T: Read + Write> Duplex for T {}

pub struct Socket(WebSocket<Box<dyn Duplex>>);

pub enum Refused {
    Status(u16),
    Other(String),
}

impl<E: std::error::Error> From<E> for Refused {
    fn from(cause: E) -> Self {
        Self::Other(cause.to_string())
    }
}

impl Socket {
    pub fn connect(
        address: &Address,
        path: &str,
        token: Option<&str>,
        silence: Duration,
    ) -> Result<Self, Refused> {
        let stream: Box<dyn Duplex> = if address.is_plain_loopback() {
            let stream = TcpStream::connect((address.bare_host(), address.port))?;
            stream.set_nodelay(true)?;
            stream.set_read_timeout(Some(silence))?;
            stream.set_write_timeout(Some(silence))?;
            Box::new(stream)
        } else {
            Box::new(Remote::connect(address, silence)?)
        };
        let mut request = ClientRequestBuilder::new(
            format!("{}/{path}", address.url.trim_end_matches('/')).parse()?,
        );
        if let Some(token) = token {
            request = request.with_header("Authorization", format!("Bearer {token}"));
        }
        let config = WebSocketConfig::default()
            .read_buffer_size(64 << 10)
            .max_message_size(Some(MAX_MESSAGE))
            .max_frame_size(Some(MAX_MESSAGE));
        match tungstenite::client::client_with_config(request, stream, Some(config)) {
            Ok((socket, _)) => Ok(Self(socket)),
            Err(HandshakeError::Failure(tungstenite::Error::Http(response))) => {
                Err(Refused::Status(response.status().as_u16()))
            }
            Err(HandshakeError::Failure(cause)) => Err(cause.into()),
            Err(HandshakeError::Interrupted(_)) => Err(Refused::Other("it stayed silent".into())),
        }
    }

    pub fn send(&mut self, message: Bytes) -> Result<(), Closed> {
        self.0.send(Message::Binary(message)).map_err(|_| Closed)
    }

    pub fn recv(&mut self) -> Result<Bytes, Closed> {
        loop {
            match self.0.read() {
                Ok(Message::Binary(message)) => return Ok(message),
                Ok(Message::Ping(_) | Message::Pong(_)) => {}
                _ => return Err(Closed),
            }
        }
    }
}

/// A connection that may need TLS or a proxy, made the way a desktop makes its link.
struct Remote {
    stream: Box<dyn adom_link::Io>,
    runtime: tokio::runtime::Runtime,
    silence: Duration,
}

fn within<T>(
    runtime: &tokio::runtime::Runtime,
    limit: Duration,
    work: impl Future<Output = io::Result<T>>,
) -> io::Result<T> {
    runtime.block_on(async { tokio::time::timeout(limit, work).await? })
}

impl Remote {
    fn connect(address: &Address, silence: Duration) -> io::Result<Self> {
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
        Ok(Self {
            stream: within(&runtime, silence, address.connect())?,
            runtime,
            silence,
        })
    }
}

impl Read for Remote {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        within(&self.runtime, self.silence, self.stream.read(buffer))
    }
}

impl Write for Remote {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        within(&self.runtime, self.silence, self.stream.write(bytes))
    }

    fn flush(&mut self) -> io::Result<()> {
        within(&self.runtime, self.silence, self.stream.flush())
    }
}
