//! Tests of the executable's version and usage texts.
//!
//! Having a test here also makes `cargo test` build the executable that the end-to-end tests run.
#![cfg(test)]

use std::process::Command;

/// Runs `adom-desktop`, and returns its standard output.
fn run(args: &[&str]) -> String {
    let program = env!("CARGO_BIN_EXE_adom-desktop");
    let output = Command::new(program).args(args).output().unwrap();
    String::from_utf8(output.stdout).unwrap()
}

#[test]
fn the_version_names_the_release_and_the_build() {
    let version = run(&["--version"]);

    let expected_start = concat!("adom-desktop ", env!("CARGO_PKG_VERSION"), " (");
    assert!(version.starts_with(expected_start), "{version}");
    assert!(version.contains(", built "), "{version}");
}

#[test]
fn the_usage_says_where_to_start() {
    assert!(run(&[]).contains("setup_desktop"));
    assert!(run(&["serve", "--help"]).contains("--supervise"));
}
