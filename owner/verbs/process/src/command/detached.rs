//! Starting an application that belongs to the owner from then on.

use std::path::Path;
use std::process::{Command, Stdio};
use std::time::Duration;

use adom_daemon::Cx;
use adom_protocol::{Code, Error, Result};

use super::spawn;

/// The macOS program that starts an application, and ends once that has started or failed to.
pub const MAC_OPENER: &str = "/usr/bin/open";
const MAC_OPENER_TIMEOUT: Duration = Duration::from_secs(20);
/// A program that fails within this time counts as not having started.
const STARTUP_TIME: Duration = Duration::from_millis(250);

/// Starts a program or a macOS application, and returns its process id.
///
/// The id is `None` if the program has already ended successfully. It is also `None` for a macOS
/// application, which is not our child.
pub async fn start_program(
    cx: &Cx,
    program: &Path,
    args: &[String],
    cwd: &Path,
) -> Result<Option<u32>> {
    let is_bundle = cfg!(target_os = "macos") && program.is_dir();
    if is_bundle {
        // The application is started through `open`, because as our child it would share our
        // permissions to see and control the screen.
        start(cx, open_bundle(program, args), cwd).await?;
        return Ok(None);
    }
    let mut command = Command::new(program);
    command.args(args);
    start(cx, command, cwd).await
}

fn open_bundle(bundle: &Path, args: &[String]) -> Command {
    let mut command = Command::new(MAC_OPENER);
    command.arg("-a").arg(bundle);
    if !args.is_empty() {
        // Only a new instance takes arguments.
        command.args(["-n", "--args"]).args(args);
    }
    command
}

/// Starts a command, and returns its process id, or `None` if it has already ended successfully.
pub async fn start(cx: &Cx, mut command: Command, cwd: &Path) -> Result<Option<u32>> {
    spawn::prepare(cx, &mut command, cwd)?;
    // `prepare` has set the variable by which the agent's commands are found and killed. It is
    // removed again, so that the application is not killed along with them.
    command
        .env_remove(adom_os::processes::JOB_VARIABLE)
        .stdin(Stdio::null())
        .stdout(Stdio::null())
        .stderr(Stdio::null());
    let is_opener = command.get_program() == MAC_OPENER;
    let timeout = if is_opener { MAC_OPENER_TIMEOUT } else { STARTUP_TIME };

    let mut command = tokio::process::Command::from(command);
    let mut child = command
        .spawn()
        .map_err(|cause| spawn::spawn_error(command.as_std(), cause))?;
    let pid = child.id();

    // The task outlives this call, so that the child is reaped whenever it ends.
    let reaper = tokio::spawn(async move { child.wait().await });
    let Ok(exit) = tokio::time::timeout(timeout, reaper).await else {
        // It is still running, so it has started.
        return Ok(pid);
    };
    if let Ok(Ok(status)) = exit
        && !status.success()
    {
        let program = command.as_std().get_program().display();
        let message = format!("{program} ended at once ({status}).");
        return Err(Error::new(Code::LAUNCH_FAILED, message)
            .with("exitCode", spawn::exit_code(status))
            .hint(r#"`launch` with "detached":false shows what it says."#));
    }
    Ok(None)
}
