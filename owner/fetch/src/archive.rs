//! Unpacking archives within limits, and never outside the folder that they are unpacked in.

use std::io::{self, Read, Seek};
use std::path::Path;

use adom_protocol::text::clipped;
use adom_protocol::{Code, Error, Result};
use adom_transfer::{Attributes, Staged, check_relative, disk};
use cap_std::fs::Dir;
use zip::read::ZipFile;

const MAX_LINK_TARGET_BYTES: u64 = 4096;
const MAX_CAUSE_BYTES: usize = 300;
/// The permission bit that lets a file's owner run it.
const OWNER_EXECUTE: u32 = 0o100;

/// Limits on what an archive really unpacks to, whatever its headers claim.
#[derive(Clone, Copy)]
pub struct Limits {
    /// The most bytes that all its files may hold together.
    pub bytes: u64,
    /// The most files, folders and links that a ZIP may have.
    pub entries: usize,
    /// Whether a ZIP may hold symbolic links. Set this only for a ZIP from a known maker. Nothing
    /// is ever written through a link.
    pub allows_links: bool,
}

/// Unpacks a ZIP archive into an empty `folder`. If it fails, the caller throws the folder away.
pub fn unpack_zip(archive: impl Read + Seek, folder: &Path, limits: Limits) -> Result<()> {
    let mut archive = zip::ZipArchive::new(archive).map_err(refused)?;
    let root = disk::open_ambient(folder)?;
    if archive.len() > limits.entries {
        return Err(refused(format!("it has more than {} entries", limits.entries)));
    }
    let mut unpacker = ZipUnpacker { folder, root, limits, bytes_left: limits.bytes };
    for index in 0..archive.len() {
        let entry = archive.by_index(index).map_err(refused)?;
        unpacker.unpack(entry)?;
    }
    Ok(())
}

/// Unpacks a `.tar.gz` archive into an empty `folder`, with its links.
///
/// Use it only for an archive from a known maker, whose checksum has been verified.
pub fn unpack_tar_gz(archive: impl Read, folder: &Path, limits: Limits) -> Result<()> {
    let decompressed = flate2::read::GzDecoder::new(archive).take(limits.bytes);
    tar::Archive::new(decompressed).unpack(folder).map_err(refused)
}

struct ZipUnpacker<'a> {
    folder: &'a Path,
    /// The same folder, opened.
    root: Dir,
    limits: Limits,
    bytes_left: u64,
}

impl ZipUnpacker<'_> {
    fn unpack(&mut self, entry: ZipFile<'_, impl Read>) -> Result<()> {
        // Windows's own tools have been known to write backslashes.
        let stored_name = entry.name().map_err(refused)?.replace('\\', "/");
        let name = stored_name.trim_start_matches("./").trim_end_matches('/');
        // macOS adds `__MACOSX` to an archive, to hold its files' metadata.
        if name.is_empty() || name.starts_with("__MACOSX") {
            return Ok(());
        }
        let is_forbidden_link = entry.is_symlink() && !self.limits.allows_links;
        if is_forbidden_link || check_relative(name).is_err() {
            return Err(refused(format!("{name:?} is a link, or leads out of its folder")));
        }

        let is_folder = stored_name.ends_with('/');
        if is_folder {
            disk::descend_making(&self.root, Path::new(name))?;
            return Ok(());
        }

        let (parent_name, file_name) = name.rsplit_once('/').unwrap_or(("", name));
        let parent = disk::descend_making(&self.root, Path::new(parent_name))?;
        let existing = disk::metadata(&parent, file_name.as_ref())?;
        if existing.is_some() {
            return Err(refused(format!("it has {name:?} twice")));
        }

        if entry.is_symlink() {
            let target = io::read_to_string(entry.take(MAX_LINK_TARGET_BYTES))?;
            adom_os::make_link(&parent, &self.folder.join(name), target.as_ref())?;
            return Ok(());
        }
        self.write_file(entry, &parent, file_name)
    }

    fn write_file(
        &mut self,
        entry: ZipFile<'_, impl Read>,
        parent: &Dir,
        name: &str,
    ) -> Result<()> {
        let is_executable = entry.unix_mode().is_some_and(|mode| mode & OWNER_EXECUTE != 0);
        let mode = if is_executable { 0o755 } else { 0o644 };

        // A staged file gets its real name only when it is published.
        let mut staged = Staged::new(parent)?;
        // One extra byte is read, to find out whether the file goes over the limit.
        let mut content = entry.take(self.bytes_left + 1);
        let size = io::copy(&mut content, staged.file()).map_err(refused)?;
        if size > self.bytes_left {
            let mebibytes = self.limits.bytes >> 20;
            return Err(refused(format!("it unpacks to more than {mebibytes} MiB")));
        }
        self.bytes_left -= size;

        staged.set_attributes(Attributes { mode: Some(mode), modified: None })?;
        staged.publish(name.as_ref())?;
        Ok(())
    }
}

