//! The verbs that read, change and transfer the owner's files. They run in the daemon, on the
//! owner's computer.
//!
//! - `verbs` has a file for each verb, and `spec` has what their declarations share.
//! - `text` decodes, encodes and edits the text in a file.
//! - `download` streams files to the caller, and `sync` runs the desktop's side of `sync_dir`.
//! - `arrivals` finds the files in one folder and waits for new ones, such as downloads.
//! - `watcher` reports changes in folders, `selection` filters names by a glob, and `times`
//!   converts file times.

mod arrivals;
mod download;
mod selection;
mod spec;
mod sync;
mod text;
mod times;
mod verbs;
mod watcher;

pub use verbs::all as verbs;
