//! The agent's machine, which has the CLI and the relay.

use std::io::{BufRead, BufReader};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use adom_log::LogError;
use serde_json::{Value, json};
use tempfile::TempDir;

use crate::call::{PendingCall, Reply};
use crate::files::{read, scratch};
use crate::isolation::{isolated_command, isolated_command_in};
use crate::loopback::free_port;
use crate::process::Process;
use crate::programs::executable;
use crate::wait::wait_until;

const CLI: &str = "adom-desktop";

/// An agent's machine, with a home folder of its own.
pub struct Agent {
    /// The relay's process, while it runs.
    pub relay: Option<Process>,
    /// The folder to run the CLI from, in place of the build's.
    pub installed: Option<PathBuf>,
    link_port: u16,
    api_port: u16,
    home: TempDir,
    /// The process that keeps the agent's own network namespace alive, if it has one.
    namespace_holder: Option<Process>,
}

impl Agent {
    /// Makes an agent's machine on which no relay runs.
    pub fn without_relay() -> Self {
        Self {
            relay: None,
            installed: None,
            link_port: 0,
            api_port: 0,
            home: scratch(),
            namespace_holder: None,
        }
    }

    /// Makes an agent's machine, and starts its relay.
    pub fn with_relay() -> Self {
        let mut agent = Self::without_relay();
        // The ports are chosen here rather than left to the system. The system could give a port of
        // its own choosing to another test while the relay restarts.
        agent.link_port = free_port();
        agent.api_port = free_port();
        agent.start_relay();
        agent
    }

    /// Starts the relay, and waits until it listens. A relay that restarts keeps its ports.
    pub fn start_relay(&mut self) {
        let mut serve = self.cli(&["serve"]);
        serve
            .env("ADOM_WS_PORT", self.link_port.to_string())
            .env("ADOM_HTTP_PORT", self.api_port.to_string())
            .stdout(Stdio::piped())
            .stderr(Stdio::null());
        let mut relay = Process::spawn(&mut serve);

        // An agent made by `without_relay` asks for port 0, so the system picks its ports. They are
        // kept for any restart.
        let announcement = first_json_line(&mut relay);
        self.link_port = port_in(&announcement, "wsPort");
        self.api_port = port_in(&announcement, "httpPort");
        self.relay = Some(relay);
    }

    /// Kills the relay, as a crash would.
    pub fn kill_relay(&mut self) {
        self.relay.take().unwrap().kill();
    }

    /// Returns the process ID of the relay, which must be running.
    pub fn relay_pid(&self) -> u32 {
        self.relay.as_ref().unwrap().id()
    }

    /// Returns the port on which the relay accepts desktops.
    pub fn link_port(&self) -> u16 {
        self.link_port
    }

    /// Returns the port of the relay's HTTP API.
    pub fn api_port(&self) -> u16 {
        self.api_port
    }

    /// Returns the bearer token of the relay's HTTP API.
    pub fn api_token(&self) -> String {
        read(self.path(".adom/relay/api-token"))
    }

    /// Returns a path in the agent's home folder.
    pub fn path(&self, relative: &str) -> PathBuf {
        self.home.path().join(relative)
    }

    /// Gives the programs that start after this a loopback of their own, and no other network.
    pub fn move_to_own_network(&mut self) {
        let script = "PATH=$PATH:/usr/sbin; ip link set lo up && exec sleep infinity";
        // `-r` runs the script as root in a new user namespace, and `-n` gives it a new network.
        let holder = Process::spawn(Command::new("unshare").args(["-rn", "sh", "-c", script]));

        // The script turns into `sleep` only once its loopback is up.
        let program_name_file = format!("/proc/{}/comm", holder.id());
        wait_until("the namespace", || read(&program_name_file) == "sleep\n");
        self.namespace_holder = Some(holder);
    }

    /// Returns the ID of a process in the agent's own network namespace, if it has one.
    pub fn network(&self) -> Option<u32> {
        self.namespace_holder.as_ref().map(Process::id)
    }

    /// Makes a command that runs any program on the agent's machine.
    pub fn program(&self, program: &Path) -> Command {
        isolated_command_in(self.network(), program, self.home.path())
    }

    /// Makes a command that runs the CLI.
    pub fn cli(&self, args: &[&str]) -> Command {
        let program = match &self.installed {
            Some(folder) => folder.join(CLI),
            None => executable(CLI),
        };
        let mut command = self.program(&program);
        configure_cli(&mut command, self.home.path(), args);
        command
    }

