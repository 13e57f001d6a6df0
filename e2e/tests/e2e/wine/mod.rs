//! The Windows executables under Wine, paired with a relay on Linux.
//!
//! Booting Wine is slow, so there is one test, in `windows_build`. The other modules hold its
//! steps.

mod applications;
mod commands;
mod files;
mod own_programs;
mod windows_build;
