//! Printing that survives a closed pipe and a full disk, where `println!` would panic.

use std::io::{self, Write};

use adom_log::LogError;

/// Writes a line to standard error, and carries on if that fails.
pub fn print_error(line: &str) {
    writeln!(io::stderr(), "{line}").or_debug("cannot write to standard error");
}

/// Writes a line to standard output, and carries on if that fails.
pub fn print_line(line: &str) {
    writeln!(io::stdout(), "{line}").or_debug("cannot write to standard output");
}
