//! The platform's conformance suite, through a real daemon. On macOS and Windows it takes over the real desktop.
#![cfg(test)]

use std::io::{BufRead, BufReader};
use std::process::{Command, Stdio};

use serde_json::{Value, json};

#[test]
fn this_platform_passes_every_check() {
    let home = tempfile::tempdir().unwrap();
    let bridge = || {
        let mut command = Command::new(env!("CARGO_BIN_EXE_adom-bridge"));
        command.env("ADOM_HOME", home.path()).stdin(Stdio::null());
        command
    };
    let mut daemon = bridge();
    daemon
        .args(["--headless", "--direct-port", "0"])
        .args(cfg!(target_os = "linux").then_some("--virtual-display"));
    let mut daemon = daemon.stderr(Stdio::piped()).spawn().unwrap();
    let mut log = BufReader::new(daemon.stderr.take().unwrap())
        .lines()
        .map_while(Result::ok);
    assert!(log.any(|line| line.contains("is running")));
    std::thread::spawn(move || log.for_each(|line| eprintln!("{line}")));

    let output = bridge().args(["selftest", "--clipboard"]).output().unwrap();
    adom_os::terminate(daemon.id()).unwrap();
    daemon.wait().unwrap();
    let report: Value =
        serde_json::from_slice(&output.stdout).unwrap_or_else(|_| panic!("{output:?}"));
    assert_eq!((&report["failed"], &report["unsupported"]), (&json!([]), &json!([])));
    assert!(output.status.success() && report["passed"].as_array().unwrap().len() > 15);
}
