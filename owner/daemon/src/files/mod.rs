//! The only way from a verb to the owner's files, and the history by which changes are undone.
//!
//! A verb's plan turns each path that it is given into a resolved one, with [`expand`] and a
//! method of [`Plan`](crate::Plan). The running verb then uses that path through [`Files`].
//!
//! | Module | Job |
//! |---|---|
//! | `access` | [`Files`], the operations on files |
//! | `guard` | the check of each operation against the call's permissions |
//! | `history` | the logs of changes, their way into the journal, and their limits |
//! | `undo` | finding the changes that an undo takes back |
//! | `baselines` | how each pair of synchronized folders last agreed |

mod access;
mod baselines;
mod guard;
mod history;
mod undo;

pub use access::Files;
pub(crate) use access::WatchedFiles;
pub use adom_changes::paths::{about, resolve, resolve_entry};
pub use adom_owner_api::expand_path as expand;
pub use baselines::StoredBaseline;
pub(crate) use guard::CallGuard;
pub(crate) use history::{History, MAX_KEPT_BYTES_PER_CALL, MAX_KEPT_BYTES_PER_FILE};
pub use undo::Undo;

pub use crate::journal::Episode;
pub use crate::support::system::downloads;
