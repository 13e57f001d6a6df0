//! Bills of materials and placement lists in the form that board assemblers accept.
//!
//! The KiCad and Fusion bridges both use this crate, on the owner's computer. Each turns its own
//! design files into a list of [`Part`]s, and this crate does the rest:
//!
//! - [`marks`] decides whether the designer has marked a part as not fitted.
//! - [`part_numbers()`] finds the order numbers among a part's fields.
//! - [`require_agreement`] refuses a board that differs from its schematic.
//! - [`make_references_unique`] renames parts that share a reference.
//! - [`bom()`] and [`placements()`] write the two CSV files.
//!
//! It also holds the geometry ([`Point`], [`Bounds`]) and the [`Net`] rows that both bridges
//! report.

mod bom;
mod csv_file;
mod geometry;
mod left_out;
pub mod marks;
mod mismatch;
mod nets;
mod part;
mod part_numbers;
mod placements;
mod references;
mod text;

pub use bom::{Bom, Grouping, bom};
pub use geometry::{Bounds, Extent, Point, rounded};
pub use left_out::{LeftOut, LeftOutReason};
pub use mismatch::{Aspect, Mismatch, require_agreement};
pub use nets::Net;
pub use part::{Anchor, Fields, LIBRARY_COLUMN, Part, Side};
pub use part_numbers::{is_part_number, part_numbers};
pub use placements::placements;
pub use references::make_references_unique;
pub use text::natural_order;
