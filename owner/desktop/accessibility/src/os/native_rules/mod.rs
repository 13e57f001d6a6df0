//! What the macOS and the Windows adapter have in common.

pub mod errors;
#[cfg(test)]
pub mod fixed_seed;
pub mod flat_tree;
pub mod limits;
