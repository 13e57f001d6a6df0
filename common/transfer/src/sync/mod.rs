//! Making one folder, the destination, like another, the source.
//!
//! Each machine lists its folder in a [`crate::manifest::Manifest`]. The daemon holds a
//! [`Baseline`], which says how the two folders stood when they last agreed. Those three make a
//! [`Comparison`], from which `planner` makes a [`Plan`]. The destination carries out the plan's
//! orders, and `next_baseline` works out what to remember for the next sync.
//!
//! Only `reader` touches a disk, and nothing here depends on which machine is the source.

mod args;
mod baseline;
mod comparison;
mod messages;
mod next_baseline;
mod plan;
mod planner;
mod reader;
#[cfg(test)]
mod tests;

pub use args::{Direction, ExcludeArgs, SyncArgs};
pub use baseline::Baseline;
pub use comparison::{Comparison, Policy};
pub use messages::{Hashes, Listing, Outcome};
pub use plan::Plan;
pub use reader::{FolderReader, ReadFiles};
