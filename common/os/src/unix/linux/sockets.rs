//! The user behind a local TCP connection, from the kernel's tables of sockets.

use std::io;
use std::net::{SocketAddr, SocketAddrV4};

use adom_log::LogError;

use super::socket_diag::{Holder, holder_of};

// The columns of a table's line that matter, counted from 0.
const SOURCE_COLUMN: usize = 1;
const TARGET_COLUMN: usize = 2;
const USER_COLUMN: usize = 7;
const INODE_COLUMN: usize = 9;

/// Says whether the socket at `peer`, connected to our `local`, belongs to the user that we run as.
pub fn is_same_user(peer: SocketAddr, local: SocketAddr) -> io::Result<bool> {
    let SocketAddr::V4(peer) = peer else { return Ok(false) };
    let SocketAddr::V4(local) = local else { return Ok(false) };
    let own_user = rustix::process::geteuid().as_raw();

    match holder_of(peer, local).or_debug("the kernel did not describe a socket") {
        Some(Holder::User(user)) => return Ok(user == own_user),
        Some(Holder::Nobody) => return Ok(false),
        // Some kernels and sandboxes have only the tables, which are far slower to read.
        None => {}
    }
    // A client may reach an IPv4 listener from an IPv6 socket, which the kernel lists apart.
    for table in [Table::Ipv4, Table::Ipv6] {
        if let Some(user) = table.find_user(peer, local)? {
            return Ok(user == own_user);
        }
    }
    Ok(false)
}

/// One of the kernel's two lists of TCP sockets.
#[derive(Clone, Copy)]
enum Table {
    Ipv4,
    Ipv6,
}

impl Table {
    /// Returns the user who holds the open socket from `source` to `target`, if it is listed here.
    fn find_user(self, source: SocketAddrV4, target: SocketAddrV4) -> io::Result<Option<u32>> {
        let path = match self {
            Self::Ipv4 => "/proc/net/tcp",
            Self::Ipv6 => "/proc/net/tcp6",
        };
        let text = std::fs::read_to_string(path)?;

        let source = self.format_address(source);
        let target = self.format_address(target);
        Ok(text.lines().find_map(|line| user_in_line(line, &source, &target)))
    }

    /// Writes an address as this table prints it: 32-bit words in the machine's byte order.
    fn format_address(self, address: SocketAddrV4) -> String {
        let octets = match self {
            Self::Ipv4 => address.ip().octets().to_vec(),
            Self::Ipv6 => address.ip().to_ipv6_mapped().octets().to_vec(),
        };
        let (words, _) = octets.as_chunks();
        let host: String = words
            .iter()
            .map(|word| format!("{:08X}", u32::from_ne_bytes(*word)))
            .collect();
        format!("{host}:{:04X}", address.port())
    }
}

fn user_in_line(line: &str, source: &str, target: &str) -> Option<u32> {
    let columns: Vec<_> = line.split_whitespace().collect();
    // A closed socket has inode 0 and is listed as root's, whoever opened it.
    let is_open = *columns.get(INODE_COLUMN)? != "0";
    let has_both_addresses = columns[SOURCE_COLUMN] == source && columns[TARGET_COLUMN] == target;
    if is_open && has_both_addresses {
        columns[USER_COLUMN].parse().ok()
    } else {
        None
    }
}

#[cfg(test)]
mod tests {
    use std::net::{Ipv4Addr, TcpListener, TcpStream};

    use super::*;

    #[test]
    fn an_open_connection_of_ours_is_ours_and_a_closed_one_is_nobodys() {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let local = listener.local_addr().unwrap();
        let client = TcpStream::connect(local).unwrap();
        let (_server, peer) = listener.accept().unwrap();
        assert!(is_same_user(peer, local).unwrap());
        let source = SocketAddrV4::new(Ipv4Addr::LOCALHOST, peer.port());
        let target = SocketAddrV4::new(Ipv4Addr::LOCALHOST, local.port());
        let listed_user = Table::Ipv4.find_user(source, target).unwrap();
        if let Ok(holder) = holder_of(source, target) {
            assert!(matches!(holder, Holder::User(user) if Some(user) == listed_user));
        }

        drop(client);

        // A child that another test is starting may hold a copy of the socket for a moment, so the
        // check is repeated.
        let started = std::time::Instant::now();
        while started.elapsed().as_secs() < 30 {
            let is_ours = is_same_user(peer, local).unwrap_or(false);
            if !is_ours {
                return;
            }
        }
        panic!("the closed connection still counts as ours");
    }
}
