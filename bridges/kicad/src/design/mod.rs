//! A design as a set of files on the disk: a project, a board and a schematic that share a stem.

mod locate;
mod saved;
pub mod scratch_copy;
mod stamps;

pub use locate::Design;
pub use saved::SavedDesign;
pub use stamps::FileStamps;
