//! Builds that go on after their call, and following them.

use std::path::PathBuf;
use std::time::{Duration, SystemTime};

use adom_bridge_sdk::{Code, Cx, Error, Host, Nothing, Result, Verb};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::{executing, spec};
use crate::build::{self, Build, Flavor, Record, Stamp, Step, Turn};
use crate::checkout::Checkout;
use crate::logs::{self, Part};
use crate::{application, viewer};

const MAX_LINGER: u32 = 3600;

pub fn verbs() -> Vec<Verb> {
    let starting = |name, summary| {
        executing(name, summary)
            .notes("It returns at once. Follow it with hd_build_tail or hd_build_status.")
    };
    vec![
        Verb::new(
            starting("build", "Pull, and build Hydrogen's front end and its Rust."),
            |cx, args| start(cx, args, Flavor::Full, Step::Pull, &[Step::Frontend, Step::Rust]),
        ),
        Verb::new(starting("build_frontend", "Run pnpm build."), |cx, args| {
            start(cx, args, Flavor::Frontend, Step::Frontend, &[])
        }),
        Verb::new(starting("build_rust", "Run cargo build."), |cx, args| {
            start(cx, args, Flavor::Rust, Step::Rust, &[])
        }),
        Verb::new(spec("build_status", "Say how the last build is going, or went."), status),
        Verb::new(
            spec("build_log", "Read the last build's log, up to its last 256 KiB."),
            whole_log,
        ),
        Verb::new(
            spec("build_tail", "Read the build's log from where you left off.")
                .example(r#"{"offset":0}"#),
            tail,
        ),
    ]
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Args {
    /// Let the owner watch, in a terminal.
    #[serde(default)]
    show: bool,
    /// How long that stays afterwards. Default 30, at most 3600.
    linger_secs: Option<u32>,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Begun {
    flavor: Flavor,
    /// Of the step in progress.
    pid: Option<u32>,
    log_path: PathBuf,
    built_sha: String,
    exe_mtime_before: u64,
    exe_size_before: u64,
}

impl Begun {
    fn of(host: &Host, record: &Record) -> Self {
        Self {
            flavor: record.flavor,
            pid: record.process.map(|process| process.pid),
            log_path: build::log_file(host),
            built_sha: record.commit.clone(),
            exe_mtime_before: record.before.modified.as_secs(),
            exe_size_before: record.before.size,
        }
    }
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Started {
    #[serde(flatten)]
    begun: Begun,
    show: bool,
    linger_secs: Option<u32>,
}

async fn start(
    cx: Cx,
    args: Args,
    flavor: Flavor,
    first: Step,
    rest: &'static [Step],
) -> Result<Started> {
    let (turn, checkout) = (Turn::take()?, Checkout::find(&cx).await?);
    // A build that cannot start is not to replace the record of one that worked.
    rest.iter().chain([&first]).try_for_each(|step| step.check_tool())?;
    let linger_secs = args.show.then(|| args.linger_secs.unwrap_or(30).min(MAX_LINGER));
    let viewer = linger_secs
        .map(|linger| viewer::prepare(&cx.host, linger))
        .transpose()?;
    let mut build = Build::begin(&cx.host, &checkout, flavor, &turn).await?;
    viewer.map(adom_bridge_sdk::start_for_owner).transpose()?;
    let child = build.start(&checkout, first)?;
    let begun = Begun::of(&cx.host, &build.record);
    let steps = async move {
        build.finish(&checkout, child).await?;
        for step in rest {
            build.run(&checkout, *step).await?;
        }
        build.succeed();
        Ok::<_, Error>(())
    };
    tokio::spawn(async move {
        tokio::select! {
            _ = steps => {}
            () = paused(&cx.host) => {}
        }
        drop(turn);
    });
    Ok(Started { begun, show: args.show, linger_secs })
}

/// The owner's pause ends calls, but this build has outlasted its own.
async fn paused(host: &Host) {
    #[derive(Deserialize)]
    struct Reply {
        desktop: Daemon,
    }
    #[derive(Deserialize)]
    struct Daemon {
        paused: bool,
    }
    while !host
        .call("status", json!({}))
        .await
        .is_ok_and(|Reply { desktop }| desktop.paused)
    {
        tokio::time::sleep(Duration::from_secs(1)).await;
    }
}

/// With whether it is still going.
fn last_build(host: &Host) -> Result<(Record, bool)> {
    let (was_taken, record) = (Turn::is_taken(), Record::last(host)?);
    let record = record.ok_or_else(|| {
        Error::new(Code::NO_BUILD, "Nothing has been built.")
            .hint("Start with hd_build or hd_ship.")
    })?;
    // A turn is given up only after its record has been ended.
    let is_going = (was_taken || Turn::is_taken()) && record.ended.is_none();
    Ok((record, is_going))
}

#[derive(PartialEq, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum Failure {
    CompileError,
    ExeLocked,
    OrphanedNoSentinel,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Status {
    building: bool,
    succeeded: bool,
    failed: bool,
    failure_reason: Option<Failure>,
    last_lines: Vec<String>,
    compiled_crates: Vec<String>,
    /// It succeeded, and Cargo had nothing to compile.
    relink_only: bool,
    exe_changed: bool,
    exe_mtime_after: u64,
    exe_size_after: u64,
    exe_locked: bool,
    /// What to end before you build again.
    holder_pids: Vec<u32>,
    pid_alive: bool,
    elapsed_secs: u64,
    #[serde(flatten)]
    begun: Begun,
}

async fn status(cx: Cx, _: Nothing) -> Result<Status> {
    const LOCKED: [&str; 4] =
        ["Text file busy", "Access is denied", "being used by another process", "LNK1104"];
    let (record, building) = last_build(&cx.host)?;
    let (last_lines, after) =
        (logs::last_lines(&build::log_file(&cx.host), 40)?, Stamp::of(&record.executable));
    let failure_reason = (!building && !record.succeeded).then(|| match record.ended {
        None => Failure::OrphanedNoSentinel,
        _ if last_lines
            .iter()
            .any(|line| LOCKED.iter().any(|sign| line.contains(sign))) =>
        {
            Failure::ExeLocked
        }
        _ => Failure::CompileError,
    });
    let (compiled_crates, exe_locked) =
        (build::compiled_crates(&cx.host)?, failure_reason == Some(Failure::ExeLocked));
    let elapsed = record
        .ended
        .unwrap_or_else(SystemTime::now)
        .duration_since(record.started)
        .unwrap_or_default();
    Ok(Status {
        building,
        succeeded: record.succeeded,
        failed: failure_reason.is_some(),
        failure_reason,
        last_lines,
        relink_only: record.succeeded
            && record.flavor != Flavor::Frontend
            && compiled_crates.is_empty(),
        compiled_crates,
        exe_changed: after != record.before,
        exe_mtime_after: after.modified.as_secs(),
        exe_size_after: after.size,
        exe_locked,
        holder_pids: if exe_locked {
            application::running()?
        } else {
            Vec::new()
        },
        pid_alive: building && record.process.is_some(),
        elapsed_secs: elapsed.as_secs(),
        begun: Begun::of(&cx.host, &record),
    })
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct WholeLog {
    log: String,
    /// Its start is left out. hd_build_tail reads any part.
    truncated: bool,
}

async fn whole_log(cx: Cx, _: Nothing) -> Result<WholeLog> {
    let part = last_build(&cx.host).and_then(|_| Part::read(&build::log_file(&cx.host), None))?;
    Ok(WholeLog { log: part.lines().join("\n"), truncated: part.start > 0 })
}

#[derive(Deserialize, JsonSchema)]
struct Place {
    /// The last reply's newOffset.
    #[serde(default)]
    offset: u64,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Tail {
    lines: Vec<String>,
    new_offset: u64,
    total_bytes: u64,
    /// The build has ended, and these are its last lines.
    done: bool,
    succeeded: bool,
}

async fn tail(cx: Cx, Place { offset }: Place) -> Result<Tail> {
    let (record, building) = last_build(&cx.host)?;
    let mut part = Part::read(&build::log_file(&cx.host), Some(offset))?;
    let is_full = part.bytes.len() as u64 == logs::MAX_BYTES;
    if building || is_full {
        // Half a line waits for its other half, unless no read could hold it all.
        let whole = part
            .bytes
            .iter()
            .rposition(|byte| *byte == b'\n')
            .map(|last| last + 1);
        part.bytes
            .truncate(whole.unwrap_or(if is_full { usize::MAX } else { 0 }));
    }
    let new_offset = part.start + part.bytes.len() as u64;
    Ok(Tail {
        lines: part.lines(),
        new_offset,
        total_bytes: part.total,
        done: !building && new_offset == part.total,
        succeeded: record.succeeded,
    })
}