    /// Runs the CLI with these command-line arguments, and waits for its reply.
    #[track_caller]
    pub fn run(&self, args: &[&str]) -> Reply {
        PendingCall::start(&mut self.cli(args)).finish()
    }

    /// Calls a verb, and waits for its reply.
    #[track_caller]
    pub fn call(&self, verb: &str, args: Value) -> Reply {
        self.begin(verb, args).finish()
    }

    /// Starts to call a verb, and returns at once.
    pub fn begin(&self, verb: &str, args: Value) -> PendingCall {
        PendingCall::start(&mut self.cli(&[verb, &args.to_string()]))
    }

    /// Runs a shell command on the desktop, asserts that it succeeds, and returns its output.
    #[track_caller]
    pub fn shell(&self, command: &str) -> String {
        let reply = self.call("shell_execute", json!({ "command": command })).ok();
        reply.text("stdout")
    }

    /// Returns a pairing code that connects a desktop straight to the relay.
    pub fn code(&self) -> String {
        self.code_for_port(self.link_port)
    }

    /// Returns a pairing code that connects any number of desktops straight to the relay.
    pub fn reusable_code(&self) -> String {
        let args = json!({ "url": format!("ws://127.0.0.1:{}", self.link_port), "reusable": true });
        self.call("setup_desktop", args).ok().text("pairing_code")
    }

    /// Returns a pairing code for a desktop that reaches the relay through this loopback port.
    pub fn code_for_port(&self, port: u16) -> String {
        self.code_for(&format!("ws://127.0.0.1:{port}"))
    }

    /// Returns a pairing code for a desktop that reaches the relay at `url`.
    pub fn code_for(&self, url: &str) -> String {
        // The port makes the name differ from that of any other relay that is running.
        let relay_name = format!("box{}", self.api_port);
        let args = json!({ "url": url, "name": relay_name });
        self.call("setup_desktop", args).ok().text("pairing_code")
    }

    /// Returns the names of the connected desktops. There are none while the relay is down.
    pub fn connected(&self) -> Vec<String> {
        let reply = self.run(&["targets"]);
        let Some(targets) = reply["targets"].as_array() else {
            return Vec::new();
        };
        targets
            .iter()
            .map(|target| target["name"].as_str().unwrap().to_owned())
            .collect()
    }

    /// Waits until the desktop of this name is connected.
    #[track_caller]
    pub fn wait_for(&self, desktop: &str) {
        wait_until("the desktop to connect", || {
            self.connected().iter().any(|name| name == desktop)
        });
    }
}

impl Drop for Agent {
    /// Stops the background processes that the CLI may have started by itself.
    fn drop(&mut self) {
        let mut stop_watch = self.cli(&["set_project_watch", r#"{"enabled":false}"#]);
        stop_watch.output().or_warn("cannot stop the project watch");

        let mut stop_relay = self.cli(&["serve", "--stop"]);
        stop_relay.output().or_warn("cannot stop the relay");
    }
}

/// Makes a command that runs the CLI in an agent's home, for a thread that cannot borrow the agent.
pub(crate) fn cli_in_home(home: &Path, args: &[&str]) -> Command {
    let mut command = isolated_command(&executable(CLI), home);
    configure_cli(&mut command, home, args);
    command
}

/// Adds the arguments, and keeps the CLI's temporary files in `home`.
///
/// If the CLI starts a relay by itself, port 0 makes that relay listen on free ports.
fn configure_cli(command: &mut Command, home: &Path, args: &[&str]) {
    command
        .args(args)
        .env("TMPDIR", home.join("tmp"))
        .env("ADOM_WS_HOST", "127.0.0.1")
        .env("ADOM_WS_PORT", "0")
        .env("ADOM_HTTP_PORT", "0")
        .stdin(Stdio::null());
}

/// Waits for the first line of a process's piped output, and parses it.
fn first_json_line(process: &mut Process) -> Value {
    let stdout = process.child.stdout.take().unwrap();
    let mut line = String::new();
    BufReader::new(stdout).read_line(&mut line).unwrap();
    serde_json::from_str(&line).unwrap()
}

fn port_in(announcement: &Value, field: &str) -> u16 {
    let Some(port) = announcement[field].as_u64() else {
        panic!("no {field} in {announcement}");
    };
    port as u16
}
