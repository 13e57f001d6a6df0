//! Waits for a socket or pipe, with a deadline.

use std::io;
use std::os::fd::AsFd;
use std::time::Instant;

use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::io::retry_on_intr;

/// Waits until `fd` is ready for any of `events`, and returns false if the deadline comes first.
///
/// With no deadline, it waits for as long as it takes.
pub fn wait(fd: impl AsFd, events: PollFlags, deadline: Option<Instant>) -> io::Result<bool> {
    let ready_count = retry_on_intr(|| {
        let timeout = deadline.and_then(time_until);
        poll(&mut [PollFd::new(&fd, events)], timeout.as_ref())
    })?;
    Ok(ready_count > 0)
}

/// Does what [`wait`] does, but fails with `TimedOut` if the deadline comes first.
pub fn require_ready(
    fd: impl AsFd,
    events: PollFlags,
    deadline: Option<Instant>,
) -> io::Result<()> {
    let is_ready = wait(fd, events, deadline)?;
    if is_ready {
        Ok(())
    } else {
        Err(io::ErrorKind::TimedOut.into())
    }
}

/// Returns the time that is left, or `None` if that is too long for the kernel to count.
fn time_until(deadline: Instant) -> Option<Timespec> {
    let remaining = deadline.saturating_duration_since(Instant::now());
    Timespec::try_from(remaining).ok()
}
