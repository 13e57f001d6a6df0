//! `hd_ship` goes from a pushed commit to a running Hydrogen, in one call.

use std::time::{Duration, Instant};

use adom_bridge_sdk::windows::POLL_INTERVAL;
use adom_bridge_sdk::{Code, Cx, Drive, Error, Progress, Result, Verb};
use adom_log::LogError;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::spec::execute_spec;
use crate::application::{self, PROGRAM};
use crate::build::{self, Build, BuildLock, Flavor, Step};
use crate::checkout::{Checkout, MIN_COMMIT_DIGITS, is_same_commit};
use crate::control::{self, BuildInfo};
use crate::logs;

const TIMEOUT_SECONDS: u64 = 720;
/// How long a Hydrogen that has been started may take to answer.
const STARTUP_TIMEOUT: Duration = Duration::from_secs(60);
/// The length of a SHA-256 commit id.
const MAX_COMMIT_DIGITS: usize = 64;

pub fn verb() -> Verb {
    let summary =
        "Fetch a pushed commit, build it, relaunch Hydrogen, and check that it is what runs.";
    let spec = execute_spec("hd_ship", summary)
        .notes(
            "A failure has failedAt: args, git, kill, clean, build, launch or verify. Uncommitted \
             or unpushed work stops it at git.",
        )
        .example(r#"{"expectSha":"4f2a9c1","reason":"Try the fix."}"#)
        .drive(Drive::Foreground)
        .timeout(TIMEOUT_SECONDS);
    Verb::new(spec, run)
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Args {
    /// Required. The commit at the head of origin/main, whole or abbreviated.
    expect_sha: Option<String>,
    /// Rebuild Hydrogen's own crate from nothing.
    #[serde(default)]
    clean: bool,
}

impl Args {
    fn expected_commit(&self) -> Result<&str> {
        let commit = self.expect_sha.as_deref().unwrap_or_default().trim();
        let has_valid_length = (MIN_COMMIT_DIGITS..=MAX_COMMIT_DIGITS).contains(&commit.len());
        let is_hexadecimal = commit.chars().all(|digit| digit.is_ascii_hexdigit());
        if !has_valid_length || !is_hexadecimal {
            return Err(Error::invalid("`expectSha` is 4 to 64 hexadecimal digits."));
        }
        Ok(commit)
    }
}

/// What has been learned so far. A failure reports these fields too.
#[derive(Default, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct ShipReport {
    /// The commit that was built.
    built_sha: Option<String>,
    /// The commit that the running Hydrogen says it was built from.
    running_sha: Option<String>,
    /// Whether Cargo compiled Hydrogen's own crate.
    compiled: Option<bool>,
    /// How long the call took.
    elapsed_secs: u64,
}

/// The stages of shipping, in order.
#[derive(Clone, Copy)]
enum Stage {
    Args,
    Git,
    Kill,
    Clean,
    Build,
    Launch,
    Verify,
}

impl Stage {
    fn name(self) -> &'static str {
        match self {
            Self::Args => "args",
            Self::Git => "git",
            Self::Kill => "kill",
            Self::Clean => "clean",
            Self::Build => "build",
            Self::Launch => "launch",
            Self::Verify => "verify",
        }
    }
}

/// One call of `hd_ship` in progress.
struct Shipment {
    cx: Cx,
    /// The stage that a failure at this point is blamed on.
    stage: Stage,
    report: ShipReport,
}

async fn run(cx: Cx, args: Args) -> Result<ShipReport> {
    let started = Instant::now();
    let mut shipment = Shipment { cx, stage: Stage::Args, report: ShipReport::default() };
    let outcome = shipment.ship(&args).await;
    shipment.report.elapsed_secs = started.elapsed().as_secs();

    let mut error = match outcome {
        Ok(()) => return Ok(shipment.report),
        Err(error) => error,
    };
    if let Some(lines) = shipment.last_log_lines() {
        error = error.with("lastLines", lines);
    }
    Err(error
        .with("failedAt", shipment.stage.name())
        .with_all(shipment.report))
}

