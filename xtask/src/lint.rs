//! The checks of the source itself, for this machine's operating system.

use anyhow::Result;

use crate::process::run;
use crate::setup::{python, rust};
use crate::tidy;
use crate::workspace::{Profile, cargo, root};

/// These folders hold the Python that ships or runs beside the tests. Tests need no annotations.
const TYPED_PYTHON: [&str; 4] =
    ["bridges/fusion/addin", "bridges/hello-python", "bridges/kicad/src/zones", "e2e/peers"];

/// Runs the checks that take seconds: rustfmt, if it is installed, and the house rules.
pub fn style() -> Result<()> {
    if rust::has_subcommand("fmt") {
        run(cargo().args(["fmt", "--all", "--check"]))?;
    } else {
        println!("Skipped: the format check, since rustfmt is not installed.");
    }
    let no_path_filter = [];
    tidy::run(root(), &no_path_filter)
}

/// Runs ruff on all Python, and mypy on the Python that is not a test.
pub fn python() -> Result<()> {
    run(python::tool("ruff").arg("check"))?;
    run(python::tool("ruff").args(["format", "--check"]))?;
    let cache = python::folder().join("cache");
    run(python::tool("mypy")
        .args(["--strict", "--cache-dir"])
        .arg(cache)
        .args(TYPED_PYTHON))
}

/// Runs clippy on all Rust, with warnings denied.
pub fn clippy(profile: Profile) -> Result<()> {
    let mut clippy = cargo();
    clippy.args(["clippy", "--workspace", "--all-targets", "--locked"]);
    clippy.args(["--profile", profile.name()]);
    run(clippy.args(["--", "-D", "warnings"]))
}
