//! `doctor`, which checks everything between this CLI and a working desktop, and suggests fixes.

mod bridges;
mod check;
mod desktop;
mod verb;

pub use verb::DOCTOR;
