//! The task and threads that attend a job from its start to its end.
//!
//! A terminal cannot be waited on in the same way on every system, so the output and the exit each
//! have a plain thread.
//!
//! A *job* is a process that outlives the call that started it. A *follower* is a call that is
//! waiting for a pattern in the output.

use std::convert::Infallible;
use std::io::{self, Read, Write};
use std::sync::Arc;
use std::time::Duration;

use adom_daemon::{Confined, Cx, JobRecord, Spool};
use adom_log::LogError;
use portable_pty::Child;
use tokio::sync::{mpsc, oneshot};
use tokio::time::timeout;

use super::consent::Consent;
use super::job::{AfterWrite, Input, Job};
use super::process::Process;
use crate::command::spawn::{self, MAX_PIPE_BYTES};
use crate::command::stage::NO_EXIT_CODE;
use crate::command::tracker::Registration;

/// How long the last output may take after the process ends, if a child keeps the pipe open.
const LAST_OUTPUT_TIMEOUT: Duration = Duration::from_millis(500);
/// How long a killed process may take to report its exit code.
const KILL_TIMEOUT: Duration = Duration::from_secs(2);
const READ_BUFFER_BYTES: usize = 32 << 10;
const MAX_QUEUED_INPUTS: usize = 4;

type InputStream = Box<dyn Write + Send>;

/// What the daemon holds for a job until it ends.
pub struct Records {
    /// The tracker's entry, through which the job is killed.
    pub registration: Registration,
    /// The journal's note, by which the job is found after a crash.
    pub job_record: JobRecord,
    /// The job's confinement, if it has one.
    pub confined: Option<Confined>,
}

/// Makes a job of the process that the call `cx` has started, and attends it in the background.
pub fn start(
    cx: &Cx,
    command_line: String,
    process: Process,
    consent: Consent,
    records: Records,
) -> Arc<Job> {
    if let Some(pid) = process.child.process_id() {
        // In `put_in_job`, "job" means Windows' own job object, which groups processes to be killed
        // together.
        adom_os::processes::put_in_job(cx.mark(), pid);
    }
    let (input_sender, inputs) = mpsc::channel(MAX_QUEUED_INPUTS);
    let reporter = records.confined.as_ref().map(Confined::reporter);
    let job = Arc::new(Job::new(cx, command_line, &process, input_sender, consent, reporter));
    tracing::info!(job = job.id, pid = job.pid, "started a job");

    tokio::spawn(supervise(job.clone(), process, cx.spool(), inputs, records));
    job
}

async fn supervise(
    job: Arc<Job>,
    process: Process,
    spool: Spool,
    inputs: mpsc::Receiver<Input>,
    records: Records,
) {
    let Records { mut registration, job_record: _job_record, confined } = records;
    let output_closed = spawn_output_reader(job.clone(), process.output, spool);
    let mut exit = spawn_exit_waiter(process.child);
    // The writer must outlive the `select!`. Dropping it closes the job's input, and that might end
    // the job.
    let mut input_writer = std::pin::pin!(write_inputs(process.input, inputs));

    let own_exit_code = tokio::select! {
        code = &mut exit => Some(code.unwrap_or(NO_EXIT_CODE)),
        () = registration.kill_requested() => None,
        never = &mut input_writer => match never {},
    };
    let exit_code = match own_exit_code {
        Some(code) => code,
        None => kill(&job, &registration, exit).await,
    };
    let changed_count = match confined {
        Some(confined) => confined.finish().await.or_warn("cannot record what a job changed"),
        None => None,
    };
    wait_for_last_output(&job, output_closed).await;
    job.finish(exit_code, changed_count.unwrap_or(0));
    tracing::info!(job = job.id, exit_code, "a job ended");

    // Closing a terminal can block on Windows.
    let terminal = process.terminal;
    tokio::task::spawn_blocking(|| drop(terminal));
    // A job that ended by itself may have left children, which the tracker can kill later.
    if own_exit_code.is_some() {
        registration.finish();
    }
}

