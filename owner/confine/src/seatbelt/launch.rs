//! The way from the daemon to a command, through `sandbox-exec`.
//!
//! A shell notes its own process id and becomes `sandbox-exec`, which confines itself and becomes
//! this executable. That reads the [`Orders`] and becomes the command. So the command's variables
//! are on no command line, and act on no program that is not yet confined.

use std::ffi::OsStr;
use std::fs::File;
use std::io;
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Command, ExitCode};

use adom_os::processes::JOB_VARIABLE;
use adom_protocol::Result;

use super::profile::Source;
use crate::orders::Orders;

pub const SANDBOX_EXEC: &str = "/usr/bin/sandbox-exec";
/// The first argument with which this executable starts a command.
const START_ARGUMENT: &str = "confinement-start";
const NOTE_ID_AND_GO_ON: &str = r#"echo $$ > "$0" && exec "$@""#;
const PROCESS_ID_FILE: &str = "process-id";
/// The exit code with which a shell says that it could not run a program.
const CANNOT_RUN: u8 = 127;

/// What is needed to start one command.
pub struct Launch<'a> {
    pub source: &'a Source,
    pub orders: &'a Orders,
    /// The mark by which the command's processes are found.
    pub mark: Option<&'a OsStr>,
    /// A folder that the command can read, and cannot write.
    pub running: &'a Path,
}

impl Launch<'_> {
    /// Writes the profile and the orders to files, and makes the command that uses them.
    pub fn command(&self) -> Result<Command> {
        let profile_file = self.running.join("profile.sb");
        std::fs::write(&profile_file, &self.source.text)?;
        let orders_file = self.running.join("orders.json");
        let orders = serde_json::to_vec(self.orders).map_err(io::Error::other)?;
        std::fs::write(&orders_file, orders)?;

        let mut command = Command::new("/bin/sh");
        command
            .args(["-c", NOTE_ID_AND_GO_ON])
            .arg(self.running.join(PROCESS_ID_FILE));
        command.args([SANDBOX_EXEC, "-f"]).arg(profile_file);
        command.args(self.source.definitions());
        command
            .arg(adom_os::current_executable()?)
            .arg(START_ARGUMENT)
            .arg(orders_file);

        // Each is removed by name, because a terminal's library cannot see a cleared environment.
        for (name, _value) in std::env::vars_os() {
            command.env_remove(name);
        }
        if let Some(mark) = self.mark {
            command.env(JOB_VARIABLE, mark);
        }
        command.current_dir("/");
        Ok(command)
    }
}

/// Returns the id of a command's first process, or `None` if it never started.
pub fn first_process(running: &Path) -> Option<u32> {
    let text = std::fs::read_to_string(running.join(PROCESS_ID_FILE)).ok()?;
    // Without its line feed, the number may be only half written.
    text.strip_suffix('\n')?.parse().ok()
}

/// Becomes the command if `first_argument` asks for that. It then returns only after a failure.
pub fn run_if_init(first_argument: &OsStr) -> Option<ExitCode> {
    if first_argument != START_ARGUMENT {
        return None;
    }
    let message = match read_orders() {
        Ok(mut command) => {
            let cause = command.exec();
            format!("{}: {cause}", command.get_program().display())
        }
        Err(cause) => format!("cannot start the confined command: {cause}"),
    };
    adom_os::print_error(&message);
    Some(ExitCode::from(CANNOT_RUN))
}

fn read_orders() -> io::Result<Command> {
    let path = std::env::args_os().nth(2).ok_or(io::ErrorKind::InvalidInput)?;
    let orders: Orders = serde_json::from_reader(io::BufReader::new(File::open(path)?))?;
    Ok(orders.into_command())
}
