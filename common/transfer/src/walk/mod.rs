//! Going through a folder in name order, by folder handles, without following any link.
//!
//! A [`Walk`] is configured and then run. It hands each [`Entry`] to a visitor, and returns what it
//! has [`LeftOut`].

mod entry;
mod left_out;
mod walker;

pub use entry::Entry;
pub use left_out::LeftOut;
pub use walker::{Next, Walk};
