//! The optional parts of Rust: its linters, and the standard libraries of macOS and Windows.

use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};

use crate::process::{output, run, succeeds};
use crate::workspace::{cargo, cargo_at, target_folder};

/// The targets that clippy checks besides this machine's own.
pub const LINTED_TARGETS: [&str; 2] = ["aarch64-apple-darwin", "x86_64-pc-windows-msvc"];
/// The target of the executables that the tests run under Wine.
pub const WINE_TARGET: &str = "x86_64-pc-windows-gnu";
const ALL_TARGETS: [&str; 3] = [LINTED_TARGETS[0], LINTED_TARGETS[1], WINE_TARGET];

/// The oldest release of Rust that conda-forge has for both linted targets.
const CONDA_RUST_VERSION: &str = "1.96.0";

/// Says whether Cargo has a subcommand such as `fmt`.
pub fn has_subcommand(name: &str) -> bool {
    succeeds(cargo().args([name, "--version"]))
}

/// Returns rustup's names for the linters that are not installed.
pub(super) fn missing_linters() -> Vec<&'static str> {
    let mut missing = Vec::new();
    if !has_subcommand("fmt") {
        missing.push("rustfmt");
    }
    if !has_subcommand("clippy") {
        missing.push("clippy");
    }
    missing
}

pub(super) fn install_components(components: &[&str]) -> Result<()> {
    run(Command::new("rustup").args(["component", "add"]).args(components))
}

/// A Rust compiler that has the standard libraries of the other systems.
#[derive(Clone, Copy, PartialEq)]
pub enum CrossToolchain {
    /// The usual compiler, to which rustup has added the targets.
    Rustup,
    /// A second compiler from conda-forge, for a machine on which rustup cannot add the targets.
    Conda,
}

impl CrossToolchain {
    /// Finds the toolchain that has been installed.
    pub fn installed() -> Result<Self> {
        if conda_folder().join("bin/cargo").exists() {
            return Ok(Self::Conda);
        }
        for target in ALL_TARGETS {
            ensure!(has_standard_library(target), "Rust's target {target} is not installed");
        }
        Ok(Self::Rustup)
    }

    pub(super) fn description() -> String {
        format!(
            "With rustup, or failing that with micromamba in {}: Rust's targets {}",
            conda_folder().display(),
            ALL_TARGETS.join(" ")
        )
    }

    pub(super) fn install() -> Result<()> {
        let added = run(Command::new("rustup").args(["target", "add"]).args(ALL_TARGETS));
        let Err(error) = added else { return Ok(()) };
        println!("Trying micromamba, since {error:#}");

        let mut micromamba = Command::new("micromamba");
        micromamba
            .args(["create", "-y", "-q", "-c", "conda-forge", "-p"])
            .arg(conda_folder());
        micromamba.arg(format!("rust={CONDA_RUST_VERSION}"));
        // conda-forge has no standard library for `WINE_TARGET`, so that one is built from source.
        micromamba.arg(format!("rust-src={CONDA_RUST_VERSION}"));
        for target in LINTED_TARGETS {
            micromamba.arg(format!("rust-std-{target}={CONDA_RUST_VERSION}"));
        }
        run(&mut micromamba).context("the macOS and Windows targets come from rustup or micromamba")
    }

    /// Starts a command line for this toolchain's Cargo.
    pub fn cargo(self) -> Result<Command> {
        if self == Self::Rustup {
            return Ok(cargo());
        }
        let tools = conda_folder().join("bin");
        let mut search_path = vec![tools.clone()];
        search_path.extend(std::env::split_paths(&std::env::var_os("PATH").unwrap_or_default()));

        let mut cargo = cargo_at(tools.join("cargo"));
        cargo.env("PATH", std::env::join_paths(search_path)?);
        cargo.env_remove("CARGO");
        // Two compilers that shared one folder of build scripts would each rebuild them.
        cargo.env("CARGO_BUILD_BUILD_DIR", target_folder().join("conda-build"));
        Ok(cargo)
    }
}

fn conda_folder() -> PathBuf {
    target_folder().join("conda")
}

fn has_standard_library(target: &str) -> bool {
    let mut rustc = Command::new("rustc");
    rustc.args(["--print", "target-libdir", "--target", target]);
    match output(&mut rustc) {
        Ok(folder) => Path::new(folder.trim()).exists(),
        Err(_) => false,
    }
}
