//! The ending of a command together with everything that it started.
//!
//! There are two ways to find a command's processes. [`kill_family`] and [`kill_orphans`] follow
//! the links from parent to child. [`kill_marked`] looks for the [`JOB_VARIABLE`] in each process's
//! environment, which also works after a crash and for processes that have left their parent.

mod family;
mod identity;
mod marked;
mod snapshot;

pub use family::{kill_family, kill_orphans};
pub use identity::Identity;
pub use marked::{JOB_VARIABLE, kill_marked};

pub use crate::native::put_in_job;
