//! Files that arrive in one folder, such as downloads. `query` finds them, and `wait` waits until
//! a new one is whole.

mod query;
mod wait;

pub use query::{FoundFile, Query, QueryArgs, Scan, scan};
pub use wait::{Wait, WaitArgs};
