//! The agent's machine: its CLI and its relay.

use std::io::{BufRead, BufReader};
use std::ops::Deref;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use serde_json::{Value, json};
use tempfile::TempDir;

use crate::process::{Process, isolated, isolated_in};
use crate::{executable, free_port, peak_memory_mb, read, scratch, wait_for, wait_until};

pub struct Agent {
    pub relay: Option<Process>,
    /// The folder of its CLI, if not the build's.
    pub installed: Option<PathBuf>,
    ports: (u16, u16),
    home: TempDir,
    /// It holds the agent's own network namespace open, if it has one.
    network: Option<Process>,
}

/// What one run of the CLI printed.
#[derive(Debug)]
pub struct Reply {
    json: Value,
    pub stderr: String,
    pub peak_memory_mb: u64,
}

/// A run of the CLI that has not been waited for.
pub struct Pending {
    pub process: Process,
    output: TempDir,
}

impl Agent {
    /// With no relay.
    pub fn idle() -> Self {
        Self {
            relay: None,
            installed: None,
            ports: (0, 0),
            home: scratch(),
            network: None,
        }
    }

    pub fn serving() -> Self {
        let mut agent = Self::idle();
        // Ports that nothing takes while the relay restarts.
        agent.ports = (free_port(), free_port());
        agent.start_relay();
        agent
    }

    /// On the same ports as before, if it has run before.
    pub fn start_relay(&mut self) {
        let mut serve = self.cli(&["serve"]);
        serve
            .env("ADOM_WS_PORT", self.ports.0.to_string())
            .env("ADOM_HTTP_PORT", self.ports.1.to_string());
        let mut relay = Process::spawn(serve.stdout(Stdio::piped()).stderr(Stdio::null()));
        let line = BufReader::new(relay.0.stdout.take().unwrap())
            .lines()
            .next()
            .unwrap()
            .unwrap();
        let ready: Value = serde_json::from_str(&line).unwrap();
        let port = |name: &str| ready[name].as_u64().unwrap_or_else(|| panic!("{ready}")) as u16;
        (self.ports, self.relay) = ((port("wsPort"), port("httpPort")), Some(relay));
    }

    pub fn kill_relay(&mut self) {
        self.relay.take().unwrap().kill();
    }

    pub fn relay_pid(&self) -> u32 {
        self.relay.as_ref().unwrap().id()
    }

    pub fn link_port(&self) -> u16 {
        self.ports.0
    }

    pub fn api_port(&self) -> u16 {
        self.ports.1
    }

    pub fn api_token(&self) -> String {
        read(self.path(".adom/relay/api-token"))
    }

    pub fn path(&self, relative: &str) -> PathBuf {
        self.home.path().join(relative)
    }

    /// From now on it has a loopback of its own, and no other network.
    pub fn move_to_own_network(&mut self) {
        let holder = Process::spawn(Command::new("unshare").args([
            "-rn",
            "sh",
            "-c",
            "PATH=$PATH:/usr/sbin; ip link set lo up && exec sleep infinity",
        ]));
        wait_until("the namespace", || read(format!("/proc/{}/comm", holder.id())) == "sleep\n");
        self.network = Some(holder);
    }

    /// Any program, on the agent's machine.
    pub fn program(&self, program: &Path) -> Command {
        isolated_in(self.network(), program, self.home.path())
    }

    /// The process that holds its own network open.
    pub fn network(&self) -> Option<u32> {
        self.network.as_ref().map(Process::id)
    }

    pub fn cli(&self, args: &[&str]) -> Command {
        let cli = self
            .installed
            .as_ref()
            .map_or_else(|| executable("adom-desktop"), |bin| bin.join("adom-desktop"));
        as_cli(self.program(&cli), self.home.path(), args)
    }

    #[track_caller]
    pub fn run(&self, args: &[&str]) -> Reply {
        Pending::start(&mut self.cli(args)).finish()
    }

    #[track_caller]
    pub fn call(&self, verb: &str, args: Value) -> Reply {
        self.begin(verb, args).finish()
    }

    pub fn begin(&self, verb: &str, args: Value) -> Pending {
        Pending::start(&mut self.cli(&[verb, &args.to_string()]))
    }

    /// The output of a command that must succeed.
    #[track_caller]
    pub fn shell(&self, command: &str) -> String {
        self.call("shell_execute", json!({ "command": command }))
            .ok()
            .text("stdout")
    }

