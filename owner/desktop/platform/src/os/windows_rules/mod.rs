//! What the Windows adapter decides. It uses no Windows types, so it is tested on every system.

pub mod clipboard_formats;
pub mod coordinates;
mod dib;
pub mod held_keys;
pub mod key_codes;
mod picture;
pub mod windows;
