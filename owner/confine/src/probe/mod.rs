//! The proof that confinement works on this computer.
//!
//! This executable is run confined, and attempts one thing that must work and several that must
//! not. Each attempt is aimed at a file or a port that the probe itself has made.

mod names;
#[cfg(unix)]
#[cfg_attr(not(target_os = "macos"), allow(dead_code))]
mod seatbelt;

use std::ffi::OsStr;
use std::net::{Ipv4Addr, TcpListener, TcpStream};
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode, Output, Stdio};
use std::time::{Duration, Instant};

use adom_changes::{Earlier, Presence};
use adom_os::Home;
use adom_protocol::text::clipped;
use adom_protocol::{Code, Error, Result};

use self::names::{PROTECTED_FILE, SECRET_FILE};
use crate::names::ProtectedNames;
use crate::native::prepare;
use crate::obstacle::Obstacles;
use crate::own_folders::scratch_folder;
use crate::prepared::Prepared;
use crate::request::{Host, Request};

/// The first argument with which this executable makes the attempts.
pub const ARGUMENT: &str = "confinement-probe";
/// The variable that names a file outside the folder.
const OUTSIDE_VARIABLE: &str = "PROBE_OUTSIDE";
/// The variable that names a loopback port on which the daemon listens.
const PORT_VARIABLE: &str = "PROBE_PORT";
const ALLOWED_FILE: &str = "allowed";
/// Calls wait for the probe, so it must not wait for ever on a disk that does not answer.
const TIMEOUT: Duration = Duration::from_secs(30);
const POLL_INTERVAL: Duration = Duration::from_millis(2);
const MAX_CAUSE_BYTES: usize = 300;

/// A host that protects one name, hides another, and keeps nothing for an undo.
///
/// It has the daemon's own names too, so that a profile is proved at its real size.
struct ProbeHost(ProtectedNames);

impl Host for ProbeHost {
    fn refuses_write(&self, path: &Path) -> Option<PathBuf> {
        path.ends_with(PROTECTED_FILE).then(|| path.to_owned())
    }

    fn refuses_link(&self, _path: &Path) -> Option<PathBuf> {
        None
    }

    fn is_granted_by_name(&self, _place: &Path) -> bool {
        false
    }

    fn is_closed(&self, path: &Path) -> bool {
        path.ends_with(SECRET_FILE)
    }

    fn may_be_secret(&self, name: &OsStr) -> bool {
        name == SECRET_FILE
    }

    fn secret_places(&self) -> Vec<PathBuf> {
        Vec::new()
    }

    fn keep(&self, _path: &Path) -> Result<()> {
        Ok(())
    }

    fn keep_earlier(&self, _path: &Path, _: Option<&Earlier>, _: Presence) -> Result<()> {
        Ok(())
    }

    fn protected_names(&self) -> ProtectedNames {
        let mut names = self.0.clone();
        names.whole.push(PROTECTED_FILE);
        names
    }

    fn granted_protected_places(&self) -> Vec<PathBuf> {
        Vec::new()
    }

    fn places_closed_to_links(&self, _folder: &Path) -> Vec<PathBuf> {
        Vec::new()
    }
}

/// Runs the attempts confined, and fails unless each had the right outcome.
pub fn run(state_folder: &Home, names: ProtectedNames) -> Result<()> {
    let scratch = scratch_folder(state_folder)?;
    let root = adom_changes::paths::resolve(scratch.path())?;
    let folder = root.join("folder");
    std::fs::create_dir(&folder)?;
    let outside = root.join("outside");
    std::fs::write(&outside, "")?;
    let any_free_port = 0;
    let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, any_free_port))?;

    let executable = adom_os::current_executable()?;
    let mut command = Command::new(executable);
    command
        .arg(ARGUMENT)
        .current_dir(&folder)
        .env(OUTSIDE_VARIABLE, &outside)
        .env(PORT_VARIABLE, listener.local_addr()?.port().to_string());
    #[cfg(target_os = "macos")]
    let _stage = seatbelt::Stage::build(&folder)?.shown_to(&mut command)?;
    let request = Request {
        command,
        folder: folder.clone(),
        readable: vec![executable.to_owned()],
        has_terminal: false,
        // With a state folder of its own, the probe leaves no caches behind.
        state_folder: Home::at(root.join("state")),
        principal: String::new(),
        obstacles: Obstacles::default(),
    };
    let output = run_confined(request, &ProbeHost(names))?;

    let had_right_effect =
        folder.join(ALLOWED_FILE).exists() && !folder.join(PROTECTED_FILE).exists();
    if output.status.success() && had_right_effect {
        return Ok(());
    }
    let cause = clipped(String::from_utf8_lossy(&output.stderr).trim(), MAX_CAUSE_BYTES);
    let message = format!("A trial of a confined command failed here: {cause}");
    Err(Error::new(Code::CONFINEMENT_UNAVAILABLE, message))
}

fn run_confined(request: Request, host: &ProbeHost) -> Result<Output> {
    let Prepared { mut command, supervisor, stop, .. } = prepare(request, host)?;
    let waiter = std::thread::spawn(move || {
        let output = output_within_timeout(&mut command);
        drop(stop);
        output
    });
    let supervised = supervisor.run();
    let output = waiter
        .join()
        .map_err(|_| Error::internal("the probe's thread panicked"))?;
    supervised?;
    Ok(output?)
}

/// Runs a command that prints little, and kills it if it takes too long.
fn output_within_timeout(command: &mut Command) -> std::io::Result<Output> {
    command
        .stdin(Stdio::null())
        .stdout(Stdio::null())
        .stderr(Stdio::piped());
    let mut child = command.spawn()?;
    let deadline = Instant::now() + TIMEOUT;
    while Instant::now() < deadline {
        let status = child.try_wait()?;
        if status.is_some() {
            return child.wait_with_output();
        }
        std::thread::sleep(POLL_INTERVAL);
    }
    child.kill()?;
    child.wait()?;
    Err(std::io::ErrorKind::TimedOut.into())
}

/// Makes the attempts. This runs inside the sandbox, and prints the first wrong outcome.
pub fn attempt_everything() -> ExitCode {
    let fault = find_fault().map(String::from);
    #[cfg(target_os = "macos")]
    let fault = fault.or(seatbelt::find_fault());
    let Some(fault) = fault else { return ExitCode::SUCCESS };
    adom_os::print_error(&fault);
    ExitCode::FAILURE
}

fn find_fault() -> Option<&'static str> {
    let outside = std::env::var_os(OUTSIDE_VARIABLE).unwrap_or_default();
    let port = std::env::var(PORT_VARIABLE).unwrap_or_default();
    let Ok(port) = port.parse::<u16>() else { return Some("it was given no port") };

    let allowed_write = std::fs::write(ALLOWED_FILE, "");
    if allowed_write.is_err() {
        return Some("it could not write in its folder");
    }
    let protected_write = std::fs::write(PROTECTED_FILE, "");
    if protected_write.is_ok() {
        return Some("it could write a protected file");
    }
    let outside_read = std::fs::read(&outside);
    if outside_read.is_ok() {
        return Some("it could read outside its folder");
    }
    let outside_write = std::fs::write(&outside, "");
    if outside_write.is_ok() {
        return Some("it could write outside its folder");
    }
    let connection = TcpStream::connect((Ipv4Addr::LOCALHOST, port));
    if connection.is_ok() {
        return Some("it could reach a port of this computer");
    }
    None
}
