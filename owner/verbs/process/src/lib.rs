//! The verbs that run commands and manage processes. They run in the daemon, on the owner's
//! computer.
//!
//! - `verbs` has a file for each verb.
//! - `command` starts a process, and runs it to its end within one call.
//! - `jobs` keeps the processes that outlive a call, with their input and output.
//! - `program` finds an executable, and `browsers` finds the owner's web browsers.
//! - `process_table` lists the processes of the whole computer.
//! - `utf8` helps to cut output between characters.

mod browsers;
mod command;
mod jobs;
mod process_table;
mod program;
mod utf8;
mod verbs;

pub use verbs::all as verbs;
