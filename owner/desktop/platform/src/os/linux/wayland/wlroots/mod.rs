//! The protocols by which sway and its relatives let any program of their user see and act.

pub mod clipboard;
pub mod input;
mod keymap;
pub mod screencopy;
