//! From a pushed commit to a running Hydrogen, in one call.

use std::time::{Duration, Instant};

use adom_bridge_sdk::windows::POLL_INTERVAL;
use adom_bridge_sdk::{Code, Cx, Drive, Error, Result, Verb};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::executing;
use crate::build::{self, Build, Flavor, Step, Turn};
use crate::checkout::{Checkout, is_same_commit};
use crate::{PROGRAM, application, control, logs};

const TO_ANSWER: Duration = Duration::from_secs(60);

pub fn verb() -> Verb {
    let spec = executing("ship", "Fetch a pushed commit, build it, relaunch Hydrogen, and check that it is what runs.")
        .notes("A failure has failedAt: args, git, kill, clean, build, launch or verify. Uncommitted or unpushed work stops it at git.")
        .example(r#"{"expectSha":"4f2a9c1","reason":"Try the fix."}"#)
        .drive(Drive::Foreground)
        .timeout(720);
    Verb::new(spec, run)
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Args {
    /// Required: the commit at the head of origin/main, whole or its start.
    expect_sha: Option<String>,
    /// Rebuild Hydrogen's own crate from nothing.
    #[serde(default)]
    clean: bool,
}

#[derive(Clone, Copy, Default, Serialize)]
#[serde(rename_all = "lowercase")]
enum Stage {
    #[default]
    Args,
    Git,
    Kill,
    Clean,
    Build,
    Launch,
    Verify,
}

#[derive(Default, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Shipped {
    #[serde(skip)]
    stage: Stage,
    built_sha: Option<String>,
    running_sha: Option<String>,
    /// Cargo compiled Hydrogen's own crate.
    compiled: Option<bool>,
    elapsed_secs: u64,
}

async fn run(cx: Cx, args: Args) -> Result<Shipped> {
    let (since, mut shipped) = (Instant::now(), Shipped::default());
    let outcome = shipped.ship(&cx, args).await;
    shipped.elapsed_secs = since.elapsed().as_secs();
    let Err(mut error) = outcome else { return Ok(shipped) };
    let log = match shipped.stage {
        Stage::Clean | Stage::Build => Some(build::log_file(&cx.host)),
        Stage::Launch => Some(application::output_file(&cx.host)),
        _ => None,
    };
    if let Some(Ok(lines)) = log.map(|log| logs::last_lines(&log, 40)) {
        error = error.with("lastLines", lines);
    }
    Err(error.with("failedAt", shipped.stage).with_all(shipped))
}

impl Shipped {
    async fn enter(&mut self, cx: &Cx, stage: Stage) {
        self.stage = stage;
        cx.progress(json!({ "message": stage })).await;
    }

    async fn ship(&mut self, cx: &Cx, Args { expect_sha, clean }: Args) -> Result<()> {
        let is_sha = |text: &&str| {
            (4..=64).contains(&text.len()) && text.chars().all(|c| c.is_ascii_hexdigit())
        };
        let expected = expect_sha.as_deref().map(str::trim).filter(is_sha);
        let expected =
            expected.ok_or_else(|| Error::invalid("`expectSha` is 4 to 64 hexadecimal digits."))?;
        let turn = Turn::take().inspect_err(|_| self.stage = Stage::Build)?;

        Step::Rust.check_tool().inspect_err(|_| self.stage = Stage::Build)?;

        // Before the kill, so that a refusal leaves Hydrogen running.
        self.enter(cx, Stage::Git).await;
        let checkout = Checkout::find(cx).await?;
        let commit = self.built_sha.insert(checkout.advance_to(expected).await?).clone();

        self.enter(cx, Stage::Kill).await;
        application::stop().await?;

        let mut build = Build::begin(&cx.host, &checkout, Flavor::Rust, &turn)
            .await
            .inspect_err(|_| self.stage = Stage::Build)?;
        if clean {
            self.enter(cx, Stage::Clean).await;
            build.run(&checkout, Step::Clean).await?;
        }
        self.enter(cx, Stage::Build).await;
        let built = build.run(&checkout, Step::Rust).await;
        self.compiled = Some(build::compiled_crates(&cx.host)?.iter().any(|name| name == PROGRAM));
        built.map(|()| build.succeed())?;

        self.enter(cx, Stage::Launch).await;
        let mut child =
            application::start(&cx.host, &checkout.executable().await?, &checkout.rust_folder())?;
        let since = Instant::now();
        let answered = loop {
            let answered = control::build_info().await;
            if let Some(status) = child.try_wait()? {
                return Err(Error::new(
                    Code::LAUNCH_FAILED,
                    format!("Hydrogen ended as it started ({status})."),
                ));
            } else if answered.is_some() || since.elapsed() > TO_ANSWER {
                break answered;
            }
            tokio::time::sleep(POLL_INTERVAL).await;
        };

        self.stage = Stage::Verify;
        self.running_sha = answered.and_then(|info| info.build_sha);
        match &self.running_sha {
            Some(running) if is_same_commit(running, &commit) => Ok(()),
            Some(_) => {
                Err(Error::new(Code::SHA_MISMATCH, "Hydrogen says that it is another commit.")
                    .hint("Cargo may have kept an old build. Call again with \"clean\":true."))
            }
            None => Err(Error::new(
                Code::HD_NOT_RESPONDING,
                "Hydrogen runs, but /buildinfo gave no commit.",
            )
            .hint("Read hd_log.")),
        }
    }
}