impl Shipment {
    async fn ship(&mut self, args: &Args) -> Result<()> {
        let expected_commit = args.expected_commit()?;

        // These two checks belong to the build, but are made before anything is changed.
        self.stage = Stage::Build;
        let lock = BuildLock::acquire()?;
        Step::BuildRust.require_tool()?;

        // The clone is updated before the kill, so that Hydrogen keeps running if that fails.
        self.announce(Stage::Git).await;
        let checkout = Checkout::find(&self.cx).await?;
        let commit = checkout.advance_to(expected_commit).await?;
        self.report.built_sha = Some(commit.clone());

        self.announce(Stage::Kill).await;
        application::stop().await?;

        self.build(&checkout, &lock, args).await?;

        self.announce(Stage::Launch).await;
        let build_info = self.launch(&checkout).await?;

        self.stage = Stage::Verify;
        self.report.running_sha = build_info.and_then(|info| info.build_sha);
        verify(self.report.running_sha.as_deref(), &commit)
    }

    /// Enters a stage, and tells whoever is watching the call.
    async fn announce(&mut self, stage: Stage) {
        self.stage = stage;
        self.cx.progress(Progress::message(stage.name())).await;
    }

    async fn build(&mut self, checkout: &Checkout, lock: &BuildLock, args: &Args) -> Result<()> {
        self.stage = Stage::Build;
        let mut build = Build::begin(&self.cx.host, checkout, Flavor::Rust, lock).await?;
        if args.clean {
            self.announce(Stage::Clean).await;
            build.run_step(checkout, Step::CleanRust).await?;
        }

        self.announce(Stage::Build).await;
        let outcome = build.run_step(checkout, Step::BuildRust).await;
        // The report says what was compiled even if the step failed.
        let compiled_crates = build::log::compiled_crates(&self.cx.host)?;
        self.report.compiled = Some(compiled_crates.iter().any(|name| name == PROGRAM));
        outcome?;
        build.succeed();
        Ok(())
    }

    /// Starts Hydrogen, and returns what it says of its build, or `None` if it never answers.
    async fn launch(&self, checkout: &Checkout) -> Result<Option<BuildInfo>> {
        let executable = checkout.executable().await?;
        let mut child = application::start(&self.cx.host, &executable, &checkout.rust_folder())?;

        let deadline = Instant::now() + STARTUP_TIMEOUT;
        loop {
            let build_info = control::build_info().await;
            if let Some(status) = child.try_wait()? {
                let message = format!("Hydrogen ended as it started ({status}).");
                return Err(Error::new(Code::LAUNCH_FAILED, message));
            }
            if build_info.is_some() || Instant::now() > deadline {
                return Ok(build_info);
            }
            tokio::time::sleep(POLL_INTERVAL).await;
        }
    }

    /// Returns the end of the log that explains a failure in the current stage, if one does.
    fn last_log_lines(&self) -> Option<Vec<String>> {
        let log = match self.stage {
            Stage::Clean | Stage::Build => build::log::path(&self.cx.host),
            Stage::Launch => application::output_file(&self.cx.host),
            Stage::Args | Stage::Git | Stage::Kill | Stage::Verify => return None,
        };
        logs::last_lines(&log, build::log::SUMMARY_LINES).or_debug("cannot read a stage's log")
    }
}

fn verify(running_commit: Option<&str>, built_commit: &str) -> Result<()> {
    let Some(running_commit) = running_commit else {
        let message = "Hydrogen runs, but /buildinfo gave no commit.";
        return Err(Error::new(Code::HD_NOT_RESPONDING, message).hint("Read hd_log."));
    };
    if !is_same_commit(running_commit, built_commit) {
        return Err(Error::new(Code::SHA_MISMATCH, "Hydrogen says that it is another commit.")
            .hint(r#"Cargo may have kept an old build. Call again with "clean":true."#));
    }
    Ok(())
}
