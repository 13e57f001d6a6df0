//! Running `watch`, which prints any verb's progress as lines of JSON.

use std::process::ExitCode;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::time::{Duration, Instant};

use adom_log::LogError;
use adom_protocol::{Error, Fields, Reply, Result};
use serde::Serialize;
use serde_json::{Value, json};

use crate::catalog::takes_arg;
use crate::observer::{CallEvent, Observer, Progress};
use crate::request::Request;
use crate::verbs::watch::WatchArgs;
use crate::{output, verbs};

const DEFAULT_INTERVAL_SECONDS: f64 = 2.0;
const MIN_INTERVAL_SECONDS: f64 = 1.0;
const MAX_INTERVAL_SECONDS: f64 = 30.0;
const MAX_QUEUED_UPDATES: usize = 256;

/// Runs the verb that a `watch` request names, and prints a line for each event up to its reply.
pub fn run(request: &Request) -> ExitCode {
    let started = Instant::now();
    let mut reply = run_and_print_progress(request, started).unwrap_or_else(Reply::from);
    reply.duration_ms = started.elapsed().as_millis() as u64;

    if reply.error_code.is_some() {
        print_event("error", &reply);
    } else {
        print_event("complete", json!({ "result": reply }));
    }
    output::exit_code(&reply)
}

fn run_and_print_progress(request: &Request, started: Instant) -> Result<Reply> {
    let spec = verbs::watch::spec();
    let WatchArgs { command, mut args, interval } = spec.parse(request.call.args.clone())?;
    let seconds = interval.unwrap_or(DEFAULT_INTERVAL_SECONDS);
    let interval =
        Duration::from_secs_f64(seconds.clamp(MIN_INTERVAL_SECONDS, MAX_INTERVAL_SECONDS));
    print_event(
        "started",
        json!({ "command": command, "args": args, "interval": seconds_as_json(interval) }),
    );

    // A caller may put an argument such as `reason` beside `command`, and not inside `args`. Any
    // argument that `watch` does not take itself is therefore copied into `args`.
    for (name, value) in &request.call.args {
        if !takes_arg(&spec, name) {
            args.entry(name).or_insert_with(|| value.clone());
        }
    }

    let (sender, updates) = mpsc::sync_channel(MAX_QUEUED_UPDATES);
    let mut watched = request.for_verb(&command, args);
    watched.observer = Observer::new(move |event| {
        if let CallEvent::Progress(progress) = event {
            sender.send(progress).or_debug("nothing is watching the call");
        }
    });
    let call_thread = std::thread::Builder::new().spawn(|| verbs::answer(watched))?;

    throttle(&updates, interval, |progress| print_progress(progress, started.elapsed()));
    call_thread.join().map_err(|_| Error::internal("a thread failed"))
}

/// Gives a duration in seconds, without a fraction if it is a whole number.
fn seconds_as_json(duration: Duration) -> Value {
    if duration.subsec_nanos() == 0 {
        json!(duration.as_secs())
    } else {
        json!(duration.as_secs_f64())
    }
}

/// Shows updates until the call ends, at most one in each interval.
///
/// An update that comes too early is held back, and a later one replaces it. An update that equals
/// the last one shown is dropped.
fn throttle(updates: &Receiver<Progress>, interval: Duration, mut show: impl FnMut(&Progress)) {
    let mut last_shown = None;
    let mut held_back: Option<Progress> = None;
    let mut next_show_time = Instant::now();
    loop {
        let received = if held_back.is_some() {
            let time_until_due = next_show_time.saturating_duration_since(Instant::now());
            updates.recv_timeout(time_until_due)
        } else {
            updates.recv().map_err(RecvTimeoutError::from)
        };
        let has_call_ended = received == Err(RecvTimeoutError::Disconnected);
        // The agent may have to tell the owner about a prompt, so that update is never held back.
        let is_about_prompt =
            matches!(received, Ok(Progress::AwaitingApproval { .. } | Progress::Approved));

        if let Ok(progress) = received {
            let is_new = last_shown.as_ref() != Some(&progress);
            held_back = if is_new { Some(progress) } else { None };
        }
        let is_time_to_show = has_call_ended || is_about_prompt || Instant::now() >= next_show_time;
        if is_time_to_show && let Some(progress) = &held_back {
            show(progress);
            last_shown = held_back.take();
            next_show_time = Instant::now() + interval;
        }
        if has_call_ended {
            return;
        }
    }
}

fn print_progress(progress: &Progress, elapsed: Duration) {
    let tenths = (elapsed.as_secs_f64() * 10.0).round();
    let mut details = json!(progress);
    details["elapsedSeconds"] = json!(tenths / 10.0);
    print_event("progress", details);
}

/// Prints one line, which has `event` first and then the fields of `details`.
fn print_event(event: &str, details: impl Serialize) {
    let mut line = Fields::new();
    line.insert("event".into(), event.into());
    if let Value::Object(details) = json!(details) {
        // A verb's progress may have an `event` field too, which must not replace the line's own.
        line.extend(details.into_iter().filter(|(name, _)| name != "event"));
    }
    adom_os::print_line(&Value::Object(line).to_string());
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Returns the updates that are shown when all of `updates` arrive at once.
    fn shown(updates: &[Progress], interval: Duration) -> Vec<Progress> {
        let (sender, receiver) = mpsc::channel();
        for update in updates {
            sender.send(update.clone()).unwrap();
        }
        drop(sender);

        let mut shown = Vec::new();
        throttle(&receiver, interval, |progress| shown.push(progress.clone()));
        shown
    }

    fn step(step: usize) -> Progress {
        Progress::Batch { step }
    }

    #[test]
    fn within_an_interval_only_a_prompt_and_the_last_change_are_shown() {
        let updates = [step(0), step(1), Progress::Approved, step(2), step(3)];

        let shown = shown(&updates, Duration::from_secs(600));

        // The very first update is shown at once, since no interval has begun yet.
        assert_eq!(shown, [step(0), Progress::Approved, step(3)]);
    }

    #[test]
    fn a_repeated_update_is_shown_once() {
        let updates = [step(0), step(0), step(1), step(1)];

        assert_eq!(shown(&updates, Duration::ZERO), [step(0), step(1)]);
    }
}
