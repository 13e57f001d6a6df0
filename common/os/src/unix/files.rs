//! Files on Linux and macOS: their modes, owners, extended attributes, links and names.

use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::fs::{File, Permissions};
use std::io;
use std::os::fd::AsRawFd;
use std::os::unix::ffi::OsStringExt;
use std::os::unix::fs::{MetadataExt, PermissionsExt, fchown};
use std::path::{Path, PathBuf};

use cap_std::fs::Dir;
use rustix::fs::{Access, AtFlags, CWD, RenameFlags};
use xattr::FileExt;

use crate::{Extras, path_text};

const PERMISSION_BITS: u32 = 0o777;
const SPECIAL_BITS: u32 = 0o7000;
/// macOS gives these to a file by itself, and lets no program set or remove them.
const SYSTEM_ATTRIBUTES: [&str; 2] = ["com.apple.provenance", "com.apple.macl"];

pub(crate) fn path_from_bytes(bytes: Vec<u8>) -> PathBuf {
    OsString::from_vec(bytes).into()
}

/// Gives a file's permission bits.
pub fn mode_of(metadata: &cap_std::fs::Metadata) -> Option<u32> {
    Some(cap_std::fs::MetadataExt::mode(metadata) & PERMISSION_BITS)
}

/// Gives when anything about a file last changed, in microseconds since 1970. No program can set this time.
pub fn status_changed(metadata: &cap_std::fs::Metadata) -> Option<i64> {
    use cap_std::fs::MetadataExt;
    metadata
        .ctime()
        .checked_mul(1_000_000)?
        .checked_add(metadata.ctime_nsec() / 1000)
}

/// Sets permission bits. A file loses set-user-id and its kin, while a folder keeps those that it has.
pub fn set_mode(file: &File, mode: u32) -> io::Result<()> {
    let metadata = file.metadata()?;
    let special_bits = if metadata.is_dir() {
        metadata.mode() & SPECIAL_BITS
    } else {
        0
    };
    change_mode(file, mode & PERMISSION_BITS | special_bits)
}

/// A disk that has no modes, such as FAT, refuses this, and is let be.
fn change_mode(file: &File, mode: u32) -> io::Result<()> {
    match file.set_permissions(Permissions::from_mode(mode)) {
        Err(cause) if cause.kind() == io::ErrorKind::PermissionDenied => Ok(()),
        Err(cause) if cause.kind() == io::ErrorKind::Unsupported => Ok(()),
        outcome => outcome,
    }
}

pub(crate) fn read_extras(file: &File) -> io::Result<Extras> {
    let metadata = file.metadata()?;
    Ok(Extras {
        user: Some(metadata.uid()),
        group: Some(metadata.gid()),
        special_bits: metadata.mode() & SPECIAL_BITS,
        attributes: read_attributes(file)?,
    })
}

fn read_attributes(file: &File) -> io::Result<BTreeMap<String, String>> {
    let mut attributes = BTreeMap::new();
    let names = match file.list_xattr() {
        Ok(names) => names,
        Err(cause) if [Some(libc::ENOTSUP), Some(libc::ENOSYS)].contains(&cause.raw_os_error()) => {
            return Ok(attributes);
        }
        Err(cause) => return Err(cause),
    };
    for name in names {
        if SYSTEM_ATTRIBUTES.iter().any(|system| name == *system) {
            continue;
        }
        if let Some(value) = file.get_xattr(&name)? {
            attributes.insert(path_text::to_text(&name), hex::encode(value));
        }
    }
    Ok(attributes)
}

pub(crate) fn apply_extras(wanted: &Extras, file: &File, mode: Option<u32>) -> io::Result<()> {
    let present = read_extras(file)?;
    let mut outcomes = Vec::new();
    if wanted.group != present.group {
        outcomes.push(fchown(file, None, wanted.group));
    }
    if wanted.user != present.user {
        outcomes.push(fchown(file, wanted.user, None));
    }
    // A new file inherits its folder's default access list, which the old one may not have had.
    for name in present.attributes.keys() {
        if !wanted.attributes.contains_key(name) {
            outcomes.push(file.remove_xattr(path_text::to_path(name)));
        }
    }
    // `user.*` goes before `system.*`, since an access list can take away the right to set the others.
    for (name, value) in wanted.attributes.iter().rev() {
        if present.attributes.get(name) != Some(value) {
            let value = hex::decode(value).map_err(io::Error::other)?;
            outcomes.push(file.set_xattr(path_text::to_path(name), &value));
        }
    }
    if let Some(mode) = mode {
        outcomes.push(change_mode(file, mode & PERMISSION_BITS | wanted.special_bits));
    }
    outcomes.into_iter().collect()
}

