//! Reading, writing, moving, synchronizing and undoing files.
//!
//! `cargo xtask test --quick` runs this area, so its tests may use no system package. Those that
//! need a tool, a special disk or very large files are in `disks`. `move_file.rs` is a short
//! example to copy for a new verb.

mod charsets;
mod conflicts;
mod downloads;
mod editing;
mod interrupted_transfers;
mod links;
mod mirror;
mod move_file;
mod moving_and_deleting;
mod old_downloads;
mod permissions;
pub mod properties;
mod reading;
mod search;
mod special_files;
mod sync;
pub mod sync_pair;
mod transfer;
mod undo;
