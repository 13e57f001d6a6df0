//! The running process itself: its user, signals, limits, terminal and memory allocator.

use std::io;

use adom_log::LogError;
use rustix::process::Resource;
use rustix::termios::QueueSelector;
use tokio::signal::unix::{SignalKind, signal};

/// macOS claims to have no limit on open files, and yet refuses more than this.
const MACOS_MAX_OPEN_FILES: u64 = 10_240;

/// Says whether this process runs as the superuser.
pub fn is_root() -> bool {
    rustix::process::geteuid().is_root()
}

/// Returns a future that resolves when this process is asked to end.
///
/// It listens from the moment of this call, even before the future is polled.
pub fn stop_requested() -> io::Result<impl Future<Output = ()>> {
    let mut interrupt = signal(SignalKind::interrupt())?;
    let mut terminate = signal(SignalKind::terminate())?;
    Ok(async move {
        tokio::select! {
            _ = interrupt.recv() => {}
            _ = terminate.recv() => {}
        }
    })
}

/// Lets this process hold `wanted` descriptors, or as near to that as the system allows.
pub fn raise_open_file_limit(wanted: u64) {
    let mut limit = rustix::process::getrlimit(Resource::Nofile);
    // In both fields of `limit`, `None` means unlimited.
    let system_maximum = limit.maximum.unwrap_or(u64::MAX);
    let mut allowed = wanted.min(system_maximum);
    if cfg!(target_os = "macos") {
        allowed = allowed.min(MACOS_MAX_OPEN_FILES);
    }
    // A limit that is higher already is not lowered.
    limit.current = limit.current.map(|current| current.max(allowed));

    // A failure leaves the old limit, which is enough unless there are very many connections.
    rustix::process::setrlimit(Resource::Nofile, limit)
        .or_warn("cannot raise the limit on open files");
}

/// Throws away what was typed at the terminal and not yet read.
pub fn discard_typed_ahead() {
    rustix::termios::tcflush(io::stdin(), QueueSelector::IFlush)
        .or_debug("cannot discard the terminal's input");
}

/// Has the allocator keep a few megabytes of freed memory. Call it before any thread allocates.
///
/// By default glibc hands freed buffers back to the kernel at once. A busy tunnel then spends a
/// third of its time on getting that memory again.
#[allow(unsafe_code)]
pub fn keep_freed_memory() {
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    {
        const MEBIBYTE: libc::c_int = 1 << 20;

        // SAFETY: `mallopt` takes the allocator's own lock, and only sets numbers.
        unsafe {
            // Up to 8 MiB of freed memory is kept. Only a block of 2 MiB or more gets a mapping of
            // its own, which goes back to the kernel as soon as it is freed.
            libc::mallopt(libc::M_TRIM_THRESHOLD, 8 * MEBIBYTE);
            libc::mallopt(libc::M_MMAP_THRESHOLD, 2 * MEBIBYTE);
            // An arena is a pool of memory for some of the threads. Each extra arena would keep the
            // same amount of freed memory, and `malloc_trim` could not release it.
            libc::mallopt(libc::M_ARENA_MAX, 1);
        }
    }
}

/// Hands back the memory that [`keep_freed_memory`] has kept. Call it when the process falls idle.
#[allow(unsafe_code)]
pub fn release_freed_memory() {
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    // SAFETY: `malloc_trim` takes the allocator's own locks, and touches only free memory.
    unsafe {
        libc::malloc_trim(0);
    }
}
