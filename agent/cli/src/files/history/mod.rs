//! The history of what pulls have changed on this machine, so that `file_undo` can take it back.
//!
//! A pull is any call that saves files here. Each has a folder in `pulled/`, which holds its log of
//! changes and the files that it replaced. An undo adds to the same log.

mod layout;
mod prune;
mod record;

pub use layout::is_pull_id;
pub use record::{PullRecord, recover_crashed_pulls};
