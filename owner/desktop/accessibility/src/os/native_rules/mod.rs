//! What the macOS and the Windows adapter have in common.

#[cfg(test)]
pub mod fixed_seed;
pub mod flat_tree;
pub mod limits;
