//! The desktop's self-test, through a real daemon.
//!
//! On Linux it runs on a virtual display. On macOS and Windows it takes over the real desktop.
#![cfg(test)]

use std::io::{BufRead, BufReader};
use std::path::Path;
use std::process::{Child, Command, Stdio};

use serde_json::{Value, json};

/// How many checks the self-test has, including the clipboard check.
const CHECK_COUNT: usize = 16;

fn adom_bridge(home: &Path) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_adom-bridge"));
    command.env("ADOM_HOME", home).stdin(Stdio::null());
    command
}

/// Starts a daemon, and waits until it says that it is running.
fn start_daemon(home: &Path) -> Child {
    let mut command = adom_bridge(home);
    command
        .args(["--headless", "--direct-port", "0"])
        .stderr(Stdio::piped());
    if cfg!(target_os = "linux") {
        command.arg("--virtual-display");
    }
    let mut daemon = command.spawn().unwrap();

    let stderr = BufReader::new(daemon.stderr.take().unwrap());
    let mut lines = stderr.lines().map_while(Result::ok);
    let has_started = lines.any(|line| line.contains("is running"));
    assert!(has_started);
    // The rest is read too, so that the daemon never blocks on a full pipe.
    std::thread::spawn(move || {
        for line in lines {
            eprintln!("{line}");
        }
    });
    daemon
}

#[test]
fn this_platform_passes_every_check() {
    let home = tempfile::tempdir().unwrap();
    let mut daemon = start_daemon(home.path());

    let output = adom_bridge(home.path())
        .args(["selftest", "--clipboard"])
        .output()
        .unwrap();
    adom_os::terminate(daemon.id()).unwrap();
    daemon.wait().unwrap();

    let Ok(report) = serde_json::from_slice::<Value>(&output.stdout) else { panic!("{output:?}") };
    assert_eq!(report["failed"], json!([]));
    assert_eq!(report["unsupported"], json!([]));
    assert!(report["passed"].as_array().unwrap().len() >= CHECK_COUNT);
    assert!(output.status.success());
}
