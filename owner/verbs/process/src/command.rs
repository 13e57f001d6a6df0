//! Running a command to its end and reporting its output.

use std::path::PathBuf;
use std::process::{Command, Stdio};
use std::time::Duration;

use adom_daemon::{Cx, Plan, files};
use adom_protocol::{Code, Error, Result};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use tokio::io::{AsyncRead, AsyncReadExt};
use tokio::sync::SetOnce;

use crate::capture::{Capture, Captured};
use crate::running::Running;

const DEFAULT_OUTPUT_BYTES: usize = 64 << 10;
const MAX_OUTPUT_BYTES: usize = 2 << 20;
/// After the command ends, how long its output may stay open before it is taken for a background child's.
const LINGER: Duration = Duration::from_millis(100);
/// No pipe holds more, so anything past this was written after the command ended.
const LARGEST_PIPE: usize = 1 << 20;

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Setting {
    /// Default: the home folder.
    cwd: Option<String>,
    /// Of each stream; the middle of more is cut. Default 65536, at most 2097152.
    max_output_bytes: Option<usize>,
}

pub struct Conditions {
    pub cwd: PathBuf,
    output_limit: usize,
}

impl Setting {
    pub fn plan(self, plan: &mut Plan<'_>) -> Result<Conditions> {
        let output_limit = self
            .max_output_bytes
            .unwrap_or(DEFAULT_OUTPUT_BYTES)
            .clamp(16, MAX_OUTPUT_BYTES);
        Ok(Conditions { cwd: plan_folder(self.cwd.as_deref(), plan)?, output_limit })
    }
}

/// The folder that a command runs in. It is shown to the owner when the caller chose it.
pub fn plan_folder(given: Option<&str>, plan: &mut Plan<'_>) -> Result<PathBuf> {
    let folder = files::expand(given.unwrap_or("~"))?;
    if given.is_some() {
        plan.show_path("# in", &folder);
    }
    Ok(folder)
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Ran {
    success: bool,
    /// 128 plus the signal, if one ended it.
    pub exit_code: i32,
    pub stdout: String,
    stderr: String,
    #[serde(flatten)]
    rest: Rest,
    #[serde(rename = "_hint", skip_serializing_if = "Option::is_none")]
    hint: Option<&'static str>,
}

/// Where to find what the text leaves out.
#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Rest {
    /// The middle of an output was cut.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    truncated: bool,
    /// An output was not Unicode.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    lossy: bool,
    /// The exact bytes, on the desktop, when cut or lossy.
    #[serde(skip_serializing_if = "Option::is_none")]
    stdout_file: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    stderr_file: Option<String>,
}

/// Adds the fields that every failure to run a command has. `stage` is its `failedAt`.
pub fn failed_at(stage: &str, error: Error) -> Error {
    error
        .with("failedAt", stage)
        .with("exitCode", -1)
        .with("stdout", "")
        .with("stderr", "")
}

/// Gives a command its folder, display and mark, and a session of its own.
pub fn prepare(cx: &Cx, command: &mut Command, cwd: &std::path::Path) -> Result<()> {
    if !cwd.is_dir() {
        let error = Error::new(Code::NOT_FOUND, format!("cwd {} is not a folder.", cwd.display()));
        return Err(failed_at("spawn", error.hint("Make it first, or leave out `cwd`.")));
    }
    if is_read_by_cmd(command) && cwd.to_string_lossy().starts_with(r"\\") {
        // It would run in the Windows folder instead, and say so only in passing.
        return Err(Error::invalid("cmd cannot work in a network folder.")
            .hint("Use a mapped drive, or run_script with PowerShell."));
    }
    command.current_dir(cwd).env(adom_os::processes::MARK, cx.mark());
    adom_os::set_env(command, cx.desktop_env());
    adom_os::new_session(command);
    Ok(())
}

/// Whether Windows' `cmd` interprets the command's words, as it does for a batch file.
fn is_read_by_cmd(command: &Command) -> bool {
    let name = PathBuf::from(command.get_program().to_ascii_lowercase());
    is_batch_file(command) || (cfg!(windows) && name.file_stem().is_some_and(|stem| stem == "cmd"))
}

pub fn is_batch_file(command: &Command) -> bool {
    let name = PathBuf::from(command.get_program().to_ascii_lowercase());
    cfg!(windows)
        && name
            .extension()
            .is_some_and(|ending| ending == "bat" || ending == "cmd")
}

pub fn spawn_failed(command: &Command, cause: std::io::Error) -> Error {
    let is_too_long = cause.kind() == std::io::ErrorKind::ArgumentListTooLong;
    let error = Error::io(format_args!("Cannot start {}", command.get_program().display()), cause);
    let error = failed_at("spawn", error);
    if is_too_long {
        error.hint("Use run_script for long text.")
    } else {
        error.hint("Check that it is installed on the desktop.")
    }
}

