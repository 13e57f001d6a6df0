//! Reaching an X server, with a limit on how long it may stay silent.

use std::io::{self, IoSlice};
use std::time::{Duration, Instant};

use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::io::Errno;
use x11rb::errors::{ConnectError, DisplayParsingError};
use x11rb::reexports::x11rb_protocol::parse_display::{ConnectAddress, parse_display};
use x11rb::reexports::x11rb_protocol::xauth::get_auth;
use x11rb::rust_connection::{DefaultStream, PollMode, RustConnection, Stream};
use x11rb::utils::RawFdContainer;

pub const COOKIE_PROTOCOL: &[u8] = b"MIT-MAGIC-COOKIE-1";
const SILENCE_LIMIT: Duration = Duration::from_secs(10);

pub type Cookie = [u8; 16];

#[derive(Clone)]
pub struct Address {
    /// As in `DISPLAY`.
    pub name: String,
    /// Without one, the user's Xauthority file is consulted.
    pub cookie: Option<Cookie>,
}

impl std::fmt::Debug for Address {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Address")
            .field("name", &self.name)
            .finish_non_exhaustive()
    }
}

/// Returns the connection and the number of the screen that the address names.
pub fn connect(address: &Address) -> Result<(RustConnection<Socket>, usize), ConnectError> {
    let parsed = parse_display(Some(&address.name))?;
    let screen = parsed.screen.into();
    let mut failure = ConnectError::from(DisplayParsingError::Unknown);
    for route in parsed.connect_instruction() {
        let is_local = matches!(route, ConnectAddress::Socket(_));
        // x11rb would go on to try TCP for a plain ":0", where any local user could be listening.
        if !is_local && parsed.host.is_empty() {
            continue;
        }
        match DefaultStream::connect(&route) {
            Ok((stream, (family, peer))) => {
                let (protocol, secret) = match address.cookie {
                    Some(cookie) => (COOKIE_PROTOCOL.to_vec(), cookie.to_vec()),
                    None => get_auth(family, &peer, parsed.display)
                        .ok()
                        .flatten()
                        .unwrap_or_default(),
                };
                let socket = Socket { stream, is_local };
                let connection = RustConnection::connect_to_stream_with_auth_info(
                    socket, screen, protocol, secret,
                )?;
                return Ok((connection, screen));
            }
            Err(error) => failure = error.into(),
        }
    }
    Err(failure)
}

/// x11rb's own stream waits for ever; this one gives up.
pub struct Socket {
    stream: DefaultStream,
    pub is_local: bool,
}

impl Socket {
    /// Whether it became ready before the deadline.
    pub fn wait(&self, readiness: PollFlags, deadline: Instant) -> io::Result<bool> {
        loop {
            let left = deadline.saturating_duration_since(Instant::now());
            let left = Timespec::try_from(left).map_err(io::Error::other)?;
            match poll(&mut [PollFd::new(&self.stream, readiness)], Some(&left)) {
                Err(Errno::INTR) => {}
                outcome => return Ok(outcome? > 0),
            }
        }
    }
}

impl Stream for Socket {
    fn poll(&self, mode: PollMode) -> io::Result<()> {
        let mut readiness = PollFlags::empty();
        readiness.set(PollFlags::IN, mode.readable());
        readiness.set(PollFlags::OUT, mode.writable());
        if self.wait(readiness, Instant::now() + SILENCE_LIMIT)? {
            Ok(())
        } else {
            Err(io::ErrorKind::TimedOut.into())
        }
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
