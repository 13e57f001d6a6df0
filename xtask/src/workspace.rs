//! Where the workspace and its build output are, and how Cargo is run on it.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::Result;

use crate::process::run;

/// A build profile of the root `Cargo.toml`.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Profile {
    /// Nothing is optimized, so that a first build takes the least time.
    Quick,
    /// Dependencies are optimized a little, as the tests that move much data need.
    Dev,
    /// This is what users get.
    Release,
}

impl Profile {
    /// Returns the value of Cargo's `--profile` option.
    pub fn name(self) -> &'static str {
        match self {
            Self::Quick => "quick",
            Self::Dev => "dev",
            Self::Release => "release",
        }
    }

    /// Returns the folder that holds this profile's executables.
    pub fn folder(self) -> PathBuf {
        // Cargo names each folder after its profile, except that `dev` builds into `debug`.
        let name = if self == Self::Dev { "debug" } else { self.name() };
        target_folder().join(name)
    }

    /// Returns the path of the workspace's executable called `name`.
    pub fn executable(self, name: &str) -> PathBuf {
        self.folder().join(format!("{name}{}", std::env::consts::EXE_SUFFIX))
    }

    /// Builds every executable of the workspace.
    pub fn build(self) -> Result<()> {
        // `--all-targets` turns on the features that the tests use, so that running the tests needs
        // no second build of the dependencies.
        let targets = if self == Self::Release {
            "--bins"
        } else {
            "--all-targets"
        };
        run(cargo().args(["build", "--locked", "--workspace", targets, "--profile", self.name()]))
    }
}

/// Returns the repository's root.
pub fn root() -> &'static Path {
    let own_folder = Path::new(env!("CARGO_MANIFEST_DIR"));
    own_folder.parent().unwrap_or(own_folder)
}

/// Returns the folder that holds all build output, and the tools that the tasks fetch.
pub fn target_folder() -> PathBuf {
    match std::env::var_os("CARGO_TARGET_DIR") {
        Some(chosen) => root().join(chosen),
        None => root().join("target"),
    }
}

/// Starts a command line for the Cargo that built this program.
pub fn cargo() -> Command {
    cargo_at(env!("CARGO"))
}

/// Starts a command line for the Cargo at `program`.
pub fn cargo_at(program: impl AsRef<OsStr>) -> Command {
    let mut cargo = Command::new(program);
    cargo.current_dir(root());
    // `cargo run` has set these variables for this program. Dependencies' build scripts watch them,
    // so passing them on would rebuild everything.
    for (variable, _value) in std::env::vars_os() {
        let name = variable.to_string_lossy();
        if name.starts_with("CARGO_PKG_") || name.starts_with("CARGO_MANIFEST_") {
            cargo.env_remove(&variable);
        }
    }
    cargo
}
