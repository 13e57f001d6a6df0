//! A session bus and a compositor of a test's own.

use std::os::unix::process::CommandExt;

use adom_platform::{Frame, Rect};
use tempfile::TempDir;
use zbus::blocking::{Connection, connection, fdo::DBusProxy};

use crate::rig::{Env, Process, command, eventually, run};

const NOBODY: u32 = 65534;

/// A bus that starts no service by itself.
pub struct Bus {
    pub connection: Connection,
    pub variable: (String, String),
    _daemon: Process,
    _folder: TempDir,
}

impl Bus {
    pub fn start() -> Self {
        let folder = tempfile::tempdir().unwrap();
        let config = format!(
            r#"<busconfig><listen>unix:path={}/bus</listen><policy context="default">
            <allow send_destination="*"/><allow receive_sender="*"/><allow own="*"/></policy></busconfig>"#,
            folder.path().display()
        );
        std::fs::write(folder.path().join("config"), config).unwrap();
        let words = ["dbus-daemon", "--nofork", "--print-address", "--config-file=config"];
        let daemon = Process::spawn(command(&Env::new(), &words).current_dir(&folder));
        let address = daemon.line();
        let connection = connection::Builder::address(&*address).unwrap().build().unwrap();
        Self {
            connection,
            variable: ("DBUS_SESSION_BUS_ADDRESS".into(), address),
            _daemon: daemon,
            _folder: folder,
        }
    }

    pub fn await_name(&self, name: &str) {
        let bus = DBusProxy::new(&self.connection).unwrap();
        eventually(name, || bus.name_has_owner(name.try_into().unwrap()).unwrap().then_some(()));
    }
}

pub struct Sway {
    pub env: Env,
    _process: Process,
    _folder: TempDir,
}

impl Sway {
    pub fn start(outputs: &[&str]) -> Self {
        let folder = tempfile::tempdir().unwrap();
        let mut config =
            String::from("xwayland disable\nswaybg_command -\nbar {\nswaybar_command true\n}\n");
        for (settings, number) in outputs.iter().zip(1..) {
            config += &format!("output HEADLESS-{number} {settings}\n");
        }
        std::fs::write(folder.path().join("config"), config).unwrap();
        let mut env = vec![("XDG_RUNTIME_DIR".into(), folder.path().display().to_string())];
        let mut sway = command(&env, &["sway", "-c", "config"]);
        sway.env("WLR_BACKENDS", "headless")
            .env("WLR_RENDERER", "pixman")
            .current_dir(&folder);
        sway.env("WLR_HEADLESS_OUTPUTS", outputs.len().to_string());
        // sway refuses to run as root.
        if rustix::process::getuid().is_root() {
            for path in [folder.path(), &folder.path().join("config")] {
                std::os::unix::fs::chown(path, Some(NOBODY), Some(NOBODY)).unwrap();
            }
            sway.uid(NOBODY).gid(NOBODY);
        }
        let process = Process::spawn(&mut sway);
        let socket = eventually("sway", || {
            let mut paths = folder.path().read_dir().unwrap().map(|entry| entry.unwrap().path());
            paths.find(|path| path.extension().is_some_and(|extension| extension == "sock"))
        });
        env.push(("SWAYSOCK".into(), socket.display().to_string()));
        env.push(("WAYLAND_DISPLAY".into(), "wayland-1".into()));
        eventually("sway's answer", || {
            command(&env, &["swaymsg", "nop"])
                .output()
                .unwrap()
                .status
                .success()
                .then_some(())
        });
        Self { env, _process: process, _folder: folder }
    }

    /// One monitor at its own resolution.
    pub fn screenshot(&self, number: u8) -> Frame {
        let file = run(&self.env, &["grim", "-t", "ppm", "-o", &format!("HEADLESS-{number}"), "-"]);
        let parts: Vec<_> = file.splitn(5, u8::is_ascii_whitespace).collect();
        let [w, h] =
            [parts[1], parts[2]].map(|side| str::from_utf8(side).unwrap().parse().unwrap());
        let pixels = parts[4]
            .chunks(3)
            .flat_map(|pixel| [pixel[2], pixel[1], pixel[0], 0])
            .collect();
        Frame { rect: Rect { x: 0, y: 0, w, h }, pixels }
    }
}