/// Publishes the job's output from a thread. The returned channel closes when the output does.
fn spawn_output_reader(
    job: Arc<Job>,
    mut output: Box<dyn Read + Send>,
    spool: Spool,
) -> oneshot::Receiver<()> {
    let (sender, closed) = oneshot::channel();
    std::thread::spawn(move || {
        let mut buffer = vec![0; READ_BUFFER_BYTES];
        // A terminal reports its end as an error.
        while let Ok(count @ 1..) = output.read(&mut buffer) {
            job.publish(&spool, &buffer[..count]);
        }
        drop(sender);
    });
    closed
}

/// Waits for the process in a thread. The returned channel receives its exit code.
fn spawn_exit_waiter(mut child: Box<dyn Child + Send + Sync>) -> oneshot::Receiver<i32> {
    let (sender, exit) = oneshot::channel();
    std::thread::spawn(move || {
        let code = wait_for_exit(&mut *child).or_warn("cannot wait for a job");
        sender
            .send(code.unwrap_or(NO_EXIT_CODE))
            .or_debug("a killed job ended late");
    });
    exit
}

fn wait_for_exit(child: &mut dyn Child) -> io::Result<i32> {
    // The terminal library's own status leaves out the number of a signal.
    if let Some(std_child) = child.downcast_mut::<std::process::Child>() {
        return Ok(spawn::exit_code(std_child.wait()?));
    }
    Ok(child.wait()?.exit_code() as i32)
}

/// Writes each input to the job in turn. This never returns.
async fn write_inputs(stream: InputStream, mut inputs: mpsc::Receiver<Input>) -> Infallible {
    let mut open_stream = Some(stream);
    while let Some(input) = inputs.recv().await {
        let write = tokio::task::spawn_blocking(move || write_input(open_stream, input));
        open_stream = write.await.or_warn("cannot write to a job").flatten();
    }
    std::future::pending().await
}

/// Writes one input and replies to its sender. Returns the stream if that stays open.
fn write_input(mut stream: Option<InputStream>, input: Input) -> Option<InputStream> {
    let outcome = match &mut stream {
        Some(stream) => stream.write_all(&input.bytes),
        None => Err(io::ErrorKind::BrokenPipe.into()),
    };
    input
        .reply
        .send(outcome)
        .or_debug("the call that wrote to a job has ended");
    match input.after_write {
        AfterWrite::KeepOpen => stream,
        AfterWrite::Close => None,
    }
}

/// Kills the job and all that it started, and returns its exit code.
async fn kill(job: &Job, registration: &Registration, exit: oneshot::Receiver<i32>) -> i32 {
    registration.kill_tree(job.pid).await.or_warn("cannot kill a job");
    match timeout(KILL_TIMEOUT, exit).await {
        Ok(Ok(code)) => code,
        Ok(Err(_)) | Err(_) => {
            tracing::warn!(
                job = job.id,
                "a killed job gave no exit code, and may still be running"
            );
            NO_EXIT_CODE
        }
    }
}

/// Waits until the output closes or [`LAST_OUTPUT_TIMEOUT`] passes.
///
/// It waits longer if a slow follower kept the output from being read in that time.
async fn wait_for_last_output(job: &Job, mut output_closed: oneshot::Receiver<()>) {
    let end_at_exit = job.output_end();
    loop {
        let was_blocked = job.is_blocked_by_follower();
        let has_closed = timeout(LAST_OUTPUT_TIMEOUT, &mut output_closed).await.is_ok();
        let had_time_to_read = !was_blocked && !job.is_blocked_by_follower();
        let bytes_since_exit = job.output_end() - end_at_exit;
        // More bytes than a pipe can hold must come from a child of the job, and are not awaited.
        let is_rest_from_child = bytes_since_exit > MAX_PIPE_BYTES as u64;
        if has_closed || had_time_to_read || is_rest_from_child {
            return;
        }
    }
}
