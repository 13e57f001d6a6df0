//! Reading a job's output for a call, at once or when a pattern appears in it.
//!
//! A *cursor* is a position in a job's output: the number of bytes that came before it. To wait for
//! a pattern, a [`Follower`] supplies the output as it comes, and a [`Scanner`] searches it.

use std::sync::atomic::Ordering;
use std::time::Duration;

use adom_daemon::{ConfinementReport, Cx};
use adom_protocol::text::clipped;
use adom_protocol::{Code, Error, Result};
use regex::{Regex, RegexBuilder};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::follower::Follower;
use super::job::{Job, JobId, State};
use super::output::{Slice, Stream};
use super::scanner::{self, Escapes, Match, Scanner};
use crate::utf8::MAX_CHARACTER_BYTES;

const DEFAULT_MAX_BYTES: usize = 32 << 10;
const MAX_COMPILED_PATTERN_BYTES: usize = 1 << 20;
const MAX_PATTERN_ERROR_LENGTH: usize = 400;
/// How long output must pause before a match in an unfinished line, such as a prompt, counts.
const QUIET_TIME: Duration = Duration::from_millis(30);

/// The arguments that say what to read.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ReadArgs {
    /// The job's id, from launch_process.
    #[schemars(extend("aliases" = ["id", "job"]))]
    pub job_id: JobId,
    /// Where to start: an earlier reply's cursor, or 0. Default: where the last read ended.
    cursor: Option<u64>,
    /// A regular expression to wait for, up to timeoutSeconds. ^ and $ match at each line.
    #[schemars(extend("aliases" = ["pattern", "until"]))]
    pub wait_for: Option<String>,
    /// The most output to return. Default 32768.
    max_bytes: Option<usize>,
    /// Keep a terminal's escape sequences and carriage returns.
    #[serde(default)]
    raw: bool,
}

impl ReadArgs {
    /// Compiles the pattern to wait for, if there is one.
    pub fn pattern(&self) -> Result<Option<Regex>> {
        let Some(pattern) = &self.wait_for else {
            return Ok(None);
        };
        let compiled = RegexBuilder::new(pattern)
            .multi_line(true)
            .crlf(true)
            .size_limit(MAX_COMPILED_PATTERN_BYTES)
            .build();
        compiled.map(Some).map_err(|cause| {
            let problem = clipped(&cause.to_string(), MAX_PATTERN_ERROR_LENGTH);
            Error::invalid(format!("`waitFor`: {problem}"))
        })
    }
}

/// Some of a job's output, and the job's state.
#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct JobOutput {
    /// False when process_wait sees an exit code other than 0.
    pub success: bool,
    /// The line in which waitFor matched.
    #[serde(skip_serializing_if = "Option::is_none")]
    matched: Option<String>,
    /// The job's output and errors, merged.
    output: String,
    /// The position after `output`, from which to read on.
    cursor: u64,
    /// Whether the job is still running.
    running: bool,
    /// The exit code, or 128 plus the signal that ended the job.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub exit_code: Option<i32>,
    /// There is more to read now.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    more: bool,
    /// How many bytes before `output` were left out.
    #[serde(skip_serializing_if = "Option::is_none")]
    dropped: Option<u64>,
    /// The output was not all UTF-8.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    lossy: bool,
    #[serde(flatten)]
    confinement: Option<ConfinementReport>,
}

impl JobOutput {
    /// Adds this output to an error, and leaves out the `success` field, because it would
    /// contradict the error.
    pub fn attach_to(self, error: Error) -> Error {
        let mut error = error.with_all(self);
        error.fields.remove("success");
        error
    }
}

/// One call's view of a job's output.
pub struct Reader<'a> {
    job: &'a Job,
    cursor: u64,
    max_bytes: usize,
    escapes: Escapes,
}

impl<'a> Reader<'a> {
    /// Prepares to read the output that no call has read yet.
    pub fn unread(job: &'a Job, max_bytes: Option<usize>) -> Self {
        Self {
            job,
            cursor: job.unread_cursor.load(Ordering::SeqCst),
            max_bytes: max_bytes.unwrap_or(DEFAULT_MAX_BYTES).max(MAX_CHARACTER_BYTES),
            escapes: if job.has_terminal {
                Escapes::Strip
            } else {
                Escapes::Keep
            },
        }
    }

    fn for_args(job: &'a Job, args: &ReadArgs) -> Self {
        let mut reader = Self::unread(job, args.max_bytes);
        if let Some(cursor) = args.cursor {
            reader.cursor = cursor;
        }
        if args.raw {
            reader.escapes = Escapes::Keep;
        }
        reader
    }

    /// Reads the start of the output. What does not fit stays for a later read.
    fn head(&self) -> JobOutput {
        let state = self.job.state.borrow();
        self.read_from(&state, self.cursor)
    }

    /// Reads the end of the output. What does not fit is dropped.
    pub fn tail(&self) -> JobOutput {
        let state = self.job.state.borrow();
        let earliest_that_fits = state.output.end().saturating_sub(self.max_bytes as u64);
        self.read_from(&state, self.cursor.max(earliest_that_fits))
    }

