//! Stamps `--version` with the commit and the time of the build.

use std::process::Command;

use jiff::Timestamp;

fn main() {
    let commit = git(&["rev-parse", "--short", "HEAD"]).unwrap_or_else(|| "unknown".into());
    let built_at = reproducible_build_time().unwrap_or_else(Timestamp::now);
    println!("cargo::rustc-env=ADOM_BUILD={commit}, built {built_at:.0}");

    println!("cargo::rerun-if-changed=src");
    // Git appends to this file whenever `HEAD` moves.
    if let Some(head_log) = git(&["rev-parse", "--git-path", "logs/HEAD"]) {
        println!("cargo::rerun-if-changed={head_log}");
    }
}

/// Runs git, and returns what it printed. It returns `None` if git is missing or fails.
fn git(args: &[&str]) -> Option<String> {
    let output = Command::new("git").args(args).output().ok()?;
    if !output.status.success() {
        return None;
    }
    Some(String::from_utf8_lossy(&output.stdout).trim().to_owned())
}

/// Returns the time that a reproducible build fixes with `SOURCE_DATE_EPOCH`.
fn reproducible_build_time() -> Option<Timestamp> {
    let text = std::env::var("SOURCE_DATE_EPOCH").ok()?;
    let seconds = text.parse().ok()?;
    Timestamp::from_second(seconds).ok()
}
