use std::time::Duration;

use adom_daemon::{Cx, Plan, Verb};
use adom_protocol::{Class, Code, Error, Result, VerbSpec};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use sysinfo::Pid;

use crate::jobs::{JobId, Jobs};
use crate::process_list::{Process, snapshot};
use crate::running::Running;

/// How long a process that was asked to end is given.
const PATIENCE: Duration = Duration::from_secs(5);

pub fn verb() -> Verb {
    let spec = VerbSpec::new(
        "processes",
        "process_kill",
        "End a process on the desktop, or one of your jobs with all that it started.",
    )
    .notes("Ending your own job needs no permission.")
    .example(r#"{"pid":4242,"reason":"It has hung."}"#)
    .class(Class::Execute)
    .changes();
    Verb::planned(spec, plan, run).plans_its_class()
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Args {
    /// Give one of pid, name and jobId.
    pid: Option<u32>,
    /// Every process with exactly this name, in any letter case.
    name: Option<String>,
    job_id: Option<JobId>,
    /// Kill it outright, losing its unsaved work, rather than ask it to end.
    #[serde(default)]
    force: bool,
}

enum Victims {
    Job(JobId),
    /// And whether by force.
    Processes(Vec<Process>, bool),
}

#[derive(Serialize, JsonSchema)]
struct Killed {
    /// Process ids.
    killed: Vec<u32>,
}

fn plan(args: Args, plan: &mut Plan<'_>) -> Result<Victims> {
    let mut victims = match (args.job_id, args.pid, &args.name) {
        (Some(job), None, None) => return Ok(Victims::Job(job)),
        (None, Some(_), None) | (None, None, Some(_)) => snapshot(false)?.1,
        _ => return Err(Error::invalid("Give one of `pid`, `name` and `jobId`.")),
    };
    let plain = |name: &str| name.to_lowercase().trim_end_matches(".exe").to_owned();
    let name = args.name.as_deref().map(plain);
    victims.retain(|process| Some(process.pid) == args.pid || Some(plain(&process.name)) == name);
    victims.sort_by_key(|process| process.pid);
    if victims.is_empty() {
        return Err(Error::new(Code::NOT_FOUND, "No such process is running.")
            .hint("process_list shows those that are."));
    }
    plan.need(if victims.iter().any(|process| process.pid == std::process::id()) {
        Class::Owner
    } else {
        Class::Execute
    })?;
    for process in &victims {
        plan.show(&format!(
            "{} {} (process {})",
            if args.force {
                "kill, with no chance to save,"
            } else {
                "end"
            },
            process.name,
            process.pid
        ));
    }
    Ok(Victims::Processes(victims, args.force))
}

async fn run(cx: Cx, victims: Victims) -> Result<Killed> {
    let (victims, force) = match victims {
        Victims::Processes(victims, force) => (victims, force),
        Victims::Job(id) => {
            let job = cx.shared::<Jobs>().find(cx.principal(), id)?;
            let (running, is_it) =
                (cx.shared::<Running>(), |whose: &crate::running::Whose| whose.mark == job.mark);
            let ended = running.kill(is_it).await + running.kill_leftovers(is_it).await?;
            return Ok(Killed { killed: job.pid.into_iter().filter(|_| ended > 0).collect() });
        }
    };
    cx.blocking(move |cx| {
        // By its start time, a process that took over the number meanwhile is not the one that was approved.
        let survivors = || {
            let (system, living) = snapshot(false)?;
            let is_alive = |victim: &&Process| {
                living
                    .iter()
                    .any(|process| (process.pid, process.started) == (victim.pid, victim.started))
            };
            Ok::<_, Error>((
                system,
                victims
                    .iter()
                    .filter(is_alive)
                    .map(|victim| victim.pid)
                    .collect::<Vec<_>>(),
            ))
        };
        let ((system, targets), since) = (survivors()?, std::time::Instant::now());
        for process in targets.iter().filter_map(|pid| system.process(Pid::from_u32(*pid))) {
            // Whether it worked is seen below.
            let _ = if force {
                process.kill()
            } else {
                adom_os::ask_to_end(process.pid().as_u32()).is_ok()
            };
        }
        // Only a parent is told when a process ends.
        let mut left = survivors()?.1;
        while !left.is_empty() && since.elapsed() < PATIENCE && cx.check_stopped().is_ok() {
            std::thread::sleep(Duration::from_millis(50));
            left = survivors()?.1;
        }
        let killed = Killed {
            killed: targets.into_iter().filter(|pid| !left.contains(pid)).collect(),
        };
        if left.is_empty() {
            return Ok(killed);
        }
        let error = Error::new(Code::STILL_RUNNING, format!("These have not ended: {left:?}."))
            .with_all(killed);
        Err(error.hint(
            r#"It may be asking to save, or belong to another user. "force":true does not ask."#,
        ))
    })
    .await
}
