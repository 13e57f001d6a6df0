//! Installing agent-browser, another tool for driving a browser, which the benchmarks compare us
//! against.

use std::path::PathBuf;
use std::process::Command;

use anyhow::Result;

use crate::process::run;
use crate::workspace::target_folder;

const PACKAGE: &str = "agent-browser@0.27.0";

fn folder() -> PathBuf {
    target_folder().join("peers")
}

/// This file is named for the version and is written last. So it shows that this version has been
/// installed completely.
fn receipt() -> PathBuf {
    folder().join(PACKAGE)
}

pub fn is_installed() -> bool {
    receipt().exists()
}

pub fn description() -> String {
    format!("With npm, in {}: {PACKAGE}", folder().display())
}

pub fn install() -> Result<()> {
    let mut npm = Command::new("npm");
    npm.args(["install", "--silent", "--ignore-scripts", "--prefix"]);
    run(npm.arg(folder()).arg(PACKAGE))?;
    std::fs::write(receipt(), "")?;
    Ok(())
}
