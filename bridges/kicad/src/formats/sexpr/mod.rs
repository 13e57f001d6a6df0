//! KiCad's S-expressions, such as `(via (at 10 20) (net "GND"))`.
//!
//! No tree is built. A [`Node`] is a slice of the file's text, which is scanned again whenever its
//! items are asked for. So a large board takes no more memory than its text, and an [`Edit`] leaves
//! every other byte as it was.

mod document;
mod edit;
mod node;
mod scan;

pub use document::parse;
pub use edit::{Edit, edited, quoted};
pub use node::{Node, Nodes};
