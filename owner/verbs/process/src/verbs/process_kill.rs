//! `process_kill` ends processes by id or name, or one of the caller's jobs.

use std::time::{Duration, Instant};

use adom_daemon::{Cx, Plan, Verb};
use adom_log::LogError;
use adom_protocol::{Class, Code, Error, Result, VerbSpec};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::command::tracker::{Origin, Tracker};
use crate::jobs::job::JobId;
use crate::jobs::registry::Jobs;
use crate::process_table::{CommandLines, Process, ProcessTable};

/// How long a process has to end after it was told to.
const EXIT_TIMEOUT: Duration = Duration::from_secs(5);
const POLL_INTERVAL: Duration = Duration::from_millis(50);

pub fn verb() -> Verb {
    let summary = "End a process on the desktop, or one of your jobs with all that it started.";
    let spec = VerbSpec::new("processes", "process_kill", summary)
        .notes("Ending your own job needs no permission.")
        .example(r#"{"pid":4242,"reason":"It has hung."}"#)
        .class(Class::Execute)
        .changes();
    // Ending one's own job needs no permission. So `plan` asks for the permission class itself, and
    // only in the other cases.
    Verb::planned(spec, plan, run).plans_its_class()
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Args {
    /// The process to end. Give one of pid, name and jobId.
    pid: Option<u32>,
    /// End every process with exactly this name, in any letter case.
    name: Option<String>,
    /// The job to end.
    job_id: Option<JobId>,
    /// Kill it outright, losing its unsaved work, rather than ask it to end.
    #[serde(default)]
    force: bool,
}

enum Planned {
    Job(JobId),
    Processes(Targets),
}

struct Targets {
    processes: Vec<Process>,
    is_forced: bool,
}

#[derive(Serialize, JsonSchema)]
struct Killed {
    /// The ids of the processes that ended.
    killed: Vec<u32>,
}

fn plan(args: Args, plan: &mut Plan<'_>) -> Result<Planned> {
    let processes = match (args.job_id, args.pid, &args.name) {
        (Some(job_id), None, None) => return Ok(Planned::Job(job_id)),
        (None, Some(pid), None) => find_processes(|process| process.pid == pid)?,
        (None, None, Some(name)) => {
            let name = comparable_name(name);
            find_processes(|process| comparable_name(&process.name) == name)?
        }
        _ => return Err(Error::invalid("Give one of `pid`, `name` and `jobId`.")),
    };

    let includes_daemon = processes.iter().any(|process| process.pid == std::process::id());
    // Only the owner may end the daemon itself.
    plan.need(if includes_daemon { Class::Owner } else { Class::Execute })?;
    if !processes.iter().any(|process| adom_os::may_end(process.pid)) {
        return Err(Error::new(
            Code::PERMISSION_DENIED,
            "It belongs to another user of the desktop.",
        ));
    }
    let action = if args.force {
        "kill, with no chance to save,"
    } else {
        "end"
    };
    for process in &processes {
        plan.show(&format!("{action} {} (process {})", process.name, process.pid));
    }
    Ok(Planned::Processes(Targets { processes, is_forced: args.force }))
}

/// Returns the processes that `filter` selects, in the order of their ids. Fails if there are none.
fn find_processes(filter: impl Fn(&Process) -> bool) -> Result<Vec<Process>> {
    let mut processes = ProcessTable::read(CommandLines::Omit)?.processes;
    processes.retain(filter);
    if processes.is_empty() {
        return Err(Error::new(Code::NOT_FOUND, "No such process is running.")
            .hint("process_list shows those that are."));
    }
    processes.sort_by_key(|process| process.pid);
    Ok(processes)
}

fn comparable_name(name: &str) -> String {
    name.to_lowercase().trim_end_matches(".exe").to_owned()
}

async fn run(cx: Cx, planned: Planned) -> Result<Killed> {
    match planned {
        Planned::Job(job_id) => kill_job(&cx, job_id).await,
        Planned::Processes(targets) => cx.blocking(move |cx| targets.kill(cx)).await,
    }
}

async fn kill_job(cx: &Cx, job_id: JobId) -> Result<Killed> {
    let job = cx.shared::<Jobs>().find(cx.principal(), job_id)?;
    // A mark is the random value that all of one job's processes have in their environment.
    let is_job = |origin: &Origin| origin.mark == job.mark;

    let tracker = cx.shared::<Tracker>();
    let running = tracker.kill_running(is_job).await;
    let leftovers = tracker.kill_leftovers(is_job).await?;
    // The job's pid stands for all its processes. It is listed only if there was something to kill.
    let killed = match job.pid {
        Some(pid) if running + leftovers > 0 => vec![pid],
        _ => Vec::new(),
    };
    Ok(Killed { killed })
}

impl Targets {
    fn kill(&self, cx: &Cx) -> Result<Killed> {
        let table = ProcessTable::read(CommandLines::Omit)?;
        let running = self.running_in(&table);
        let deadline = Instant::now() + EXIT_TIMEOUT;
        for &pid in &running {
            if self.is_forced {
                table.kill(pid);
            } else {
                adom_os::ask_to_end(pid).or_debug("cannot ask a process to end");
            }
        }

        let survivors = self.wait_for_exit(cx, deadline)?;
        let killed: Vec<u32> = running.into_iter().filter(|pid| !survivors.contains(pid)).collect();
        if survivors.is_empty() {
            return Ok(Killed { killed });
        }
        let message = format!("These have not ended: {survivors:?}.");
        let hint =
            r#"It may be asking to save, or belong to another user. "force":true does not ask."#;
        Err(Error::new(Code::STILL_RUNNING, message)
            .with_all(Killed { killed })
            .hint(hint))
    }

    /// Waits for the targets to end, and returns the ids of those that have not.
    ///
    /// It polls, since the system tells only a parent when a process ends.
    fn wait_for_exit(&self, cx: &Cx, deadline: Instant) -> Result<Vec<u32>> {
        loop {
            let table = ProcessTable::read(CommandLines::Omit)?;
            let survivors = self.running_in(&table);
            let is_out_of_time = Instant::now() >= deadline || cx.check_stopped().is_err();
            if survivors.is_empty() || is_out_of_time {
                return Ok(survivors);
            }
            std::thread::sleep(POLL_INTERVAL);
        }
    }

    /// Returns the ids of the targets that are still running.
    ///
    /// A process that has taken over an id is not the one that was approved, and is left out.
    fn running_in(&self, table: &ProcessTable) -> Vec<u32> {
        let running = self.processes.iter().filter(|process| table.contains(process));
        running.map(|process| process.pid).collect()
    }
}
