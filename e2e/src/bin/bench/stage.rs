//! What the benchmarks run on, and how they are timed.

use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use adom_e2e::{Agent, Desktop, Process, Sshd, wait_until};
use serde_json::json;

pub const WIDGET_FACTORY: &str = "gtk3-widget-factory";

/// A desktop joined to a relay, and an ssh server with a master connection already open.
pub struct Stage {
    pub desktop: Desktop,
    pub agent: Agent,
    master: Option<Process>,
    sshd: Sshd,
}

impl Stage {
    /// `path` gives the port by which the relay's, or the ssh server's, is reached.
    pub fn through(path: fn(u16) -> u16) -> Self {
        let (agent, sshd, mut desktop) =
            (Agent::serving(), Sshd::start(&[]), Desktop::new("bench"));
        desktop.owner(&[
            "connect",
            &agent.code_for(&format!("ws://127.0.0.1:{}", path(agent.link_port()))),
        ]);
        desktop.start(&["--virtual-display", "1920x1080"]);
        desktop.owner(&["grant", "execute,private", "--for", "24h"]);
        agent.wait_for("bench");
        let mut this = Self { desktop, agent, master: None, sshd };
        let port = path(this.sshd.port).to_string();
        this.master =
            Some(Process::spawn(this.over_ssh("ssh").args(["-M", "-N", "-p", &port, Sshd::HOST])));
        wait_until("the ssh master", || {
            this.sshd.client_config().with_extension("control").exists()
        });
        this
    }

    /// `ssh` or `scp`, through the master connection.
    pub fn over_ssh(&self, program: &str) -> Command {
        let (mut command, config) = (Command::new(program), self.sshd.client_config());
        let control = format!("-oControlPath={}", config.with_extension("control").display());
        command.arg("-F").arg(config).arg(control).stdin(Stdio::null());
        command
    }

    /// A program on the desktop's screen.
    pub fn on_screen(&self, program: &str, args: &[&str]) -> Command {
        let mut command = self.desktop.program(program.into(), args);
        let variables = self
            .agent
            .shell("env | grep -E '^(DISPLAY|XAUTHORITY|DBUS_SESSION_BUS_ADDRESS)='");
        command.envs(variables.lines().filter_map(|line| line.split_once('=')));
        command
    }

    pub fn open_widget_factory(&self) -> Process {
        let process = Process::spawn(self.on_screen(WIDGET_FACTORY, &[]).stderr(Stdio::null()));
        self.agent
            .call("desktop_wait_for", json!({ "window": WIDGET_FACTORY, "name": "Page 1" }))
            .ok();
        process
    }
}

pub fn timed(command: &mut Command) -> Duration {
    let started = Instant::now();
    let output = command.output().unwrap();
    let took = started.elapsed();
    assert!(output.status.success(), "{command:?}: {output:?}");
    took
}

/// Alternates the two, so that the machine's moods fall on both. The first round only warms up.
pub fn medians(
    rounds: usize,
    mut ours: impl FnMut() -> Duration,
    mut theirs: impl FnMut() -> Duration,
) -> (Duration, Duration) {
    let (mut our_times, mut their_times): (Vec<_>, Vec<_>) = (0..=rounds)
        .map(|_| (ours(), theirs()))
        .collect::<Vec<_>>()
        .into_iter()
        .skip(1)
        .unzip();
    (*our_times.select_nth_unstable(rounds / 2).1, *their_times.select_nth_unstable(rounds / 2).1)
}

pub fn verdict(is_met: bool) -> &'static str {
    if is_met { "met" } else { "missed" }
}
