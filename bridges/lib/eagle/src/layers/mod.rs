//! A board's layers.
//!
//! This crate always numbers layers as classic EAGLE does, with the top copper as 1 and the bottom
//! as 16. Fusion's files may store other numbers, which [`Copper`] translates.

mod copper;
pub(crate) mod numbers;
mod stackup;

pub use copper::{Copper, CopperLayer};
pub use numbers::{BOTTOM, TOP};
pub use stackup::{Stackup, Stratum};

pub use crate::design_rules::length;
