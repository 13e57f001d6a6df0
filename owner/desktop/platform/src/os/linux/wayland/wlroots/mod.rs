//! The protocols by which sway and its relatives let any program of their user see and act.
//!
//! `screencopy` captures the monitors, `clipboard` reads and writes the clipboard, and
//! `virtual_input` sends input through the `devices` that it creates, with a `keymap` of its own.

pub mod clipboard;
pub mod devices;
mod keymap;
pub mod screencopy;
pub mod virtual_input;
