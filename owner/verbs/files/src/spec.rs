//! What the declarations of the file verbs have in common.

use adom_protocol::{Class, Error, Result, VerbSpec};

/// How long a transfer may make no progress before it fails. This outlasts a caller's attempts to
/// resume after a lost connection.
pub const STALL_TIMEOUT_SECONDS: u64 = 180;

/// The timeout of a verb that may have to copy or delete a large folder.
pub const FOLDER_TIMEOUT_SECONDS: u64 = 600;

/// The most paths that one transfer takes. A folder counts as one.
const MAX_PATHS: usize = 10_000;

/// Starts the declaration of a verb in the `files` group and permission class.
pub fn file_verb(name: &str, summary: &str) -> VerbSpec {
    VerbSpec::new("files", name, summary).class(Class::Files)
}

/// Refuses a transfer that names no path, or too many.
pub fn check_path_count(count: usize) -> Result<()> {
    if (1..=MAX_PATHS).contains(&count) {
        return Ok(());
    }
    Err(Error::invalid(format!("Name 1 to {MAX_PATHS} files or folders.")))
}
