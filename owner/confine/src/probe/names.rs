//! The names that the probe's host treats specially.

/// The name that no command may write.
pub const PROTECTED_FILE: &str = "protected";
/// The name of a file that no command may read.
pub const SECRET_FILE: &str = "secret";
