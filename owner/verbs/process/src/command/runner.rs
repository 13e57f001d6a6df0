//! Running a command to its end and reporting its output.
//!
//! The command is registered with the [`Tracker`], through which a pause or `shell_kill_all` asks
//! for it to be killed.

use std::io;
use std::process::{Command, ExitStatus, Stdio};
use std::time::Duration;

use adom_daemon::{Confined, ConfinementReport, Cx};
use adom_log::LogError;
use adom_protocol::{Code, Error, Result};
use schemars::JsonSchema;
use serde::Serialize;
use tokio::io::{AsyncRead, AsyncReadExt};
use tokio::process::Child;
use tokio::sync::SetOnce;

use super::capture::{Capture, Captured};
use super::options::RunOptions;
use super::spawn::{self, MAX_PIPE_BYTES};
use super::stage::{NO_EXIT_CODE, Stage};
use super::tracker::{Registration, Tracker};

/// A pipe that is still open this long after the command ended is held by a background child.
const CLOSE_TIMEOUT: Duration = Duration::from_millis(100);
const READ_BUFFER_BYTES: usize = 64 << 10;

/// The result of a command that ran to its end.
#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct CommandOutput {
    /// Whether the exit code is 0.
    success: bool,
    /// The exit code, or 128 plus the signal that ended the command.
    pub exit_code: i32,
    /// The standard output.
    pub stdout: String,
    /// The standard error.
    stderr: String,
    #[serde(flatten)]
    omissions: Omissions,
    #[serde(flatten)]
    confinement: Option<ConfinementReport>,
    /// Advice on output that is missing from the text.
    #[serde(rename = "_hint", skip_serializing_if = "Option::is_none")]
    hint: Option<&'static str>,
}

/// What the text of the output leaves out, and where to find it.
#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Omissions {
    /// The middle of an output was cut.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    truncated: bool,
    /// An output was not Unicode.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    lossy: bool,
    /// A file on the desktop with the exact stdout, when that is cut or lossy.
    #[serde(skip_serializing_if = "Option::is_none")]
    stdout_file: Option<String>,
    /// A file on the desktop with the exact stderr, when that is cut or lossy.
    #[serde(skip_serializing_if = "Option::is_none")]
    stderr_file: Option<String>,
}

/// Why the wait for a command is over.
enum Ending {
    Exited(io::Result<ExitStatus>),
    /// The call timed out or was cancelled, so the command was killed.
    Stopped(Error),
}

/// What was read from one of the command's pipes.
struct PipeOutput {
    captured: Captured,
    /// Whether another process still holds the pipe's other end.
    is_still_open: bool,
}

/// Runs a command with no input.
pub async fn run(cx: &Cx, command: Command, options: &RunOptions) -> Result<CommandOutput> {
    run_with_input(cx, command, Stdio::null(), options).await
}

/// Runs a command until it ends. If the call stops first, kills it and all that it started.
pub async fn run_with_input(
    cx: &Cx,
    mut command: Command,
    input: Stdio,
    options: &RunOptions,
) -> Result<CommandOutput> {
    spawn::prepare(cx, &mut command, &options.cwd)?;
    let mut registration = Tracker::register(cx);
    let (command, confined) = options.confinement.apply(cx, command).await?;
    let mut child = spawn_with_pipes(cx, command, input)?;
    let no_pipes = || Error::internal("the command has no pipes");
    let mut stdout_pipe = child.stdout.take().ok_or_else(no_pipes)?;
    let mut stderr_pipe = child.stderr.take().ok_or_else(no_pipes)?;

    let ended = SetOnce::new();
    let stdout_capture = Capture::new(options.max_output_bytes, cx.spool(), ".stdout");
    let stderr_capture = Capture::new(options.max_output_bytes, cx.spool(), ".stderr");
    let (ending, stdout, stderr) = tokio::join!(
        supervise(cx, &mut child, &mut registration, &ended),
        read_pipe(&mut stdout_pipe, stdout_capture, &ended),
        read_pipe(&mut stderr_pipe, stderr_capture, &ended)
    );
    let is_loose = confined.is_none();
    let confinement = finish_confinement(confined, &stdout.captured, &stderr.captured).await?;
    let status = match ending {
        Ending::Exited(status) => status,
        Ending::Stopped(error) => {
            let error = with_partial_output(error, stdout.captured, stderr.captured);
            return Err(error.with_all(confinement));
        }
    };

    // A confined command's children have been killed by now.
    let has_background_child = is_loose && (stdout.is_still_open || stderr.is_still_open);
    if has_background_child {
        tokio::spawn(async { tokio::join!(discard(stdout_pipe), discard(stderr_pipe)) });
    }
    registration.finish();

    let mut output = CommandOutput::new(status?, stdout.captured, stderr.captured);
    output.confinement = confinement;
    if has_background_child && output.hint.is_none() {
        output.hint = Some("A background child is still running; its further output is discarded.");
    }
    Ok(output)
}

