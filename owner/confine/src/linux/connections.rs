//! Answering a command's `connect` calls.
//!
//! The sandbox's own network already holds in every address but one kind: a Unix socket is reached
//! by its path, even on a read-only mount. A call cannot be checked and then left to the kernel,
//! since the caller could change the address in between. So the supervisor makes every connection
//! itself, on the caller's socket, to the address that it has read. That also lets it report them.

use std::ffi::OsStr;
use std::io;
use std::net::{IpAddr, SocketAddr, SocketAddrV6};
use std::os::fd::{AsRawFd, OwnedFd};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use adom_changes::paths;
use adom_log::LogError;
use adom_os::network::Scope;
use adom_os::seccomp::{self, Answer, Listener, Notification};
use rustix::fs::{Mode, OFlags};
use rustix::io::Errno;
use rustix::net::{SocketAddrUnix, SocketType};

use super::bubblewrap::OwnMount;
use super::caller::{Caller, LastLink};
use crate::obstacle::{Obstacle, Obstacles};

/// The size of `sockaddr_storage`, which holds any address.
const MAX_ADDRESS_BYTES: usize = 128;
/// A connection to a busy server waits, and so each is made on a thread of its own.
const MAX_THREADS: usize = 256;
const DNS_PORT: u16 = 53;
/// The C library tries these services whenever it looks up a user or a host, and does without them.
const OPTIONAL_SERVICES: &[&str] = &["/var/run/nscd", "/run/nscd", "/run/systemd", "/var/lib/sss"];

/// The address in a `connect` call.
#[derive(Debug, PartialEq, Eq)]
enum Address {
    Internet(SocketAddr),
    /// A Unix socket that has a path.
    Path(PathBuf),
    /// A Unix socket that has only a name, which counts within one network.
    Abstract(Vec<u8>),
    /// No address, which disconnects the socket.
    Unspecified,
}

/// A connection that has been allowed, and is ready to be made.
struct Attempt {
    socket: OwnedFd,
    address: Address,
    /// For an [`Address::Path`], the socket's file, which that path leads to through `/proc`.
    _socket_file: Option<OwnedFd>,
}

/// What answers one command's `connect` calls. Each thread that it starts has a clone.
#[derive(Clone)]
pub struct Connections {
    pub listener: Arc<Listener>,
    pub own_mounts: Arc<[OwnMount]>,
    pub obstacles: Obstacles,
    /// The count of this `Arc` is the number of clones, and so of threads.
    pub clone_counter: Arc<()>,
}

impl Connections {
    /// Starts to connect the caller's `socket`. The call is answered when that has an outcome.
    pub fn begin(
        &self,
        notification: Notification,
        caller: Caller<'_>,
        socket: i32,
        address: io::Result<Vec<u8>>,
    ) {
        let attempt = match self.prepare(caller, socket, address) {
            Ok(attempt) => attempt,
            Err(cause) => return self.answer(&notification, Err(cause)),
        };
        // The descriptor was taken by the thread's id, which by now could be another process's.
        if !self.listener.is_waiting(&notification) {
            return;
        }

        let connections = self.clone();
        let spawned = std::thread::Builder::new().spawn(move || {
            let outcome = connections.connect(&attempt);
            connections.answer(&notification, outcome);
        });
        if let Err(cause) = spawned {
            self.answer(&notification, Err(cause));
        }
    }

    fn prepare(
        &self,
        caller: Caller<'_>,
        socket: i32,
        address: io::Result<Vec<u8>>,
    ) -> io::Result<Attempt> {
        let thread_count = Arc::strong_count(&self.clone_counter);
        if thread_count > MAX_THREADS {
            return Err(Errno::AGAIN.into());
        }
        let address = parse_address(&address?).ok_or(Errno::AFNOSUPPORT)?;
        let socket = caller.copy_descriptor(socket)?;
        let Address::Path(path) = address else {
            return Ok(Attempt { socket, address, _socket_file: None });
        };

        let file = self.open_own_socket(caller, &path)?;
        let address = Address::Path(format!("/proc/self/fd/{}", file.as_raw_fd()).into());
        Ok(Attempt { socket, address, _socket_file: Some(file) })
    }

    /// Opens a socket's file, if it is in one of the command's own folders.
    fn open_own_socket(&self, caller: Caller<'_>, path: &Path) -> io::Result<OwnedFd> {
        let spelled = caller.make_absolute(libc::AT_FDCWD, path)?;
        let path = caller.resolve(&spelled, LastLink::Follow).unwrap_or(spelled);
        for OwnMount { inside, outside } in self.own_mounts.iter() {
            let Ok(relative) = path.strip_prefix(inside) else { continue };
            let is_x11_display = relative.starts_with(".X11-unix");
            if is_x11_display || relative.iter().any(|name| name == "..") {
                break;
            }
            let real_path = paths::resolve(outside).map_err(io::Error::other)?.join(relative);
            let (folder, name) = paths::open_parent(&real_path)?;
            let flags = OFlags::PATH | OFlags::NOFOLLOW | OFlags::CLOEXEC;
            return Ok(rustix::fs::openat(&folder, name, flags, Mode::empty())?);
        }

        if !OPTIONAL_SERVICES.iter().any(|service| path.starts_with(service)) {
            self.obstacles.add(Obstacle::Socket(path));
        }
        Err(Errno::NOENT.into())
    }

