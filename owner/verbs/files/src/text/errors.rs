//! The errors for a file that cannot be read as text.

use adom_protocol::{Code, Error};

use super::charset::Charset;

/// Returns the error for a file that stops being text in `charset` at byte `offset`.
pub fn malformed_error(charset: Charset, offset: u64) -> Error {
    let message = format!("It is not {} text at byte {offset}", charset.name());
    Error::new(Code::NOT_TEXT, message)
        .hint(r#"Give its "charset", such as windows-1252, shift_jis or utf-16le."#)
}

/// Returns the error for a file that is full of control bytes.
pub fn binary_error() -> Error {
    Error::new(Code::NOT_TEXT, "It is binary, or UTF-16 without a byte-order mark")
        .hint(r#"For UTF-16, give "charset":"utf-16le" or "utf-16be"."#)
}
