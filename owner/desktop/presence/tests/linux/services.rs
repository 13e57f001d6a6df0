//! Starts a session bus or a Wayland compositor of a test's own.

use std::fs;
use std::os::unix::fs::chown;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};

use adom_platform::{Frame, Rect};
use tempfile::TempDir;
use zbus::blocking::fdo::DBusProxy;
use zbus::blocking::{Connection, connection};

use crate::process::{Process, Variable, command, run, wait_for, wait_until};

/// The user and group called nobody.
const NOBODY: u32 = 65534;
/// The start of sway's settings.
///
/// `swaybg_command -` turns off the wallpaper. In place of its bar, sway runs `true`, which does
/// nothing. A test can then start a bar when it likes.
const SWAY_CONFIG: &str = "xwayland disable\nswaybg_command -\nbar {\nswaybar_command true\n}\n";

/// A session bus that starts no service by itself.
pub struct Bus {
    /// The test's own connection to the bus.
    pub connection: Connection,
    pub address: String,
    _daemon: Process,
    _folder: TempDir,
}

impl Bus {
    /// Starts the bus, and connects to it.
    pub fn start() -> Self {
        let folder = tempfile::tempdir().unwrap();
        let config = format!(
            r#"<busconfig>
                <listen>unix:path={}/bus</listen>
                <policy context="default">
                    <allow send_destination="*"/><allow receive_sender="*"/><allow own="*"/>
                </policy>
            </busconfig>"#,
            folder.path().display()
        );
        fs::write(folder.path().join("config"), config).unwrap();

        let arguments = ["dbus-daemon", "--nofork", "--print-address", "--config-file=config"];
        let daemon = Process::spawn(command(&[], &arguments).current_dir(&folder));
        let address = daemon.next_line();
        let connection = connection::Builder::address(address.as_str())
            .unwrap()
            .build()
            .unwrap();
        Self { connection, address, _daemon: daemon, _folder: folder }
    }

    /// Returns the variable that makes a program use this bus.
    pub fn variable(&self) -> Variable {
        ("DBUS_SESSION_BUS_ADDRESS".into(), self.address.clone())
    }

    /// Waits until some program owns this name.
    pub fn await_name(&self, name: &str) {
        let bus = DBusProxy::new(&self.connection).unwrap();
        wait_until(name, || bus.name_has_owner(name.try_into().unwrap()).unwrap());
    }
}

/// The compositor sway, with monitors that exist only in memory.
pub struct Sway {
    /// The variables that make a program use this compositor.
    pub env: Vec<Variable>,
    _process: Process,
    _folder: TempDir,
}

impl Sway {
    /// Starts sway with a monitor for each of these settings, and waits until it answers.
    pub fn start(monitors: &[&str]) -> Self {
        let folder = tempfile::tempdir().unwrap();
        let mut env = vec![("XDG_RUNTIME_DIR".into(), folder.path().display().to_string())];
        let process = spawn_sway(&env, folder.path(), monitors);

        let control_socket = wait_for("sway", || find_control_socket(folder.path()));
        env.push(("SWAYSOCK".into(), control_socket.display().to_string()));
        // sway gives its Wayland socket this name.
        env.push(("WAYLAND_DISPLAY".into(), "wayland-1".into()));
        wait_until("sway's answer", || {
            let output = command(&env, &["swaymsg", "nop"]).output().unwrap();
            output.status.success()
        });
        Self { env, _process: process, _folder: folder }
    }

    /// Captures one monitor at its own resolution. Monitors are numbered from 1.
    pub fn screenshot(&self, monitor: u8) -> Frame {
        let name = format!("HEADLESS-{monitor}");
        parse_ppm(&run(&self.env, &["grim", "-t", "ppm", "-o", &name, "-"]))
    }
}

fn spawn_sway(env: &[Variable], folder: &Path, monitors: &[&str]) -> Process {
    let mut config = SWAY_CONFIG.to_owned();
    for (index, settings) in monitors.iter().enumerate() {
        config += &format!("output HEADLESS-{} {settings}\n", index + 1);
    }
    let config_path = folder.join("config");
    fs::write(&config_path, config).unwrap();

    let mut sway = command(env, &["sway", "-c", "config"]);
    sway.current_dir(folder);
    sway.env("WLR_BACKENDS", "headless").env("WLR_RENDERER", "pixman");
    sway.env("WLR_HEADLESS_OUTPUTS", monitors.len().to_string());
    // sway refuses to run as root.
    if rustix::process::getuid().is_root() {
        chown(folder, Some(NOBODY), Some(NOBODY)).unwrap();
        chown(config_path, Some(NOBODY), Some(NOBODY)).unwrap();
        sway.uid(NOBODY).gid(NOBODY);
    }
    Process::spawn(&mut sway)
}

fn find_control_socket(folder: &Path) -> Option<PathBuf> {
    let mut paths = folder.read_dir().unwrap().map(|entry| entry.unwrap().path());
    paths.find(|path| path.extension().is_some_and(|extension| extension == "sock"))
}

/// Parses a picture in the binary PPM format: four fields of text, and then the pixels.
fn parse_ppm(file: &[u8]) -> Frame {
    let fields: Vec<_> = file.splitn(5, u8::is_ascii_whitespace).collect();
    let [_magic, width, height, _max_value, rgb] = fields[..] else { panic!("not a PPM file") };
    let parse = |digits| str::from_utf8(digits).unwrap().parse().unwrap();

    let (colours, _) = rgb.as_chunks();
    let pixels = colours
        .iter()
        .flat_map(|&[red, green, blue]| [blue, green, red, 0])
        .collect();
    Frame { rect: Rect { x: 0, y: 0, w: parse(width), h: parse(height) }, pixels }
}
