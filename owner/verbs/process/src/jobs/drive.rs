//! Reading from a job, writing to it, and waiting for it.

use std::sync::atomic::Ordering;
use std::time::Duration;

use adom_daemon::{Cx, Plan, Verb};
use adom_protocol::{Class, Code, Error, Result, VerbSpec};
use regex::{Regex, RegexBuilder};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use tokio::sync::oneshot;

use super::follower::Follower;
use super::scanner::{Scanner, Sighting, text_of};
use super::{Input, Job, JobId, Jobs};

const DEFAULT_BYTES: usize = 32 << 10;
/// How long output must pause before a match at the end of an unfinished line, such as a prompt, counts.
const SETTLE: Duration = Duration::from_millis(30);

pub fn process_read() -> Verb {
    let spec = VerbSpec::new("processes", "process_read", "Read a job's new output, waiting for a pattern if asked.")
        .notes("The last 512 KiB are kept, with errors and output together. waitFor searches all that comes while it waits, and up to 32 MiB before. A wait that times out gives the output so far, and the job goes on.")
        .example(r#"{"jobId":12,"waitFor":">>> $"}"#);
    Verb::new(spec, |cx, reading: Reading| async move {
        read(&cx, &*cx.shared::<Jobs>().find(cx.principal(), reading.job_id)?, &reading).await
    })
}

pub fn process_write() -> Verb {
    let spec = VerbSpec::new(
        "processes",
        "process_write",
        "Send input to a job, and with waitFor read its answer in the same call.",
    )
    .example(r#"{"jobId":12,"text":"6*7\n","waitFor":">>> $","reason":"Work out the total."}"#)
    .class(Class::Execute)
    .changes();
    Verb::planned(spec, plan_write, write)
}

pub fn process_wait() -> Verb {
    let spec = VerbSpec::new(
        "processes",
        "process_wait",
        "Wait for a job to end, and give its exit code and the end of its unread output.",
    )
    .notes("A wait that times out leaves the job running.")
    .example(r#"{"jobId":12,"timeoutSeconds":600}"#)
    .timeout(60);
    Verb::new(spec, wait)
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Reading {
    #[schemars(extend("aliases" = ["id", "job"]))]
    job_id: JobId,
    /// From an earlier reply, or 0 for the start. Default: where the last read ended.
    cursor: Option<u64>,
    /// A regular expression to wait for, up to timeoutSeconds. ^ and $ match at each line.
    #[schemars(extend("aliases" = ["pattern", "until"]))]
    wait_for: Option<String>,
    /// Default 32768.
    max_bytes: Option<usize>,
    /// Keep a terminal's escape sequences and carriage returns.
    #[serde(default)]
    raw: bool,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Read {
    success: bool,
    /// The line in which waitFor matched.
    #[serde(skip_serializing_if = "Option::is_none")]
    matched: Option<String>,
    output: String,
    cursor: u64,
    running: bool,
    /// 128 plus the signal, if one ended it.
    #[serde(skip_serializing_if = "Option::is_none")]
    exit_code: Option<i32>,
    /// There is more to read now.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    more: bool,
    /// Bytes before `output` that it leaves out.
    #[serde(skip_serializing_if = "Option::is_none")]
    dropped: Option<u64>,
    /// It was not all UTF-8.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    lossy: bool,
}

impl Reading {
    fn pattern(&self) -> Result<Option<Regex>> {
        let compile = |pattern: &str| {
            RegexBuilder::new(pattern)
                .multi_line(true)
                .crlf(true)
                .size_limit(1 << 20)
                .build()
        };
        self.wait_for.as_deref().map(compile).transpose().map_err(|cause| {
            Error::invalid(format!(
                "`waitFor`: {}",
                adom_protocol::text::clipped(&cause.to_string(), 400)
            ))
        })
    }
}

impl Job {
    fn text(&self, bytes: &[u8], is_raw: bool) -> String {
        text_of(bytes, self.is_terminal && !is_raw).into_owned()
    }

    /// Reads from `cursor`. With `wants_end`, what does not fit is dropped from the start rather than left for later.
    fn take(&self, cursor: u64, limit: Option<usize>, is_raw: bool, wants_end: bool) -> Read {
        let (state, limit) = (self.state.borrow(), limit.unwrap_or(DEFAULT_BYTES).max(4));
        let from = if wants_end {
            cursor.max(state.output.end().saturating_sub(limit as u64))
        } else {
            cursor
        };
        let stretch = state.output.after(from, limit, state.exit_code.is_some());
        self.read_to.fetch_max(stretch.cursor, Ordering::SeqCst);
        Read {
            success: true,
            matched: None,
            output: self.text(&stretch.bytes, is_raw),
            cursor: stretch.cursor,
            running: state.exit_code.is_none(),
            exit_code: state.exit_code,
            more: !state
                .output
                .after(stretch.cursor, 4, state.exit_code.is_some())
                .bytes
                .is_empty(),
            dropped: Some(stretch.dropped + (from - cursor)).filter(|dropped| *dropped > 0),
            lossy: str::from_utf8(&stretch.bytes).is_err(),
        }
    }
}

/// The reply's own fields, less the `success` that the failure decides.
fn failing(error: Error, read: Read) -> Error {
    let mut error = error.with_all(read);
    error.fields.remove("success");
    error
}

fn still_running(why: Error, hint: &str) -> Error {
    if why.code == Code::TIMED_OUT {
        Error::new(Code::TIMED_OUT, "The wait is over, and the job goes on.")
            .with("stillRunning", true)
            .hint(hint)
    } else {
        why
    }
}

async fn read(cx: &Cx, job: &Job, reading: &Reading) -> Result<Read> {
    let cursor = reading.cursor.unwrap_or_else(|| job.read_to.load(Ordering::SeqCst));
    let Some(pattern) = reading.pattern()? else {
        return Ok(job.take(cursor, reading.max_bytes, reading.raw, false));
    };
    let follower = job.follow(cursor);
    let unsearched = follower.cursor.saturating_sub(cursor);
    let scanner = Scanner::new(pattern, job.is_terminal && !reading.raw, follower.cursor);
    let outcome = tokio::select! {
        outcome = search(cx, follower, scanner) => outcome,
        why = cx.stopped() => Err(still_running(why, "To go on waiting, read again with the cursor that you started from.")),
    };
    match outcome {
        Ok((scanner, sighting)) => Ok(read_to_match(job, reading, cursor, &scanner, sighting)),
        Err(mut error) => {
            if unsearched > 0 {
                error.message += &format!(
                    " Its first {unsearched} unread bytes were gone before the wait began."
                );
                error = error.with("unsearched", unsearched);
            }
            Err(failing(error, job.take(cursor, reading.max_bytes, reading.raw, true)))
        }
    }
}

/// Scans a job's output until the pattern is seen or the job ends.
async fn search(
    cx: &Cx,
    mut follower: Follower,
    mut scanner: Scanner,
) -> Result<(Scanner, Sighting)> {
    let mut piece = Vec::new();
    loop {
        let scan = move |_: &Cx| Ok((scanner.scan(&piece), scanner));
        let sighting;
        (sighting, scanner) = cx.blocking(scan).await?;
        if let Some(sighting) = sighting
            && (!sighting.is_tentative || !follower.has_more_within(SETTLE).await)
        {
            return Ok((scanner, sighting));
        }
        piece = follower.next(cx).await?.ok_or_else(|| {
            Error::new(Code::PATTERN_NOT_SEEN, "The job ended, and that was not seen.")
        })?;
    }
}

/// All the unread output if it fits. Otherwise it ends with the matched line, and what follows stays unread.
fn read_to_match(
    job: &Job,
    reading: &Reading,
    cursor: u64,
    scanner: &Scanner,
    sighting: Sighting,
) -> Read {
    let limit = reading.max_bytes.unwrap_or(DEFAULT_BYTES).max(4);
    let state = job.state.borrow();
    let exit_code = state.exit_code;
    let more = state.output.end() > sighting.end;
    let unread = state.output.after(cursor, limit, exit_code.is_some());
    let fits = unread.dropped == 0 && state.output.end().saturating_sub(cursor) <= limit as u64;
    drop(state);

    let (bytes, end) = if fits {
        (&unread.bytes[..], unread.cursor)
    } else {
        (scanner.output_before(sighting.end, limit), sighting.end)
    };
    job.read_to.fetch_max(end, Ordering::SeqCst);
    let dropped = (end - bytes.len() as u64).saturating_sub(cursor);
    Read {
        success: true,
        matched: Some(sighting.line),
        output: job.text(bytes, reading.raw),
        cursor: end,
        running: exit_code.is_none(),
        exit_code,
        more: more && !fits,
        dropped: (dropped > 0).then_some(dropped),
        lossy: str::from_utf8(bytes).is_err(),
    }
}

#[derive(Deserialize, JsonSchema)]
struct Writing {
    /// Sent as it is: end a line with \n. On a terminal, \u0003 is Ctrl-C.
    #[serde(default)]
    #[schemars(extend("aliases" = ["input", "data"]))]
    text: String,
    /// Then end its input.
    #[serde(default)]
    eof: bool,
    #[serde(flatten)]
    reading: Reading,
}

#[derive(Serialize, JsonSchema)]
struct Written {
    /// Bytes.
    written: usize,
    #[serde(flatten)]
    read: Option<Read>,
}

fn plan_write(writing: Writing, plan: &mut Plan<'_>) -> Result<Writing> {
    writing.reading.pattern()?;
    let job = plan.shared::<Jobs>().find(plan.principal(), writing.reading.job_id)?;
    plan.show(&format!(
        "# input{} for job {}, {:?}",
        if writing.eof { ", and its end," } else { "" },
        job.id,
        job.command
    ));
    plan.show(&writing.text);
    Ok(writing)
}

async fn write(cx: Cx, Writing { text, eof, reading }: Writing) -> Result<Written> {
    let job = cx.shared::<Jobs>().find(cx.principal(), reading.job_id)?;
    let written = text.len();
    if reading.wait_for.is_none() {
        send(&cx, &job, text, eof).await?;
        return Ok(Written { written, read: None });
    }
    // The wait starts first and runs meanwhile, since a job may answer at length before it has taken all its input.
    let unread_from = job.read_to.load(Ordering::SeqCst);
    let waiting = async { Ok(read(&cx, &job, &reading).await) };
    let both = tokio::try_join!(biased; waiting, send(&cx, &job, text, eof));
    if both.is_err() {
        // The caller gets none of what the wait has read.
        job.read_to.store(unread_from, Ordering::SeqCst);
    }
    let (read, ()) = both?;
    let read = read.map_err(|error| error.with("written", written))?;
    Ok(Written { written, read: Some(read) })
}

async fn send(cx: &Cx, job: &Job, text: String, ends_input: bool) -> Result<()> {
    let closed = || {
        Error::new(Code::INPUT_CLOSED, "The job has ended, or its input has.")
            .hint("process_read gives its last output.")
    };
    // ConPTY takes only a carriage return for the Enter key.
    let text = if cfg!(windows) && job.is_terminal {
        text.replace("\r\n", "\n").replace('\n', "\r")
    } else {
        text
    };
    let sending = async {
        let (written, outcome) = oneshot::channel();
        job.input
            .send(Input { bytes: text.into_bytes(), ends_input, written })
            .await
            .map_err(|_| closed())?;
        outcome.await.map_err(|_| closed())?.map_err(|_| closed())
    };
    tokio::select! {
        sent = sending => sent,
        why = cx.stopped() => Err(still_running(why, "It is not reading. The input stays queued, so do not send it again.")),
    }
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Waiting {
    #[schemars(extend("aliases" = ["id", "job"]))]
    job_id: JobId,
    /// Default 32768.
    max_bytes: Option<usize>,
}

async fn wait(cx: Cx, waiting: Waiting) -> Result<Read> {
    let job = cx.shared::<Jobs>().find(cx.principal(), waiting.job_id)?;
    let mut changes = job.state.subscribe();
    let stopped = tokio::select! {
        _ = changes.wait_for(|state| state.exit_code.is_some()) => None,
        why = cx.stopped() => Some(why),
    };
    let read = job.take(job.read_to.load(Ordering::SeqCst), waiting.max_bytes, false, true);
    match stopped {
        None => Ok(Read { success: read.exit_code == Some(0), ..read }),
        Some(why) => {
            Err(failing(still_running(why, "Wait again, or end it with process_kill."), read))
        }
    }
}
