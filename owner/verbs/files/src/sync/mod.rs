//! The desktop's side of `sync_dir`. `session` runs one sync, and `summary` is its reply.

mod session;
mod summary;

pub use session::Session;
pub use summary::Summary;
