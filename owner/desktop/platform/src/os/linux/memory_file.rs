//! Creates files that exist only in memory, to share with an X server or a compositor.

use std::fs::File;
use std::io::{self, Write};

use rustix::fs::{MemfdFlags, memfd_create};

/// Creates a file of this many zero bytes, for the other side to write into.
pub fn of_length(length: u64) -> io::Result<File> {
    let file = create()?;
    file.set_len(length)?;
    Ok(file)
}

/// Creates a file that holds these bytes, for the other side to read.
pub fn with_content(content: &[u8]) -> io::Result<File> {
    let mut file = create()?;
    file.write_all(content)?;
    Ok(file)
}

fn create() -> io::Result<File> {
    let descriptor = memfd_create("adom-bridge", MemfdFlags::CLOEXEC)?;
    Ok(File::from(descriptor))
}
