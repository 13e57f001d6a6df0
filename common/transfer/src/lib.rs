//! Moving files: the stream that they travel in, listing folders, and working out how two folders differ.
//!
//! Both ends run this same blocking code. The conversation beneath it hides cuts in the link.

pub mod disk;
mod ignores;
pub mod keys;
pub mod manifest;
mod names;
mod receive;
mod record;
mod report;
mod send;
mod staged;
pub mod sync;
mod tracked;
pub mod walk;

pub use ignores::{Exclusions, Ignores};
pub use names::{Names, SentPath, check_relative, folders_above, path_under};
pub use receive::{Item, Receiver};
pub use record::{Attributes, Checked};
pub use report::{Moved, Problem, Problems, Report};
pub use send::{Sender, Sent};
pub use staged::{Staged, temporary_name};
