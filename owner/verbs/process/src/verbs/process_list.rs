//! `process_list` lists the computer's processes and the caller's jobs.

use std::cmp::Reverse;

use adom_daemon::{Cx, Plan, Verb};
use adom_protocol::{Class, Result, VerbSpec};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::jobs::registry::{JobSummary, Jobs};
use crate::process_table::{CommandLines, Process, ProcessTable};

const DEFAULT_LIMIT: usize = 50;
const MAX_LIMIT: usize = 2000;

pub fn verb() -> Verb {
    let summary = "List the desktop's processes, largest first, and your own jobs.";
    let spec = VerbSpec::new("processes", "process_list", summary).example(r#"{"name":"kicad"}"#);
    Verb::planned(spec, plan, run)
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Args {
    /// List only the processes whose name holds this, in any letter case.
    #[schemars(extend("aliases" = ["filter", "nameContains"]))]
    name: Option<String>,
    /// List only the process with this id.
    pid: Option<u32>,
    /// Give command lines too. They can hold passwords, so this is private.
    #[serde(default)]
    command_lines: bool,
    /// The most processes to list. Default 50, at most 2000.
    limit: Option<usize>,
}

#[derive(Serialize, JsonSchema)]
struct ProcessList {
    /// The matching processes, by memory, largest first.
    processes: Vec<Process>,
    /// How many processes match, listed or not.
    count: usize,
    /// More processes match than `limit`.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    truncated: bool,
    /// Your jobs, running and recently ended.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    jobs: Vec<JobSummary>,
}

fn plan(args: Args, plan: &mut Plan<'_>) -> Result<Args> {
    if args.command_lines {
        plan.need(Class::Private)?;
    }
    Ok(args)
}

async fn run(cx: Cx, args: Args) -> Result<ProcessList> {
    cx.blocking(move |cx| list(cx, &args)).await
}

fn list(cx: &Cx, args: &Args) -> Result<ProcessList> {
    let command_lines = if args.command_lines {
        CommandLines::Include
    } else {
        CommandLines::Omit
    };
    let mut processes = ProcessTable::read(command_lines)?.processes;
    if let Some(name) = &args.name {
        let name = name.to_lowercase();
        processes.retain(|process| process.name.to_lowercase().contains(&name));
    }
    if let Some(pid) = args.pid {
        processes.retain(|process| process.pid == pid);
    }
    processes.sort_by_key(|process| (Reverse(process.memory_mb), process.pid));

    let count = processes.len();
    let limit = args.limit.unwrap_or(DEFAULT_LIMIT).min(MAX_LIMIT);
    processes.truncate(limit);
    let jobs = cx.shared::<Jobs>().summaries(cx);
    Ok(ProcessList { processes, count, truncated: count > limit, jobs })
}
