//! Programs that only some desktops have: WSL and the Adom wiki's CLI.

use std::path::PathBuf;
use std::process::Command;

use adom_daemon::{Cx, Plan, Verb};
use adom_protocol::{Class, Code, Error, Result, VerbSpec};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::command::{self, Conditions, Ran, Setting};
use crate::executable::show_command_line;
use crate::run_script::{Source, failed};

pub fn wsl_exec() -> Verb {
    let spec = VerbSpec::new("shell", "wsl_exec", "Run a bash script in a WSL distribution.")
        .notes("A failure's failedAt is args, decode, utf8, spawn or timeout.")
        .example(
            r#"{"distro":"Ubuntu","user":"root","script":"uname -a","reason":"Check the kernel."}"#,
        )
        .class(Class::Execute)
        .changes()
        .timeout(60);
    Verb::planned(spec, plan_wsl, run_wsl)
}

#[derive(Deserialize, JsonSchema)]
struct WslArgs {
    /// Required. `wsl -l` lists them.
    #[serde(default)]
    distro: String,
    /// Required. A user of that distribution.
    #[serde(default)]
    user: String,
    #[serde(flatten)]
    source: Source,
    #[serde(flatten)]
    setting: Setting,
}

#[derive(Serialize, JsonSchema)]
struct WslRan {
    #[serde(flatten)]
    ran: Ran,
    interpreter: &'static str,
    distro: String,
    user: String,
}

fn plan_wsl(args: WslArgs, plan: &mut Plan<'_>) -> Result<(Command, Conditions, [String; 2])> {
    if [&args.distro, &args.user].iter().any(|name| {
        name.trim().is_empty() || name.starts_with('-') || name.contains(char::is_control)
    }) {
        return Err(failed(
            "args",
            "`distro` and `user` must both be names.",
            "`wsl -l -v` lists the distributions.",
        ));
    }
    let script = args.source.text("utf8")?;
    let wsl = ["wsl.exe", "wsl"]
        .into_iter()
        .find_map(|name| which::which(name).ok())
        .ok_or_else(|| Error {
            code: Code::WSL_NOT_INSTALLED,
            ..failed(
                "spawn",
                "This desktop has no WSL.",
                "run_script runs bash on the desktop itself.",
            )
        })?;
    plan.show(&format!("# as {} in the WSL distribution {}", args.user, args.distro));
    let conditions = args.setting.plan(plan)?;
    plan.show(&script);
    let mut command = Command::new(wsl);
    // `--exec` hands over the arguments as they are; `--` would have the user's shell read them first.
    command
        .args([
            "--distribution",
            &args.distro,
            "--user",
            &args.user,
            "--exec",
            "bash",
            "-lc",
            &script,
        ])
        .env("WSL_UTF8", "1");
    Ok((command, conditions, [args.distro, args.user]))
}

async fn run_wsl(
    cx: Cx,
    (command, conditions, [distro, user]): (Command, Conditions, [String; 2]),
) -> Result<WslRan> {
    Ok(WslRan {
        ran: command::run(&cx, command, &conditions).await?,
        interpreter: "wsl",
        distro,
        user,
    })
}

pub fn wiki_exec() -> Verb {
    let spec = VerbSpec::new("shell", "wiki_exec", "Run the desktop's adom-wiki CLI, under the owner's own sign-in.")
        .example(r#"{"args":["repo","push","me/board","--files","board.kicad_pcb","-m","rev B"],"cwd":"~/boards","reason":"Publish rev B."}"#)
        .class(Class::Execute)
        .changes()
        .timeout(120);
    Verb::planned(spec, plan_wiki, run_wiki)
}

#[derive(Deserialize, JsonSchema)]
struct WikiArgs {
    /// Passed as they are, through no shell.
    args: Vec<String>,
    #[serde(flatten)]
    setting: Setting,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct WikiRan {
    #[serde(flatten)]
    ran: Ran,
    timed_out: bool,
    exe: PathBuf,
}

fn plan_wiki(args: WikiArgs, plan: &mut Plan<'_>) -> Result<(PathBuf, Vec<String>, Conditions)> {
    let exe = which::which("adom-wiki").map_err(|_| {
        Error::new(Code::WIKI_CLI_MISSING, "adom-wiki is not on the desktop's PATH.")
            .hint("Use pull_file, and run adom-wiki on this machine.")
    })?;
    let conditions = args.setting.plan(plan)?;
    show_command_line(&exe.to_string_lossy(), &args.args, plan)?;
    Ok((exe, args.args, conditions))
}

async fn run_wiki(
    cx: Cx,
    (exe, args, conditions): (PathBuf, Vec<String>, Conditions),
) -> Result<WikiRan> {
    let mut command = Command::new(&exe);
    command.args(args);
    match command::run(&cx, command, &conditions).await {
        Ok(ran) => Ok(WikiRan { ran, timed_out: false, exe }),
        Err(error) => Err(error
            .clone()
            .with("timedOut", error.code == Code::TIMED_OUT)
            .with("exe", exe)),
    }
}
