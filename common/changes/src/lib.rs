//! Changing files so that every change can be taken back, even after a crash.
//!
//! An [`Editor`] makes one call's changes. It writes each to a [`Log`] before it makes it, and puts what the change
//! displaces in a [`Store`]. That gives three guarantees:
//!
//! - An operation that fails is rolled back from the log, and leaves everything as it was.
//! - After a crash only the log's last change is in doubt, and [`Editor::recover`] settles it by looking at the disk.
//! - [`Editor::undo`] takes back recorded changes. Undoing is itself a change, so it loses nothing either.
//!
//! The daemon uses this for the owner's files, with a [`Guard`] that enforces the call's permissions. The CLI uses it
//! for the files that a pull brings. All paths are absolute, with their links resolved by [`place::resolve`].

mod append;
mod change;
mod editor;
mod folders;
mod foreign;
mod landing;
mod locks;
mod log;
mod moving;
pub mod place;
mod recovery;
mod removal;
mod store;
mod sync;
#[cfg(test)]
#[cfg(target_os = "linux")]
mod tests;
mod undo;
mod write;

use adom_protocol::Code;
pub use change::{Action, Change, Kept, Numbered, narrow, outermost_paths};
pub use editor::{Access, Editor, Guard};
pub use landing::{Destination, Landing};
pub use log::{Entry, Log, Record};
pub use store::Store;
pub use sync::carry_out;

pub const ALREADY_EXISTS: Code = Code::ALREADY_EXISTS;
pub const NOT_EMPTY: Code = Code::NOT_EMPTY;
