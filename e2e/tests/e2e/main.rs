//! The product as its users meet it: real processes, on real sockets, files and displays.
#![cfg(target_os = "linux")]

mod approval;
mod arrivals;
mod at_most_once;
mod batch;
mod bounds;
mod bridges;
mod browser;
mod charsets;
mod classes;
mod cli;
mod config;
mod config_faults;
mod conflicts;
mod controls;
mod direct_api;
mod doctor;
mod embedded;
mod faults;
mod files;
mod full_disk;
mod fusion;
mod hidden_window;
mod hydrogen;
mod input;
mod install;
mod jobs;
mod kicad;
mod link;
mod mcp;
mod model;
mod nothing_is_lost;
mod packages;
mod paths;
mod programs;
mod prompt;
mod relay;
mod reply_fields;
mod repository;
mod screen;
mod shell;
mod skills;
mod sway;
mod sync;
mod telling;
mod terminal;
mod transfer;
mod tunnels;
mod undo;
mod update;
mod wait_for;
mod watch;
mod window;
mod wine;
mod writes;

use serde_json::{Value, json};

/// Arguments for a command that will ask.
fn command(line: &str) -> Value {
    json!({ "command": line, "reason": "Needed for a test." })
}

/// The process id that a command wrote into a file in the owner's home.
#[track_caller]
fn pid_in(desktop: &adom_e2e::Desktop, file: &str) -> u32 {
    adom_e2e::wait_for("a process id", || desktop.read(file).strip_suffix('\n')?.parse().ok())
}

/// Shell text that waits until `go` exists in the owner's home.
const UNTIL_GO: &str = "until [ -e ~/go ]; do sleep 0.05; done";
