//! The one build that may run at a time, its log, and what is remembered of it.

use std::fs::File;
use std::io::{BufRead, BufReader, Write};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use adom_bridge_sdk::{Code, Error, Host, Result};
use adom_os::processes::{Identity, kill_family};
use adom_os::store;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use tokio::process::Child;
use tokio::sync::{Mutex, MutexGuard};

use crate::PROGRAM;
use crate::application::refusal;
use crate::checkout::{Checkout, tool};

pub const LOG_NAME: &str = "hd-build.log";

static TURN: Mutex<()> = Mutex::const_new(());

#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Flavor {
    Full,
    Frontend,
    Rust,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Step {
    Pull,
    Frontend,
    Clean,
    Rust,
}

impl Step {
    fn words(self) -> (&'static str, &'static [&'static str]) {
        match self {
            Self::Pull => ("git", &["pull", "--ff-only"]),
            Self::Frontend => ("pnpm", &["build"]),
            Self::Clean => ("cargo", &["clean", "-p", PROGRAM]),
            Self::Rust => ("cargo", &["build"]),
        }
    }

    pub fn check_tool(self) -> Result<()> {
        tool(self.words().0, &[], Path::new("")).map(drop)
    }

    fn line(self) -> String {
        format!("{} {}", self.words().0, self.words().1.join(" "))
    }
}

/// Both are 0 for a file that is not there.
#[derive(Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Stamp {
    pub modified: Duration,
    pub size: u64,
}

impl Stamp {
    pub fn of(path: &Path) -> Self {
        let stamp = |file: std::fs::Metadata| {
            Some(Self { modified: since_1970(file.modified().ok()?), size: file.len() })
        };
        path.metadata().ok().and_then(stamp).unwrap_or_default()
    }
}

pub fn since_1970(time: SystemTime) -> Duration {
    time.duration_since(SystemTime::UNIX_EPOCH).unwrap_or_default()
}

#[derive(Serialize, Deserialize)]
pub struct Record {
    pub flavor: Flavor,
    pub commit: String,
    pub executable: PathBuf,
    pub before: Stamp,
    pub started: SystemTime,
    /// Of the step in progress.
    pub process: Option<Identity>,
    /// `None` while it runs, and if the bridge died first.
    pub ended: Option<SystemTime>,
    pub succeeded: bool,
}

impl Record {
    fn file(host: &Host) -> PathBuf {
        host.data_folder().join("hd-build-meta.json")
    }

    pub fn last(host: &Host) -> Result<Option<Self>> {
        Ok(store::load(&Self::file(host))?)
    }
}

pub fn log_file(host: &Host) -> PathBuf {
    host.data_folder().join(LOG_NAME)
}

pub fn compiled_crates(host: &Host) -> Result<Vec<String>> {
    let name = |line: Vec<u8>| {
        let (name, _) = str::from_utf8(&line)
            .ok()?
            .trim_start()
            .strip_prefix("Compiling ")?
            .split_once(" v")?;
        Some(name.to_owned())
    };
    Ok(BufReader::new(File::open(log_file(host))?)
        .split(b'\n')
        .map_while(Result::ok)
        .filter_map(name)
        .collect())
}

/// The right to build or to launch, which nobody else has meanwhile.
pub struct Turn {
    _held: MutexGuard<'static, ()>,
}

impl Turn {
    pub fn take() -> Result<Self> {
        TURN.try_lock().map(|held| Self { _held: held }).map_err(|_| {
            refusal("build_in_progress", "Hydrogen is being built or started.")
                .hint("Wait until hd_build_status says building:false.")
        })
    }

    pub fn is_taken() -> bool {
        TURN.try_lock().is_err()
    }
}

/// Dropping it ends the step in progress, and the log.
pub struct Build {
    pub record: Record,
    host: Host,
    log: File,
    step: String,
}

impl Build {
    pub async fn begin(host: &Host, checkout: &Checkout, flavor: Flavor, _: &Turn) -> Result<Self> {
        // A manifest that Cargo cannot read is for the build to report, and a pull may mend it.
        let executable = checkout.executable().await.unwrap_or_default();
        let (commit, before, started) =
            (checkout.head().await?, Stamp::of(&executable), SystemTime::now());
        let record = Record {
            flavor,
            commit,
            executable,
            before,
            started,
            process: None,
            ended: None,
            succeeded: false,
        };
        store::save(&Record::file(host), &record)?;
        Ok(Self {
            record,
            host: host.clone(),
            log: File::create(log_file(host))?,
            step: "start".into(),
        })
    }

    pub fn start(&mut self, checkout: &Checkout, step: Step) -> Result<Child> {
        self.step = step.line();
        writeln!(self.log, "$ {}", self.step)?;
        let (program, args) = step.words();
        let folder = if program == "cargo" {
            checkout.rust_folder()
        } else {
            checkout.root.clone()
        };
        let spawn = || {
            Ok(tool(program, args, &folder)?
                .stdout(self.log.try_clone()?)
                .stderr(self.log.try_clone()?)
                .spawn()?)
        };
        let child: Child =
            spawn().inspect_err(|error: &Error| drop(writeln!(&self.log, "{}", error.message)))?;
        self.record.process = child.id().map(Identity::of);
        store::save(&Record::file(&self.host), &self.record)?;
        Ok(child)
    }

    pub async fn finish(&mut self, checkout: &Checkout, mut child: Child) -> Result<()> {
        let status = child.wait().await?;
        (self.record.process, self.record.commit) = (None, checkout.head().await?);
        let failed = Error::new(Code::BUILD_FAILED, format!("`{}` failed ({status}).", self.step));
        if status.success() { Ok(()) } else { Err(failed) }
    }

    pub async fn run(&mut self, checkout: &Checkout, step: Step) -> Result<()> {
        let child = self.start(checkout, step)?;
        self.finish(checkout, child).await
    }

    pub fn succeed(mut self) {
        self.record.succeeded = true;
    }
}

impl Drop for Build {
    fn drop(&mut self) {
        if let Some(process) = self.record.process.take() {
            kill_family(process, || Some(Vec::new()));
            self.step += ", which was stopped";
        }
        let _ = match self.record.succeeded {
            true => writeln!(self.log, "BUILD_OK"),
            false => writeln!(self.log, "\nBUILD_FAILED: {}", self.step),
        };
        self.record.ended = Some(SystemTime::now());
        let _ = store::save(&Record::file(&self.host), &self.record);
    }
}
