//! `cargo xtask`: the commands for trying, testing and measuring the project.

mod cross;
mod dist;
mod fuzz;
mod generate;
mod kicad10;
mod packages;
mod python;
mod start;
mod tidy;

use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode};

use anyhow::{Context, Result, ensure};
use clap::Parser;

#[derive(Parser)]
#[command(bin_name = "cargo xtask")]
enum Task {
    /// Build, start a relay and this machine's daemon, pair them, and take a screenshot
    Start,
    /// Stop what `start` started
    Stop,
    /// Run the format and lint checks, and every test
    Test,
    /// Install KiCad 9 and unpack KiCad 10, which the tests run
    Kicad,
    /// Lint for macOS and Windows, and build what the tests run under Wine
    Cross,
    /// Time the release build beside its peers
    Bench {
        /// Only peers, growth, network or fleet; or the rows of peers whose names hold this
        filter: Option<String>,
    },
    /// Break the release build's link, relay, daemon and a bridge under twenty agents
    Soak {
        #[arg(long, default_value_t = 1000)]
        faults: u32,
        #[arg(long, default_value_t = 1)]
        seed: u64,
    },
    /// Compare random histories of file verbs, with kills and full disks, against a plain reference
    Model {
        #[arg(long, default_value_t = 10_000)]
        histories: u64,
        /// The first history's seed. Each further one takes the next
        #[arg(long, default_value_t = 1)]
        seed: u64,
    },
    /// Fuzz the project's parsers
    Fuzz {
        /// A folder's name in fuzz/inputs [default: each]
        parser: Option<String>,
        /// For each
        #[arg(long, default_value_t = 60)]
        seconds: u32,
    },
    /// Make this machine's release archive, its checksums and, on Linux, a .deb
    Dist(dist::Options),
    /// Sign a folder of release archives as an update feed
    Feed(dist::feed::Options),
    /// Rewrite the CLI's catalog and the verb reference from the verbs' declarations
    Generate,
    /// Check the house rules that clippy has no lint for
    Tidy {
        /// Report only the files in these folders
        folders: Vec<String>,
    },
}

fn main() -> ExitCode {
    let Err(cause) = perform(Task::parse()) else { return ExitCode::SUCCESS };
    eprintln!("error: {cause:#}");
    ExitCode::FAILURE
}

fn perform(task: Task) -> Result<()> {
    match task {
        Task::Start => start::start(),
        Task::Stop => start::stop(),
        Task::Test => test(),
        Task::Kicad => kicad(),
        Task::Cross => cross(),
        Task::Bench { filter } => {
            packages::ensure(&[packages::VIRTUAL_DISPLAY, packages::BENCH].concat())?;
            run(Command::new("npm")
                .args(["install", "--silent", "--ignore-scripts", "--prefix"])
                .arg(target_folder().join("peers"))
                .arg("agent-browser@0.27.0"))?;
            build_release()?;
            run(Command::new(executable("release", "bench")).args(filter))
        }
        Task::Soak { faults, seed } => {
            build_release()?;
            run(Command::new(executable("release", "soak"))
                .args([faults.to_string(), seed.to_string()]))
        }
        Task::Model { histories, seed } => {
            packages::ensure(packages::MODEL)?;
            build_release()?;
            run(Command::new(executable("release", "model"))
                .args([histories.to_string(), seed.to_string()]))
        }
        Task::Fuzz { parser, seconds } => fuzz::fuzz(seconds, parser),
        Task::Dist(options) => dist::make(options),
        Task::Feed(options) => dist::feed::sign(options),
        Task::Tidy { folders } => tidy::run(root(), &folders),
        Task::Generate => generate::run(generate::Mode::Write),
    }
}

fn test() -> Result<()> {
    packages::ensure(&[packages::TEST, packages::WINDOWS, packages::CROSS].concat())?;
    kicad()?;
    packages::ensure_components()?;
    cargo(&["fmt", "--all", "--check"])?;
    python::check()?;
    cargo(&["clippy", "--workspace", "--all-targets", "--locked", "--", "-D", "warnings"])?;
    cross()?;
    generate::run(generate::Mode::Check)?;
    // Most tests spend their time waiting on other processes. The first failure ends the run, and so is printed last.
    cargo(&["test", "--workspace", "--tests", "--", "--test-threads", "5"])
}

fn kicad() -> Result<()> {
    packages::ensure_kicad()?;
    kicad10::ensure()
}

fn cross() -> Result<()> {
    packages::ensure(packages::CROSS)?;
    let toolchain = cross::Toolchain::ensure()?;
    toolchain.clippy()?;
    toolchain.build_for_wine()
}

fn build_release() -> Result<()> {
    cargo(&["build", "--locked", "--release", "--workspace", "--bins"])
}

fn root() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR"))
        .parent()
        .unwrap_or(Path::new("."))
}

fn target_folder() -> PathBuf {
    root().join(std::env::var_os("CARGO_TARGET_DIR").unwrap_or_else(|| "target".into()))
}

fn executable(profile: &str, name: &str) -> PathBuf {
    target_folder()
        .join(profile)
        .join(format!("{name}{}", std::env::consts::EXE_SUFFIX))
}

fn cargo(args: &[&str]) -> Result<()> {
    run(cargo_command(env!("CARGO")).args(args))
}

fn cargo_command(program: impl AsRef<std::ffi::OsStr>) -> Command {
    let mut cargo = Command::new(program);
    // Build scripts watch these, so passing on the ones that `cargo run` set for us would rebuild them.
    for (name, _) in std::env::vars_os() {
        if name.to_str().is_some_and(|name| {
            name.starts_with("CARGO_PKG_") || name.starts_with("CARGO_MANIFEST_")
        }) {
            cargo.env_remove(name);
        }
    }
    cargo.current_dir(root());
    cargo
}

fn run(command: &mut Command) -> Result<()> {
    let status = command
        .status()
        .with_context(|| format!("cannot run {}", command.get_program().display()))?;
    ensure!(
        status.success(),
        "{} {:?} failed ({status})",
        command.get_program().display(),
        command.get_args().collect::<Vec<_>>()
    );
    Ok(())
}

/// What a command prints, if it succeeds.
fn output(command: &mut Command) -> Result<String> {
    output_bytes(command).map(|bytes| String::from_utf8_lossy(&bytes).into_owned())
}

fn output_bytes(command: &mut Command) -> Result<Vec<u8>> {
    let output = command
        .output()
        .with_context(|| format!("cannot run {}", command.get_program().display()))?;
    let [out, err] = [&output.stdout, &output.stderr].map(|bytes| String::from_utf8_lossy(bytes));
    ensure!(output.status.success(), "{} failed: {out}{err}", command.get_program().display());
    Ok(output.stdout)
}
