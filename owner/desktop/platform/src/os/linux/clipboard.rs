//! The rules for reading the clipboard that X11 and Wayland have in common.

use crate::{Error, ErrorKind};

/// The format that password managers offer beside what they copy, to mark it as secret.
pub const PASSWORD_HINT: &str = "x-kde-passwordManagerHint";

const MAX_MEBIBYTES: usize = 32;
/// The size of the largest content that is read.
pub const MAX_BYTES: usize = MAX_MEBIBYTES << 20;

/// Returns the error for content that is larger than [`MAX_BYTES`].
pub fn too_large() -> Error {
    Error::new(ErrorKind::Failed, format!("the clipboard holds more than {MAX_MEBIBYTES} MiB"))
        .with_remedy("Save it to a file, and fetch that.")
}
