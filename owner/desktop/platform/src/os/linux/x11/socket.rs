//! Connects to an X server, with a limit on how long it may stay silent.

use std::fmt;
use std::io::{self, IoSlice};
use std::time::{Duration, Instant};

use adom_log::LogError;
use rustix::event::PollFlags;
use x11rb::errors::{ConnectError, DisplayParsingError};
use x11rb::reexports::x11rb_protocol::parse_display::{ConnectAddress, parse_display};
use x11rb::reexports::x11rb_protocol::xauth::{Family, get_auth};
use x11rb::rust_connection::{DefaultStream, PollMode, RustConnection, Stream};
use x11rb::utils::RawFdContainer;

use crate::os::linux::poll;

/// The name of the way of authenticating with a [`Cookie`].
pub const COOKIE_PROTOCOL: &[u8] = b"MIT-MAGIC-COOKIE-1";
/// How long any read or write may wait for the server.
const IO_TIMEOUT: Duration = Duration::from_secs(10);

/// The secret that admits a client to an X server.
pub type Cookie = [u8; 16];

/// Where an X server is, and how to be admitted to it.
#[derive(Clone)]
pub struct Address {
    /// The display's name as in the `DISPLAY` variable, such as `:0`.
    pub name: String,
    /// The server's secret. Without one, the user's Xauthority file is consulted.
    pub cookie: Option<Cookie>,
}

/// The cookie is left out, since it is a secret.
impl fmt::Debug for Address {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Address")
            .field("name", &self.name)
            .finish_non_exhaustive()
    }
}

/// Returns a connection, and the number of the screen that the address names.
pub fn connect(address: &Address) -> Result<(RustConnection<Socket>, usize), ConnectError> {
    let parsed = parse_display(Some(&address.name))?;
    let screen = parsed.screen.into();

    let mut last_error = ConnectError::from(DisplayParsingError::Unknown);
    for route in parsed.connect_instruction() {
        let is_local = matches!(route, ConnectAddress::Socket(_));
        // x11rb would go on to try TCP for a plain ":0". That is skipped, because any local user
        // could be listening on the port.
        let is_tcp_fallback = !is_local && parsed.host.is_empty();
        if is_tcp_fallback {
            continue;
        }
        let (stream, (family, host)) = match DefaultStream::connect(&route) {
            Ok(connected) => connected,
            Err(error) => {
                last_error = error.into();
                continue;
            }
        };

        let (protocol, secret) = match address.cookie {
            Some(cookie) => (COOKIE_PROTOCOL.to_vec(), cookie.to_vec()),
            None => stored_credentials(family, &host, parsed.display),
        };
        let socket = Socket { stream, is_local };
        let connection =
            RustConnection::connect_to_stream_with_auth_info(socket, screen, protocol, secret)?;
        return Ok((connection, screen));
    }
    Err(last_error)
}

/// Returns the protocol and the secret that the user's Xauthority file has for a display.
///
/// Both are empty if it has none, since a server may admit clients without them.
fn stored_credentials(family: Family, host: &[u8], display_number: u16) -> (Vec<u8>, Vec<u8>) {
    let entry = get_auth(family, host, display_number).or_debug("cannot read the Xauthority file");
    entry.flatten().unwrap_or_default()
}

/// A stream to an X server that gives up after [`IO_TIMEOUT`]. x11rb's own stream would wait for
/// ever.
pub struct Socket {
    stream: DefaultStream,
    /// Whether this is a Unix socket, which can pass file descriptors, and not TCP.
    pub is_local: bool,
}

impl Socket {
    /// Waits until the server has sent something or the deadline has passed.
    pub fn await_input(&self, deadline: Instant) -> io::Result<()> {
        poll::wait(&self.stream, PollFlags::IN, Some(deadline))?;
        Ok(())
    }
}

impl Stream for Socket {
    fn poll(&self, mode: PollMode) -> io::Result<()> {
        let mut events = PollFlags::empty();
        events.set(PollFlags::IN, mode.readable());
        events.set(PollFlags::OUT, mode.writable());
        poll::require_ready(&self.stream, events, Some(Instant::now() + IO_TIMEOUT))
    }

    fn read(&self, buffer: &mut [u8], fds: &mut Vec<RawFdContainer>) -> io::Result<usize> {
        self.stream.read(buffer, fds)
    }

    fn write(&self, buffer: &[u8], fds: &mut Vec<RawFdContainer>) -> io::Result<usize> {
        self.stream.write(buffer, fds)
    }

    fn write_vectored(
        &self,
        buffers: &[IoSlice<'_>],
        fds: &mut Vec<RawFdContainer>,
    ) -> io::Result<usize> {
        self.stream.write_vectored(buffers, fds)
    }
}
