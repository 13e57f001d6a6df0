//! Starts a desktop of the daemon's own, for machines that have none.

use std::fs::{self, File, Permissions};
use std::io::{self, BufRead, BufReader};
use std::os::fd::OwnedFd;
use std::os::unix::fs::PermissionsExt;
use std::os::unix::net::UnixStream;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::Duration;

use adom_log::LogError;
use tempfile::TempDir;

use super::process_group::ProcessGroup;
use super::x11::{self, Address, COOKIE_PROTOCOL, Cookie, X11};
use crate::adapter::Adapter;
use crate::{Error, ErrorKind, Result};

/// How long each of the display's programs has to become ready.
const START_TIMEOUT: Duration = Duration::from_secs(20);
const AUTHORITY_FILE: &str = "Xauthority";
const LOG_FILE: &str = "Xvfb.log";
/// The longest side in pixels, since X11's coordinates are signed 16-bit numbers.
const MAX_SIDE: u32 = i16::MAX as u32;

/// An X server without a monitor (Xvfb), which only holders of its secret cookie can use.
///
/// It has the window manager Openbox and a session bus when those are installed. It ends when it
/// is dropped, or when this process ends in any way.
#[derive(Debug)]
pub struct VirtualDisplay {
    address: Address,
    processes: ProcessGroup,
    /// The private folder that holds the cookie, the server's log and the bus's socket.
    folder: TempDir,
    /// The display's own session bus, so that services start here and not on the owner's desktop.
    bus_address: Option<String>,
}

impl VirtualDisplay {
    /// Starts a display of this size in pixels, and returns once applications can run on it.
    pub fn start(width: u32, height: u32) -> Result<Self> {
        check_size(width, height)?;
        let xvfb = find_program("Xvfb").ok_or_else(xvfb_is_missing)?;
        let mut display = Self::start_server(&xvfb, width, height).map_err(cannot_start("Xvfb"))?;

        if let Some(openbox) = find_program("openbox") {
            display
                .start_window_manager(&openbox)
                .map_err(cannot_start("openbox"))?;
            x11::await_window_manager(&display.address, START_TIMEOUT)?;
        }
        if let Some(dbus) = find_program("dbus-daemon") {
            display.start_bus(&dbus).map_err(cannot_start("dbus-daemon"))?;
        }

        let name = &display.address.name;
        tracing::info!(name, width, height, "started a virtual display");
        Ok(display)
    }

    /// Returns the environment variables that make a program run on this display.
    pub fn env(&self) -> Vec<(String, String)> {
        let authority = self.folder.path().join(AUTHORITY_FILE);
        let mut variables = vec![
            ("DISPLAY".into(), self.address.name.clone()),
            ("XAUTHORITY".into(), authority.to_string_lossy().into_owned()),
        ];
        if let Some(bus_address) = &self.bus_address {
            variables.push(("DBUS_SESSION_BUS_ADDRESS".into(), bus_address.clone()));
        }
        variables
    }

    /// Returns an adapter that drives this display.
    pub(crate) fn adapter(&self) -> Box<dyn Adapter> {
        Box::new(X11::new(self.address.clone()))
    }

    fn start_server(xvfb: &Path, width: u32, height: u32) -> io::Result<Self> {
        let folder = tempfile::Builder::new()
            .prefix("adom-display-")
            .permissions(Permissions::from_mode(0o700))
            .tempdir()?;
        let authority = folder.path().join(AUTHORITY_FILE);
        let cookie = random_cookie()?;
        fs::write(&authority, authority_entry(&cookie))?;

        let log_path = folder.path().join(LOG_FILE);
        let log = File::create(&log_path)?;
        let (output, far_end) = UnixStream::pair()?;
        let processes = ProcessGroup::spawn(xvfb, folder.path(), |command| {
            // The server picks a free display number, and prints it to file descriptor 1, its
            // standard output, once it is ready.
            command.args(["-displayfd", "1", "-nolisten", "tcp", "-noreset"]);
            command.arg("-auth").arg(&authority);
            // Its one screen has 24 bits of colour.
            command.args(["-screen", "0", &format!("{width}x{height}x24")]);
            command.stdout(OwnedFd::from(far_end)).stderr(log);
        })?;

        let Some(number) = read_display_number(output) else {
            let log = fs::read_to_string(&log_path)?;
            return Err(io::Error::other(format!("it opened no display. {}", log.trim())));
        };
        let address = Address { name: format!(":{number}"), cookie: Some(cookie) };
        Ok(Self { address, processes, folder, bus_address: None })
    }

