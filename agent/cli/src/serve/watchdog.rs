//! The detached process that keeps a relay running, and keeps its log.

use std::fs::File;
use std::io::{BufRead, BufReader, Write};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use adom_link::Backoff;
use adom_os::Home;
use adom_protocol::{Error, Reply, Result};
use adom_relay::Store;

use super::runs::{Role, Run};
use super::{Options, START_FAILED, Serving};

const FIRST_WAIT: Duration = Duration::from_secs(2);
const LONGEST_WAIT: Duration = Duration::from_secs(300);
/// A relay that ran this long was sound, and the waits start over.
const SOUND_AFTER: Duration = Duration::from_secs(60);
const MAX_LOG_BYTES: u64 = 4 << 20;

fn serve_as(program: &Path, role: &str, home: &Home, options: &Options) -> Command {
    let mut command = Command::new(program);
    command
        .args(["serve", "--role", role])
        .args(options.force_bind.then_some("--force-bind"));
    command.args(options.owner.iter().map(|owner| format!("--owner={owner}")));
    command
        .env("ADOM_HOME", home.root())
        .current_dir(home.root())
        .stdin(Stdio::null())
        .stdout(Stdio::piped());
    command
}

/// The line that a child prints once it is serving, or has failed to.
fn first_reply(child: &mut Child) -> Result<Reply> {
    let line = child
        .stdout
        .take()
        .and_then(|out| BufReader::new(out).lines().next())
        .transpose()?;
    serde_json::from_str(&line.unwrap_or_default())
        .map_err(|_| Error::new(START_FAILED, "The relay ended before it was ready."))
}

/// Starts a watchdog, and returns once its relay is listening.
pub fn start(home: &Home, options: &Options) -> Result<Reply> {
    let mut command = serve_as(&std::env::current_exe()?, "watchdog", home, options);
    adom_os::detach(command.stderr(Stdio::null()));
    first_reply(&mut command.spawn()?)
}

/// Returns only if the first relay does not start, or another has taken over.
pub fn run(home: &Home, options: &Options) -> Result<Reply> {
    // Looked up once, since an update replaces the file.
    let program = std::env::current_exe()?;
    let mut child = serve_as(&program, "relay", home, options)
        .stderr(Stdio::piped())
        .spawn()?;
    let serving: Serving = first_reply(&mut child)?.into_result()?;
    let Some(ports) = serving.ports.filter(|_| !serving.already_running) else {
        return Ok(Reply::of(serving));
    };
    let _run = Run::register(home, Role::Watchdog, ports)?;
    crate::print(&Reply::of(Serving { watchdog_pid: Some(std::process::id()), ..serving }));

    let (log, mut backoff) =
        (Log(Store::folder_in(home).join("relay.log")), Backoff::new(FIRST_WAIT, LONGEST_WAIT));
    loop {
        let since = Instant::now();
        let why = watch(child, &log);
        if since.elapsed() > SOUND_AFTER {
            backoff.reset();
        }
        let mut failure = why.clone();
        child = loop {
            let wait = backoff.wait();
            log.add(&format!(
                "{:.0} the relay ended ({failure}); restarting in {wait:.1?}",
                jiff::Timestamp::now()
            ));
            std::thread::sleep(wait);
            let mut command = serve_as(&program, "relay", home, options);
            command
                .env("ADOM_WS_PORT", ports.ws_port.to_string())
                .env("ADOM_HTTP_PORT", ports.http_port.to_string());
            match restart(
                command.arg(format!("--notice=the relay was restarted after it ended ({why})")),
            ) {
                Ok((_, serving)) if serving.already_running => return Ok(Reply::of(serving)),
                Ok((child, _)) => break child,
                Err(error) => failure = error.message,
            }
        };
    }
}

fn restart(command: &mut Command) -> Result<(Child, Serving)> {
    let mut child = command.stderr(Stdio::piped()).spawn()?;
    let serving = first_reply(&mut child)
        .and_then(Reply::into_result)
        .inspect_err(|_| drop(child.wait()))?;
    Ok((child, serving))
}

/// Logs what the relay says until it ends, and gives the reason that it did.
fn watch(mut child: Child, log: &Log) -> String {
    let lines = child
        .stderr
        .take()
        .into_iter()
        .flat_map(|err| BufReader::new(err).lines().map_while(Result::ok));
    let last_words = lines.inspect(|line| log.add(line)).last();
    match (child.wait(), last_words) {
        (Ok(status), Some(words)) if status.code().is_some_and(|code| code != 0) => {
            format!("{status}: {words}")
        }
        (Ok(status), _) => status.to_string(),
        (Err(cause), _) => cause.to_string(),
    }
}

/// Two files at most: this one and the one before it.
struct Log(PathBuf);

impl Log {
    fn add(&self, line: &str) {
        if self.0.metadata().is_ok_and(|log| log.len() > MAX_LOG_BYTES) {
            let _ = std::fs::rename(&self.0, self.0.with_extension("log.old"));
        }
        let _ = File::options()
            .create(true)
            .append(true)
            .open(&self.0)
            .and_then(|mut log| writeln!(log, "{line}"));
    }
}
