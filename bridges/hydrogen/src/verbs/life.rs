//! Starting and ending Hydrogen.

use std::path::PathBuf;

use adom_bridge_sdk::{Cx, Drive, Nothing, Result, Verb};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::executing;
use crate::application::{self, refusal};
use crate::build::{Flavor, Record, Turn};
use crate::checkout::Checkout;

pub fn verbs() -> Vec<Verb> {
    vec![
        Verb::new(
            executing("launch", "Start the debug build of Hydrogen.").drive(Drive::Foreground),
            launch,
        ),
        Verb::new(executing("stop", "End Hydrogen."), |_, _: Nothing| async {
            application::stop().await.map(|was_running| Stopped { was_running })
        }),
        Verb::new(
            executing("restart", "End Hydrogen, and start the debug build.")
                .drive(Drive::Foreground),
            |cx, _: Nothing| launch(cx, Args { kill_existing: true }),
        ),
    ]
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Stopped {
    was_running: bool,
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Args {
    /// End one that is running, rather than refuse.
    #[serde(default)]
    kill_existing: bool,
}

#[derive(Default, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Launched {
    launched: bool,
    was_already_running: bool,
    killed_first: bool,
    pid: Option<u32>,
    exe_path: Option<PathBuf>,
    /// Of the last build.
    built_sha: Option<String>,
}

async fn launch(cx: Cx, Args { kill_existing }: Args) -> Result<Launched> {
    let pid = application::running()?.into_iter().min();
    let mut outcome = Launched { was_already_running: pid.is_some(), pid, ..Launched::default() };
    let attempt = async {
        let (_turn, last) = (Turn::take()?, Record::last(&cx.host)?);
        if last.as_ref().is_some_and(|build| !build.succeeded) {
            return Err(refusal("build_failed", "The last build did not succeed.")
                .hint("Read hd_build_log, and build again."));
        } else if pid.is_some() && !kill_existing {
            return Err(
                refusal("already_running", "Hydrogen is running.").hint("hd_restart replaces it.")
            );
        }
        let checkout = Checkout::find(&cx).await?;
        let executable = checkout.executable().await?;
        outcome.killed_first = executable.is_file() && application::stop().await?;
        outcome.pid = application::start(&cx.host, &executable, &checkout.rust_folder())?.id();
        outcome.built_sha = last
            .filter(|build| build.flavor != Flavor::Frontend)
            .map(|build| build.commit);
        outcome.exe_path = Some(executable);
        Ok(())
    };
    match attempt.await {
        Ok(()) => Ok(Launched { launched: true, ..outcome }),
        Err(error) => Err(error.with_all(outcome)),
    }
}
