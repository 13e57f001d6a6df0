//! Running any of `kicad-cli`'s exports.
//!
//! `options` checks a caller's flags against what the installed KiCad takes. `exporter` prepares
//! the input that each format needs, and runs the command. `missing_models` reports what a 3D
//! export had to leave out.

mod exporter;
mod missing_models;
mod options;
mod output;

pub use exporter::{Omissions, export};
pub use options::Options;
