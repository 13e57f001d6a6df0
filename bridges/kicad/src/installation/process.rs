//! Running one of KiCad's programs that has no window, and judging how it ended.

use std::ffi::OsString;
use std::process::{Command, ExitStatus, Stdio};

use adom_bridge_sdk::text::clipped;
use adom_bridge_sdk::{Code, Cx, Error, Result};
use tokio::sync::Semaphore;

use super::kicad::{COMMON_SETTINGS, Kicad};

/// The exit code by which `kicad-cli` says that it could not load its input.
const EXIT_COULD_NOT_LOAD: i32 = 3;
/// The most characters of a program's output that an error quotes.
pub const MAX_QUOTED_OUTPUT: usize = 600;

/// Limits how many programs run at once, since each may take every core and gigabytes of memory.
static RUNNING: Semaphore = Semaphore::const_new(3);

/// What a program printed, and how it ended.
pub struct ProcessOutput {
    /// What an error calls the program.
    name: String,
    status: ExitStatus,
    pub stdout: String,
    pub stderr: String,
}

impl ProcessOutput {
    /// Returns the standard output, or an error that quotes the program if it failed.
    pub fn require_success(self) -> Result<String> {
        if self.status.success() {
            return Ok(self.stdout);
        }

        let output = if self.stderr.trim().is_empty() {
            &self.stdout
        } else {
            &self.stderr
        };
        // After an error in its arguments, `kicad-cli` prints its whole help, which is left out.
        let without_usage = output.split("Usage:").next().unwrap_or_default().trim();
        let quoted = clipped(without_usage, MAX_QUOTED_OUTPUT);
        let code = match self.status.code() {
            Some(EXIT_COULD_NOT_LOAD) => Code::INVALID_FILE,
            _ => Code::KICAD_CLI_FAILED,
        };
        Err(Error::new(code, format!("{} failed ({}): {quoted}", self.name, self.status)))
    }
}

/// Runs `kicad-cli` with a `command` such as `pcb drc`, followed by `args`.
pub async fn run_cli(
    cx: &Cx,
    kicad: &Kicad,
    command: &[&str],
    args: impl IntoIterator<Item = OsString>,
) -> Result<ProcessOutput> {
    let mut command_line = kicad.command_line("kicad-cli");
    command_line.extend(command.iter().map(OsString::from));
    command_line.extend(args);
    let name = format!("kicad-cli {}", command.join(" "));
    run_program(cx, kicad, &name, &command_line).await
}

/// Runs a program in the call's scratch folder until it ends. An error calls it `name`.
///
/// The program is killed if the call is cancelled.
pub async fn run_program(
    cx: &Cx,
    kicad: &Kicad,
    name: &str,
    command_line: &[OsString],
) -> Result<ProcessOutput> {
    let Some((program, args)) = command_line.split_first() else {
        return Err(Error::internal("no program"));
    };
    let mut command = Command::new(program);
    command.args(args).current_dir(cx.scratch()).stdin(Stdio::null());
    // On its first start, KiCad offers to import an older version's settings, but only if it has no
    // settings folder yet. Running any of its programs would create that folder. So until KiCad has
    // settings, the program is pointed at a folder of the bridge's.
    if !kicad.settings_folder.join(COMMON_SETTINGS).is_file() {
        command.env("KICAD_CONFIG_HOME", cx.host.data_folder().join("settings"));
    }
    adom_os::detach(&mut command);

    let _permit = RUNNING.acquire().await;
    let output = tokio::process::Command::from(command)
        .kill_on_drop(true)
        .output()
        .await;
    let output = output.map_err(|error| Error::io(program.display(), error))?;
    Ok(ProcessOutput {
        name: name.into(),
        status: output.status,
        stdout: String::from_utf8_lossy(&output.stdout).into(),
        stderr: String::from_utf8_lossy(&output.stderr).into(),
    })
}
