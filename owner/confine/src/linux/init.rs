//! The first program inside the sandbox. It restricts itself, and then becomes the command.

use std::ffi::OsStr;
use std::io::{self, IsTerminal};
use std::net::{Ipv4Addr, TcpListener};
use std::os::unix::net::UnixStream;
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Command, ExitCode};

use adom_os::seccomp;
use landlock::{
    ABI, AccessFs, CompatLevel, Compatible, PathBeneath, PathFd, Ruleset, RulesetAttr,
    RulesetCreatedAttr,
};

use super::bubblewrap::CACHES_INSIDE;
use super::filter;
use super::handover::{Handles, INIT_ARGUMENT, Orders, PROXY_PORT, RUNNING_INSIDE, SOCKET_NAME};

/// The exit code with which a shell says that it could not run a program.
const CANNOT_RUN: u8 = 127;
/// Linux 6.2 has this version of Landlock, which is the first that restricts truncating a file.
const REQUIRED_LANDLOCK: ABI = ABI::V3;

/// Acts as `init` if `first_argument` asks for that. It then returns only after a failure.
pub fn run_if_init(first_argument: &OsStr) -> Option<ExitCode> {
    if first_argument != INIT_ARGUMENT {
        return None;
    }
    let message = match restrict_and_take_orders() {
        Ok(mut command) => {
            let cause = command.exec();
            format!("{}: {cause}", command.get_program().display())
        }
        Err(cause) => format!("cannot confine the command: {cause}"),
    };
    adom_os::print_error(&message);
    Some(ExitCode::from(CANNOT_RUN))
}

fn restrict_and_take_orders() -> io::Result<Command> {
    let temp_folder = std::env::args_os().nth(2).ok_or(io::ErrorKind::InvalidInput)?;
    let proxy = TcpListener::bind((Ipv4Addr::LOCALHOST, PROXY_PORT))?;
    // Once the filter is in place, a `connect` would wait for the supervisor that it is to reach.
    let supervisor = UnixStream::connect(Path::new(RUNNING_INSIDE).join(SOCKET_NAME))?;

    forbid_writes_outside(&[temp_folder.as_ref(), CACHES_INSIDE.as_ref(), "/dev".as_ref()])
        .map_err(io::Error::other)?;
    let system_calls = seccomp::install_filter(&mut filter::instructions())?;
    Handles { system_calls, proxy }.send(&supervisor)?;

    let orders: Orders = serde_json::from_reader(io::BufReader::new(supervisor))?;
    seccomp::heed_interrupts();
    Ok(orders.into_command())
}

/// Has Landlock refuse every change to a file that is not in one of `folders`.
fn forbid_writes_outside(
    folders: &[&Path],
) -> Result<(), Box<dyn std::error::Error + Send + Sync>> {
    let all_writes = AccessFs::from_write(REQUIRED_LANDLOCK);
    let mut ruleset = Ruleset::default()
        .set_compatibility(CompatLevel::HardRequirement)
        .handle_access(all_writes)?
        .create()?;

    for folder in folders {
        ruleset = ruleset.add_rule(PathBeneath::new(PathFd::new(folder)?, all_writes))?;
    }
    // A job's terminal is not in the sandbox's `/dev`, and a script may open it as `/dev/stdout`.
    if io::stdout().is_terminal() {
        ruleset = ruleset
            .add_rule(PathBeneath::new(io::stdout(), AccessFs::WriteFile | AccessFs::Truncate))?;
    }
    ruleset.restrict_self()?;
    Ok(())
}
