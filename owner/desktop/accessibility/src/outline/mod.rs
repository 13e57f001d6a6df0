//! Turns a tree of controls into an indented outline, with one short line for each control.
//!
//! The outline holds only what can be read or operated. A line looks like
//! `checkbox "Mirror" checked [ak12]`: the role, the name, any value, the states and the ref.
//!
//! The ref, here `ak12`, is the short name by which an agent acts on the control later.

mod describe;
mod differences;
mod layout;
mod prune;

pub use describe::describe;
pub use differences::differences;
pub use layout::{Line, Outline, lines, text};
