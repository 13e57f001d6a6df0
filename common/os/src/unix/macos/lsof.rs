//! Questions about other processes' open files and sockets, which `lsof` answers.

use std::collections::HashSet;
use std::ffi::OsStr;
use std::io;
use std::net::SocketAddr;
use std::os::unix::fs::MetadataExt;
use std::path::Path;
use std::process::Command;

use adom_log::LogError;
use tempfile::NamedTempFile;

use super::timed_run::run_with_timeout;

/// The tests also run this module on Linux, where the `PATH` finds the program.
const LSOF: &str = if cfg!(target_os = "macos") {
    "/usr/sbin/lsof"
} else {
    "lsof"
};
/// This keeps a command line within the system's limit.
const MAX_PATHS_PER_RUN: usize = 200;
/// `lsof` prints each field on a line of its own, which starts with the field's letter.
const ADDRESSES_FIELD: &str = "n";
const ACCESS_FIELD: &str = "a";
const INODE_FIELD: &str = "i";
/// The lines by which `lsof` says that a file is open for writing, or for reading and writing.
const WRITING_ACCESS_LINES: [&str; 2] = ["aw", "au"];

/// Says whether the socket at `peer`, connected to our `local`, belongs to the user that we run as.
pub fn is_same_user(peer: SocketAddr, local: SocketAddr) -> io::Result<bool> {
    let of_user = format!("-u{}", rustix::process::geteuid().as_raw());
    let on_port = format!("-iTCP:{}", peer.port());
    let match_both = OsStr::new("-a");
    let sockets = lsof(ADDRESSES_FIELD, &[match_both, of_user.as_ref(), on_port.as_ref()])?;

    let wanted = format!("{ADDRESSES_FIELD}{peer}->{local}");
    Ok(sockets.lines().any(|line| line == wanted))
}

/// Returns those of `paths` that some program of this user has open for writing.
pub fn open_for_writing<'a>(paths: impl IntoIterator<Item = &'a Path>) -> HashSet<&'a Path> {
    let paths: Vec<_> = paths.into_iter().collect();
    // `lsof` escapes the names that it prints, so files are matched by their inodes.
    let mut written_inodes = HashSet::new();
    for batch in paths.chunks(MAX_PATHS_PER_RUN) {
        if let Some(inodes) = inodes_being_written(batch).or_warn("cannot list open files") {
            written_inodes.extend(inodes);
        }
    }

    let mut written = HashSet::new();
    for path in paths {
        let Ok(metadata) = path.metadata() else { continue };
        if written_inodes.contains(&metadata.ino()) {
            written.insert(path);
        }
    }
    written
}

fn inodes_being_written(paths: &[&Path]) -> io::Result<Vec<u64>> {
    let mut selection = vec![OsStr::new("--")];
    selection.extend(paths.iter().map(|path| path.as_os_str()));
    // Each open file has a line for its access mode, and right after that a line for its inode.
    let listing = lsof(&[ACCESS_FIELD, INODE_FIELD].concat(), &selection)?;

    let mut inodes = Vec::new();
    let mut is_being_written = false;
    for line in listing.lines() {
        if is_being_written && let Some(inode) = parse_inode(line) {
            inodes.push(inode);
        }
        is_being_written = WRITING_ACCESS_LINES.contains(&line);
    }
    Ok(inodes)
}

fn parse_inode(line: &str) -> Option<u64> {
    line.strip_prefix(INODE_FIELD)?.parse().ok()
}

/// Runs `lsof`. `fields` has a letter for each field wanted.
fn lsof(fields: &str, selection: &[&OsStr]) -> io::Result<String> {
    let output = NamedTempFile::new()?;
    // `-nPw` prints hosts and ports as numbers, and prints no warnings.
    let mut command = Command::new(LSOF);
    command
        .args(["-nPw", "-F", fields])
        .args(selection)
        .stdout(output.reopen()?);
    run_with_timeout(&mut command)?;

    let bytes = std::fs::read(output.path())?;
    Ok(String::from_utf8_lossy(&bytes).into_owned())
}

#[cfg(test)]
mod tests {
    use std::fs::File;
    use std::net::{TcpListener, TcpStream};

    use super::*;

    #[test]
    fn a_connection_is_ours_only_while_we_hold_its_calling_end() {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let local = listener.local_addr().unwrap();
        let client = TcpStream::connect(local).unwrap();
        let (_server, peer) = listener.accept().unwrap();
        assert!(is_same_user(peer, local).unwrap());

        drop(client);

        assert!(!is_same_user(peer, local).unwrap());
    }

    #[test]
    fn a_file_being_written_is_told_from_one_being_read() {
        let folder = tempfile::tempdir().unwrap();
        // `lsof` would print this name with escapes.
        let written = folder.path().join("-é\n");
        let read = folder.path().join("read");
        std::fs::write(&read, "").unwrap();
        let _writer = File::create(&written).unwrap();
        let _reader = File::open(&read).unwrap();

        let found = open_for_writing([written.as_path(), read.as_path()]);

        assert_eq!(found, HashSet::from([written.as_path()]));
    }
}
