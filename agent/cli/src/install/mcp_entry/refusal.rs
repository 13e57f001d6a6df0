//! The error for a config file that is not understood, and so is not touched.

use adom_protocol::text::clipped;
use adom_protocol::{Code, Error};

const MAX_CAUSE_BYTES: usize = 300;

pub fn refusal(cause: &str) -> Error {
    let cause = clipped(cause.trim(), MAX_CAUSE_BYTES);
    Error::new(Code::INVALID_CONFIG, format!("The file was left as it is: {cause}."))
        .hint("Correct it, and run `adom-desktop install` again.")
}

/// Makes a refusal that names the line of the byte at `offset` in `content`.
pub fn refusal_at(cause: &str, content: &[u8], offset: usize) -> Error {
    let before = content.get(..offset).unwrap_or_default();
    let line = before.iter().filter(|byte| **byte == b'\n').count() + 1;
    refusal(&format!("{cause} on line {line}"))
}
