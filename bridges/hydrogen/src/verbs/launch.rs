//! `hd_launch`, `hd_stop` and `hd_restart` start and end Hydrogen.

use std::path::PathBuf;

use adom_bridge_sdk::{Code, Cx, Drive, Nothing, Result, Verb};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::spec::execute_spec;
use crate::application;
use crate::build::{BuildLock, BuildRecord, Flavor};
use crate::checkout::Checkout;
use crate::errors::refusal;

pub fn launch_verb() -> Verb {
    let spec = execute_spec("hd_launch", "Start the debug build of Hydrogen.");
    Verb::new(spec.drive(Drive::Foreground), launch)
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct LaunchArgs {
    /// End a Hydrogen that is running, rather than refuse.
    #[serde(default)]
    kill_existing: bool,
}

/// What a launch did. A failure reports these fields too.
#[derive(Default, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct LaunchReport {
    /// Whether Hydrogen was started.
    launched: bool,
    /// Whether it was running before the call.
    was_already_running: bool,
    /// Whether a running Hydrogen was ended first.
    killed_first: bool,
    /// The id of Hydrogen's process.
    pid: Option<u32>,
    /// The executable that was started.
    exe_path: Option<PathBuf>,
    /// The commit of the last build.
    built_sha: Option<String>,
}

async fn launch(cx: Cx, args: LaunchArgs) -> Result<LaunchReport> {
    // Hydrogen may have several processes, and the report has room for only one id.
    let pid = application::running_pids()?.into_iter().min();
    let mut report = LaunchReport { was_already_running: pid.is_some(), pid, ..Default::default() };
    match try_launch(&cx, &args, &mut report).await {
        Ok(()) => Ok(report),
        Err(error) => Err(error.with_all(report)),
    }
}

async fn try_launch(cx: &Cx, args: &LaunchArgs, report: &mut LaunchReport) -> Result<()> {
    let _lock = BuildLock::acquire()?;
    let last_build = BuildRecord::load(&cx.host)?;
    if last_build.as_ref().is_some_and(|build| !build.succeeded) {
        return Err(refusal(Code::BUILD_FAILED, "The last build did not succeed.")
            .hint("Read hd_build_log, and build again."));
    }
    if report.was_already_running && !args.kill_existing {
        return Err(
            refusal(Code::ALREADY_RUNNING, "Hydrogen is running.").hint("hd_restart replaces it.")
        );
    }

    let checkout = Checkout::find(cx).await?;
    let executable = checkout.executable().await?;
    // A running Hydrogen is stopped only if there is an executable to replace it with. If there is
    // none, `start` reports that.
    if executable.is_file() {
        report.killed_first = application::stop().await?;
    }
    let child = application::start(&cx.host, &executable, &checkout.rust_folder())?;

    report.launched = true;
    report.pid = child.id();
    report.exe_path = Some(executable);
    // A build of the front end alone does not say which commit the executable is from.
    if let Some(build) = last_build
        && build.flavor != Flavor::Frontend
    {
        report.built_sha = Some(build.commit);
    }
    Ok(())
}

pub fn stop_verb() -> Verb {
    Verb::new(execute_spec("hd_stop", "End Hydrogen."), stop)
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Stopped {
    /// Whether Hydrogen was running.
    was_running: bool,
}

async fn stop(_: Cx, _: Nothing) -> Result<Stopped> {
    Ok(Stopped { was_running: application::stop().await? })
}

pub fn restart_verb() -> Verb {
    let spec = execute_spec("hd_restart", "End Hydrogen, and start the debug build.");
    Verb::new(spec.drive(Drive::Foreground), restart)
}

async fn restart(cx: Cx, _: Nothing) -> Result<LaunchReport> {
    launch(cx, LaunchArgs { kill_existing: true }).await
}