    fn connect(&self, Attempt { socket, address, .. }: &Attempt) -> io::Result<()> {
        let outcome = match address {
            Address::Internet(address) => {
                let outcome = rustix::net::connect(socket, address);
                self.report(socket, *address);
                outcome
            }
            Address::Path(path) => rustix::net::connect(socket, &SocketAddrUnix::new(path)?),
            Address::Abstract(name) => {
                rustix::net::connect(socket, &SocketAddrUnix::new_abstract_name(name)?)
            }
            Address::Unspecified => rustix::net::connect_unspec(socket),
        };
        Ok(outcome?)
    }

    /// Reports an attempt that has failed because the sandbox has a network of its own.
    fn report(&self, socket: &OwnedFd, address: SocketAddr) {
        // Programs connect datagram sockets just to learn which routes they have.
        let is_stream = rustix::net::sockopt::socket_type(socket) == Ok(SocketType::STREAM);
        if address.port() == DNS_PORT {
            self.obstacles.add(Obstacle::DirectConnection("a name server".into()));
        } else if is_stream && Scope::of(address.ip()) == Scope::Public {
            self.obstacles.add(Obstacle::DirectConnection(address.to_string()));
        } else if is_stream {
            self.report_local(socket, address);
        }
    }

    fn report_local(&self, socket: &OwnedFd, address: SocketAddr) {
        let obstacle = Obstacle::LocalAddress(match Scope::of(address.ip()) {
            Scope::Loopback => format!("localhost:{}", address.port()),
            _ => address.to_string(),
        });
        // On a loopback the outcome is known at once, even for a socket that does not wait.
        let is_connected = rustix::net::getpeername(socket).is_ok();
        if is_connected {
            // The command has its own server there, which an earlier attempt came too soon for.
            self.obstacles.remove(&obstacle);
        } else {
            self.obstacles.add(obstacle);
        }
    }

    fn answer(&self, notification: &Notification, outcome: io::Result<()>) {
        let answer = match outcome {
            Ok(()) => Answer::Done,
            Err(cause) => Answer::Failed(cause.raw_os_error().unwrap_or(libc::EIO)),
        };
        self.listener
            .answer(notification, answer)
            .or_debug("a connecting thread has gone");
    }
}

/// Reads the bytes of an address from the caller's memory.
pub fn read_address(caller: Caller<'_>, address: u64, length: usize) -> io::Result<Vec<u8>> {
    if length > MAX_ADDRESS_BYTES {
        return Err(Errno::INVAL.into());
    }
    let mut bytes = vec![0; length];
    seccomp::read_memory(caller.thread, address, &mut bytes)?;
    Ok(bytes)
}

/// Parses a `sockaddr_in`, a `sockaddr_in6` or a `sockaddr_un`. Each starts with its family.
fn parse_address(bytes: &[u8]) -> Option<Address> {
    let (family, rest) = bytes.split_first_chunk()?;
    match i32::from(u16::from_ne_bytes(*family)) {
        libc::AF_UNSPEC => Some(Address::Unspecified),
        libc::AF_INET => {
            let (port, rest) = rest.split_first_chunk()?;
            let ip = IpAddr::from(*rest.first_chunk::<4>()?);
            Some(Address::Internet(SocketAddr::new(ip, u16::from_be_bytes(*port))))
        }
        libc::AF_INET6 => {
            let (port, rest) = rest.split_first_chunk()?;
            let (_flow_label, rest) = rest.split_first_chunk::<4>()?;
            let ip = (*rest.first_chunk::<16>()?).into();
            // A flow label and a scope mean nothing on a network that has only a loopback.
            let address = SocketAddrV6::new(ip, u16::from_be_bytes(*port), 0, 0);
            Some(Address::Internet(address.into()))
        }
        libc::AF_UNIX => match rest.split_first()? {
            (0, name) => Some(Address::Abstract(name.to_vec())),
            _ => {
                let path = rest.split(|byte| *byte == 0).next()?;
                Some(Address::Path(OsStr::from_bytes(path).into()))
            }
        },
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    fn with_family(family: i32, rest: &[u8]) -> Vec<u8> {
        [&(family as u16).to_ne_bytes(), rest].concat()
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn an_ipv4_address_is_read_back(ip: [u8; 4], port: u16) {
            let bytes = with_family(libc::AF_INET, &[&port.to_be_bytes()[..], &ip].concat());

            prop_assert_eq!(parse_address(&bytes), Some(Address::Internet((ip, port).into())));
            prop_assert_eq!(parse_address(&bytes[..bytes.len() - 1]), None);
        }

        #[test]
        fn a_unix_path_ends_at_its_first_nul(path in "[a-z/]{1,20}", padding: Vec<u8>) {
            let bytes = with_family(libc::AF_UNIX, &[path.as_bytes(), &[0], &padding].concat());

            prop_assert_eq!(parse_address(&bytes), Some(Address::Path(path.into())));
        }
    }
}
