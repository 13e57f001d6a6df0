//! What the macOS adapter decides. It uses none of Apple's types, so it is tested on every system.

pub mod coordinates;
pub mod held_keys;
pub mod key_codes;
pub mod layout;
pub mod mouse;
pub mod picture;
pub mod placement;
pub mod refusals;
pub mod stack;
