use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::Duration;

use adom_daemon::{Cx, Plan, Verb};
use adom_protocol::{Class, Code, Error, Result, VerbSpec};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::command::{self, Conditions, Ran, Setting};
use crate::executable::{command_for, plan_program};

/// A program that fails sooner than this did not start.
const START: Duration = Duration::from_millis(250);

/// It ends once the application has started, or has failed to.
const MAC_OPENER: &str = "/usr/bin/open";

pub fn verb() -> Verb {
    let spec = VerbSpec::new(
        "processes",
        "launch",
        "Start an application on the desktop, and leave it to the owner.",
    )
    .notes("Nothing here ends it but process_kill. For a program whose output you need, use launch_process.")
    .example(r#"{"path":"kicad","args":["/home/me/boards/rev-b.kicad_pro"],"reason":"Open the project."}"#)
    .class(Class::Execute)
    .changes();
    Verb::planned(spec, plan, run)
}

#[derive(Deserialize, JsonSchema)]
struct Args {
    /// As for find_exe.
    #[schemars(extend("aliases" = ["name"]))]
    path: String,
    /// Passed as they are, through no shell, so ~ stays ~. A Mac's application ignores cwd, so give it whole paths.
    #[serde(default)]
    args: Vec<String>,
    /// Default true. false waits for it and gives its output.
    detached: Option<bool>,
    #[serde(flatten)]
    setting: Setting,
}

struct Job {
    program: Result<PathBuf>,
    args: Vec<String>,
    is_detached: bool,
    conditions: Conditions,
}

#[derive(Serialize, JsonSchema)]
struct Launched {
    path: PathBuf,
    #[serde(skip_serializing_if = "Option::is_none")]
    pid: Option<u32>,
    #[serde(flatten)]
    ran: Option<Ran>,
}

fn plan(args: Args, plan: &mut Plan<'_>) -> Result<Job> {
    let conditions = args.setting.plan(plan)?;
    Ok(Job {
        program: plan_program(&args.path, &args.args, plan)?,
        args: args.args,
        is_detached: args.detached.unwrap_or(true),
        conditions,
    })
}

async fn run(cx: Cx, job: Job) -> Result<Launched> {
    let path = job.program?;
    if job.is_detached {
        return Ok(Launched {
            pid: start(&cx, &path, &job.args, &job.conditions.cwd).await?,
            path,
            ran: None,
        });
    }
    let mut command = command_for(&path);
    command.args(job.args);
    Ok(Launched {
        ran: Some(command::run(&cx, command, &job.conditions).await?),
        path,
        pid: None,
    })
}

/// [`detached`], for a program or a Mac's application, which has no process id to give.
pub async fn start(cx: &Cx, program: &Path, args: &[String], cwd: &Path) -> Result<Option<u32>> {
    let is_bundle = cfg!(target_os = "macos") && program.is_dir();
    let mut command = Command::new(if is_bundle { MAC_OPENER.as_ref() } else { program });
    // As our child it would share our permissions to see and control the screen. Only a new instance takes arguments.
    if is_bundle {
        command
            .arg("-a")
            .arg(program)
            .args(["-n", "--args"].into_iter().filter(|_| !args.is_empty()));
    }
    command.args(args);
    Ok(detached(cx, command, cwd).await?.filter(|_| !is_bundle))
}

/// Starts a program that is the owner's from then on. Gives its process id, unless it has already ended well.
pub async fn detached(cx: &Cx, mut command: Command, cwd: &Path) -> Result<Option<u32>> {
    command::prepare(cx, &mut command, cwd)?;
    command
        .env_remove(adom_os::processes::MARK)
        .stdin(Stdio::null())
        .stdout(Stdio::null())
        .stderr(Stdio::null());
    let mut command = tokio::process::Command::from(command);
    let mut child = command
        .spawn()
        .map_err(|cause| command::spawn_failed(command.as_std(), cause))?;
    let (pid, exit) = (child.id(), tokio::spawn(async move { child.wait().await }));
    let patience = if command.as_std().get_program() == MAC_OPENER {
        Duration::from_secs(20)
    } else {
        START
    };
    match tokio::time::timeout(patience, exit).await {
        Ok(Ok(Ok(status))) if !status.success() => {
            let error = Error::new(
                Code::LAUNCH_FAILED,
                format!("{} ended at once ({status}).", command.as_std().get_program().display()),
            );
            Err(error
                .with("exitCode", command::exit_code(status))
                .hint(r#"`launch` with "detached":false shows what it says."#))
        }
        Ok(_) => Ok(None),
        Err(_) => Ok(pid),
    }
}
