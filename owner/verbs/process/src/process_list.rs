use adom_daemon::{Cx, Plan, Verb};
use adom_protocol::text::clipped;
use adom_protocol::{Class, Error, Result, VerbSpec};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use sysinfo::{ProcessRefreshKind, ProcessStatus, ProcessesToUpdate, System, UpdateKind};

use crate::jobs::{JobView, Jobs};

const MAX_LIMIT: usize = 2000;

pub fn verb() -> Verb {
    let spec = VerbSpec::new(
        "processes",
        "process_list",
        "List the desktop's processes, largest first, and your own jobs.",
    )
    .example(r#"{"name":"kicad"}"#);
    Verb::planned(spec, plan, run)
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Args {
    /// Only those whose name holds this, in any letter case.
    #[schemars(extend("aliases" = ["filter", "nameContains"]))]
    name: Option<String>,
    pid: Option<u32>,
    /// Give command lines too. They can hold passwords, so this is private.
    #[serde(default)]
    command_lines: bool,
    /// Default 50, at most 2000.
    limit: Option<usize>,
}

#[derive(Serialize, JsonSchema)]
struct Listed {
    processes: Vec<Process>,
    /// Of all that match.
    count: usize,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    truncated: bool,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    jobs: Vec<JobView>,
}

#[derive(Clone, PartialEq, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Process {
    pub pid: u32,
    pub name: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub parent_pid: Option<u32>,
    memory_mb: u64,
    #[serde(skip_serializing_if = "Option::is_none")]
    command_line: Option<String>,
    /// Tells it from a later process with the same number.
    #[serde(skip)]
    pub started: u64,
}

/// The living processes, less the kernel's own. Blocks.
pub fn snapshot(with_command_lines: bool) -> Result<(System, Vec<Process>)> {
    let mut system = System::new().map_err(Error::internal)?;
    let details = ProcessRefreshKind::nothing()
        .without_tasks()
        .with_memory()
        .with_exe(UpdateKind::Always);
    system.refresh_processes_specifics(
        ProcessesToUpdate::All,
        true,
        if with_command_lines {
            details.with_cmd(UpdateKind::Always)
        } else {
            details
        },
    );
    let living = system.processes().values().filter(|process| {
        process.status() != ProcessStatus::Zombie && process.thread_kind().is_none()
    });
    let describe = |process: &sysinfo::Process| {
        // Linux cuts a name to 15 bytes; the executable's has the rest.
        let (short, full) = (
            process.name().to_string_lossy(),
            process
                .exe()
                .and_then(|exe| exe.file_name())
                .map(|name| name.to_string_lossy()),
        );
        let words = process
            .cmd()
            .iter()
            .map(|word| word.to_string_lossy())
            .collect::<Vec<_>>();
        Process {
            pid: process.pid().as_u32(),
            name: full
                .filter(|full| short.len() == 15 && full.starts_with(&*short))
                .unwrap_or(short)
                .into_owned(),
            parent_pid: process.parent().map(|parent| parent.as_u32()),
            memory_mb: process.memory().div_ceil(1_000_000),
            command_line: with_command_lines.then(|| clipped(&words.join(" "), 500)),
            started: process.start_time(),
        }
    };
    let processes = living.map(describe).collect();
    Ok((system, processes))
}

fn plan(args: Args, plan: &mut Plan<'_>) -> Result<Args> {
    if args.command_lines {
        plan.need(Class::Private)?;
    }
    Ok(args)
}

async fn run(cx: Cx, args: Args) -> Result<Listed> {
    cx.blocking(move |cx| {
        let (part, limit) =
            (args.name.unwrap_or_default().to_lowercase(), args.limit.unwrap_or(50).min(MAX_LIMIT));
        let mut processes = snapshot(args.command_lines)?.1;
        processes.retain(|process| {
            process.name.to_lowercase().contains(&part)
                && args.pid.is_none_or(|pid| pid == process.pid)
        });
        processes.sort_by_key(|process| (std::cmp::Reverse(process.memory_mb), process.pid));
        let count = processes.len();
        processes.truncate(limit);
        Ok(Listed {
            processes,
            count,
            truncated: count > limit,
            jobs: cx.shared::<Jobs>().views(cx),
        })
    })
    .await
}
