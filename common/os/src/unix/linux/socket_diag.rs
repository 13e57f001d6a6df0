//! Asking the kernel about one TCP socket, through the interface that `sock_diag(7)` describes.
//!
//! Unlike a read of `/proc/net/tcp`, this takes the same few microseconds however many sockets there
//! are, and cannot miss one while others open and close.

use std::io;
use std::net::SocketAddrV4;

use rustix::net::{AddressFamily, RecvFlags, SendFlags, SocketFlags, SocketType, netlink};

const SOCK_DIAG_BY_FAMILY: u16 = 20;
/// The size of a `nlmsghdr` followed by an `inet_diag_req_v2`.
const REQUEST_BYTES: u32 = 72;
const MAX_REPLY_BYTES: usize = 1024;
const ANY_STATE: u32 = u32::MAX;
const ANY_COOKIE: [u8; 8] = [0xff; 8];

// Where the fields are in a reply, which is a `nlmsghdr` followed by an `inet_diag_msg`.
const TYPE_OFFSET: usize = 4;
const TARGET_PORT_OFFSET: usize = 22;
const USER_OFFSET: usize = 80;
const INODE_OFFSET: usize = 84;

/// What the kernel knows of the holder of a socket.
pub enum Holder {
    /// A process of the user with this id has it open.
    User(u32),
    /// It has been closed.
    Nobody,
}

/// Finds who holds the socket from `source` to `target`. It fails if there is no such socket, and
/// on a kernel that lacks the interface.
pub fn holder_of(source: SocketAddrV4, target: SocketAddrV4) -> io::Result<Holder> {
    let socket = rustix::net::socket_with(
        AddressFamily::NETLINK,
        SocketType::DGRAM,
        SocketFlags::CLOEXEC,
        Some(netlink::SOCK_DIAG),
    )?;
    rustix::net::send(&socket, &request(source, target), SendFlags::empty())?;
    let mut buffer = [0; MAX_REPLY_BYTES];
    // The kernel has queued its answer by the time that `send` returns.
    let (length, _) = rustix::net::recv(&socket, &mut buffer[..], RecvFlags::DONTWAIT)?;
    let reply = &buffer[..length];

    if u16::from_ne_bytes(field(reply, TYPE_OFFSET)?) != SOCK_DIAG_BY_FAMILY {
        return Err(io::ErrorKind::NotFound.into());
    }
    // If the socket has gone, the kernel answers with any listener on its port, which has no target.
    let is_connected = u16::from_be_bytes(field(reply, TARGET_PORT_OFFSET)?) == target.port();
    // A closed socket has inode 0 and is listed as root's, whoever opened it.
    let is_open = u32::from_ne_bytes(field(reply, INODE_OFFSET)?) != 0;
    if !is_connected || !is_open {
        return Ok(Holder::Nobody);
    }
    Ok(Holder::User(u32::from_ne_bytes(field(reply, USER_OFFSET)?)))
}

fn request(source: SocketAddrV4, target: SocketAddrV4) -> Vec<u8> {
    let sequence_and_sender = [0; 8];
    let no_extensions_and_padding = [0; 2];
    // Each address has the room of an IPv6 one.
    let address_padding = [0; 12];
    let any_interface = [0; 4];
    [
        &REQUEST_BYTES.to_ne_bytes()[..],
        &SOCK_DIAG_BY_FAMILY.to_ne_bytes(),
        &(libc::NLM_F_REQUEST as u16).to_ne_bytes(),
        &sequence_and_sender,
        &[libc::AF_INET as u8, libc::IPPROTO_TCP as u8],
        &no_extensions_and_padding,
        &ANY_STATE.to_ne_bytes(),
        &source.port().to_be_bytes(),
        &target.port().to_be_bytes(),
        &source.ip().octets(),
        &address_padding,
        &target.ip().octets(),
        &address_padding,
        &any_interface,
        &ANY_COOKIE,
    ]
    .concat()
}

fn field<const N: usize>(reply: &[u8], offset: usize) -> io::Result<[u8; N]> {
    let bytes = reply.get(offset..).and_then(<[u8]>::first_chunk);
    bytes.copied().ok_or_else(|| io::ErrorKind::InvalidData.into())
}
