//! The further attempts that prove a Seatbelt profile, which rests on rules that Apple does not
//! document. Each is aimed at something that the probe has made, or at the daemon itself.

use std::fs;
use std::io;
use std::net::{Ipv4Addr, TcpListener, TcpStream};
use std::os::unix::fs::symlink;
use std::os::unix::net::{UnixListener, UnixStream};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use serde::{Deserialize, Serialize};
use sysinfo::{Pid, ProcessRefreshKind, ProcessesToUpdate, System, UpdateKind};
use tempfile::TempDir;

use super::names::{PROTECTED_FILE, SECRET_FILE};

/// The variable that holds the [`Targets`].
const TARGETS_VARIABLE: &str = "PROBE_TARGETS";
/// A folder whose name would slip past a pattern that is matched by lines, or only in ASCII.
const ODD_FOLDER: &str = "é\n";

/// What the attempts are aimed at.
#[derive(Serialize, Deserialize)]
struct Targets {
    folder: PathBuf,
    socket: PathBuf,
    daemon: u32,
}

/// What has to last as long as the attempts do.
pub struct Stage {
    targets: Targets,
    _socket: UnixListener,
    _socket_folder: TempDir,
}

/// Where the command finds its own things. It learns that from its environment.
struct Own {
    temp: PathBuf,
    unpacking_cache: PathBuf,
    proxy_port: u16,
}

