//! What a confined command may do in its own folder.
//!
//! - `rules` judges each [`Step`], which is one change that the command attempts.
//! - `git` has the rules for the inside of a `.git` folder, and `git_config` those for its config.
//! - `secrets` finds the files that are hidden from the command.
//! - `owners_setup` finds what the owner's git and shell take from the folder.
//! - `keeper` decides what is kept for an undo, and `snapshot` does so where no write can be
//!   watched. Both leave out what is `ignored`.

// Each system's mechanism uses only some of these.
#![cfg_attr(not(target_os = "linux"), allow(unused_imports))]

mod git;
mod git_config;
mod ignored;
mod keeper;
mod owners_setup;
mod rules;
mod secrets;
#[cfg(unix)]
mod snapshot;
mod step;

pub use git::CheckedFile;
pub use keeper::Keeper;
pub use owners_setup::OwnersSetup;
pub use rules::{MAX_CHECKED_BYTES, Permit, Rules};
pub use secrets::Secrets;
#[cfg(unix)]
pub use snapshot::Snapshot;
pub use step::{DEPENDENCY_FOLDERS, Step};
