//! `launch` starts an application for the owner to use.

use std::path::PathBuf;

use adom_daemon::{Cx, Plan, Verb, files};
use adom_protocol::{Class, Result, VerbSpec};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::command::detached;
use crate::command::options::{RunArgs, RunOptions};
use crate::command::runner::{self, CommandOutput};
use crate::program::{PlannedProgram, command_for};

pub fn verb() -> Verb {
    let summary = "Start an application on the desktop, and leave it to the owner.";
    let spec = VerbSpec::new("processes", "launch", summary)
        .notes(
            "Nothing here ends it but process_kill. For a program whose output you need, use \
             launch_process.",
        )
        .example(concat!(
            r#"{"path":"kicad","args":["/home/me/boards/rev-b.kicad_pro"],"#,
            r#""reason":"Open the project."}"#
        ))
        .class(Class::Execute)
        .changes();
    Verb::planned(spec, plan, run)
}

#[derive(Deserialize, JsonSchema)]
struct Args {
    /// The program's name, path or glob, as for find_exe.
    #[schemars(extend("aliases" = ["name"]))]
    path: String,
    /// Its arguments. No shell expands ~ in them. A macOS application ignores cwd: give full paths.
    #[serde(default)]
    args: Vec<String>,
    /// With false, wait for the program and return its output. Default true.
    detached: Option<bool>,
    #[serde(flatten)]
    run: RunArgs,
}

struct Planned {
    program: PlannedProgram,
    args: Vec<String>,
    is_detached: bool,
    options: RunOptions,
}

#[derive(Serialize, JsonSchema)]
struct Launched {
    /// The program that was started.
    path: PathBuf,
    /// Its process id, if it is still running and is not a macOS application.
    #[serde(skip_serializing_if = "Option::is_none")]
    pid: Option<u32>,
    #[serde(flatten)]
    output: Option<CommandOutput>,
}

fn plan(args: Args, plan: &mut Plan<'_>) -> Result<Planned> {
    let options = args.run.plan(plan)?;
    plan.refuse_if_missing(&files::resolve(&options.cwd)?)?;
    let program = PlannedProgram::plan(&args.path, &args.args, plan)?;
    Ok(Planned {
        program,
        args: args.args,
        is_detached: args.detached.unwrap_or(true),
        options,
    })
}

async fn run(cx: Cx, planned: Planned) -> Result<Launched> {
    let path = planned.program.into_path()?;
    if planned.is_detached {
        let pid = detached::start_program(&cx, &path, &planned.args, &planned.options.cwd).await?;
        return Ok(Launched { path, pid, output: None });
    }

    let mut command = command_for(&path);
    command.args(planned.args);
    let output = runner::run(&cx, command, &planned.options).await?;
    Ok(Launched { path, pid: None, output: Some(output) })
}
