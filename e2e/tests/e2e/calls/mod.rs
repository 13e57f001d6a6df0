//! Calls and their permission: prompts, grants, batches, repeats and the configuration.

mod approval;
mod at_most_once;
mod batch;
mod bounds;
mod cli;
mod config;
mod config_faults;
pub mod direct_api;
mod reply_fields;
