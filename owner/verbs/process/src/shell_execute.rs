use std::process::Command;

use adom_daemon::{Cx, Plan, Verb};
use adom_protocol::{Class, Error, Result, VerbSpec};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::command::{self, Conditions, Ran, Setting};
use crate::popup_risk;

/// What is left of cmd's 8,191 for the caller.
const MAX_CMD_LINE: usize = 8000;

pub fn verb() -> Verb {
    let spec = VerbSpec::new(
        "shell",
        "shell_execute",
        "Run a command line on the desktop, and give its output and exit code.",
    )
    .notes("A timeout kills the command and all that it started, and gives partialStdout and partialStderr.")
    .example(r#"{"command":"git status --short","cwd":"~/boards","reason":"See what has changed."}"#)
    .class(Class::Execute)
    .changes();
    Verb::planned(spec, plan, run)
}

#[derive(Deserialize, JsonSchema)]
struct Args {
    /// For `sh -c`, or on Windows `cmd /c`.
    command: String,
    #[serde(flatten)]
    setting: Setting,
    /// On Windows, run even a `start` of something that is not there.
    #[serde(default, rename = "allowPopupRisk")]
    allow_popup_risk: bool,
}

#[derive(Serialize, JsonSchema)]
struct Executed {
    #[serde(flatten)]
    ran: Ran,
    /// The same as stdout.
    output: String,
    /// Given when the exit code is not 0.
    #[serde(skip_serializing_if = "Option::is_none")]
    error: Option<String>,
}

fn plan(args: Args, plan: &mut Plan<'_>) -> Result<(Command, Conditions, Option<String>)> {
    let conditions = args.setting.plan(plan)?;
    Ok((
        plan_line(&args.command, plan)?,
        conditions,
        (cfg!(windows) && !args.allow_popup_risk).then_some(args.command),
    ))
}

/// Shows the owner a command line, and gives the shell that will run it.
pub fn plan_line(line: &str, plan: &mut Plan<'_>) -> Result<Command> {
    if line.trim().is_empty() || line.contains('\0') {
        return Err(Error::invalid("`command` is empty or holds a NUL."));
    }
    if cfg!(windows)
        && (line.trim_end().contains(['\n', '\r']) || line.encode_utf16().count() > MAX_CMD_LINE)
    {
        return Err(Error::invalid(format!(
            "cmd takes one line of at most {MAX_CMD_LINE} characters."
        ))
        .hint("Use run_script."));
    }
    plan.show(line);
    Ok(adom_os::shell(if cfg!(windows) { line.trim_end() } else { line }))
}

async fn run(
    cx: Cx,
    (command, conditions, to_scan): (Command, Conditions, Option<String>),
) -> Result<Executed> {
    if let Some((line, cwd)) = to_scan.map(|line| (line, conditions.cwd.clone())) {
        cx.blocking(move |_| popup_risk::check(&line, &cwd)).await?;
    }
    let ran = command::run(&cx, command, &conditions).await?;
    let output = ran.stdout.clone();
    let error = (ran.exit_code != 0).then(|| format!("The command exited with {}.", ran.exit_code));
    Ok(Executed { ran, output, error })
}
