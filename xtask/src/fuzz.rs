//! Running libFuzzer on each parser in turn, with a stable compiler.

use std::process::Command;

use anyhow::Result;

use crate::{cargo_command, executable, packages, root, run, target_folder};

/// Cargo runs this for the project's own crates alone, so the dependencies of the debug build are used as they are.
const WITH_COVERAGE: &str = r#"#!/bin/sh
case "$*" in *build_script_*) exec "$@" ;; esac
exec "$@" -Copt-level=1 -Cdebug-assertions -Cpasses=sancov-module -Cllvm-args=-sanitizer-coverage-level=4 \
    -Cllvm-args=-sanitizer-coverage-inline-8bit-counters -Cllvm-args=-sanitizer-coverage-pc-table \
    -Cllvm-args=-sanitizer-coverage-trace-compares
"#;

pub fn fuzz(seconds: u32, only: Option<String>) -> Result<()> {
    packages::ensure(&[packages::CPP])?;
    let (folder, inputs) = (target_folder().join("fuzz"), root().join("fuzz/inputs"));
    std::fs::create_dir_all(&folder)?;
    std::fs::write(folder.join("rustc"), WITH_COVERAGE)?;
    run(Command::new("chmod").arg("+x").arg(folder.join("rustc")))?;
    let mut build = cargo_command(env!("CARGO"));
    build.args([
        "build",
        "--locked",
        "--workspace",
        "--bin",
        "fuzz",
        "--features",
        "adom-fuzz/libfuzzer",
    ]);
    run(build.env("RUSTC_WORKSPACE_WRAPPER", folder.join("rustc")))?;
    for parser in inputs.read_dir()? {
        let (name, seeds) = parser.map(|entry| (entry.file_name(), entry.path()))?;
        if only.as_ref().is_none_or(|only| name == **only) {
            println!("Fuzzing {}", name.display());
            std::fs::create_dir_all(folder.join(&name))?;
            let mut fuzzer = Command::new(executable("debug", "fuzz"));
            fuzzer.arg(format!("-dict={}", root().join("fuzz/extremes.dict").display()));
            fuzzer.env("ADOM_FUZZ", &name).args([
                "-verbosity=0",
                "-print_funcs=0",
                "-print_final_stats=1",
                "-timeout=10",
            ]);
            // A finding lands among the seeds, where it is a failing test until it is fixed.
            fuzzer.args([
                format!("-max_total_time={seconds}"),
                format!("-artifact_prefix={}/", seeds.display()),
            ]);
            run(fuzzer.args([folder.join(&name), seeds]))?;
        }
    }
    Ok(())
}
