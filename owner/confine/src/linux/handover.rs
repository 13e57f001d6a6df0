//! The one exchange between `init`, inside the sandbox, and the supervisor, outside it.
//!
//! `init` connects to a socket and sends its [`Handles`]. The supervisor answers with the
//! [`Orders`], and closes the connection. So nothing of the command's runs before it is supervised.

use std::io::{self, IoSlice, IoSliceMut};
use std::mem::MaybeUninit;
use std::net::TcpListener;
use std::os::fd::{AsFd, OwnedFd};
use std::os::unix::net::UnixStream;

use rustix::net::{
    RecvAncillaryBuffer, RecvAncillaryMessage, RecvFlags, SendAncillaryBuffer,
    SendAncillaryMessage, SendFlags,
};

pub use crate::orders::Orders;

/// The first argument with which this executable acts as `init`.
pub const INIT_ARGUMENT: &str = "confinement-init";
/// Where the sandbox shows the folder of files that serve this one command.
pub const RUNNING_INSIDE: &str = "/run/adom/running";
/// The name of the supervisor's socket in that folder.
pub const SOCKET_NAME: &str = "socket";
/// The proxy's port. The sandbox has a loopback of its own, on which every port is free.
pub const PROXY_PORT: u16 = 47199;

const HANDLE_COUNT: usize = 2;
const CONTROL_BYTES: usize = rustix::cmsg_space!(ScmRights(HANDLE_COUNT));

/// What `init` has made inside the sandbox, for the supervisor to serve.
pub struct Handles {
    /// The descriptor on which the command's system calls arrive.
    pub system_calls: OwnedFd,
    /// The port on which its requests for the proxy arrive.
    pub proxy: TcpListener,
}

impl Handles {
    pub fn send(self, connection: &UnixStream) -> io::Result<()> {
        let descriptors = [self.system_calls.as_fd(), self.proxy.as_fd()];
        let mut space = [MaybeUninit::uninit(); CONTROL_BYTES];
        let mut control = SendAncillaryBuffer::new(&mut space);
        control.push(SendAncillaryMessage::ScmRights(&descriptors));
        // Descriptors can travel only with at least one byte.
        let payload = [IoSlice::new(&[0])];
        rustix::net::sendmsg(connection, &payload, &mut control, SendFlags::empty())?;
        Ok(())
    }

    pub fn receive(connection: &UnixStream) -> io::Result<Self> {
        let mut space = [MaybeUninit::uninit(); CONTROL_BYTES];
        let mut control = RecvAncillaryBuffer::new(&mut space);
        let mut byte = [0];
        let mut payload = [IoSliceMut::new(&mut byte)];
        rustix::net::recvmsg(connection, &mut payload, &mut control, RecvFlags::CMSG_CLOEXEC)?;

        let mut descriptors = Vec::new();
        for message in control.drain() {
            if let RecvAncillaryMessage::ScmRights(received) = message {
                descriptors.extend(received);
            }
        }
        let Ok([system_calls, proxy]) = <[OwnedFd; HANDLE_COUNT]>::try_from(descriptors) else {
            return Err(io::ErrorKind::UnexpectedEof.into());
        };
        Ok(Self { system_calls, proxy: proxy.into() })
    }
}
