//! Pipes and sockets whose far end cannot keep us waiting.

use std::fs::File;
use std::io::{self, Read, Write};
use std::os::fd::{AsFd, OwnedFd};
use std::os::unix::net::UnixStream;
use std::path::Path;
use std::time::{Duration, Instant};

use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::fs::{MemfdFlags, memfd_create};
use rustix::io::{ioctl_fionbio, retry_on_intr};
use rustix::net::{AddressFamily, SocketAddrUnix, SocketFlags, SocketType, socket_with};

/// The timeouts come first, because connecting blocks too once a stopped server's backlog is full.
pub fn connect(path: &Path, patience: Duration) -> io::Result<UnixStream> {
    let socket = UnixStream::from(socket_with(
        AddressFamily::UNIX,
        SocketType::STREAM,
        SocketFlags::CLOEXEC,
        None,
    )?);
    socket.set_read_timeout(Some(patience))?;
    socket.set_write_timeout(Some(patience))?;
    let address = SocketAddrUnix::new(path)?;
    retry_on_intr(|| rustix::net::connect(&socket, &address))?;
    Ok(socket)
}

pub fn memory_file() -> io::Result<File> {
    Ok(memfd_create("adom-bridge", MemfdFlags::CLOEXEC)?.into())
}

pub fn wait(end: impl AsFd, ready_for: PollFlags, deadline: Option<Instant>) -> io::Result<()> {
    let ready = retry_on_intr(|| {
        let left = deadline.map(|deadline| deadline.saturating_duration_since(Instant::now()));
        poll(
            &mut [PollFd::new(&end, ready_for)],
            left.and_then(|left| Timespec::try_from(left).ok()).as_ref(),
        )
    })?;
    if ready == 0 {
        Err(io::ErrorKind::TimedOut.into())
    } else {
        Ok(())
    }
}

/// One end of a pipe, on which reads and writes fail once the time is up.
pub struct Timed {
    end: File,
    deadline: Instant,
}

impl Timed {
    pub fn new(end: impl Into<OwnedFd>, patience: Duration) -> io::Result<Self> {
        let end = File::from(end.into());
        ioctl_fionbio(&end, true)?;
        Ok(Self { end, deadline: Instant::now() + patience })
    }
}

impl Read for Timed {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        wait(&self.end, PollFlags::IN, Some(self.deadline))?;
        self.end.read(buffer)
    }
}

impl Write for Timed {
    fn write(&mut self, buffer: &[u8]) -> io::Result<usize> {
        wait(&self.end, PollFlags::OUT, Some(self.deadline))?;
        self.end.write(buffer)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
