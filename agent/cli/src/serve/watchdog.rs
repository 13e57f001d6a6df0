//! The watchdog: a detached process that starts a relay, and starts it again whenever it ends.

use std::io::{BufRead, BufReader};
use std::path::{Path, PathBuf};
use std::process::{Child, ChildStderr, Command, Stdio};
use std::time::{Duration, Instant};

use adom_link::Backoff;
use adom_log::LogError;
use adom_os::Home;
use adom_protocol::{Code, Error, Reply, Result};

use super::runs::Run;
use super::serving::Serving;
use crate::command_line::{ServeOptions, ServeRole};
use crate::output::print_reply;
use crate::relay_ports::Ports;

const FIRST_RESTART_DELAY: Duration = Duration::from_secs(2);
const MAX_RESTART_DELAY: Duration = Duration::from_secs(300);
/// After a relay has run for this long, the delay before a restart goes back to its shortest.
const HEALTHY_UPTIME: Duration = Duration::from_secs(60);

/// Starts a watchdog, and returns its reply once its relay is listening.
pub fn start(home: &Home, options: &ServeOptions) -> Result<Reply> {
    let program = std::env::current_exe()?;
    let mut command = serve_command(&program, ServeRole::Watchdog, home, options);
    command.stderr(Stdio::null());
    adom_os::detach(&mut command);
    read_reply(&mut command.spawn()?)
}

/// Runs as the watchdog. It returns only if the first relay fails to start, or if another relay is
/// found running.
pub fn run(home: &Home, options: &ServeOptions) -> Result<Reply> {
    // The path is looked up only once. After an update has replaced the file, a new lookup could
    // name the old, deleted one.
    let program = std::env::current_exe()?;
    let mut command = serve_command(&program, ServeRole::Relay, home, options);
    let RelayProcess { child, mut serving } = RelayProcess::start(&mut command)?;
    let ports = match serving.ports {
        Some(ports) if !serving.already_running => ports,
        // Another relay was running already, so there is nothing to watch.
        _ => return Ok(Reply::of(serving)),
    };

    let _run = Run::register(home, ServeRole::Watchdog, ports)?;
    serving.watchdog_pid = Some(std::process::id());
    print_reply(&Reply::of(serving));

    let backoff = Backoff::new(FIRST_RESTART_DELAY, MAX_RESTART_DELAY);
    let mut watchdog = Watchdog { program, home, options, ports, backoff };
    let other_relay = watchdog.keep_running(child);
    tracing::info!("another relay has taken over, so the watchdog ends");
    Ok(Reply::of(other_relay))
}

/// What a watchdog needs in order to start its relay again.
struct Watchdog<'a> {
    program: PathBuf,
    home: &'a Home,
    options: &'a ServeOptions,
    /// The ports of the first relay, which each later one takes too.
    ports: Ports,
    backoff: Backoff,
}

impl Watchdog<'_> {
    /// Restarts the relay each time that it ends, until it finds that another relay is running.
    fn keep_running(&mut self, mut child: Child) -> Serving {
        loop {
            let started = Instant::now();
            let end_reason = wait_for_end(child);
            if started.elapsed() > HEALTHY_UPTIME {
                self.backoff.reset();
            }

            let restarted = self.restart(&end_reason);
            // The new process found another relay running, and so did not start one.
            if restarted.serving.already_running {
                return restarted.serving;
            }
            child = restarted.child;
        }
    }

    /// Tries to start the relay again until it succeeds, waiting longer before each attempt.
    fn restart(&mut self, end_reason: &str) -> RelayProcess {
        let mut last_failure = end_reason.to_owned();
        loop {
            let delay = self.backoff.next_delay();
            tracing::warn!("the relay ended ({last_failure}); restarting in {delay:.1?}");
            std::thread::sleep(delay);

            let mut command =
                serve_command(&self.program, ServeRole::Relay, self.home, self.options);
            command
                .env("ADOM_WS_PORT", self.ports.link.to_string())
                .env("ADOM_HTTP_PORT", self.ports.api.to_string())
                .arg(format!("--notice=the relay was restarted after it ended ({end_reason})"));
            match RelayProcess::start(&mut command) {
                Ok(relay) => return relay,
                Err(error) => last_failure = error.message,
            }
        }
    }
}

/// A relay's process, and the reply that it printed as it started.
struct RelayProcess {
    child: Child,
    serving: Serving,
}

impl RelayProcess {
    fn start(command: &mut Command) -> Result<Self> {
        let mut child = command.stderr(Stdio::piped()).spawn()?;
        match read_reply(&mut child).and_then(Reply::into_result) {
            Ok(serving) => Ok(Self { child, serving }),
            Err(error) => {
                child.wait().or_warn("cannot wait for a relay that failed to start");
                Err(error)
            }
        }
    }
}

/// Makes the command that runs `serve` in the given role, with the same options.
fn serve_command(program: &Path, role: ServeRole, home: &Home, options: &ServeOptions) -> Command {
    let role_name = match role {
        ServeRole::Watchdog => "watchdog",
        ServeRole::Relay => "relay",
    };
    let mut command = Command::new(program);
    command
        .args(["serve", "--role", role_name])
        .env("ADOM_HOME", home.root())
        .current_dir(home.root())
        .stdin(Stdio::null())
        .stdout(Stdio::piped());
    if options.force_bind {
        command.arg("--force-bind");
    }
    if let Some(owner) = &options.owner {
        command.arg(format!("--owner={owner}"));
    }
    command
}

/// Reads the line that a child prints when it has started serving, or has failed to start.
fn read_reply(child: &mut Child) -> Result<Reply> {
    let mut line = String::new();
    if let Some(stdout) = child.stdout.take() {
        BufReader::new(stdout).read_line(&mut line)?;
    }
    serde_json::from_str(&line)
        .map_err(|_| Error::new(Code::RELAY_START_FAILED, "The relay ended before it was ready."))
}

/// Waits for a relay to end, and describes why it did.
fn wait_for_end(mut child: Child) -> String {
    let last_line = match child.stderr.take() {
        Some(stderr) => copy_to_log(stderr),
        None => None,
    };
    let status = match child.wait() {
        Ok(status) => status,
        Err(cause) => return cause.to_string(),
    };

    let exited_with_error = status.code().is_some_and(|code| code != 0);
    match last_line {
        Some(line) if exited_with_error => format!("{status}: {line}"),
        _ => status.to_string(),
    }
}

/// Logs what a relay writes to standard error, such as a panic, and returns the last line of it.
fn copy_to_log(stderr: ChildStderr) -> Option<String> {
    let mut last_line = None;
    for line in BufReader::new(stderr).lines() {
        let Some(line) = line.or_warn("cannot read the relay's standard error") else { break };
        tracing::warn!("the relay said: {line}");
        last_line = Some(line);
    }
    last_line
}