    pub fn code_for(&self, url: &str) -> String {
        self.call("setup_desktop", json!({ "url": url, "name": format!("box{}", self.api_port()) }))
            .ok()
            .text("pairing_code")
    }

    pub fn code(&self) -> String {
        self.code_for(&format!("ws://127.0.0.1:{}", self.link_port()))
    }

    pub fn connected(&self) -> Vec<String> {
        let listed = self.run(&["targets"]);
        listed["targets"]
            .as_array()
            .into_iter()
            .flatten()
            .map(|target| target["name"].as_str().unwrap().to_owned())
            .collect()
    }

    #[track_caller]
    pub fn wait_for(&self, desktop: &str) {
        wait_until("the desktop to connect", || {
            self.connected().iter().any(|name| name == desktop)
        });
    }
}

fn as_cli(mut command: Command, home: &Path, args: &[&str]) -> Command {
    command
        .args(args)
        .env("TMPDIR", home.join("tmp"))
        .stdin(Stdio::null());
    command
        .env("ADOM_WS_HOST", "127.0.0.1")
        .env("ADOM_WS_PORT", "0")
        .env("ADOM_HTTP_PORT", "0");
    command
}

/// For a thread that cannot borrow the agent.
pub(crate) fn cli_in(home: &Path, args: &[&str]) -> Command {
    as_cli(isolated(&executable("adom-desktop"), home), home, args)
}

impl Drop for Agent {
    fn drop(&mut self) {
        let _ = self.cli(&["set_project_watch", r#"{"enabled":false}"#]).output();
        let _ = self.cli(&["serve", "--stop"]).output();
    }
}

impl Pending {
    pub fn start(command: &mut Command) -> Self {
        let output = scratch();
        let file = |name| std::fs::File::create(output.path().join(name)).unwrap();
        Self {
            process: Process::spawn(command.stdout(file("out")).stderr(file("err"))),
            output,
        }
    }

    pub fn stderr(&self) -> String {
        read(self.output.path().join("err"))
    }

    /// Waits until the CLI says that the owner has been asked.
    #[track_caller]
    pub fn asked(self) -> Self {
        wait_until("the call to wait on a prompt", || {
            self.stderr().contains("Waiting for the owner")
        });
        self
    }

    /// Also checks what holds for every reply: one JSON document, whose `success` is the exit status.
    #[track_caller]
    pub fn finish(mut self) -> Reply {
        let mut peak = 0;
        let status = wait_for("the CLI to end", || {
            peak = peak_memory_mb(self.process.id()).unwrap_or(peak);
            self.process.0.try_wait().unwrap()
        });
        let (stdout, stderr) = (read(self.output.path().join("out")), self.stderr());
        let json: Value = serde_json::from_str(&stdout)
            .unwrap_or_else(|_| panic!("not JSON: {stdout}\n{stderr}"));
        assert_eq!(
            (&json["success"], &json["ok"]),
            (&status.success().into(), &status.success().into()),
            "{json}"
        );
        assert!(
            json["durationMs"].is_u64()
                && json["timeoutSeconds"].is_u64()
                && json["status"].is_string(),
            "{json}"
        );
        Reply { json, stderr, peak_memory_mb: peak }
    }
}

impl Reply {
    #[track_caller]
    pub fn ok(self) -> Self {
        assert_eq!(self["success"], true, "{}", self.json);
        self
    }

    #[track_caller]
    pub fn fails(self, code: &str) -> Self {
        assert_eq!(self["errorCode"], code, "{}", self.json);
        self
    }

    #[track_caller]
    pub fn text(&self, field: &str) -> String {
        self[field]
            .as_str()
            .unwrap_or_else(|| panic!("no {field} in {}", self.json))
            .to_owned()
    }

    /// One field of each object in a list.
    #[track_caller]
    pub fn column(&self, list: &str, field: &str) -> Vec<String> {
        let rows = self[list]
            .as_array()
            .unwrap_or_else(|| panic!("no {list} in {}", self.json));
        rows.iter()
            .map(|row| {
                row[field]
                    .as_str()
                    .map_or_else(|| row[field].to_string(), str::to_owned)
            })
            .collect()
    }

    #[track_caller]
    pub fn says(self, words: &str) -> Self {
        let said = format!(
            "{} {}",
            self["error"].as_str().unwrap_or_default(),
            self["_hint"].as_str().unwrap_or_default()
        );
        assert!(said.contains(words), "{words:?} is not in {}", self.json);
        self
    }
}

impl Deref for Reply {
    type Target = Value;

    fn deref(&self) -> &Value {
        &self.json
    }
}
