//! The error for a path that is refused.

use std::io;

/// Makes the error. `reason` is a clause such as "it is not Unicode".
pub fn because(reason: &str) -> io::Error {
    io::Error::new(io::ErrorKind::InvalidInput, reason)
}
