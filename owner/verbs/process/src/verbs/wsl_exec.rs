//! `wsl_exec` runs a bash script in the Windows Subsystem for Linux.

use std::path::PathBuf;
use std::process::Command;

use adom_daemon::{Cx, Plan, Verb};
use adom_protocol::{Class, Code, Error, Result, VerbSpec};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::command::options::{RunArgs, RunOptions};
use crate::command::runner::{self, CommandOutput};
use crate::command::script::ScriptArgs;
use crate::command::stage::Stage;

pub fn verb() -> Verb {
    let spec = VerbSpec::new("shell", "wsl_exec", "Run a bash script in a WSL distribution.")
        .notes("A failure's failedAt is args, decode, utf8, spawn or timeout.")
        .example(
            r#"{"distro":"Ubuntu","user":"root","script":"uname -a","reason":"Check the kernel."}"#,
        )
        .class(Class::Execute)
        .changes()
        .timeout(60);
    Verb::planned(spec, plan, run)
}

#[derive(Deserialize, JsonSchema)]
struct Args {
    /// Required. The distribution, as `wsl -l` lists it.
    #[serde(default)]
    distro: String,
    /// Required. A user of that distribution.
    #[serde(default)]
    user: String,
    #[serde(flatten)]
    script: ScriptArgs,
    #[serde(flatten)]
    run: RunArgs,
}

struct Planned {
    command: Command,
    options: RunOptions,
    distro: String,
    user: String,
}

#[derive(Serialize, JsonSchema)]
struct WslOutput {
    #[serde(flatten)]
    output: CommandOutput,
    /// Always "wsl".
    interpreter: &'static str,
    /// The distribution that ran the script.
    distro: String,
    /// The user that ran the script.
    user: String,
}

fn plan(args: Args, plan: &mut Plan<'_>) -> Result<Planned> {
    let Args { distro, user, script, run } = args;
    if !is_name(&distro) || !is_name(&user) {
        let message = "`distro` and `user` must both be names.";
        return Err(Stage::Args.refuse(message, "`wsl -l -v` lists the distributions."));
    }
    let not_text_stage = Stage::Utf8;
    let script = script.into_text(not_text_stage)?;
    let wsl = find_wsl()?;

    plan.show(&format!("# as {user} in the WSL distribution {distro}"));
    let options = run.plan(plan)?;
    plan.show(&script);

    let mut command = Command::new(wsl);
    command.args(["--distribution", &distro, "--user", &user]);
    // `--exec` passes the arguments as they are. With `--` instead, a shell would read them first.
    command.args(["--exec", "bash", "-lc", &script]);
    // Without this, `wsl` prints its own messages in UTF-16.
    command.env("WSL_UTF8", "1");
    Ok(Planned { command, options, distro, user })
}

/// Says whether `wsl` would take `text` for a name, and not for an option.
fn is_name(text: &str) -> bool {
    !text.trim().is_empty() && !text.starts_with('-') && !text.contains(char::is_control)
}

fn find_wsl() -> Result<PathBuf> {
    which::which("wsl.exe").or_else(|_| which::which("wsl")).map_err(|_| {
        let error = Error::new(Code::WSL_NOT_INSTALLED, "This desktop has no WSL.")
            .hint("run_script runs bash on the desktop itself.");
        Stage::Spawn.fail(error)
    })
}

async fn run(cx: Cx, Planned { command, options, distro, user }: Planned) -> Result<WslOutput> {
    let output = runner::run(&cx, command, &options).await?;
    Ok(WslOutput { output, interpreter: "wsl", distro, user })
}
