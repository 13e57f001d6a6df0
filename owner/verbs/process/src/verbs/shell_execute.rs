//! `shell_execute` runs one command line in the system's shell.

use std::process::Command;

use adom_daemon::{Cx, Plan, Verb};
use adom_protocol::{Class, Result, VerbSpec};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::command::confinement::ConfinedArg;
use crate::command::options::{RunArgs, RunOptions};
use crate::command::runner::{self, CommandOutput};
use crate::command::{popup_risk, shell};

pub fn verb() -> Verb {
    let summary = "Run a command line on the desktop, and give its output and exit code.";
    let spec = VerbSpec::new("shell", "shell_execute", summary)
        .notes(
            "A timeout kills the command and all that it started, and gives partialStdout and \
             partialStderr.",
        )
        .example(
            r#"{"command":"git status --short","cwd":"~/boards","reason":"See what has changed."}"#,
        )
        .class(Class::Execute)
        .changes();
    Verb::planned(spec, plan, run).plans_its_class()
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Args {
    /// The command line, for `sh -c` or on Windows `cmd /c`.
    command: String,
    #[serde(flatten)]
    run: RunArgs,
    #[serde(flatten)]
    confined: ConfinedArg,
    /// On Windows, run even a `start` of something that is not there.
    #[serde(default)]
    allow_popup_risk: bool,
}

struct Planned {
    command: Command,
    line: String,
    options: RunOptions,
    allow_popup_risk: bool,
}

#[derive(Serialize, JsonSchema)]
struct Executed {
    #[serde(flatten)]
    result: CommandOutput,
    /// A copy of stdout.
    output: String,
    /// A message, when the exit code is not 0.
    #[serde(skip_serializing_if = "Option::is_none")]
    error: Option<String>,
}

fn plan(args: Args, plan: &mut Plan<'_>) -> Result<Planned> {
    let mut options = args.run.plan(plan)?;
    options.confinement = args.confined.plan(&options.cwd, plan)?;
    let command = shell::plan_command_line(&args.command, plan)?;
    Ok(Planned {
        command,
        line: args.command,
        options,
        allow_popup_risk: args.allow_popup_risk,
    })
}

async fn run(cx: Cx, planned: Planned) -> Result<Executed> {
    let Planned { command, line, options, allow_popup_risk } = planned;
    // On Windows, a `start` of something missing would open an error dialog on the owner's screen.
    if cfg!(windows) && !allow_popup_risk {
        let cwd = options.cwd.clone();
        cx.blocking(move |_| popup_risk::check(&line, &cwd)).await?;
    }

    let result = runner::run(&cx, command, &options).await?;
    let error = match result.exit_code {
        0 => None,
        code => Some(format!("The command exited with {code}.")),
    };
    Ok(Executed { output: result.stdout.clone(), result, error })
}
