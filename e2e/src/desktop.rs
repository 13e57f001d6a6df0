//! The owner's computer: its daemon, and the owner at its command line.

use std::fs::File;
use std::path::PathBuf;
use std::process::{Command, Stdio};

use serde_json::Value;
use tempfile::TempDir;

use crate::process::{Process, isolated_in};
use crate::{Wine, executable, http, read, scratch, wait_for, wait_until, write};

pub struct Desktop {
    pub daemon: Option<Process>,
    pub env: Vec<(&'static str, String)>,
    pub wine: Option<Wine>,
    /// The folder of its executables, if not the build's.
    pub installed: Option<PathBuf>,
    /// From [`crate::Agent::network`], to share it.
    pub network: Option<u32>,
    name: String,
    root: TempDir,
}

impl Desktop {
    pub fn new(name: &str) -> Self {
        let this = Self {
            daemon: None,
            env: Vec::new(),
            wine: None,
            installed: None,
            network: None,
            name: name.to_owned(),
            root: scratch(),
        };
        for folder in [this.path("Downloads"), this.temp("")] {
            std::fs::create_dir_all(folder).unwrap();
        }
        this
    }

    /// A Windows computer.
    pub fn under_wine(name: &str) -> Self {
        let mut this = Self::new(name);
        this.wine = Some(Wine::boot());
        this
    }

    /// Paired and running, though perhaps not yet connected.
    pub fn joining(name: &str, code: &str) -> Self {
        let mut desktop = Self::new(name);
        desktop.owner(&["connect", code]);
        desktop.start(&[]);
        desktop
    }

    /// In the owner's home folder.
    pub fn path(&self, relative: &str) -> PathBuf {
        self.wine
            .as_ref()
            .map_or_else(|| self.root.path().join("home"), Wine::profile)
            .join(relative)
    }

    /// In this computer's temp folder.
    pub fn temp(&self, relative: &str) -> PathBuf {
        self.root.path().join("tmp").join(relative)
    }

    pub fn write(&self, relative: &str, content: impl AsRef<[u8]>) -> PathBuf {
        write(self.path(relative), content)
    }

    pub fn read(&self, relative: &str) -> String {
        read(self.path(relative))
    }

    pub fn configure(&self, key: &str, value: Value) {
        let mut config: Value =
            serde_json::from_str(&self.read(".adom/config.json")).unwrap_or_default();
        config[key] = value;
        std::fs::rename(
            self.write(".adom/config.new", config.to_string()),
            self.path(".adom/config.json"),
        )
        .unwrap();
    }

    /// Gives it its own copies of these executables, in `~/bin`.
    pub fn install(&mut self, names: &[&str]) {
        names
            .iter()
            .for_each(|name| crate::strip(name, &self.path("bin").join(name)));
        self.installed = Some(self.path("bin"));
    }

    pub fn use_display(&mut self, display: &adom_platform::VirtualDisplay) {
        let names = ["DISPLAY", "XAUTHORITY", "DBUS_SESSION_BUS_ADDRESS"];
        self.env.extend(
            names
                .into_iter()
                .zip(display.env())
                .map(|(name, (_, value))| (name, value)),
        );
    }

    pub fn point_hydrogen_at(&self, port: u16) {
        self.write(
            ".config/adom-hydrogen/ports.json",
            format!("\u{feff}{{\"control\": {port}}}\r\n"),
        );
    }

    /// Any program, as this computer's user.
    pub fn program(&self, program: PathBuf, args: &[&str]) -> Command {
        let mut command = isolated_in(self.network, &program, &self.path(""));
        command
            .args(args)
            .env("TMPDIR", self.temp(""))
            .envs(self.env.iter().cloned())
            .stdin(Stdio::null());
        command
    }

    pub fn bridge(&self, args: &[&str]) -> Command {
        match &self.wine {
            Some(wine) => wine.ours("adom-bridge", args),
            None => self.program(
                self.installed
                    .as_ref()
                    .map_or_else(|| executable("adom-bridge"), |bin| bin.join("adom-bridge")),
                args,
            ),
        }
    }

    pub fn daemon_flags(&self) -> [&str; 5] {
        ["--headless", "--direct-port", "0", "--client-name", &self.name]
    }

    pub fn start(&mut self, flags: &[&str]) {
        self.start_as(self.bridge(&[&self.daemon_flags(), flags].concat()));
    }

    pub fn start_as(&mut self, mut command: Command) {
        let log = File::create(self.root.path().join("daemon.log")).unwrap();
        let mut daemon = Process::spawn(command.stdout(log.try_clone().unwrap()).stderr(log));
        wait_until("the daemon to start", || {
            assert!(daemon.is_running(), "the daemon ended: {}", self.log());
            self.log().contains("is running")
        });
        self.daemon = Some(daemon);
    }

    pub fn kill(&mut self) {
        self.daemon.take().unwrap().kill();
    }

    pub fn pid(&self) -> u32 {
        self.daemon.as_ref().unwrap().id()
    }

    pub fn log(&self) -> String {
        read(self.root.path().join("daemon.log"))
    }

    #[track_caller]
    pub fn wait_for_log(&self, words: &str) {
        wait_until(words, || self.log().contains(words));
    }

    /// What an owner's command prints, or what it complains of.
    pub fn try_owner(&self, args: &[&str]) -> Result<Value, String> {
        let output = self.bridge(args).output().unwrap();
        if output.status.success() {
            return Ok(serde_json::from_slice(&output.stdout).unwrap());
        }
        Err(String::from_utf8_lossy(&output.stderr).into_owned())
    }

    #[track_caller]
    pub fn owner(&self, args: &[&str]) -> Value {
        self.try_owner(args).unwrap()
    }

    pub fn prompts(&self) -> Vec<Value> {
        self.owner(&["approvals"])["pending"].as_array().unwrap().clone()
    }

    /// Waits for the oldest prompt, answers it with `command`, and gives it.
    #[track_caller]
    pub fn answer(&self, command: &[&str]) -> Value {
        let prompt = wait_for("a prompt", || self.prompts().into_iter().next());
        self.owner(&[command, &[prompt["id"].as_str().unwrap()]].concat());
        prompt
    }

    pub fn direct_port(&self) -> u16 {
        self.read(".adom/direct-api-port")
            .trim()
            .strip_prefix("127.0.0.1:")
            .unwrap()
            .parse()
            .unwrap()
    }

    /// `POST /command` on the direct API.
    pub fn post(&self, headers: &[(&str, &str)], body: Value) -> Value {
        http(self.direct_port(), "/command", headers, Some(&body.to_string())).1
    }
}

impl Drop for Desktop {
    fn drop(&mut self) {
        if std::thread::panicking() {
            eprintln!("{}'s daemon said:\n{}", self.name, self.log());
            let logs = self.path(".adom/bridge-logs");
            for name in crate::names_in(&logs) {
                let log = read(logs.join(&name));
                eprintln!(
                    "{name} ends:\n{}",
                    &log[log.floor_char_boundary(log.len().saturating_sub(3000))..]
                );
            }
        }
    }
}
