//! Sockets and pipes whose far end cannot keep us waiting for ever.

use std::fs::File;
use std::io::{self, Read, Write};
use std::os::fd::OwnedFd;
use std::os::unix::net::UnixStream;
use std::path::Path;
use std::time::{Duration, Instant};

use rustix::event::PollFlags;
use rustix::io::{ioctl_fionbio, retry_on_intr};
use rustix::net::{AddressFamily, SocketAddrUnix, SocketFlags, SocketType, socket_with};

use crate::os::linux::poll;

/// Connects to a Unix socket. Connecting, and each read and write, may take at most `timeout`.
pub fn connect(path: &Path, timeout: Duration) -> io::Result<UnixStream> {
    let default_protocol = None;
    let socket = socket_with(
        AddressFamily::UNIX,
        SocketType::STREAM,
        SocketFlags::CLOEXEC,
        default_protocol,
    )?;
    let stream = UnixStream::from(socket);
    // The timeouts are set before connecting, because connecting also blocks once a stopped
    // server's backlog is full.
    stream.set_read_timeout(Some(timeout))?;
    stream.set_write_timeout(Some(timeout))?;

    let address = SocketAddrUnix::new(path)?;
    retry_on_intr(|| rustix::net::connect(&stream, &address))?;
    Ok(stream)
}

/// One end of a pipe, on which reads and writes fail once a deadline has passed.
pub struct TimedPipe {
    pipe: File,
    deadline: Instant,
}

impl TimedPipe {
    /// Takes over one end of a pipe. All reads and writes together may take at most `timeout`.
    pub fn new(pipe: impl Into<OwnedFd>, timeout: Duration) -> io::Result<Self> {
        let pipe = File::from(pipe.into());
        let non_blocking = true;
        ioctl_fionbio(&pipe, non_blocking)?;
        Ok(Self { pipe, deadline: Instant::now() + timeout })
    }
}

impl Read for TimedPipe {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        poll::require_ready(&self.pipe, PollFlags::IN, Some(self.deadline))?;
        self.pipe.read(buffer)
    }
}

impl Write for TimedPipe {
    fn write(&mut self, buffer: &[u8]) -> io::Result<usize> {
        poll::require_ready(&self.pipe, PollFlags::OUT, Some(self.deadline))?;
        self.pipe.write(buffer)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// Reads from a pipe until it ends or has given `max_bytes`, and fails after `timeout`.
pub fn read_up_to(
    pipe: impl Into<OwnedFd>,
    max_bytes: u64,
    timeout: Duration,
) -> io::Result<Vec<u8>> {
    let mut content = Vec::new();
    TimedPipe::new(pipe, timeout)?
        .take(max_bytes)
        .read_to_end(&mut content)?;
    Ok(content)
}
