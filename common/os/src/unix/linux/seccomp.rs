//! The kernel's way of letting one process answer the system calls of another.
//!
//! A process installs a *filter*, which its children inherit. A call that the filter selects is
//! suspended, and shows up as a [`Notification`] on the [`Listener`]. See `seccomp_unotify(2)`.

#![allow(unsafe_code)]

use std::io;
use std::os::fd::{AsFd, AsRawFd, BorrowedFd, FromRawFd, OwnedFd};

/// The request that sets a listener's flags, which the `libc` crate lacks.
const SET_FLAGS: libc::Ioctl = 0x4008_2104;
/// With this flag the kernel switches straight between the caller and the one who answers.
const SYNCHRONOUS_WAKE_UP: u64 = 1;

/// A system call that waits for its answer.
#[derive(Clone, Copy, Debug)]
pub struct Notification {
    /// The id under which it is answered.
    pub id: u64,
    /// The thread that made it.
    pub thread: u32,
    /// The system call's number.
    pub number: i64,
    /// Its arguments, as the registers held them.
    pub arguments: [u64; 6],
}

/// The answer to a system call.
pub enum Answer {
    /// The kernel is to make the call after all. The caller can have changed the memory behind its
    /// arguments by then, so this is safe only for a call that is harmless with any arguments.
    Continue,
    /// The call returns 0.
    Done,
    /// The call fails with this `errno`.
    Failed(i32),
    /// The call returns a new descriptor for this file.
    Opened {
        /// The file to hand over.
        file: OwnedFd,
        /// Whether the new descriptor is closed when the caller runs another program.
        closes_on_exec: bool,
    },
}

/// The descriptor on which a filter's notifications arrive.
pub struct Listener(OwnedFd);

/// Installs a filter on this process, and returns the descriptor of its listener.
///
/// The process must have given up gaining privileges, with `PR_SET_NO_NEW_PRIVS`.
pub fn install_filter(instructions: &mut [libc::sock_filter]) -> io::Result<OwnedFd> {
    let len = instructions.len().try_into().map_err(io::Error::other)?;
    let program = libc::sock_fprog { len, filter: instructions.as_mut_ptr() };
    // The second flag keeps a signal from restarting a call that has already been carried out.
    let flags =
        libc::SECCOMP_FILTER_FLAG_NEW_LISTENER | libc::SECCOMP_FILTER_FLAG_WAIT_KILLABLE_RECV;
    // SAFETY: `program` points to `len` instructions, and both outlive the call.
    let descriptor = unsafe {
        libc::syscall(libc::SYS_seccomp, libc::SECCOMP_SET_MODE_FILTER, flags, &raw const program)
    };
    if descriptor < 0 {
        return Err(io::Error::last_os_error());
    }
    // SAFETY: the kernel has just made this descriptor, and nothing else owns it.
    Ok(unsafe { OwnedFd::from_raw_fd(descriptor as i32) })
}

impl Listener {
    /// Takes over the descriptor that [`install_filter`] gave another process.
    pub fn new(descriptor: OwnedFd) -> Self {
        // SAFETY: this request takes its argument by value.
        let status = unsafe { libc::ioctl(descriptor.as_raw_fd(), SET_FLAGS, SYNCHRONOUS_WAKE_UP) };
        if status < 0 {
            tracing::debug!("this kernel is older than 6.6, and answers system calls more slowly");
        }
        Self(descriptor)
    }

    /// Takes the next notification. It fails with `NotFound` if that call's thread has been killed.
    pub fn receive(&self) -> io::Result<Notification> {
        // SAFETY: the struct holds only integers, and the kernel requires them all to be zero.
        let mut received: libc::seccomp_notif = unsafe { std::mem::zeroed() };
        // SAFETY: the request takes a pointer to this struct.
        unsafe { self.request(libc::SECCOMP_IOCTL_NOTIF_RECV, &mut received) }?;
        Ok(Notification {
            id: received.id,
            thread: received.pid,
            number: received.data.nr.into(),
            arguments: received.data.args,
        })
    }

