//! What macOS does its own way. It is compiled for Linux's tests too, which have the same `lsof` and shells.

use std::collections::HashSet;
use std::ffi::{OsStr, OsString};
use std::io;
use std::net::SocketAddr;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use crate::applications;

const LSOF: &str = if cfg!(target_os = "macos") {
    "/usr/sbin/lsof"
} else {
    "lsof"
};
const PATIENCE: Duration = Duration::from_secs(5);

/// Lines that each start with the letter of their field.
fn lsof<'a>(fields: &str, selection: impl IntoIterator<Item = &'a OsStr>) -> io::Result<String> {
    let file = tempfile::NamedTempFile::new()?;
    run_briefly(
        Command::new(LSOF)
            .args(["-nPw", "-F", fields])
            .args(selection)
            .stdout(file.reopen()?),
    )?;
    Ok(String::from_utf8_lossy(&std::fs::read(file.path())?).into_owned())
}

/// A dead network disk can hang either of the programs that this runs.
fn run_briefly(command: &mut Command) -> io::Result<()> {
    let (mut child, since) =
        (command.stdin(Stdio::null()).stderr(Stdio::null()).spawn()?, Instant::now());
    while child.try_wait()?.is_none() {
        if since.elapsed() > PATIENCE {
            child.kill()?;
            std::thread::spawn(move || child.wait());
            return Err(io::ErrorKind::TimedOut.into());
        }
        std::thread::sleep(Duration::from_millis(2));
    }
    Ok(())
}

/// Whether the socket at `peer`, connected to our `local`, belongs to the user that we run as.
pub fn is_same_user(peer: SocketAddr, local: SocketAddr) -> io::Result<bool> {
    let (user, port) =
        (format!("-u{}", rustix::process::geteuid().as_raw()), format!("-iTCP:{}", peer.port()));
    let sockets = lsof("n", ["-a", &user, &port].map(OsStr::new))?;
    Ok(sockets.lines().any(|line| line == format!("n{peer}->{local}")))
}

/// Those of `paths` that some program of this user has open for writing.
pub fn open_for_writing<'a>(paths: impl IntoIterator<Item = &'a Path>) -> HashSet<&'a Path> {
    let paths: Vec<_> = paths.into_iter().collect();
    let ask = |some: &[&Path]| {
        lsof(
            "ai",
            std::iter::once(OsStr::new("--")).chain(some.iter().map(|path| path.as_os_str())),
        )
    };
    let listing: String = paths.chunks(200).filter_map(|some| ask(some).ok()).collect();
    // Names come back escaped, so files are told by their inodes, each of which follows its access mode.
    let pairs = listing.lines().zip(listing.lines().skip(1));
    let written: HashSet<u64> = pairs
        .filter(|(access, _)| ["aw", "au"].contains(access))
        .filter_map(|(_, inode)| inode.strip_prefix('i')?.parse().ok())
        .collect();
    paths
        .into_iter()
        .filter(|path| path.metadata().is_ok_and(|file| written.contains(&file.ino())))
        .collect()
}

pub fn find_application(name: &str) -> Option<PathBuf> {
    let own = dirs::home_dir().map(|home| home.join("Applications"));
    let folders = own
        .into_iter()
        .chain(["/Applications", "/System/Applications"].map(PathBuf::from));
    applications::listed(folders.collect(), "app")
        .into_iter()
        .find(|bundle| applications::is_called(bundle, name))
}

pub fn default_browser() -> Option<String> {
    let preferences =
        "Library/Preferences/com.apple.LaunchServices/com.apple.launchservices.secure.plist";
    Some(applications::web_handler(&dirs::home_dir()?.join(preferences)))
}

/// launchd gives its children a bare PATH, so they take that of the owner's shell. Call it before any thread starts.
#[allow(unsafe_code)]
pub fn adopt_login_path() {
    let is_of_launchd = rustix::process::getppid().is_some_and(|parent| parent.is_init());
    let shell = std::env::var_os("SHELL").unwrap_or_else(|| "/bin/zsh".into());
    if let Some(path) = is_of_launchd.then(|| login_path(Command::new(shell))).flatten() {
        // SAFETY: there is no other thread yet.
        unsafe { std::env::set_var("PATH", path) };
    }
}

/// By way of a file, since start-up scripts print things and leave children that hold pipes open.
fn login_path(mut shell: Command) -> Option<OsString> {
    let file = tempfile::NamedTempFile::new().ok()?;
    shell
        .args(["-i", "-l", "-c", r#"/usr/bin/printenv PATH > "$ADOM_PATH_FILE""#])
        .env("ADOM_PATH_FILE", file.path());
    super::new_session(shell.stdout(Stdio::null()));
    run_briefly(&mut shell).ok()?;
    Some(OsStr::from_bytes(std::fs::read(file.path()).ok()?.strip_suffix(b"\n")?).to_owned())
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
        let [written, read] = ["-é\n", "read"].map(|name| folder.path().join(name));
        std::fs::write(&read, "").unwrap();
        let _open = [File::create(&written).unwrap(), File::open(&read).unwrap()];
        assert_eq!(open_for_writing([&*written, &*read]), HashSet::from([&*written]));
    }

    #[test]
    fn the_path_comes_from_a_talkative_login_shell() {
        let home = tempfile::tempdir().unwrap();
        std::fs::write(
            home.path().join(".bash_profile"),
            "echo hello; export PATH='/opt/my tools':/bin",
        )
        .unwrap();
        let mut shell = Command::new("/bin/bash");
        shell.env("HOME", home.path());
        assert_eq!(login_path(shell).unwrap(), "/opt/my tools:/bin");
    }
}
