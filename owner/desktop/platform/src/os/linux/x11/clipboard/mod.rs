//! The clipboard. X stores nothing: whoever copied last owns a selection, and answers each paste itself.

mod owner;
mod reader;

pub use owner::offer;
pub use reader::read;
