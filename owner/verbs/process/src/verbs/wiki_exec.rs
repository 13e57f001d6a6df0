//! `wiki_exec` runs the Adom wiki's command-line tool, on desktops that have it.

use std::path::PathBuf;
use std::process::Command;

use adom_daemon::{Cx, Plan, Verb};
use adom_protocol::{Class, Code, Error, Result, VerbSpec};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::command::options::{RunArgs, RunOptions};
use crate::command::runner::{self, CommandOutput};
use crate::program::show_command_line;

pub fn verb() -> Verb {
    let summary = "Run the desktop's adom-wiki CLI, under the owner's own sign-in.";
    let spec = VerbSpec::new("shell", "wiki_exec", summary)
        .example(concat!(
            r#"{"args":["repo","push","me/board","--files","board.kicad_pcb","-m","rev B"],"#,
            r#""cwd":"~/boards","reason":"Publish rev B."}"#
        ))
        .class(Class::Execute)
        .changes()
        .timeout(120);
    Verb::planned(spec, plan, run)
}

#[derive(Deserialize, JsonSchema)]
struct Args {
    /// The arguments for adom-wiki, passed through no shell.
    args: Vec<String>,
    #[serde(flatten)]
    run: RunArgs,
}

struct Planned {
    exe: PathBuf,
    args: Vec<String>,
    options: RunOptions,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct WikiOutput {
    #[serde(flatten)]
    output: CommandOutput,
    /// Whether the command was killed at its timeout.
    timed_out: bool,
    /// The path of adom-wiki.
    exe: PathBuf,
}

fn plan(args: Args, plan: &mut Plan<'_>) -> Result<Planned> {
    let exe = which::which("adom-wiki").map_err(|_| {
        Error::new(Code::WIKI_CLI_MISSING, "adom-wiki is not on the desktop's PATH.")
            .hint("Use pull_file, and run adom-wiki on this machine.")
    })?;
    let options = args.run.plan(plan)?;
    show_command_line(&exe.to_string_lossy(), &args.args, plan)?;
    Ok(Planned { exe, args: args.args, options })
}

async fn run(cx: Cx, Planned { exe, args, options }: Planned) -> Result<WikiOutput> {
    let mut command = Command::new(&exe);
    command.args(args);
    match runner::run(&cx, command, &options).await {
        Ok(output) => Ok(WikiOutput { output, timed_out: false, exe }),
        Err(error) => {
            let timed_out = error.code == Code::TIMED_OUT;
            Err(error.with("timedOut", timed_out).with("exe", exe))
        }
    }
}