fn refused(cause: impl std::fmt::Display) -> Error {
    let cause = clipped(&cause.to_string(), MAX_CAUSE_BYTES);
    Error::new(Code::INVALID_ARCHIVE, format!("The archive was refused: {cause}."))
}

#[cfg(test)]
mod tests {
    use std::io::{Cursor, Write};

    use zip::ZipWriter;
    use zip::write::SimpleFileOptions;

    use super::*;

    const LIMITS: Limits = Limits { bytes: 1 << 20, entries: 5, allows_links: false };

    /// Makes an archive with a file of `size` zeros under each name.
    fn zip_of(names: &[&str], size: usize) -> Cursor<Vec<u8>> {
        let mut zip = ZipWriter::new(Cursor::new(Vec::new()));
        for name in names {
            zip.start_file(*name, SimpleFileOptions::default()).unwrap();
            zip.write_all(&vec![0; size]).unwrap();
        }
        zip.finish().unwrap()
    }

    /// Checks that the archive is refused, and that nothing appears beside its folder.
    #[track_caller]
    fn assert_refused(archive: Cursor<Vec<u8>>) {
        let outer = tempfile::tempdir().unwrap();
        let folder = outer.path().join("in");
        std::fs::create_dir(&folder).unwrap();

        let error = unpack_zip(archive, &folder, LIMITS).unwrap_err();

        assert_eq!(error.code.as_str(), "invalid_archive");
        assert_eq!(outer.path().read_dir().unwrap().count(), 1);
    }

    #[test]
    fn names_as_real_tools_write_them_unpack() {
        let folder = tempfile::tempdir().unwrap();
        let archive = zip_of(&["./a", "lib\\é b.py", "__MACOSX/._a"], 3);

        unpack_zip(archive, folder.path(), LIMITS).unwrap();

        assert_eq!(std::fs::read(folder.path().join("lib/é b.py")).unwrap().len(), 3);
        // The folder holds `a` and `lib`, and no `__MACOSX`.
        assert_eq!(folder.path().read_dir().unwrap().count(), 2);
    }

    #[test]
    fn a_name_that_leads_out_of_the_folder_is_refused() {
        for name in ["../out", "a/../../out", "..\\out", "/out"] {
            assert_refused(zip_of(&[name], 1));
        }
    }

    #[test]
    fn a_name_that_occurs_twice_is_refused() {
        // The backslash is read as a slash, so these are the same name.
        assert_refused(zip_of(&["a/b", "a\\b"], 1));
    }

    #[test]
    fn too_many_bytes_or_entries_are_refused() {
        let over_half_the_limit = LIMITS.bytes as usize / 2 + 1;
        assert_refused(zip_of(&["a", "b"], over_half_the_limit));

        let one_too_many: [&str; LIMITS.entries + 1] = ["a", "b", "c", "d", "e", "f"];
        assert_refused(zip_of(&one_too_many, 1));
    }

    #[test]
    fn a_link_is_refused() {
        let mut zip = ZipWriter::new(Cursor::new(Vec::new()));
        zip.add_symlink("link", "..", SimpleFileOptions::default()).unwrap();
        assert_refused(zip.finish().unwrap());
    }
}
