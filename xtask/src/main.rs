//! `cargo xtask` holds the commands for trying, testing, measuring and releasing the project.
//!
//! Each command has a module of its own. [`setup`] installs what the commands need, and
//! [`process`] and [`workspace`] are what they all build on.

mod cross;
mod dist;
mod fuzz;
mod generate;
mod lint;
mod long_runs;
mod process;
mod setup;
mod start;
mod test;
mod tidy;
mod workspace;

use std::process::ExitCode;

use anyhow::Result;
use clap::Parser;

use crate::workspace::Profile;

#[derive(Parser)]
#[command(bin_name = "cargo xtask")]
enum Task {
    /// Build, start a relay and this machine's daemon, pair them, and take a screenshot
    Start,
    /// Stop what `start` started
    Stop,
    /// Run the checks and tests: all of them, one area, or those that install nothing
    Test(test::Options),
    /// Rewrite the CLI's catalog, the verb reference and the page of error codes
    Generate {
        /// Use the build that `test --quick` uses
        #[arg(long)]
        quick: bool,
    },
    /// Check the house rules that clippy has no lint for
    Tidy {
        /// Report only the files in these folders
        folders: Vec<String>,
    },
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
        /// How many faults to cause
        #[arg(long, default_value_t = 1000)]
        faults: u32,
        /// The seed that decides the order of the faults
        #[arg(long, default_value_t = 1)]
        seed: u64,
    },
    /// Compare random histories of file verbs, with kills and full disks, against a plain reference
    Model {
        /// How many histories to play
        #[arg(long, default_value_t = 10_000)]
        histories: u64,
        /// The first history's seed. Each further one takes the next
        #[arg(long, default_value_t = 1)]
        seed: u64,
    },
    /// Fuzz the project's parsers
    Fuzz {
        /// A folder's name in fuzz/inputs [default: each in turn]
        parser: Option<String>,
        /// How long to fuzz each parser
        #[arg(long, default_value_t = 60)]
        seconds: u32,
    },
    /// Make this machine's release archive, its checksums and, on Linux, a .deb
    Dist(dist::Options),
    /// Sign a folder of release archives as an update feed
    Feed(dist::feed::Options),
}

fn main() -> ExitCode {
    match perform(Task::parse()) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error:#}");
            ExitCode::FAILURE
        }
    }
}

fn perform(task: Task) -> Result<()> {
    match task {
        Task::Start => start::start(),
        Task::Stop => start::stop(),
        Task::Test(options) => test::run(&options),
        Task::Generate { quick: true } => generate::write(Profile::Quick),
        Task::Generate { quick: false } => generate::write(Profile::Dev),
        Task::Tidy { folders } => tidy::run(workspace::root(), &folders),
        Task::Kicad => setup::ensure(&[setup::Need::Kicad]),
        Task::Cross => {
            setup::ensure(&[setup::Need::CrossCompiler])?;
            cross::lint()?;
            cross::build_for_wine()
        }
        Task::Bench { filter } => long_runs::bench(filter),
        Task::Soak { faults, seed } => long_runs::soak(faults, seed),
        Task::Model { histories, seed } => long_runs::model(histories, seed),
        Task::Fuzz { parser, seconds } => fuzz::run(parser, seconds),
        Task::Dist(options) => dist::make(options),
        Task::Feed(options) => dist::feed::sign(options),
    }
}