/// Gives `new` the access control list of `old`. On Linux that is one of the [`Extras`], so nothing is left to do.
#[cfg(target_os = "linux")]
pub fn copy_access_list(_old: &File, _new: &File) -> io::Result<()> {
    Ok(())
}

/// Gives `new` the access control list of `old`.
#[cfg(target_os = "macos")]
#[allow(unsafe_code)]
pub fn copy_access_list(old: &File, new: &File) -> io::Result<()> {
    // SAFETY: both descriptors are open, and a null state asks for none to be kept.
    let outcome = unsafe {
        libc::fcopyfile(old.as_raw_fd(), new.as_raw_fd(), std::ptr::null_mut(), libc::COPYFILE_ACL)
    };
    if outcome == 0 {
        Ok(())
    } else {
        Err(io::Error::last_os_error())
    }
}

/// Says whether any program has this file open for writing. `file` must itself be open for reading only.
///
/// The kernel refuses a read lease on exactly such a file, which is far quicker than asking every process.
#[cfg(target_os = "linux")]
#[allow(unsafe_code)]
pub fn has_writer(file: &File) -> bool {
    const F_SETSIG: libc::c_int = 10;
    let descriptor = file.as_raw_fd();
    // SAFETY: these calls take only numbers, and the descriptor is open.
    unsafe {
        // A writer that comes while the lease is held signals us. The default signal would end this process.
        if libc::fcntl(descriptor, F_SETSIG, libc::SIGURG) != 0 {
            return false;
        }
        if libc::fcntl(descriptor, libc::F_SETLEASE, libc::F_RDLCK) != 0 {
            return io::Error::last_os_error().raw_os_error() == Some(libc::EAGAIN);
        }
        libc::fcntl(descriptor, libc::F_SETLEASE, libc::F_UNLCK);
    }
    false
}

/// macOS has no quick way to tell, so the answer is always no.
#[cfg(target_os = "macos")]
pub fn has_writer(_file: &File) -> bool {
    false
}

/// Makes a file that has no name, and so leaves nothing behind after a crash. Only some of Linux's disks can.
#[cfg(target_os = "linux")]
pub fn create_unnamed_file(folder: &Dir) -> io::Result<File> {
    use rustix::fs::{Mode, OFlags};
    let flags = OFlags::TMPFILE | OFlags::RDWR | OFlags::CLOEXEC;
    let descriptor = rustix::fs::openat(folder, ".", flags, Mode::from_raw_mode(0o666))?;
    Ok(descriptor.into())
}

/// macOS cannot make a file that has no name.
#[cfg(target_os = "macos")]
pub fn create_unnamed_file(_folder: &Dir) -> io::Result<File> {
    Err(io::ErrorKind::Unsupported.into())
}

/// Gives a file from [`create_unnamed_file`] a name that nothing has yet.
pub fn name_open_file(file: &cap_std::fs::File, folder: &Dir, name: &OsStr) -> io::Result<()> {
    let own_path = format!("/proc/self/fd/{}", file.as_raw_fd());
    Ok(rustix::fs::linkat(CWD, own_path, folder, name, AtFlags::SYMLINK_FOLLOW)?)
}

/// Makes two files of one disk change places, in one step.
pub fn exchange(
    folder: &Dir,
    name: &OsStr,
    other_folder: &Dir,
    other_name: &OsStr,
) -> io::Result<()> {
    Ok(rustix::fs::renameat_with(folder, name, other_folder, other_name, RenameFlags::EXCHANGE)?)
}

/// Fails unless this user may add and remove names in the folder.
pub fn check_folder_writable(folder: &Dir) -> io::Result<()> {
    Ok(rustix::fs::accessat(folder, ".", Access::WRITE_OK | Access::EXEC_OK, AtFlags::empty())?)
}

/// Makes a symbolic link at `path`, which is in `folder`.
pub fn make_link(folder: &Dir, path: &Path, target: &Path) -> io::Result<()> {
    folder.symlink_contents(target, path.file_name().unwrap_or_default())
}
