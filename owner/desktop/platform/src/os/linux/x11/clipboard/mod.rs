//! The clipboard, which X11 calls a selection.
//!
//! The server stores nothing. Whoever copied last owns the selection, and answers each paste by
//! writing the content to a property of the pasting window. Large content goes in chunks, by the
//! protocol called INCR. `reader` is the pasting side, and `owner` the copying side.

mod owner;
mod reader;

pub use self::owner::write;
pub use self::reader::{is_secret, read};
