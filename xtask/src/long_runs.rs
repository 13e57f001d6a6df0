//! The long suites that run on demand, on the release build. Their code is in `e2e/src/bin`.

use std::process::Command;

use anyhow::Result;

use crate::process::run;
use crate::setup::{self, Need, packages};
use crate::workspace::Profile;

/// Times the product beside its peers, which are other tools that do the same jobs.
pub fn bench(filter: Option<String>) -> Result<()> {
    setup::ensure(&[
        Need::Packages(packages::VIRTUAL_DISPLAY),
        Need::Packages(packages::BENCH),
        Need::BrowserPeer,
    ])?;
    run_suite("bench", filter)
}

/// Breaks the link, the relay, the daemon or a bridge `faults` times while twenty agents work.
pub fn soak(faults: u32, seed: u64) -> Result<()> {
    run_suite("soak", [faults.to_string(), seed.to_string()])
}

/// Plays random sequences of file verbs, called histories, and compares the results with those of a
/// plain reference.
pub fn model(histories: u64, seed: u64) -> Result<()> {
    setup::ensure(&[Need::Packages(packages::MODEL)])?;
    run_suite("model", [histories.to_string(), seed.to_string()])
}

fn run_suite(name: &str, args: impl IntoIterator<Item = String>) -> Result<()> {
    Profile::Release.build()?;
    run(Command::new(Profile::Release.executable(name)).args(args))
}