    /// Says whether the call is still waiting. If it is, its thread's id has not been reused, and so
    /// whatever was read by that id came from the right thread.
    pub fn is_waiting(&self, notification: &Notification) -> bool {
        let mut id = notification.id;
        // SAFETY: the request takes a pointer to an id.
        unsafe { self.request(libc::SECCOMP_IOCTL_NOTIF_ID_VALID, &mut id) }.is_ok()
    }

    /// Answers a call, which lets its thread go on.
    pub fn answer(&self, notification: &Notification, answer: Answer) -> io::Result<()> {
        let mut response =
            libc::seccomp_notif_resp { id: notification.id, val: 0, error: 0, flags: 0 };
        match answer {
            Answer::Continue => response.flags = libc::SECCOMP_USER_NOTIF_FLAG_CONTINUE as u32,
            Answer::Done => {}
            Answer::Failed(errno) => response.error = -errno,
            Answer::Opened { file, closes_on_exec } => {
                let handed_over = self.hand_over(notification, &file, closes_on_exec);
                // If the caller has no room for another descriptor, the call still needs an answer.
                let Err(error) = handed_over else { return Ok(()) };
                response.error = -error.raw_os_error().unwrap_or(libc::EIO);
            }
        }
        // SAFETY: the request takes a pointer to this struct.
        unsafe { self.request(libc::SECCOMP_IOCTL_NOTIF_SEND, &mut response) }
    }

    /// Gives the caller a descriptor for `file`, and answers the call with its number.
    fn hand_over(
        &self,
        notification: &Notification,
        file: &OwnedFd,
        closes_on_exec: bool,
    ) -> io::Result<()> {
        let mut addition = libc::seccomp_notif_addfd {
            id: notification.id,
            flags: libc::SECCOMP_ADDFD_FLAG_SEND as u32,
            srcfd: file.as_raw_fd() as u32,
            newfd: 0,
            newfd_flags: if closes_on_exec { libc::O_CLOEXEC as u32 } else { 0 },
        };
        // SAFETY: the request takes a pointer to this struct.
        unsafe { self.request(libc::SECCOMP_IOCTL_NOTIF_ADDFD, &mut addition) }
    }

    /// # Safety
    ///
    /// `T` must be the type to which `request` takes a pointer.
    unsafe fn request<T>(&self, request: libc::Ioctl, argument: &mut T) -> io::Result<()> {
        // SAFETY: the caller has matched the type to the request, and the reference is exclusive.
        let status =
            unsafe { libc::ioctl(self.0.as_raw_fd(), request, std::ptr::from_mut(argument)) };
        if status < 0 {
            return Err(io::Error::last_os_error());
        }
        Ok(())
    }
}

impl AsFd for Listener {
    fn as_fd(&self) -> BorrowedFd<'_> {
        self.0.as_fd()
    }
}

/// Fills `buffer` from the memory of another thread, or fails.
pub fn read_memory(thread: u32, address: u64, buffer: &mut [u8]) -> io::Result<()> {
    let local = libc::iovec { iov_base: buffer.as_mut_ptr().cast(), iov_len: buffer.len() };
    let remote = libc::iovec { iov_base: address as *mut libc::c_void, iov_len: buffer.len() };
    let no_flags = 0;
    // SAFETY: `local` describes `buffer`, and the kernel checks `remote` against the other process.
    let count = unsafe { libc::process_vm_readv(thread as i32, &local, 1, &remote, 1, no_flags) };
    match usize::try_from(count) {
        Ok(count) if count == buffer.len() => Ok(()),
        Ok(_) => Err(io::Error::from_raw_os_error(libc::EFAULT)),
        Err(_) => Err(io::Error::last_os_error()),
    }
}

/// Lets Ctrl-C and Ctrl-\ end this process again, if it was started with them ignored.
pub fn heed_interrupts() {
    for signal in [libc::SIGINT, libc::SIGQUIT] {
        // SAFETY: the default action runs none of our code.
        unsafe { libc::signal(signal, libc::SIG_DFL) };
    }
}
