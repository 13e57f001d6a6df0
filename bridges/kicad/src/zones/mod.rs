//! Fresh zone fills, for checks and for fabrication files.
//!
//! A saved board holds the fills of its last refill, which may not match its present parts and
//! outlines. [`FilledBoard`] renews them without writing the owner's file. A fill's clearances come
//! from the design rules, so `design_rules` first makes sure that KiCad can load those.

mod design_rules;
mod filled_board;

pub use filled_board::FilledBoard;
