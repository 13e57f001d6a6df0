//! The KiCads that are installed on this computer, and the running of their command-line programs.
//!
//! [`preferred`] finds the [`Kicad`] to use. A [`Job`] runs one `kicad-cli` command on one file.
//! The commands and flags differ between versions, so they are learned from `--help` as a
//! [`Usage`].

mod check;
mod discovery;
mod job;
mod kicad;
mod package_manager;
mod probe;
mod process;
mod search;
mod usage;
mod version;

pub use check::check_call;
pub use discovery::{all, health, preferred};
pub use job::Job;
pub use kicad::{COMMON_SETTINGS, Kicad};
pub use package_manager::install_kicad;
pub use probe::probe;
pub use process::run_program;
pub use search::USUAL_PATHS;
pub use usage::{Flag, Usage};