/// Ends the supervision of a command, if it was confined, and describes how that went.
async fn finish_confinement(
    confined: Option<Confined>,
    stdout: &Captured,
    stderr: &Captured,
) -> Result<Option<ConfinementReport>> {
    let Some(confined) = confined else { return Ok(None) };
    let reporter = confined.reporter();
    let changed_count = confined.finish().await?;
    reporter.examine(&stderr.text);
    reporter.examine(&stdout.text);
    Ok(Some(reporter.report(changed_count)))
}

fn spawn_with_pipes(cx: &Cx, command: Command, input: Stdio) -> Result<Child> {
    let mut command = tokio::process::Command::from(command);
    command
        .stdin(input)
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .kill_on_drop(true);
    let child = command
        .spawn()
        .map_err(|cause| spawn::spawn_error(command.as_std(), cause))?;
    if let Some(pid) = child.id() {
        // On Windows this groups the command's processes in a job object, to be killed together.
        adom_os::processes::put_in_job(cx.mark(), pid);
    }
    Ok(child)
}

/// Waits for the command to exit, or kills it if it is to stop. Either way it then sets `ended`.
async fn supervise(
    cx: &Cx,
    child: &mut Child,
    registration: &mut Registration,
    ended: &SetOnce<()>,
) -> Ending {
    let mut ending = tokio::select! {
        status = child.wait() => Ending::Exited(status),
        reason = cx.stopped() => Ending::Stopped(reason),
        () = registration.kill_requested() => Ending::Stopped(kill_reason(cx)),
    };
    if matches!(ending, Ending::Stopped(_)) {
        let killed = registration.kill_tree(child.id()).await;
        if let Err(error) = killed {
            ending = Ending::Stopped(error);
        }
    }
    ended.set(()).or_debug("a command ended twice");
    ending
}

/// Explains a request to kill the command, which comes from a pause or from `shell_kill_all`.
fn kill_reason(cx: &Cx) -> Error {
    match cx.check_stopped() {
        Err(reason) => reason,
        Ok(()) => Error::new(Code::CANCELLED, "Killed by shell_kill_all."),
    }
}

/// Reads until the pipe closes, or until the command has ended and all its output has been read.
async fn read_pipe(
    pipe: &mut (impl AsyncRead + Unpin),
    mut capture: Capture,
    ended: &SetOnce<()>,
) -> PipeOutput {
    let mut buffer = Vec::with_capacity(READ_BUFFER_BYTES);
    let mut close_timeout = std::pin::pin!(async {
        ended.wait().await;
        tokio::time::sleep(CLOSE_TIMEOUT).await;
    });
    let mut bytes_since_end = 0;

    let is_still_open = loop {
        buffer.clear();
        // An ended command has left at most one full pipe. Any more comes from a background child.
        let may_have_own_output = bytes_since_end <= MAX_PIPE_BYTES;
        // Reading comes first, so that the timeout cannot cut off output that is waiting.
        let read = tokio::select! {
            biased;
            read = pipe.read_buf(&mut buffer), if may_have_own_output => read,
            () = &mut close_timeout => break true,
        };
        // A read of no bytes means that the pipe has closed.
        let Some(count @ 1..) = read.or_debug("cannot read a command's output") else {
            break false;
        };
        if ended.initialized() {
            bytes_since_end += count;
        }
        capture.push(&buffer).await;
    };
    PipeOutput { captured: capture.finish().await, is_still_open }
}

/// Keeps reading a background child's pipe, since the child would die on writing to a closed one.
async fn discard(mut pipe: impl AsyncRead + Unpin) {
    let copied = tokio::io::copy(&mut pipe, &mut tokio::io::sink()).await;
    copied.or_debug("cannot read a background child's output");
}

impl CommandOutput {
    fn new(status: ExitStatus, stdout: Captured, stderr: Captured) -> Self {
        Self {
            success: status.success(),
            exit_code: spawn::exit_code(status),
            omissions: Omissions::of(&stdout, &stderr),
            confinement: None,
            hint: file_hint(&stdout, &stderr),
            stdout: stdout.text,
            stderr: stderr.text,
        }
    }
}

impl Omissions {
    fn of(stdout: &Captured, stderr: &Captured) -> Self {
        Self {
            truncated: stdout.is_truncated || stderr.is_truncated,
            lossy: stdout.is_lossy || stderr.is_lossy,
            stdout_file: stdout.file.clone(),
            stderr_file: stderr.file.clone(),
        }
    }
}

fn file_hint(stdout: &Captured, stderr: &Captured) -> Option<&'static str> {
    if stdout.is_file_incomplete || stderr.is_file_incomplete {
        return Some(
            "The output was cut, and was too large to keep whole: its file, if any, holds only \
             the start.",
        );
    }
    if stdout.file.is_some() || stderr.file.is_some() {
        return Some(
            "The text is not the exact output. pull_file fetches that from the file named here, \
             with no prompt.",
        );
    }
    None
}

/// Adds what a killed command had written to the error that says why it was killed.
fn with_partial_output(mut error: Error, stdout: Captured, stderr: Captured) -> Error {
    if error.code == Code::TIMED_OUT {
        error = Stage::Timeout.fail(error);
    }
    let omissions = Omissions::of(&stdout, &stderr);
    error
        .with("exitCode", NO_EXIT_CODE)
        .with("partialStdout", stdout.text)
        .with("partialStderr", stderr.text)
        .with_all(omissions)
}
