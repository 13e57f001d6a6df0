//! Jobs are processes that outlive the call that started them, and that later calls control.
//!
//! A position in a job's output is a *cursor*: the number of bytes that the job wrote before it.

mod archive;
pub mod consent;
mod follower;
pub mod job;
mod output;
pub mod process;
pub mod reading;
pub mod registry;
mod scanner;
pub mod supervisor;
