//! What Linux does its own way, mostly through `/proc`.

use std::collections::HashSet;
use std::io;
use std::net::{SocketAddr, SocketAddrV4};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

/// Whether the socket at `peer`, connected to our `local`, belongs to the user that we run as.
pub fn is_same_user(peer: SocketAddr, local: SocketAddr) -> io::Result<bool> {
    let (SocketAddr::V4(peer), SocketAddr::V4(local)) = (peer, local) else { return Ok(false) };
    let us = rustix::process::geteuid().as_raw();
    // A client may reach an IPv4 listener from an IPv6 socket, which the kernel lists apart.
    for (table, mapped) in [("/proc/net/tcp", false), ("/proc/net/tcp6", true)] {
        let table = std::fs::read_to_string(table)?;
        if let Some(user) = owner(&table, &spelt(peer, mapped), &spelt(local, mapped)) {
            return Ok(user == us);
        }
    }
    Ok(false)
}

/// An address as those tables print it: 32-bit words in the machine's byte order.
fn spelt(address: SocketAddrV4, mapped: bool) -> String {
    let octets = if mapped {
        address.ip().to_ipv6_mapped().octets().to_vec()
    } else {
        address.ip().octets().to_vec()
    };
    let words: String = octets
        .as_chunks()
        .0
        .iter()
        .map(|word| format!("{:08X}", u32::from_ne_bytes(*word)))
        .collect();
    format!("{words}:{:04X}", address.port())
}

fn owner(table: &str, from: &str, to: &str) -> Option<u32> {
    table
        .lines()
        .find_map(|line| match line.split_whitespace().collect::<Vec<_>>()[..] {
            // A closed socket has inode 0 and is listed as root's, whoever opened it.
            [_, source, target, _, _, _, _, user, _, inode, ..]
                if (source, target) == (from, to) && inode != "0" =>
            {
                user.parse().ok()
            }
            _ => None,
        })
}

/// Those of `paths` that some program of this user has open for writing.
pub fn open_for_writing<'a>(paths: impl IntoIterator<Item = &'a Path>) -> HashSet<&'a Path> {
    let paths: HashSet<_> = paths.into_iter().collect();
    let entries = |folder: &Path| {
        folder
            .read_dir()
            .into_iter()
            .flatten()
            .flatten()
            .map(|entry| entry.path())
    };
    let descriptors = entries(Path::new("/proc"))
        .take_while(|_| !paths.is_empty())
        .flat_map(|process| entries(&process.join("fd")));
    // A descriptor's link has the permission bits of the way that it was opened.
    let writes = |descriptor: &Path| {
        descriptor
            .symlink_metadata()
            .is_ok_and(|link| link.mode() & 0o200 != 0)
    };
    descriptors
        .filter_map(|descriptor| {
            paths
                .get(&*descriptor.read_link().ok()?)
                .copied()
                .filter(|_| writes(&descriptor))
        })
        .collect()
}

/// Applications are on the PATH here.
pub fn find_application(_name: &str) -> Option<PathBuf> {
    None
}

pub fn default_browser() -> Option<String> {
    let output = Command::new("xdg-mime")
        .args(["query", "default", "x-scheme-handler/https"])
        .stdin(Stdio::null())
        .output();
    String::from_utf8(output.ok()?.stdout).ok()
}

/// A desktop session starts with the owner's PATH.
pub fn adopt_login_path() {}

#[cfg(test)]
mod tests {
    use std::net::{TcpListener, TcpStream};

    use super::*;

    #[test]
    fn an_open_connection_of_ours_is_ours_and_a_closed_one_is_nobodys() {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let local = listener.local_addr().unwrap();
        let client = TcpStream::connect(local).unwrap();
        let (_server, peer) = listener.accept().unwrap();
        assert!(is_same_user(peer, local).unwrap());
        drop(client);
        // A child that another test is starting holds a copy of the socket for a moment.
        assert!((0..10_000).any(|_| !is_same_user(peer, local).unwrap_or(false)));
    }
}
