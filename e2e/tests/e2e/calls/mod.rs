//! Calls and their permissions: prompts, grants, batches, repeats and the configuration.
//!
//! `cargo xtask test --quick` runs this area, so its tests may use no system package.

mod approval;
mod arguments;
mod at_most_once;
mod batch;
mod config;
mod config_errors;
mod direct_api;
mod grants;
mod help;
mod hopeless;
mod identity;
mod janitor;
mod large_replies;
mod reply_fields;
mod report;
mod secrets;
mod waiting_for_approval;
