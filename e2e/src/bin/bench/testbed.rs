//! What the benchmarks run on: the product, and ssh beside it.
//!
//! Every ssh command reuses one open *master* connection, so its time includes no login.

use std::path::PathBuf;
use std::process::{Command, Stdio};

use adom_e2e::{Agent, Desktop, Process, Sshd, peak_memory_mb, wait_until};
use serde_json::{Value, json};

/// GTK's demonstration of all its controls. This is both its program's name and its window's.
pub const WIDGET_FACTORY: &str = "gtk3-widget-factory";

const DESKTOP_NAME: &str = "bench";

/// A desktop that is connected to a relay, and an ssh server with a master connection open.
pub struct Testbed {
    pub desktop: Desktop,
    pub agent: Agent,
    ssh_master: Option<Process>,
    sshd: Sshd,
}

impl Testbed {
    /// Starts a testbed whose connections go straight over loopback.
    pub fn on_loopback() -> Self {
        Self::through(|server_port| server_port)
    }

    /// Starts a testbed. `route` takes a server's port, and returns the port to reach it through.
    pub fn through(route: fn(u16) -> u16) -> Self {
        let agent = Agent::with_relay();
        let sshd = Sshd::start(&[]);

        let mut desktop = Desktop::new(DESKTOP_NAME);
        let relay_port = route(agent.link_port());
        desktop.owner(&["connect", &agent.code_for_port(relay_port)]);
        desktop.start(&["--virtual-display", "1920x1080"]);
        agent.wait_for(DESKTOP_NAME);

        let ssh_port = route(sshd.port);
        let mut testbed = Self { desktop, agent, ssh_master: None, sshd };
        testbed.open_ssh_master(ssh_port);
        testbed.grant_usual();
        testbed
    }

    /// Grants what most benchmarks need.
    pub fn grant_usual(&self) {
        self.desktop.owner(&["grant", "execute,private", "--for", "24h"]);
    }

    /// Makes a command that calls a verb through the CLI.
    pub fn verb_command(&self, verb: &str, args: &Value) -> Command {
        self.agent.cli(&[verb, &args.to_string()])
    }

    /// Makes a command that runs `ssh` or `scp` over the master connection.
    pub fn ssh_client(&self, program: &str) -> Command {
        let mut command = Command::new(program);
        command
            .arg("-F")
            .arg(self.sshd.client_config())
            .arg(format!("-oControlPath={}", self.ssh_control_path().display()))
            .stdin(Stdio::null());
        command
    }

    /// Makes a command that runs a command line on the ssh server.
    pub fn ssh_command(&self, command_line: &str) -> Command {
        let mut ssh = self.ssh_client("ssh");
        ssh.args([Sshd::HOST, command_line]);
        ssh
    }

    /// Makes a command that runs a program on the desktop's screen.
    pub fn screen_command(&self, program: &str, args: &[&str]) -> Command {
        // The daemon started the display, so only its children know where that is.
        let list_variables = "env | grep -E '^(DISPLAY|XAUTHORITY|DBUS_SESSION_BUS_ADDRESS)='";
        let variables = self.agent.shell(list_variables);

        let mut command = self.desktop.program(program.into(), args);
        command.envs(variables.lines().filter_map(|line| line.split_once('=')));
        command
    }

    /// Opens a window full of controls, and waits until they can be read.
    pub fn open_widget_factory(&self) -> Process {
        let mut command = self.screen_command(WIDGET_FACTORY, &[]);
        let process = Process::spawn(command.stderr(Stdio::null()));

        let known_control = json!({ "window": WIDGET_FACTORY, "name": "Page 1" });
        self.agent.call("desktop_wait_for", known_control).ok();
        process
    }

    /// Prints the most memory that the daemon and the relay have each held.
    pub fn print_peak_memory(&self) {
        let daemon_mb = peak_memory_mb(self.desktop.pid()).unwrap();
        let relay_mb = peak_memory_mb(self.agent.relay_pid()).unwrap();
        println!("\nPeak memory: daemon {daemon_mb} MB, relay {relay_mb} MB.");
    }

    fn open_ssh_master(&mut self, port: u16) {
        let mut ssh = self.ssh_client("ssh");
        // `-M` makes this connection the master, and `-N` runs no command on it.
        ssh.args(["-M", "-N", "-p", &port.to_string(), Sshd::HOST]);
        self.ssh_master = Some(Process::spawn(&mut ssh));
        wait_until("the ssh master", || self.ssh_control_path().exists());
    }

    fn ssh_control_path(&self) -> PathBuf {
        self.sshd.client_config().with_extension("control")
    }
}
