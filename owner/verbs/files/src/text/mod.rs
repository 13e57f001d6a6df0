//! Text in files, as reading, editing, appending and searching all see it.
//!
//! A file's charset is the one that its byte-order mark declares, or else the one that the caller names, or else
//! UTF-8. Nothing is guessed, and bytes that are not text in that charset are never turned into other text.

mod charset;
mod file;
mod stream;

use adom_protocol::{Code, Error};
#[cfg(test)]
pub use charset::tests::{charset_and_text, named};
pub use charset::{Charset, Malformed};
pub use file::{Format, TextFile};
pub use stream::{Block, Utf8Stream};

pub const NOT_TEXT: Code = Code::NOT_TEXT;

pub const CHARSET_HINT: &str =
    r#"Give its "charset", such as windows-1252, shift_jis or utf-16le."#;

/// The error for a file that stops being text in `charset` at byte `offset`.
pub fn malformed(charset: Charset, offset: u64) -> Error {
    Error::new(NOT_TEXT, format!("It is not {} text at byte {offset}", charset.name()))
        .hint(CHARSET_HINT)
}

/// The error for a file that [`Format::is_binary`].
pub fn binary() -> Error {
    Error::new(NOT_TEXT, "It is binary, or UTF-16 without a byte-order mark")
        .hint(r#"For UTF-16, give "charset":"utf-16le" or "utf-16be"."#)
}
