//! What the KiCad tests share: rigs that have KiCad, sample designs, and readers of its output.

mod gui;
mod output;
mod rig;
pub mod sample_board;
pub mod sample_project;
pub mod sample_symbols;
mod version;

pub use gui::KicadGui;
pub use output::{CsvRow, Gerbers, findings, has_point, read_csv};
pub use rig::KicadRig;
pub use version::Version;
