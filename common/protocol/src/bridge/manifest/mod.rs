//! `bridge.json`, the manifest that says how to start a bridge and which verbs it has.
//!
//! - `format` defines its keys, and `timeouts` the table under one of them.
//! - `names` has the rules for the names in it.
//! - `verbs` turns it into the declarations of the bridge's verbs.
//! - `parse` reads and checks it.

mod format;
mod names;
mod parse;
#[cfg(test)]
mod tests;
mod timeouts;
mod verbs;

pub use format::{Detect, Kind, Manifest, Spawn};
