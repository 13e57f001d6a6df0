//! `hd_build_status` says how the last build is going, or how it went.

use std::path::PathBuf;
use std::time::SystemTime;

use adom_bridge_sdk::{Cx, Host, Nothing, Result, Verb};
use schemars::JsonSchema;
use serde::Serialize;

use super::spec::spec;
use crate::build::{self, BuildRecord, FileStamp, Flavor, LastBuild};
use crate::{application, logs};

/// What each system's tools print when they cannot replace an executable that is running.
const LOCKED_EXECUTABLE_MESSAGES: [&str; 4] =
    ["Text file busy", "Access is denied", "being used by another process", "LNK1104"];

pub fn verb() -> Verb {
    Verb::new(spec("hd_build_status", "Say how the last build is going, or went."), run)
}

/// The result fields that identify a build, which the verbs that start one return too.
#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct BuildSummary {
    /// The parts of Hydrogen that the build covers.
    flavor: Flavor,
    /// The process id of the step in progress.
    pid: Option<u32>,
    /// The build's log on the desktop.
    log_path: PathBuf,
    /// The commit that is built.
    built_sha: String,
    /// When the executable had last changed before the build, in Unix seconds.
    exe_mtime_before: u64,
    /// The executable's size before the build.
    exe_size_before: u64,
}

impl BuildSummary {
    /// Summarizes a build's record.
    pub fn of(host: &Host, record: &BuildRecord) -> Self {
        Self {
            flavor: record.flavor,
            pid: record.process.map(|process| process.pid),
            log_path: build::log::path(host),
            built_sha: record.commit.clone(),
            exe_mtime_before: record.stamp_before.modified.as_secs(),
            exe_size_before: record.stamp_before.size,
        }
    }
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct BuildStatus {
    /// Whether the build is still running.
    building: bool,
    /// Whether it ended well.
    succeeded: bool,
    /// Whether it ended badly.
    failed: bool,
    /// Why it failed. orphaned_no_sentinel means that the bridge died during the build.
    failure_reason: Option<FailureReason>,
    /// The last 40 lines of its log.
    last_lines: Vec<String>,
    /// The crates that Cargo compiled.
    compiled_crates: Vec<String>,
    /// Whether it succeeded with nothing for Cargo to compile.
    relink_only: bool,
    /// Whether the executable differs from before the build.
    exe_changed: bool,
    /// When the executable last changed, in Unix seconds.
    exe_mtime_after: u64,
    /// The executable's present size.
    exe_size_after: u64,
    /// Whether the build failed because the executable is in use.
    exe_locked: bool,
    /// The processes to end before you build again.
    holder_pids: Vec<u32>,
    /// Whether a step's process is running.
    pid_alive: bool,
    /// How long the build has taken.
    elapsed_secs: u64,
    #[serde(flatten)]
    build: BuildSummary,
}

#[derive(Clone, Copy, PartialEq, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum FailureReason {
    CompileError,
    ExeLocked,
    #[serde(rename = "orphaned_no_sentinel")]
    Abandoned,
}

async fn run(cx: Cx, _: Nothing) -> Result<BuildStatus> {
    let last_build = LastBuild::load(&cx.host)?;
    let last_lines = logs::last_lines(&build::log::path(&cx.host), build::log::SUMMARY_LINES)?;
    let failure_reason = failure_reason(&last_build, &last_lines);
    let LastBuild { record, is_running } = last_build;

    let stamp = FileStamp::of(&record.executable);
    let compiled_crates = build::log::compiled_crates(&cx.host)?;
    let cargo_succeeded = record.succeeded && record.flavor != Flavor::Frontend;
    let exe_locked = failure_reason == Some(FailureReason::ExeLocked);
    let holder_pids = if exe_locked {
        application::running_pids()?
    } else {
        Vec::new()
    };
    let ended = record.ended.unwrap_or_else(SystemTime::now);

    Ok(BuildStatus {
        building: is_running,
        succeeded: record.succeeded,
        failed: failure_reason.is_some(),
        failure_reason,
        last_lines,
        relink_only: cargo_succeeded && compiled_crates.is_empty(),
        compiled_crates,
        exe_changed: stamp != record.stamp_before,
        exe_mtime_after: stamp.modified.as_secs(),
        exe_size_after: stamp.size,
        exe_locked,
        holder_pids,
        pid_alive: is_running && record.process.is_some(),
        elapsed_secs: ended.duration_since(record.started).unwrap_or_default().as_secs(),
        build: BuildSummary::of(&cx.host, &record),
    })
}

fn failure_reason(build: &LastBuild, last_lines: &[String]) -> Option<FailureReason> {
    if build.is_running || build.record.succeeded {
        return None;
    }
    if build.record.ended.is_none() {
        return Some(FailureReason::Abandoned);
    }
    if last_lines.iter().any(|line| reports_locked_executable(line)) {
        return Some(FailureReason::ExeLocked);
    }
    Some(FailureReason::CompileError)
}

fn reports_locked_executable(line: &str) -> bool {
    LOCKED_EXECUTABLE_MESSAGES
        .iter()
        .any(|message| line.contains(message))
}
