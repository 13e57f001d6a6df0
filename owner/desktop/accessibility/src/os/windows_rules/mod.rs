//! What the Windows adapter decides. It uses no Windows types, so it is tested on every system.

pub mod address;
pub mod events;
pub mod line_ends;
pub mod menu;
pub mod operation;
pub mod properties;
pub mod recent;
mod role;
pub mod walk;
