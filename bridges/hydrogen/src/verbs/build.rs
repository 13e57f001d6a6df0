//! `hd_build`, `hd_build_frontend` and `hd_build_rust` start a build that outlives their call.

use std::time::Duration;

use adom_bridge_sdk::desktop::GetStatus;
use adom_bridge_sdk::{Cx, Host, Result, Verb, VerbSpec};
use adom_log::LogError;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use tokio::process::Child;

use super::build_status::BuildSummary;
use super::spec::execute_spec;
use crate::build::{Build, BuildLock, Flavor, Step, viewer};
use crate::checkout::Checkout;

const DEFAULT_LINGER_SECONDS: u32 = 30;
const MAX_LINGER_SECONDS: u32 = 3600;
const PAUSE_CHECK_INTERVAL: Duration = Duration::from_secs(1);

pub fn full_verb() -> Verb {
    let spec = build_spec("hd_build", "Pull, and build Hydrogen's front end and its Rust.");
    Verb::new(spec, |cx, args| start(cx, args, Flavor::Full))
}

pub fn frontend_verb() -> Verb {
    let spec = build_spec("hd_build_frontend", "Run pnpm build.");
    Verb::new(spec, |cx, args| start(cx, args, Flavor::Frontend))
}

pub fn rust_verb() -> Verb {
    let spec = build_spec("hd_build_rust", "Run cargo build.");
    Verb::new(spec, |cx, args| start(cx, args, Flavor::Rust))
}

fn build_spec(name: &str, summary: &str) -> VerbSpec {
    execute_spec(name, summary)
        .notes("It returns at once. Follow it with hd_build_tail or hd_build_status.")
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Args {
    /// Let the owner watch, in a terminal.
    #[serde(default)]
    show: bool,
    /// How many seconds the terminal stays open after the build. Default 30, at most 3600.
    linger_secs: Option<u32>,
}

impl Args {
    /// Returns how long the owner's terminal stays open, or `None` if there is to be none.
    fn linger_seconds(&self) -> Option<u32> {
        if !self.show {
            return None;
        }
        let seconds = self.linger_secs.unwrap_or(DEFAULT_LINGER_SECONDS);
        Some(seconds.min(MAX_LINGER_SECONDS))
    }
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Started {
    #[serde(flatten)]
    build: BuildSummary,
    /// Whether the owner sees the build in a terminal.
    show: bool,
    /// How many seconds that terminal stays open after the build.
    linger_secs: Option<u32>,
}

/// Returns a build's first step, which the call starts itself, and the steps that follow it.
fn steps_of(flavor: Flavor) -> (Step, &'static [Step]) {
    match flavor {
        Flavor::Full => (Step::Pull, &[Step::BuildFrontend, Step::BuildRust]),
        Flavor::Frontend => (Step::BuildFrontend, &[]),
        Flavor::Rust => (Step::BuildRust, &[]),
    }
}

async fn start(cx: Cx, args: Args, flavor: Flavor) -> Result<Started> {
    let lock = BuildLock::acquire()?;
    let checkout = Checkout::find(&cx).await?;

    // These checks come first, so that the previous build's record survives if this one cannot
    // start.
    let (first_step, later_steps) = steps_of(flavor);
    for step in later_steps {
        step.require_tool()?;
    }
    first_step.require_tool()?;
    let linger_secs = args.linger_seconds();
    let viewer_command = match linger_secs {
        Some(seconds) => Some(viewer::prepare(&cx.host, seconds)?),
        None => None,
    };

    let mut build = Build::begin(&cx.host, &checkout, flavor, &lock).await?;
    if let Some(command) = viewer_command {
        adom_bridge_sdk::start_for_owner(command)?;
    }
    let first_child = build.start_step(&checkout, first_step)?;
    let summary = BuildSummary::of(&cx.host, &build.record);

    let host = cx.host.clone();
    tokio::spawn(async move {
        tokio::select! {
            outcome = run_remaining_steps(build, checkout, first_child, later_steps) => {
                outcome.or_warn("a build failed");
            }
            () = wait_for_pause(&host) => tracing::info!("the owner's pause stopped a build"),
        }
        // The build has been dropped by now, so its record is ended before the lock is free.
        drop(lock);
    });
    Ok(Started { build: summary, show: args.show, linger_secs })
}

async fn run_remaining_steps(
    mut build: Build,
    checkout: Checkout,
    first_child: Child,
    later_steps: &[Step],
) -> Result<()> {
    build.finish_step(&checkout, first_child).await?;
    for step in later_steps {
        build.run_step(&checkout, *step).await?;
    }
    build.succeed();
    Ok(())
}

/// Waits until the owner pauses the daemon. A pause ends only calls, and a build outlives its call.
/// So the bridge has to watch for the pause itself.
async fn wait_for_pause(host: &Host) {
    loop {
        let status = host
            .send(GetStatus {})
            .await
            .or_debug("cannot read the daemon's status");
        if status.is_some_and(|status| status.desktop.paused) {
            return;
        }
        tokio::time::sleep(PAUSE_CHECK_INTERVAL).await;
    }
}
