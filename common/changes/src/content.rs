//! Changing the content of an existing file in place. Nothing here is recorded in a log.

use std::ffi::OsStr;
use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};
use std::ops::Range;
use std::path::Path;

use adom_log::LogError;
use adom_protocol::{Code, Error, Result};
use adom_transfer::Attributes;
use cap_fs_ext::{FollowSymlinks, OpenOptionsFollowExt, OpenOptionsSyncExt};
use cap_std::fs::{Dir, Metadata, OpenOptions};

use crate::paths::{self, FileId};

/// Where the writes to an opened file go.
pub enum WriteMode {
    Overwrite,
    Append,
}

/// Opens a file for writing. It fails unless that is the very file which `expected` describes.
pub fn open_for_writing(
    folder: &Dir,
    name: &OsStr,
    expected: &Metadata,
    mode: WriteMode,
) -> Result<File> {
    let mut options = OpenOptions::new();
    // Without `nonblock`, opening would hang if a pipe had been put in the file's place.
    options.follow(FollowSymlinks::No).nonblock(true);
    match mode {
        WriteMode::Overwrite => options.write(true),
        WriteMode::Append => options.append(true),
    };

    let file = folder.open_with(name, &options)?;
    let opened = file.metadata()?;
    if FileId::of(&opened) != FileId::of(expected) {
        return Err(changed_meanwhile());
    }
    Ok(file.into_std())
}

/// Gives `target` the content of `source`, and flushes it to the disk.
pub fn copy_over(source: &File, target: &File) -> io::Result<()> {
    let new_length = source.metadata()?.len();
    let common_length = new_length.min(target.metadata()?.len());

    // The length changes first, so that what another program appends comes after the new content.
    target.set_len(new_length)?;
    // The part past the old end is written next. If the disk is full, that write fails before any
    // old content has been overwritten.
    copy_range(source, target, common_length..new_length)?;
    copy_range(source, target, 0..common_length)?;
    target.sync_all()
}

fn copy_range(mut source: &File, mut target: &File, range: Range<u64>) -> io::Result<()> {
    source.seek(SeekFrom::Start(range.start))?;
    target.seek(SeekFrom::Start(range.start))?;
    io::copy(&mut source.take(range.end - range.start), &mut target)?;
    Ok(())
}

/// Opens a file for reading from `start` on.
pub fn open_at(path: &Path, start: u64) -> Result<cap_std::fs::File> {
    let mut file = paths::open_file(path)?;
    file.seek(SeekFrom::Start(start))?;
    Ok(file)
}

/// Cuts a file down to `size` bytes and gives it the time `modified`, in nanoseconds since 1970.
/// Returns its new metadata.
pub fn truncate(path: &Path, size: u64, modified: Option<i64>) -> Result<Metadata> {
    let (folder, name) = paths::open_parent(path)?;
    let metadata = folder.symlink_metadata(name)?;
    let file = open_for_writing(&folder, name, &metadata, WriteMode::Overwrite)?;
    file.set_len(size)?;

    // The content is what matters, and only the file's owner may set its time.
    let old_time = Attributes { mode: None, modified };
    old_time
        .apply(&file)
        .or_debug("cannot restore the time of a truncated file");
    Ok(Metadata::from_file(&file)?)
}

/// Takes back an append of `appended` that was cut short, given the file's earlier size and time.
/// If anything else has been written there, the file is left as it is.
pub fn remove_partial_append(
    path: &Path,
    old_size: u64,
    old_modified: Option<i64>,
    appended: &[u8],
) -> Result<()> {
    let mut tail = Vec::new();
    // One byte more than was appended shows whether another program has written after it.
    let max_length = appended.len() as u64 + 1;
    open_at(path, old_size)?.take(max_length).read_to_end(&mut tail)?;

    let metadata = paths::metadata(path)?;
    // A file that has been cut below its old size has an empty tail too, and `truncate` would make
    // it longer.
    let is_long_enough = metadata.is_some_and(|metadata| metadata.len() >= old_size);
    let tail_is_ours = appended.starts_with(&tail);
    if is_long_enough && tail_is_ours {
        truncate(path, old_size, old_modified)?;
    }
    Ok(())
}

/// Returns the error for a file that another program changed during an operation.
pub fn changed_meanwhile() -> Error {
    Error::new(Code::FILE_CHANGED, "Something else changed it meanwhile; try again")
}
