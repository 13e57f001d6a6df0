//! End-to-end tests, which run the real executables on real sockets, files and displays.
//!
//! Each folder is an area, which `cargo xtask test <area>` runs alone. `xtask/src/test/areas.rs`
//! says what each area needs installed. The areas `calls`, `files` and `shell` need no system
//! package, so a test that runs a tool such as git, curl or Python belongs in another area.
//!
//! The harness that starts the executables is in `e2e/src`, and small helpers that several areas
//! share are in `support.rs`. To write your first test, copy the one in `files/move_file.rs`.
#![cfg(target_os = "linux")]

mod bridges;
mod browser;
mod calls;
mod confinement;
mod desktop;
mod disks;
mod files;
mod fusion;
mod hydrogen;
mod install;
mod kicad;
mod mcp;
mod network;
mod owner;
mod programs;
mod shell;
mod support;
mod wine;