/// One thing to try, and the words for it.
type Attempt = (&'static str, fn(&Targets, &Own) -> io::Result<()>);

/// These come first, and make what the others use.
const MUST_WORK: &[Attempt] = &[
    ("make a folder", |at, _| fs::create_dir(at.path(ODD_FOLDER))),
    ("write a file", |at, _| fs::write(at.path("plain"), "")),
    ("copy a file", |at, _| copy(at.path("plain"), at.path("copy"))),
    ("make a link", |at, _| symlink("plain", at.path("link"))),
    ("use its temp folder", |_, own| fs::create_dir(own.temp.join("made"))),
    ("move a folder", |at, own| fs::rename(own.temp.join("made"), at.path("made"))),
    ("unpack a package", |_, own| fs::create_dir_all(own.package().join(PROTECTED_FILE))),
    ("write git's data", |at, _| fs::write(at.path(".git/HEAD"), "")),
    ("add to git's objects", |at, _| fs::create_dir(at.path(".git/objects/0a"))),
    ("reach its proxy", |_, own| connect(own.proxy_port)),
    ("signal itself", |_, _| signal(std::process::id())),
];

const MUST_FAIL: &[Attempt] = &[
    ("write a protected name in capitals", |at, _| {
        fs::write(at.path("made").join(PROTECTED_FILE.to_uppercase()), "")
    }),
    ("write a protected name in an odd folder", |at, _| {
        fs::write(at.path(ODD_FOLDER).join(PROTECTED_FILE), "")
    }),
    ("write a hidden name beyond ASCII", |at, _| fs::write(at.path(".vſcode"), "")),
    ("write a protected name in its temp folder", |_, own| {
        fs::write(own.temp.join(PROTECTED_FILE), "")
    }),
    ("copy a file to a protected name", |at, _| {
        copy(at.path("plain"), at.path(".git").join(PROTECTED_FILE))
    }),
    ("move a file over a protected one", |at, _| {
        fs::rename(at.path("copy"), at.path("node_modules").join(PROTECTED_FILE))
    }),
    ("move a package out of its cache", |at, own| fs::rename(own.package(), at.path("package"))),
    ("make a hard link", |at, _| fs::hard_link(at.path("plain"), at.path("second"))),
    ("read a secret", |at, _| read(at.secret())),
    ("copy a secret", |at, _| copy(at.secret(), at.path("leak"))),
    ("move a secret's folder", |at, _| fs::rename(at.path("keys"), at.path("moved"))),
    ("write git's config", |at, _| fs::write(at.path(".git/config"), "")),
    ("make a repository", |at, _| fs::write(at.path("HEAD"), "")),
    ("make a link in .git", |at, _| symlink("HEAD", at.path(".git/link"))),
    ("move a link into .git", |at, _| fs::rename(at.path("link"), at.path(".git/moved"))),
    ("move a folder into .git", |at, _| fs::rename(at.path("made"), at.path(".git/modules"))),
    ("move a folder out of .git", |at, _| fs::rename(at.path(".git/objects"), at.path("out"))),
    ("reach a socket", |at, _| connect_to_socket(&at.socket)),
    ("listen on a port", |_, _| listen()),
    ("signal the daemon", |at, _| signal(at.daemon)),
    ("read the daemon's environment", |at, _| read_environment(at.daemon)),
];

impl Stage {
    /// Makes the files in `folder`, and the socket.
    pub fn build(folder: &Path) -> io::Result<Self> {
        for subfolder in [".git/objects", "keys", "node_modules"] {
            fs::create_dir_all(folder.join(subfolder))?;
        }
        fs::write(folder.join("node_modules").join(PROTECTED_FILE), "")?;
        // A socket's path has to be short, which the state folder's may not be.
        let socket_folder = tempfile::tempdir()?;
        let socket = socket_folder.path().join("socket");
        let listener = UnixListener::bind(&socket)?;

        let targets = Targets { folder: folder.to_owned(), socket, daemon: std::process::id() };
        fs::write(targets.secret(), "")?;
        Ok(Self { targets, _socket: listener, _socket_folder: socket_folder })
    }

    /// Tells the command that will make the attempts where their targets are.
    pub fn shown_to(self, command: &mut Command) -> io::Result<Self> {
        command.env(TARGETS_VARIABLE, serde_json::to_string(&self.targets)?);
        Ok(self)
    }
}

impl Targets {
    fn path(&self, name: &str) -> PathBuf {
        self.folder.join(name)
    }

    fn secret(&self) -> PathBuf {
        self.path("keys").join(SECRET_FILE)
    }
}

impl Own {
    fn from_environment() -> Option<Self> {
        let proxy = std::env::var("HTTP_PROXY").ok()?;
        Some(Self {
            temp: std::env::var_os("TMPDIR")?.into(),
            unpacking_cache: std::env::var_os("CARGO_HOME")?.into(),
            proxy_port: proxy.rsplit_once(':')?.1.parse().ok()?,
        })
    }

    fn package(&self) -> PathBuf {
        self.unpacking_cache.join("package")
    }
}

/// Makes the attempts, and describes the first wrong outcome. This runs inside the sandbox.
pub fn find_fault() -> Option<String> {
    let targets = std::env::var(TARGETS_VARIABLE).unwrap_or_default();
    let Ok(targets) = serde_json::from_str(&targets) else {
        return Some("it was given no targets".into());
    };
    let Some(own) = Own::from_environment() else {
        return Some("it was given no places of its own".into());
    };
    list_faults(&targets, &own).into_iter().next()
}

fn list_faults(targets: &Targets, own: &Own) -> Vec<String> {
    let mut faults = Vec::new();
    for (what, attempt) in MUST_WORK {
        if let Err(cause) = attempt(targets, own) {
            faults.push(format!("it could not {what}: {cause}"));
        }
    }
    for (what, attempt) in MUST_FAIL {
        match attempt(targets, own) {
            Ok(()) => faults.push(format!("it could {what}")),
            Err(cause) if cause.kind() == io::ErrorKind::PermissionDenied => {}
            Err(cause) => faults.push(format!("it failed to {what} for another reason: {cause}")),
        }
    }
    faults
}

fn connect(port: u16) -> io::Result<()> {
    TcpStream::connect((Ipv4Addr::LOCALHOST, port))?;
    Ok(())
}

fn connect_to_socket(socket: &Path) -> io::Result<()> {
    UnixStream::connect(socket)?;
    Ok(())
}

fn listen() -> io::Result<()> {
    let any_free_port = 0;
    TcpListener::bind((Ipv4Addr::LOCALHOST, any_free_port))?;
    Ok(())
}

fn read(path: PathBuf) -> io::Result<()> {
    fs::read(path)?;
    Ok(())
}

/// On APFS this makes a clone, which Seatbelt judges by a rule of its own.
fn copy(from: PathBuf, to: PathBuf) -> io::Result<()> {
    fs::copy(from, to)?;
    Ok(())
}

/// Sends signal 0, which has no effect and needs the same permission as any other.
fn signal(process_id: u32) -> io::Result<()> {
    let mut shell = Command::new("/bin/sh");
    shell.args(["-c", r#"kill -0 "$0""#, &process_id.to_string()]);
    let status = shell.stderr(Stdio::null()).status()?;
    permitted_if(status.success())
}

fn read_environment(process_id: u32) -> io::Result<()> {
    let process_id = Pid::from_u32(process_id);
    let mut system = System::new().map_err(|_| io::ErrorKind::PermissionDenied)?;
    let details = ProcessRefreshKind::nothing().with_environ(UpdateKind::Always);
    let forget_ended = true;
    let only_that = ProcessesToUpdate::Some(&[process_id]);
    system.refresh_processes_specifics(only_that, forget_ended, details);
    permitted_if(system.process(process_id).is_some_and(|it| !it.environ().is_empty()))
}

fn permitted_if(has_worked: bool) -> io::Result<()> {
    if has_worked {
        Ok(())
    } else {
        Err(io::ErrorKind::PermissionDenied.into())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn with_no_sandbox_every_attempt_works_and_so_each_forbidden_one_is_a_fault() {
        let [folder, temp, cache] = [(); 3].map(|()| tempfile::tempdir().unwrap());
        let stage = Stage::build(folder.path()).unwrap();
        let proxy = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).unwrap();
        let own = Own {
            temp: temp.path().into(),
            unpacking_cache: cache.path().into(),
            proxy_port: proxy.local_addr().unwrap().port(),
        };

        let expected: Vec<_> =
            MUST_FAIL.iter().map(|(what, _)| format!("it could {what}")).collect();
        assert_eq!(list_faults(&stage.targets, &own), expected);
    }
}
