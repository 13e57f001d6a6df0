//! Commands, scripts and jobs, and watching a call's progress.
//!
//! `cargo xtask test --quick` runs this area, so its tests may use no system package. Tests that
//! run any other program than a shell and its standard utilities are in `programs`.

mod commands;
mod ending_commands;
mod jobs;
mod wait_for;
mod watch;
