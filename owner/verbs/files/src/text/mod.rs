//! Text in files, as reading, editing, writing and searching all see it.
//!
//! A file's charset is the one that its byte-order mark (BOM) declares, or else the one that the
//! caller names, or else UTF-8. Nothing is guessed, and bytes that are not text in that charset are
//! never turned into other text.
//!
//! - `charset` converts between text and bytes, and `format` tells how a file is stored.
//! - `file` reads a part of a file, and `stream` decodes all of one as it is read.
//! - `edit` replaces a piece of a file's text, and `new_text` encodes text that is to be written.
//! - `errors` has the errors for a file that is not text.

mod charset;
mod edit;
mod errors;
mod file;
mod format;
mod new_text;
mod stream;
#[cfg(test)]
pub mod testing;

pub use charset::{Charset, Decoded, Malformed};
pub use edit::Edit;
pub use errors::{binary_error, malformed_error};
pub use file::TextFile;
pub use format::Format;
pub use new_text::NewText;
pub use stream::{Block, Utf8Stream};
