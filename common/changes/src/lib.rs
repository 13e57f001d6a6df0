//! Changing files so that every change can be taken back, even after a crash.
//!
//! The daemon uses this for the owner's files, with a [`Guard`] that enforces the call's
//! permissions. The CLI uses it on the agent's machine, for the files that a pull brings. All paths
//! are absolute, and their links have been resolved by [`paths::resolve`].
//!
//! An [`Editor`] makes one call's changes. It writes each [`Change`] to a [`Log`] before it makes
//! it, and puts what the change displaces in a [`Store`]. That gives three guarantees:
//!
//! - An operation that fails is rolled back from the log, and leaves everything as it was.
//! - After a crash only the log's last change is in doubt, and [`Editor::recover`] resolves it by
//!   examining the disk.
//! - [`Editor::undo`] takes back recorded changes. An undo is itself recorded, so it loses nothing.
//!
//! Above the editor, [`StreamSaver`] saves a transfer and [`apply_sync`] carries out a sync. Below
//! it, [`paths`], `content`, `properties` and `tree` touch the disk without recording anything, and
//! `locks` stops two calls from changing one path at the same time.

mod change;
mod content;
mod earlier;
mod editor;
mod guard;
mod locks;
mod log;
pub mod paths;
mod properties;
mod saver;
mod store;
mod sync;
#[cfg(test)]
#[cfg(target_os = "linux")]
mod tests;
mod tree;

pub use change::{
    Action, Change, KeptFile, NumberedChange, SizeAndTime, narrow_to_path, outermost_paths,
};
pub use earlier::{Earlier, Presence};
pub use editor::Editor;
pub use guard::{Access, Guard};
pub use log::{Entry, Log, Record};
pub use saver::{Destination, StreamSaver};
pub use store::Store;
pub use sync::{AppliedSync, apply_sync};
pub use tree::remove_temporary;