    fn read_from(&self, state: &State, start: u64) -> JobOutput {
        let mut slice = slice_of(state, start, self.max_bytes);
        // What lies between this reader's cursor and `start` is skipped, so it counts as dropped.
        slice.dropped += start - self.cursor;
        let next_character = slice_of(state, slice.end, MAX_CHARACTER_BYTES);
        let more = !next_character.bytes.is_empty();
        JobOutput { more, ..self.deliver(&slice, state.exit_code) }
    }

    /// Reads all the unread output if that fits. Otherwise it reads up to the end of the matched
    /// line, and what follows stays unread.
    fn through_match(&self, scanner: &Scanner, found: Match) -> JobOutput {
        let state = self.job.state.borrow();
        let exit_code = state.exit_code;
        let output_end = state.output.end();
        let unread = slice_of(&state, self.cursor, self.max_bytes);
        drop(state);

        let matched = Some(found.line);
        let unread_bytes = output_end.saturating_sub(self.cursor);
        let all_unread_fits = unread.dropped == 0 && unread_bytes <= self.max_bytes as u64;
        if all_unread_fits {
            return JobOutput { matched, ..self.deliver(&unread, exit_code) };
        }

        // The job may have dropped the matched line from memory by now, but the scanner has it.
        let bytes = scanner.output_before(found.end, self.max_bytes).to_vec();
        let start = found.end - bytes.len() as u64;
        let slice = Slice { bytes, dropped: start.saturating_sub(self.cursor), end: found.end };
        JobOutput {
            matched,
            more: output_end > found.end,
            ..self.deliver(&slice, exit_code)
        }
    }

    /// Marks `slice` as read, and builds the reply that carries it.
    fn deliver(&self, slice: &Slice, exit_code: Option<i32>) -> JobOutput {
        self.job.unread_cursor.fetch_max(slice.end, Ordering::SeqCst);
        let output = scanner::to_text(&slice.bytes, self.escapes).into_owned();
        JobOutput {
            success: true,
            matched: None,
            confinement: self.job.confinement_report(&output),
            output,
            cursor: slice.end,
            running: exit_code.is_none(),
            exit_code,
            more: false,
            dropped: if slice.dropped > 0 { Some(slice.dropped) } else { None },
            lossy: str::from_utf8(&slice.bytes).is_err(),
        }
    }
}

fn slice_of(state: &State, cursor: u64, max_bytes: usize) -> Slice {
    let stream = if state.has_ended() { Stream::Ended } else { Stream::Open };
    state.output.slice(cursor, max_bytes, stream)
}

/// Reads a job's output, after waiting for the pattern in `args` if there is one.
pub async fn read(cx: &Cx, job: &Job, args: &ReadArgs) -> Result<JobOutput> {
    let reader = Reader::for_args(job, args);
    let Some(pattern) = args.pattern()? else {
        return Ok(reader.head());
    };

    let follower = job.follow(reader.cursor);
    // The follower starts later than the reader if the output between them is no longer kept.
    let unsearched = follower.cursor.saturating_sub(reader.cursor);
    let scanner = Scanner::new(pattern, reader.escapes, follower.cursor);
    let hint = "To go on waiting, read again with the cursor that you started from.";
    let outcome = tokio::select! {
        outcome = search(cx, follower, scanner) => outcome,
        reason = cx.stopped() => Err(wait_stopped(reason, hint)),
    };

    let mut error = match outcome {
        Ok((scanner, found)) => return Ok(reader.through_match(&scanner, found)),
        Err(error) => error,
    };
    if unsearched > 0 {
        error.message +=
            &format!(" Its first {unsearched} unread bytes were gone before the wait began.");
        error = error.with("unsearched", unsearched);
    }
    Err(reader.tail().attach_to(error))
}

/// Scans a job's output until the pattern matches or the job ends.
async fn search(cx: &Cx, mut follower: Follower, mut scanner: Scanner) -> Result<(Scanner, Match)> {
    // The first scan is of an empty chunk, so that a pattern which matches empty text is found even
    // if the job writes nothing.
    let mut chunk = Vec::new();
    loop {
        // The scanner moves to a blocking thread for each chunk, and is handed back.
        let found;
        (found, scanner) = cx.blocking(move |_| Ok((scanner.scan(&chunk), scanner))).await?;
        if let Some(found) = found {
            let is_final = is_final(&found, &mut follower).await;
            if is_final {
                return Ok((scanner, found));
            }
        }

        let Some(next_chunk) = follower.next_chunk(cx).await? else {
            let message = "The job ended, and that was not seen.";
            return Err(Error::new(Code::PATTERN_NOT_SEEN, message));
        };
        chunk = next_chunk;
    }
}

/// Says whether a match is final. A match at the end of an unfinished line is only tentative. It
/// becomes final if no more output follows it soon.
async fn is_final(found: &Match, follower: &mut Follower) -> bool {
    if !found.is_tentative {
        return true;
    }
    !follower.has_more_within(QUIET_TIME).await
}

/// Builds the error for a wait whose call has stopped. A timeout says that the job goes on.
pub fn wait_stopped(reason: Error, timeout_hint: &str) -> Error {
    if reason.code != Code::TIMED_OUT {
        return reason;
    }
    Error::new(Code::TIMED_OUT, "The wait is over, and the job goes on.")
        .with("stillRunning", true)
        .hint(timeout_hint)
}