pub async fn run(cx: &Cx, command: Command, conditions: &Conditions) -> Result<Ran> {
    run_reading(cx, command, Stdio::null(), conditions).await
}

pub async fn run_reading(
    cx: &Cx,
    mut command: Command,
    input: Stdio,
    conditions: &Conditions,
) -> Result<Ran> {
    prepare(cx, &mut command, &conditions.cwd)?;
    let mut tenure = Running::enter(cx);
    let mut command = tokio::process::Command::from(command);
    let child = command
        .stdin(input)
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .kill_on_drop(true)
        .spawn();
    let mut child = child.map_err(|cause| spawn_failed(command.as_std(), cause))?;
    child
        .id()
        .into_iter()
        .for_each(|pid| adom_os::processes::enclose(cx.mark(), pid));
    let (mut out, mut err) = child
        .stdout
        .take()
        .zip(child.stderr.take())
        .ok_or_else(|| Error::internal("the command has no pipes"))?;

    let ended = SetOnce::new();
    let supervise = async {
        let outcome = tokio::select! {
            status = child.wait() => Ok(status),
            why = cx.stopped() => Err(why),
            () = tenure.kill_requested() => Err(cx.check_stopped().err().unwrap_or(Error::new(Code::CANCELLED, "Killed by shell_kill_all."))),
        };
        let killed = if outcome.is_err() {
            tenure.kill_tree(child.id()).await
        } else {
            Ok(())
        };
        let _ = ended.set(());
        killed.and(outcome)
    };
    let capture = |ending| Capture::new(conditions.output_limit, cx.spool(), ending);
    let (outcome, (stdout, out_closed), (stderr, err_closed)) = tokio::join!(
        supervise,
        collect(&mut out, capture(".stdout"), &ended),
        collect(&mut err, capture(".stderr"), &ended)
    );

    let left_a_child = outcome.is_ok() && !(out_closed && err_closed);
    if left_a_child {
        tokio::spawn(async { tokio::join!(discard(out), discard(err)) });
    }
    if outcome.is_ok() {
        tenure.retire();
    }
    let hint = hint(&stdout, &stderr, left_a_child);
    let rest = Rest {
        truncated: stdout.is_cut || stderr.is_cut,
        lossy: stdout.is_lossy || stderr.is_lossy,
        stdout_file: stdout.file,
        stderr_file: stderr.file,
    };
    match outcome {
        Ok(status) => {
            let status = status?;
            Ok(Ran {
                success: status.success(),
                exit_code: exit_code(status),
                stdout: stdout.text,
                stderr: stderr.text,
                rest,
                hint,
            })
        }
        Err(why) => {
            let why = if why.code == Code::TIMED_OUT {
                failed_at("timeout", why)
            } else {
                why
            };
            Err(why
                .with("exitCode", -1)
                .with("partialStdout", stdout.text)
                .with("partialStderr", stderr.text)
                .with_all(rest))
        }
    }
}

pub fn exit_code(status: std::process::ExitStatus) -> i32 {
    status
        .code()
        .or(adom_os::signal_of(status).map(|signal| 128 + signal))
        .unwrap_or(-1)
}

/// Reads until the pipe closes, or until the command has ended and what it wrote is in. Says whether it closed.
async fn collect(
    pipe: &mut (impl AsyncRead + Unpin),
    mut capture: Capture,
    ended: &SetOnce<()>,
) -> (Captured, bool) {
    let mut buffer = Vec::with_capacity(64 << 10);
    let mut linger = std::pin::pin!(async {
        ended.wait().await;
        tokio::time::sleep(LINGER).await;
    });
    let mut read_since_end = 0;
    let closed = loop {
        buffer.clear();
        tokio::select! {
            biased;
            count = pipe.read_buf(&mut buffer), if read_since_end <= LARGEST_PIPE => match count {
                Ok(0) | Err(_) => break true,
                Ok(count) => read_since_end += if ended.initialized() { count } else { 0 },
            },
            () = &mut linger => break false,
        }
        capture.add(&buffer).await;
    };
    (capture.finish().await, closed)
}

/// Keeps a background child's pipes open, since it would die on writing to closed ones.
async fn discard(mut pipe: impl AsyncRead + Unpin) {
    let _ = tokio::io::copy(&mut pipe, &mut tokio::io::sink()).await;
}

fn hint(stdout: &Captured, stderr: &Captured, left_a_child: bool) -> Option<&'static str> {
    if stdout.file_is_short || stderr.file_is_short {
        Some(
            "The output was cut, and was too large to keep whole: its file, if any, holds only the start.",
        )
    } else if stdout.file.is_some() || stderr.file.is_some() {
        Some(
            "The text is not the exact output. pull_file fetches that from the file named here, with no prompt.",
        )
    } else {
        left_a_child
            .then_some("A background child is still running; its further output is discarded.")
    }
}