    fn start_window_manager(&mut self, openbox: &Path) -> io::Result<()> {
        let mut command = Command::new(openbox);
        // `--sm-disable` keeps Openbox from connecting to the owner's session manager.
        command.arg("--sm-disable").envs(self.env());
        // The owner's own Openbox settings and log are no part of this desktop.
        command.env("XDG_CONFIG_HOME", self.folder.path());
        command.env("XDG_CACHE_HOME", self.folder.path());
        // Openbox parses the locale's whole Compose table at every change of the keymap, and
        // typing has to wait for that.
        command.env("XCOMPOSEFILE", "/dev/null");
        command
            .stdin(Stdio::null())
            .stdout(Stdio::null())
            .stderr(Stdio::null());
        self.processes.spawn_member(command)
    }

    fn start_bus(&mut self, dbus: &Path) -> io::Result<()> {
        let (output, far_end) = UnixStream::pair()?;
        let mut command = Command::new(dbus);
        // `runtime=yes` puts the socket in `XDG_RUNTIME_DIR`, which is set to our folder below.
        command.args(["--session", "--nofork", "--print-address", "--address=unix:runtime=yes"]);
        command.envs(self.env());
        command.env("XDG_RUNTIME_DIR", self.folder.path());
        // The services that the bus starts must not find the owner's Wayland desktop.
        command.env_remove("WAYLAND_DISPLAY");
        command
            .stdin(Stdio::null())
            .stdout(OwnedFd::from(far_end))
            .stderr(Stdio::null());
        self.processes.spawn_member(command)?;

        self.bus_address = Some(read_first_line(output)?);
        Ok(())
    }
}

fn check_size(width: u32, height: u32) -> Result<()> {
    let allowed = 1..=MAX_SIDE;
    if allowed.contains(&width) && allowed.contains(&height) {
        return Ok(());
    }
    let message =
        format!("a display cannot be {width}x{height}: each side is 1 to {MAX_SIDE} pixels");
    Err(Error::new(ErrorKind::Failed, message))
}

/// Returns the number that a starting X server prints, or `None` if it prints none.
fn read_display_number(output: UnixStream) -> Option<u16> {
    let line = read_first_line(output).or_warn("cannot read the virtual display's number")?;
    line.trim().parse().ok()
}

/// Waits for the line that a program prints once it is ready.
fn read_first_line(output: UnixStream) -> io::Result<String> {
    output.set_read_timeout(Some(START_TIMEOUT))?;
    match BufReader::new(output).lines().next() {
        Some(line) => line,
        None => Err(io::ErrorKind::UnexpectedEof.into()),
    }
}

fn random_cookie() -> io::Result<Cookie> {
    let mut cookie = Cookie::default();
    getrandom::fill(&mut cookie).map_err(|error| io::Error::other(error.to_string()))?;
    Ok(cookie)
}

/// Returns an Xauthority entry for any host and any display number, because the server has not
/// picked its number yet.
fn authority_entry(cookie: &Cookie) -> Vec<u8> {
    const ANY_FAMILY: u16 = 0xffff;
    const ANY_HOST: &[u8] = b"";
    const ANY_DISPLAY: &[u8] = b"";

    let mut entry = ANY_FAMILY.to_be_bytes().to_vec();
    // Each of the remaining fields is preceded by its length.
    for field in [ANY_HOST, ANY_DISPLAY, COOKIE_PROTOCOL, cookie] {
        entry.extend((field.len() as u16).to_be_bytes());
        entry.extend(field);
    }
    entry
}

fn find_program(name: &str) -> Option<PathBuf> {
    let search_path = std::env::var_os("PATH")?;
    std::env::split_paths(&search_path)
        .map(|folder| folder.join(name))
        .find(|path| path.is_file())
}

fn xvfb_is_missing() -> Error {
    Error::new(ErrorKind::Unsupported, "a virtual display needs Xvfb, from the package xvfb")
        .with_remedy("Install the packages xvfb and openbox (on Fedora, xorg-x11-server-Xvfb).")
}

fn cannot_start(program: &str) -> impl Fn(io::Error) -> Error {
    move |error| Error::new(ErrorKind::Failed, format!("cannot start {program}: {error}"))
}
