//! Checking the macOS and Windows code from Linux.

use std::process::Command;

use anyhow::{Context, Result};

use crate::{cargo_command, output, run, target_folder};

const CHECKED: [&str; 2] = ["aarch64-apple-darwin", "x86_64-pc-windows-msvc"];
const UNDER_WINE: &str = "x86_64-pc-windows-gnu";
/// The oldest release that conda-forge has for both checked targets.
const CONDA_RUST: &str = "1.96.0";

/// Nothing is linked, so a dependency's C can be an empty file, for which no SDK is needed.
const EMPTY_CC: &str = r#"#!/bin/sh
for word; do
    [ "$last" = -o ] && exec clang --target=arm64-apple-macos11 -c -x c /dev/null -o "$word"
    last=$word
done
exec clang "$@"
"#;

/// A compiler that has the other systems' standard libraries.
pub enum Toolchain {
    Rustup,
    Conda,
}

impl Toolchain {
    pub fn ensure() -> Result<Self> {
        let has = |target: &&str| {
            let folder = output(Command::new("rustc").args([
                "--print",
                "target-libdir",
                "--target",
                target,
            ]));
            folder.is_ok_and(|folder| std::path::Path::new(folder.trim()).exists())
        };
        let (targets, conda) =
            ([CHECKED[0], CHECKED[1], UNDER_WINE], target_folder().join("conda"));
        if conda.join("bin/cargo").exists() {
            return Ok(Self::Conda);
        } else if targets.iter().all(has) {
            return Ok(Self::Rustup);
        }
        println!("Installing with rustup: {}", targets.join(" "));
        if run(Command::new("rustup").args(["target", "add"]).args(targets)).is_ok() {
            return Ok(Self::Rustup);
        }
        let libraries = CHECKED.map(|target| format!("rust-std-{target}"));
        let packages = ["rust", "rust-src", &libraries[0], &libraries[1]]
            .map(|name| format!("{name}={CONDA_RUST}"));
        println!("Installing with micromamba, in {}: {}", conda.display(), packages.join(" "));
        run(Command::new("micromamba")
            .args(["create", "-y", "-q", "-c", "conda-forge", "-p"])
            .arg(conda)
            .args(packages))
        .context("the macOS and Windows targets come from rustup or micromamba")?;
        Ok(Self::Conda)
    }

    fn cargo(&self) -> Result<Command> {
        let Self::Conda = self else { return Ok(cargo_command(env!("CARGO"))) };
        let (tools, path) =
            (target_folder().join("conda/bin"), std::env::var_os("PATH").unwrap_or_default());
        let mut cargo = cargo_command(tools.join("cargo"));
        cargo.env(
            "PATH",
            std::env::join_paths([tools].into_iter().chain(std::env::split_paths(&path)))?,
        );
        // Two compilers that shared their build scripts' folder would each rebuild them.
        cargo
            .env_remove("CARGO")
            .env("CARGO_BUILD_BUILD_DIR", target_folder().join("conda-build"));
        Ok(cargo)
    }

    pub fn clippy(&self) -> Result<()> {
        let empty_cc = target_folder().join("empty-cc");
        std::fs::write(&empty_cc, EMPTY_CC)?;
        run(Command::new("chmod").arg("+x").arg(&empty_cc))?;
        for target in CHECKED {
            let mut clippy = self.cargo()?;
            clippy.args([
                "clippy",
                "--workspace",
                "--all-targets",
                "--keep-going",
                "--locked",
                "--target",
                target,
                "--",
                "-D",
                "warnings",
            ]);
            clippy
                .env("CC_aarch64_apple_darwin", &empty_cc)
                .env("AR_x86_64_pc_windows_msvc", "llvm-lib");
            run(clippy
                .env("CC_x86_64_pc_windows_msvc", "x86_64-w64-mingw32-gcc")
                .env("CFLAGS_x86_64_pc_windows_msvc", "-O0"))?;
        }
        Ok(())
    }

    /// The executables that the tests run under Wine.
    pub fn build_for_wine(&self) -> Result<()> {
        let mut build = self.cargo()?;
        build.args([
            "build",
            "--locked",
            "--profile",
            "wine",
            "--package",
            "adom-bridge",
            "--package",
            "adom-desktop",
            "--target",
            UNDER_WINE,
        ]);
        if let Self::Conda = self {
            // conda-forge has no standard library for this target.
            build.arg("-Zbuild-std").env("RUSTC_BOOTSTRAP", "1");
        }
        run(&mut build)
    }
}
