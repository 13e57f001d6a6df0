//! `launch_process` starts a job: a process that goes on after the call.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::process::Command;

use adom_daemon::{Cx, Plan, Verb};
use adom_protocol::{Class, Error, Result, VerbSpec};
use portable_pty::PtySize;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::command::confinement::{ConfinedArg, Confinement};
use crate::command::tracker::Tracker;
use crate::command::{options, shell, spawn};
use crate::jobs::consent::Consent;
use crate::jobs::job::JobId;
use crate::jobs::process::Process;
use crate::jobs::registry::Jobs;
use crate::jobs::supervisor::{self, Records};
use crate::program::{PlannedProgram, command_for};

const DEFAULT_COLUMNS: u16 = 200;
const DEFAULT_ROWS: u16 = 50;

pub fn verb() -> Verb {
    let summary = "Start a job that goes on after the call, such as a build, a server or a REPL.";
    let spec = VerbSpec::new("processes", "launch_process", summary)
        .notes(
            "Drive it with process_read, process_write and process_wait. It outlives the link, \
             and ends with the daemon or a pause.",
        )
        .example(r#"{"command":"python3 -i","pty":true,"reason":"Explore the data."}"#)
        .class(Class::Execute)
        .changes();
    Verb::planned(spec, plan, run).plans_its_class()
}

#[derive(Deserialize, JsonSchema)]
struct Args {
    /// A command line for the shell; or, with `args`, a program as for find_exe.
    #[schemars(extend("aliases" = ["path"]))]
    command: String,
    /// The program's arguments, passed through no shell.
    args: Option<Vec<String>>,
    /// The folder to run in. Default: the home folder.
    cwd: Option<String>,
    /// Variables to add to the job's environment.
    #[serde(default)]
    env: BTreeMap<String, String>,
    /// Give the job a terminal, which interactive programs need.
    #[serde(default)]
    pty: bool,
    /// The terminal's width. Default 200.
    cols: Option<u16>,
    /// The terminal's height. Default 50.
    rows: Option<u16>,
    #[serde(flatten)]
    confined: ConfinedArg,
}

impl Args {
    fn terminal_size(&self) -> PtySize {
        PtySize {
            cols: self.cols.unwrap_or(DEFAULT_COLUMNS).max(1),
            rows: self.rows.unwrap_or(DEFAULT_ROWS).max(1),
            ..PtySize::default()
        }
    }

    fn program_args(&self) -> &[String] {
        self.args.as_deref().unwrap_or_default()
    }

    fn command_line(&self) -> String {
        let mut line = self.command.clone();
        for arg in self.program_args() {
            line.push(' ');
            line.push_str(arg);
        }
        line
    }
}

enum Executable {
    Shell(Box<Command>),
    Program(PlannedProgram),
}

impl Executable {
    fn into_command(self, args: &Args) -> Result<Command> {
        match self {
            Self::Shell(command) => Ok(*command),
            Self::Program(program) => {
                let mut command = command_for(&program.into_path()?);
                command.args(args.program_args());
                Ok(command)
            }
        }
    }
}

struct Planned {
    executable: Executable,
    cwd: PathBuf,
    confinement: Confinement,
    consent: Consent,
    args: Args,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Started {
    /// The id that the other process verbs take.
    job_id: JobId,
    /// The id of the job's process.
    pid: Option<u32>,
    /// The job is confined to its folder. Its `jobId` is then also the id for file_undo.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    confined: bool,
}

fn plan(args: Args, plan: &mut Plan<'_>) -> Result<Planned> {
    let cwd = options::plan_cwd(args.cwd.as_deref(), plan)?;
    let mut confinement = args.confined.plan(&cwd, plan)?;
    confinement.has_terminal = args.pty;
    for (name, value) in &args.env {
        if !may_set_variable(name, value) {
            return Err(Error::invalid(format!("`env` cannot set {name:?}.")));
        }
        plan.show(&format!("# with {name}={value:?}"));
    }

    let executable = if let Some(program_args) = &args.args {
        Executable::Program(PlannedProgram::plan(&args.command, program_args, plan)?)
    } else {
        let command = shell::plan_command_line(&args.command, plan)?;
        Executable::Shell(Box::new(command))
    };

    // A yes to this prompt also covers the job's input, until the owner next revokes anything.
    let mut consent = Consent { folder: confinement.folder.clone(), approved_at_count: None };
    if plan.will_ask() {
        plan.show("# While it runs, the agent can type anything into it without asking again.");
        consent.approved_at_count = Some(plan.revocation_count());
    }
    Ok(Planned { executable, cwd, confinement, consent, args })
}

fn may_set_variable(name: &str, value: &str) -> bool {
    let is_well_formed = !name.is_empty() && !name.contains(['=', '\0']) && !value.contains('\0');
    // `JOB_VARIABLE` is how the job's processes are found when they have to be killed.
    is_well_formed && name != adom_os::processes::JOB_VARIABLE
}

async fn run(cx: Cx, planned: Planned) -> Result<Started> {
    let Planned { executable, cwd, confinement, mut consent, args } = planned;
    let registration = Tracker::register(&cx);
    let mut command = executable.into_command(&args)?;
    spawn::prepare(&cx, &mut command, &cwd)?;
    if args.pty {
        command.env("TERM", "xterm");
    }
    command.envs(&args.env);
    let (command, confined) = confinement.apply(&cx, command).await?;
    let is_confined = confined.is_some();
    if !is_confined {
        // The owner may have answered the prompt with full control, which overrules the plan.
        consent.folder = None;
    }

    let starting = cx.blocking(move |cx| {
        // The journal notes the job until this is dropped.
        let job_record = cx.record_job()?;
        cx.shared::<Jobs>().add(cx.principal(), || {
            // The call may have been stopped while it waited for the list of jobs to be unlocked.
            cx.check_stopped()?;
            let process = if args.pty {
                Process::on_terminal(&command, args.terminal_size())?
            } else {
                Process::on_pipes(command)?
            };
            let records = Records { registration, job_record, confined };
            Ok(supervisor::start(cx, args.command_line(), process, consent, records))
        })
    });
    let job = starting.await?;
    Ok(Started { job_id: job.id, pid: job.pid, confined: is_confined })
}
