//! The product as its users meet it: real processes, on real sockets, files and displays.
//!
//! Each folder is an area, which `cargo xtask test <area>` runs alone. `xtask/src/test/areas.rs`
//! says what each needs installed. The harness that the tests share is in `e2e/src`.
#![cfg(target_os = "linux")]

mod bridges;
mod browser;
mod calls;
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
mod support;
mod wine;
