//! The [`Editor`], with a file for each kind of operation.
//!
//! - `commit` has the editor's state, and the one way in which a change is recorded and made.
//! - `write`, `append`, `folders`, `delete` and `rename` are the operations. `target` and `replace`
//!   serve `write`, and `rename_across_disks` serves `rename`.
//! - `external` records what other programs write.
//! - `examine` compares a recorded change with the disk. `undo`, `rollback` and `recovery` take
//!   changes back on request, after a failure and after a crash.

mod append;
mod commit;
mod delete;
mod examine;
mod external;
mod folders;
mod recovery;
mod rename;
mod rename_across_disks;
mod replace;
mod rollback;
mod target;
mod undo;
mod write;

pub use commit::Editor;
pub(crate) use rollback::Savepoint;
pub(crate) use target::WriteOptions;
