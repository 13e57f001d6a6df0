//! Moving files between two machines. The CLI and the daemon both run this code, which blocks. The
//! connection beneath it resumes by itself when the network is cut.
//!
//! - `wire` defines the stream that files travel in. A [`Sender`] writes it, a [`Receiver`] reads
//!   it, and a [`Report`] says how the transfer went.
//! - [`walk`] goes through a folder. `ignores` says what it leaves out, and `tracked` finds the
//!   ignored files that it still visits because git tracks them.
//! - [`manifest`] lists a folder, and [`sync`] works out how to make one folder like another.
//! - [`disk`] opens files without following links, and [`Staged`] writes one so that it appears
//!   whole.
//! - `names` checks and converts the relative names in a transfer.
//! - [`keys`] recognizes private keys.

mod attributes;
mod checksum;
pub mod disk;
mod entry_state;
mod ignores;
pub mod keys;
pub mod manifest;
mod names;
mod problems;
mod receive;
mod report;
mod send;
mod staged;
mod subtrees;
pub mod sync;
mod tracked;
pub mod walk;
mod wire;

pub use attributes::Attributes;
pub use checksum::Checksum;
pub use entry_state::{EntryState, FileState};
pub use ignores::{Exclusions, Ignores};
pub use names::{SentPath, UniqueNames, check_relative, folders_above, path_under};
pub use problems::{Problem, Problems};
pub use receive::{Item, Receiver};
pub use report::{Report, TransferredItem};
pub use send::{Sender, Sent};
pub use staged::{Staged, temporary_name};
pub use subtrees::Subtrees;
pub use tracked::GitIndexes;
