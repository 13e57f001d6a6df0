//! Rewriting Fusion's XML as that of EAGLE 9, which KiCad and other programs can import.
//!
//! `tree` walks the document, and adds, replaces and removes elements. `attributes` rewrites the
//! attributes of each.

mod attributes;
mod tree;

pub use tree::{ClassicDesign, Dropped, convert};
