//! `watch`: any verb, with its progress as lines of JSON.

use std::process::ExitCode;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::time::{Duration, Instant};

use adom_protocol::args::Nothing;
use adom_protocol::{Code, Error, Fields, Reply, Result, VerbSpec};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::Local;
use crate::invocation::Request;
use crate::observer::{News, Observer, Progress};

pub const NAME: &str = "watch";

pub(super) const VERB: Local = Local {
    names: &[NAME],
    spec: || {
        VerbSpec::new("system", NAME, "Run a verb, and print its progress as lines of JSON.")
            .typed::<Args, Nothing>()
            .notes("Each line has an `event`: started, any number of progress, and last complete, with the reply as `result`, or error.")
            .example(r#"{"command":"pull_file","args":{"filePaths":["~/Downloads/big.zip"],"saveTo":"."},"interval":1}"#)
    },
    // The command line calls `stream` instead. Anywhere else, standard output is not this verb's to write on.
    run: |_, _| {
        Error::new(Code::CLI_REQUIRED, "`watch` runs only by itself, on the command line.")
            .hint("Call the verb directly.")
            .into()
    },
};

#[derive(Serialize, Deserialize, JsonSchema)]
struct Args {
    /// The verb to run.
    #[schemars(extend("aliases" = ["verb"]))]
    command: String,
    /// Its arguments.
    #[serde(default)]
    args: Fields,
    /// Seconds between progress lines, from 1 to 30. Default 2.
    #[schemars(extend("aliases" = ["intervalSeconds"]))]
    interval: Option<f64>,
}

pub fn stream(request: &Request) -> ExitCode {
    let started = Instant::now();
    let mut reply = follow(request, started).unwrap_or_else(Reply::from);
    reply.duration_ms = started.elapsed().as_millis() as u64;
    match reply.error_code {
        Some(_) => print("error", &reply),
        None => print("complete", json!({ "result": reply })),
    }
    if reply.succeeded() {
        ExitCode::SUCCESS
    } else {
        ExitCode::FAILURE
    }
}

fn follow(request: &Request, started: Instant) -> Result<Reply> {
    let spec = (VERB.spec)();
    let (own, _) = spec.sort_args(request.call.args.clone())?;
    let Args { command, mut args, interval } = spec.decode(own)?;
    let interval = Duration::from_secs_f64(interval.unwrap_or(2.0).clamp(1.0, 30.0));
    let seconds = if interval.subsec_nanos() == 0 {
        json!(interval.as_secs())
    } else {
        json!(interval.as_secs_f64())
    };
    print("started", json!({ "command": command, "args": args, "interval": seconds }));

    // A reason or a timeout that stands beside `command` is meant for the verb.
    let is_common = |name: &str| {
        !spec
            .args
            .iter()
            .any(|arg| arg.name == name || arg.aliases().any(|alias| alias == name))
    };
    for (name, value) in request.call.args.iter().filter(|(name, _)| is_common(name)) {
        args.entry(name).or_insert_with(|| value.clone());
    }
    let (sender, heard) = mpsc::sync_channel(256);
    let observer = Observer::new(move |news| {
        if let News::Progress(progress) = news {
            let _ = sender.send(progress);
        }
    });
    let watched = Request { observer, ..request.asking(&command, args) };
    let call = std::thread::Builder::new().spawn(|| super::answer(watched))?;
    pace(&heard, interval, |progress| {
        let mut line = json!(progress);
        line["elapsedSeconds"] = json!((started.elapsed().as_secs_f64() * 10.0).round() / 10.0);
        print("progress", line);
    });
    call.join().map_err(|_| Error::internal("a thread failed"))
}

/// Shows the latest news once in each interval, if it has changed, until the call ends.
fn pace(heard: &Receiver<Progress>, interval: Duration, mut show: impl FnMut(&Progress)) {
    let (mut shown, mut latest, mut due) = (None, None, Instant::now());
    loop {
        let next = match latest {
            Some(_) => heard.recv_timeout(due.saturating_duration_since(Instant::now())),
            None => heard.recv().map_err(RecvTimeoutError::from),
        };
        let has_ended = next == Err(RecvTimeoutError::Disconnected);
        // The reader may have to tell the owner of a prompt, so that is never held back or passed over.
        let is_urgent = matches!(next, Ok(Progress::AwaitingApproval { .. } | Progress::Approved));
        latest = next.ok().or(latest).filter(|latest| shown.as_ref() != Some(latest));
        if let Some(progress) = latest.take_if(|_| has_ended || is_urgent || Instant::now() >= due)
        {
            show(&progress);
            (shown, due) = (Some(progress), Instant::now() + interval);
        }
        if has_ended {
            return;
        }
    }
}

fn print(event: &str, details: impl Serialize) {
    let mut line = Fields::from_iter([("event".to_owned(), event.into())]);
    if let serde_json::Value::Object(details) = json!(details) {
        line.extend(details.into_iter().filter(|(name, _)| name != "event"));
    }
    adom_os::print(&json!(line).to_string());
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn within_an_interval_only_a_prompt_and_the_last_change_are_shown() {
        let shown_of = |news: &[Progress], interval| {
            let (sender, heard) = mpsc::channel();
            news.iter()
                .for_each(|progress| sender.send(progress.clone()).unwrap());
            drop(sender);
            let mut shown = Vec::new();
            pace(&heard, interval, |progress| shown.push(progress.clone()));
            shown
        };
        let step = |step| Progress::Batch { step };
        let news = [step(0), step(1), Progress::Approved, step(2), step(3)];
        assert_eq!(
            shown_of(&news, Duration::from_secs(600)),
            [step(0), Progress::Approved, step(3)]
        );
        assert_eq!(
            shown_of(&[step(0), step(0), step(1), step(1)], Duration::ZERO),
            [step(0), step(1)]
        );
    }
}
