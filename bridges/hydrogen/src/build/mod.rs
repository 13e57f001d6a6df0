//! Building Hydrogen from the owner's clone. One build runs at a time, and writes one log.

mod lock;
pub mod log;
mod record;
mod runner;
mod step;
pub mod viewer;

pub use lock::BuildLock;
pub use record::{BuildRecord, FileStamp, Flavor, LastBuild};
pub use runner::Build;
pub use step::Step;
