//! Running libFuzzer on each parser in turn, with a stable compiler.

use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::Result;

use crate::process::{self, write_script};
use crate::setup::{self, Need, packages};
use crate::workspace::{Profile, cargo, root, target_folder};

/// This wrapper of rustc adds the coverage counters that guide libFuzzer, except to build scripts.
/// Cargo runs it only for the project's own crates. The dependencies are not compiled again, but
/// are taken from the debug build.
const RUSTC_WITH_COVERAGE: &str = r#"case "$*" in *build_script_*) exec "$@" ;; esac
exec "$@" -Copt-level=1 -Cdebug-assertions -Cpasses=sancov-module \
    -Cllvm-args=-sanitizer-coverage-level=4 \
    -Cllvm-args=-sanitizer-coverage-inline-8bit-counters \
    -Cllvm-args=-sanitizer-coverage-pc-table \
    -Cllvm-args=-sanitizer-coverage-trace-compares"#;

/// Fuzzes every parser, or the one that `only` names, for `seconds` each.
pub fn run(only: Option<String>, seconds: u32) -> Result<()> {
    if let Some(name) = &only {
        let inputs = root().join("fuzz/inputs").join(name);
        anyhow::ensure!(inputs.is_dir(), "no parser is called {name}; see fuzz/inputs");
    }
    setup::ensure(&[Need::Packages(&[packages::CPP])])?;
    build_fuzzer()?;
    for entry in root().join("fuzz/inputs").read_dir()? {
        let entry = entry?;
        let parser = entry.file_name().to_string_lossy().into_owned();
        let is_wanted = only.as_ref().is_none_or(|name| *name == parser);
        if is_wanted {
            fuzz(&parser, &entry.path(), seconds)?;
        }
    }
    Ok(())
}

fn work_folder() -> PathBuf {
    target_folder().join("fuzz")
}

fn build_fuzzer() -> Result<()> {
    std::fs::create_dir_all(work_folder())?;
    let rustc = work_folder().join("rustc");
    write_script(&rustc, RUSTC_WITH_COVERAGE)?;

    let mut build = cargo();
    build.args(["build", "--locked", "--workspace", "--bin", "fuzz"]);
    build.args(["--features", "adom-fuzz/libfuzzer"]);
    build.env("RUSTC_WORKSPACE_WRAPPER", rustc);
    process::run(&mut build)
}

fn fuzz(parser: &str, seeds: &Path, seconds: u32) -> Result<()> {
    println!("Fuzzing {parser}");
    let corpus = work_folder().join(parser);
    std::fs::create_dir_all(&corpus)?;

    let mut fuzzer = Command::new(Profile::Dev.executable("fuzz"));
    fuzzer.env("ADOM_FUZZ", parser);
    fuzzer.arg(format!("-dict={}", root().join("fuzz/extremes.dict").display()));
    fuzzer.args(["-verbosity=0", "-print_funcs=0", "-print_final_stats=1", "-timeout=10"]);
    fuzzer.arg(format!("-max_total_time={seconds}"));
    // An input that makes the parser fail is saved among the seeds, where it is a failing test
    // until it is fixed.
    fuzzer.arg(format!("-artifact_prefix={}/", seeds.display()));
    // libFuzzer reads both folders, and saves the new inputs that it finds useful in the first.
    fuzzer.arg(corpus).arg(seeds);
    process::run(&mut fuzzer)
}
