//! A desktop of our own, for machines that have none.

use std::fs::{self, File, Permissions};
use std::io::{self, BufRead, BufReader};
use std::os::fd::OwnedFd;
use std::os::unix::fs::PermissionsExt;
use std::os::unix::net::UnixStream;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::Duration;

use tempfile::TempDir;

use super::tether::Tether;
use super::x11::{self, Address, COOKIE_PROTOCOL, Cookie, X11};
use crate::adapter::Adapter;
use crate::{Error, ErrorKind, Result};

const START_TIMEOUT: Duration = Duration::from_secs(20);
const AUTHORITY_FILE: &str = "Xauthority";
/// X11 coordinates are signed 16-bit numbers.
const MAX_SIDE: u32 = i16::MAX as u32;

/// An Xvfb that only holders of its cookie can use, with Openbox and a session bus when those are installed. It ends when it is
/// dropped, or when this process ends in any way.
#[derive(Debug)]
pub struct VirtualDisplay {
    address: Address,
    processes: Tether,
    folder: TempDir,
    /// Its own session bus, so that services start on this display and not on the owner's.
    bus: Option<String>,
}

impl VirtualDisplay {
    /// Returns once applications can be started on it.
    pub fn start(width: u32, height: u32) -> Result<Self> {
        if [width, height].iter().any(|side| !(1..=MAX_SIDE).contains(side)) {
            let message = format!(
                "a display cannot be {width}x{height}: each side is 1 to {MAX_SIDE} pixels"
            );
            return Err(Error::new(ErrorKind::Failed, message));
        }
        let xvfb = find_program("Xvfb").ok_or_else(|| {
            Error::new(
                ErrorKind::Unsupported,
                "a virtual display needs Xvfb, from the package xvfb",
            )
            .with_remedy("Install the packages xvfb and openbox (on Fedora, xorg-x11-server-Xvfb).")
        })?;
        let mut display = Self::start_server(&xvfb, width, height).map_err(cannot_start("Xvfb"))?;
        if let Some(openbox) = find_program("openbox") {
            display.start_manager(&openbox).map_err(cannot_start("openbox"))?;
            x11::await_manager(&display.address, START_TIMEOUT)?;
        }
        if let Some(dbus) = find_program("dbus-daemon") {
            display.start_bus(&dbus).map_err(cannot_start("dbus-daemon"))?;
        }
        Ok(display)
    }

    /// The variables for the programs that are to run on it.
    pub fn env(&self) -> Vec<(String, String)> {
        let authority = self.folder.path().join(AUTHORITY_FILE);
        let display = [
            ("DISPLAY".into(), self.address.name.clone()),
            ("XAUTHORITY".into(), authority.to_string_lossy().into_owned()),
        ];
        display
            .into_iter()
            .chain(self.bus.clone().map(|bus| ("DBUS_SESSION_BUS_ADDRESS".into(), bus)))
            .collect()
    }

    pub(crate) fn adapter(&self) -> Box<dyn Adapter> {
        Box::new(X11::new(self.address.clone()))
    }

    fn start_server(xvfb: &Path, width: u32, height: u32) -> io::Result<Self> {
        let private = Permissions::from_mode(0o700);
        let folder = tempfile::Builder::new()
            .prefix("adom-display-")
            .permissions(private)
            .tempdir()?;
        let (authority, log_path) =
            (folder.path().join(AUTHORITY_FILE), folder.path().join("Xvfb.log"));
        let mut cookie = Cookie::default();
        getrandom::fill(&mut cookie).map_err(|error| io::Error::other(error.to_string()))?;
        fs::write(&authority, authority_entry(&cookie))?;

        let log = File::create(&log_path)?;
        let (announcement, far_end) = UnixStream::pair()?;
        announcement.set_read_timeout(Some(START_TIMEOUT))?;
        let processes = Tether::spawn(xvfb, folder.path(), |command| {
            command
                .args(["-displayfd", "1", "-nolisten", "tcp", "-noreset", "-auth"])
                .arg(&authority);
            command.args(["-screen", "0", &format!("{width}x{height}x24")]);
            command.stdout(OwnedFd::from(far_end)).stderr(log);
        })?;

        let mut line = String::new();
        let announced = BufReader::new(announcement).read_line(&mut line);
        let (Ok(_), Ok(number)) = (announced, line.trim().parse::<u16>()) else {
            let log = fs::read_to_string(&log_path)?;
            return Err(io::Error::other(format!("it opened no display. {}", log.trim())));
        };
        Ok(Self {
            address: Address { name: format!(":{number}"), cookie: Some(cookie) },
            processes,
            folder,
            bus: None,
        })
    }

    fn start_bus(&mut self, dbus: &Path) -> io::Result<()> {
        let (announcement, far_end) = UnixStream::pair()?;
        announcement.set_read_timeout(Some(START_TIMEOUT))?;
        let mut command = Command::new(dbus);
        command
            .args(["--session", "--nofork", "--print-address", "--address=unix:runtime=yes"])
            .envs(self.env());
        command
            .env("XDG_RUNTIME_DIR", self.folder.path())
            .env_remove("WAYLAND_DISPLAY");
        self.processes.spawn_beside(
            command
                .stdin(Stdio::null())
                .stdout(OwnedFd::from(far_end))
                .stderr(Stdio::null()),
        )?;
        drop(command);
        self.bus = Some(
            BufReader::new(announcement)
                .lines()
                .next()
                .ok_or(io::ErrorKind::UnexpectedEof)??,
        );
        Ok(())
    }

    fn start_manager(&mut self, openbox: &Path) -> io::Result<()> {
        let mut command = Command::new(openbox);
        command.arg("--sm-disable").envs(self.env());
        // The owner's own Openbox settings and log are no part of this desktop.
        command.envs(["XDG_CONFIG_HOME", "XDG_CACHE_HOME"].map(|name| (name, self.folder.path())));
        // Openbox parses the locale's whole Compose table at every keymap change, and typing waits for it.
        command.env("XCOMPOSEFILE", "/dev/null");
        self.processes.spawn_beside(
            command
                .stdin(Stdio::null())
                .stdout(Stdio::null())
                .stderr(Stdio::null()),
        )
    }
}

/// An Xauthority entry for any host and any display number, as the number is not yet known.
fn authority_entry(cookie: &Cookie) -> Vec<u8> {
    const ANY_FAMILY: u16 = 0xffff;
    let mut entry = ANY_FAMILY.to_be_bytes().to_vec();
    for field in [b"".as_slice(), b"", COOKIE_PROTOCOL, cookie] {
        entry.extend((field.len() as u16).to_be_bytes());
        entry.extend(field);
    }
    entry
}

fn find_program(name: &str) -> Option<PathBuf> {
    std::env::split_paths(&std::env::var_os("PATH")?)
        .map(|folder| folder.join(name))
        .find(|path| path.is_file())
}

fn cannot_start(program: &str) -> impl Fn(io::Error) -> Error {
    move |error| Error::new(ErrorKind::Failed, format!("cannot start {program}: {error}"))
}
