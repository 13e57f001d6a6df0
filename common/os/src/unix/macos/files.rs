//! The operations on files that macOS does its own way.

use std::fs::File;
use std::io;
use std::os::fd::AsRawFd;

use cap_std::fs::Dir;

/// Gives `new` the access control list of `old`.
#[allow(unsafe_code)]
pub fn copy_access_list(old: &File, new: &File) -> io::Result<()> {
    // SAFETY: both descriptors are open, and a null state asks for none to be kept.
    let status = unsafe {
        libc::fcopyfile(old.as_raw_fd(), new.as_raw_fd(), std::ptr::null_mut(), libc::COPYFILE_ACL)
    };
    if status != 0 {
        return Err(io::Error::last_os_error());
    }
    Ok(())
}

/// Always says that no program is writing the file, since macOS has no quick way to tell.
pub fn has_writer(_file: &File) -> bool {
    false
}

/// Always fails, since macOS cannot make a file that has no name.
pub fn create_unnamed_file(_folder: &Dir) -> io::Result<File> {
    Err(io::ErrorKind::Unsupported.into())
}
