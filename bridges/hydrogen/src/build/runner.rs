//! Running a build's steps, while keeping its log and its record up to date.

use std::fs::File;
use std::io::Write;
use std::time::SystemTime;

use adom_bridge_sdk::{Code, Error, Host, Result};
use adom_log::LogError;
use adom_os::processes::{Identity, kill_family};
use tokio::process::Child;

use super::lock::BuildLock;
use super::log;
use super::record::{BuildRecord, FileStamp, Flavor};
use super::step::Step;
use crate::checkout::Checkout;

/// A build in progress. Dropping it kills the running step, and ends the log and the record.
pub struct Build {
    pub record: BuildRecord,
    host: Host,
    log: File,
    /// The latest step's command line, which the log names if the build fails.
    current_step: String,
}

impl Build {
    /// Begins a build, in place of the last one's record and log. The caller must hold the lock.
    pub async fn begin(
        host: &Host,
        checkout: &Checkout,
        flavor: Flavor,
        _lock: &BuildLock,
    ) -> Result<Self> {
        // A `Cargo.toml` that Cargo cannot read is not an error yet. A `git pull` may mend it, and
        // otherwise the build itself reports it.
        let executable = checkout
            .executable()
            .await
            .or_warn("cannot find Hydrogen's executable");
        let executable = executable.unwrap_or_default();
        let record = BuildRecord {
            flavor,
            commit: checkout.head().await?,
            stamp_before: FileStamp::of(&executable),
            executable,
            started: SystemTime::now(),
            process: None,
            ended: None,
            succeeded: false,
        };
        record.save(host)?;

        let log = File::create(log::path(host))?;
        tracing::info!(commit = record.commit, "began a build");
        Ok(Self { record, host: host.clone(), log, current_step: "start".into() })
    }

    /// Runs one step to its end.
    pub async fn run_step(&mut self, checkout: &Checkout, step: Step) -> Result<()> {
        let child = self.start_step(checkout, step)?;
        self.finish_step(checkout, child).await
    }

    /// Starts one step, with its output going to the log.
    pub fn start_step(&mut self, checkout: &Checkout, step: Step) -> Result<Child> {
        self.current_step = step.to_string();
        writeln!(self.log, "$ {step}")?;
        let child = match self.spawn(checkout, step) {
            Ok(child) => child,
            Err(error) => {
                self.write_to_log(&error.message);
                return Err(error);
            }
        };

        self.record.process = child.id().map(Identity::of);
        self.record.save(&self.host)?;
        Ok(child)
    }

    /// Waits for the step that [`Self::start_step`] started, and fails if it does.
    pub async fn finish_step(&mut self, checkout: &Checkout, mut child: Child) -> Result<()> {
        let status = child.wait().await?;
        // The step may have been `git pull`, which changes the commit.
        self.record.commit = checkout.head().await?;
        self.record.process = None;

        if !status.success() {
            let message = format!("`{}` failed ({status}).", self.current_step);
            return Err(Error::new(Code::BUILD_FAILED, message));
        }
        Ok(())
    }

    /// Ends the build as a success. Dropping `self` here stores the record.
    pub fn succeed(mut self) {
        self.record.succeeded = true;
    }

    fn spawn(&self, checkout: &Checkout, step: Step) -> Result<Child> {
        let mut command = step.command(checkout)?;
        command.stdout(self.log.try_clone()?).stderr(self.log.try_clone()?);
        Ok(command.spawn()?)
    }

    fn write_to_log(&mut self, line: &str) {
        writeln!(self.log, "{line}").or_warn("cannot write to the build's log");
    }
}

impl Drop for Build {
    fn drop(&mut self) {
        if let Some(process) = self.record.process.take() {
            let spare_nothing = || Some(Vec::new());
            kill_family(process, spare_nothing);
            self.current_step += ", which was stopped";
        }

        // The terminal that shows the log to the owner watches for these words.
        if self.record.succeeded {
            self.write_to_log("BUILD_OK");
        } else {
            self.write_to_log(&format!("\nBUILD_FAILED: {}", self.current_step));
        }
        self.record.ended = Some(SystemTime::now());
        self.record
            .save(&self.host)
            .or_warn("cannot store the build's record");
        tracing::info!(succeeded = self.record.succeeded, "a build ended");
    }
}
