//! Stamps `--version` with the commit and the time of the build.

use std::process::Command;

fn git(args: &[&str]) -> Option<String> {
    let output = Command::new("git")
        .args(args)
        .output()
        .ok()
        .filter(|output| output.status.success())?;
    Some(String::from_utf8_lossy(&output.stdout).trim().to_owned())
}

fn main() {
    let commit = git(&["rev-parse", "--short", "HEAD"]).unwrap_or_else(|| "unknown".into());
    let fixed = std::env::var("SOURCE_DATE_EPOCH")
        .ok()
        .and_then(|seconds| jiff::Timestamp::from_second(seconds.parse().ok()?).ok());
    println!(
        "cargo::rustc-env=ADOM_BUILD={commit}, built {:.0}",
        fixed.unwrap_or_else(jiff::Timestamp::now)
    );
    println!("cargo::rerun-if-changed=src");
    if let Some(moves_of_head) = git(&["rev-parse", "--git-path", "logs/HEAD"]) {
        println!("cargo::rerun-if-changed={moves_of_head}");
    }
}
