use std::io::{self, Read, Seek};
use std::path::Path;

use adom_protocol::text::clipped;
use adom_protocol::{Code, Error, Result};
use adom_transfer::{Attributes, Staged, check_relative, disk};

/// Of what an archive unpacks to, whatever its headers say.
#[derive(Clone, Copy)]
pub struct Limits {
    pub bytes: u64,
    pub entries: usize,
    /// For a ZIP from a known maker. Nothing is written through one.
    pub allows_links: bool,
}

fn refused(cause: impl std::fmt::Display) -> Error {
    Error::new(
        Code::INVALID_ARCHIVE,
        format!("The archive was refused: {}.", clipped(&cause.to_string(), 300)),
    )
}

/// Into `folder`, which is to be empty, and thrown away if this fails.
pub fn unpack_zip(archive: impl Read + Seek, folder: &Path, limits: Limits) -> Result<()> {
    let (mut archive, top) =
        (zip::ZipArchive::new(archive).map_err(refused)?, disk::open_ambient(folder)?);
    if archive.len() > limits.entries {
        return Err(refused(format!("it has more than {} entries", limits.entries)));
    }
    let mut room = limits.bytes;
    for index in 0..archive.len() {
        let mut entry = archive.by_index(index).map_err(refused)?;
        // Windows' own tools have written backslashes.
        let written = entry.name().map_err(refused)?.replace('\\', "/");
        let name = written.trim_start_matches("./").trim_end_matches('/');
        if name.is_empty() || name.starts_with("__MACOSX") {
            continue;
        }
        if entry.is_symlink() && !limits.allows_links || check_relative(name).is_err() {
            return Err(refused(format!("{name:?} is a link, or leads out of its folder")));
        }
        let (way, leaf) = if written.ends_with('/') {
            (name, "")
        } else {
            name.rsplit_once('/').unwrap_or(("", name))
        };
        let parent = disk::descend_making(&top, Path::new(way))?;
        if leaf.is_empty() {
            continue;
        } else if disk::look(&parent, leaf.as_ref())?.is_some() {
            return Err(refused(format!("it has {name:?} twice")));
        }
        if entry.is_symlink() {
            adom_os::make_link(
                &parent,
                &folder.join(name),
                io::read_to_string(entry.take(4096))?.as_ref(),
            )?;
            continue;
        }
        let mode = if entry.unix_mode().is_some_and(|mode| mode & 0o100 != 0) {
            0o755
        } else {
            0o644
        };
        let mut staged = Staged::new(&parent)?;
        let size = io::copy(&mut entry.by_ref().take(room + 1), staged.file()).map_err(refused)?;
        room = room.checked_sub(size).ok_or_else(|| {
            refused(format!("it unpacks to more than {} MiB", limits.bytes >> 20))
        })?;
        staged.seal(Attributes { mode: Some(mode), modified: None })?;
        staged.publish(leaf.as_ref())?;
    }
    Ok(())
}

/// The same, for a checked archive from a known maker: its links are kept.
pub fn unpack_tar_gz(archive: impl Read, folder: &Path, limits: Limits) -> Result<()> {
    tar::Archive::new(flate2::read::GzDecoder::new(archive).take(limits.bytes))
        .unpack(folder)
        .map_err(refused)
}

#[cfg(test)]
mod tests {
    use std::io::{Cursor, Write};

    use zip::write::SimpleFileOptions;

    use super::*;

    fn unpack(
        fill: impl FnOnce(&mut zip::ZipWriter<Cursor<Vec<u8>>>),
    ) -> (Result<()>, tempfile::TempDir) {
        let (mut zip, outer) =
            (zip::ZipWriter::new(Cursor::new(Vec::new())), tempfile::tempdir().unwrap());
        fill(&mut zip);
        std::fs::create_dir(outer.path().join("in")).unwrap();
        (
            unpack_zip(
                zip.finish().unwrap(),
                &outer.path().join("in"),
                Limits { bytes: 1 << 20, entries: 5, allows_links: false },
            ),
            outer,
        )
    }

    fn with_files(names: &[&str], size: usize) -> (Result<()>, tempfile::TempDir) {
        unpack(|zip| {
            for name in names {
                zip.start_file(*name, SimpleFileOptions::default()).unwrap();
                zip.write_all(&vec![0; size]).unwrap();
            }
        })
    }

    #[test]
    fn names_as_real_tools_write_them_unpack() {
        let (outcome, outer) = with_files(&["./a", "lib\\é b.py", "__MACOSX/._a"], 3);
        outcome.unwrap();
        assert_eq!(std::fs::read(outer.path().join("in/lib/é b.py")).unwrap().len(), 3);
        assert_eq!(outer.path().join("in").read_dir().unwrap().count(), 2);
    }

    #[test]
    fn escapes_links_twins_and_bombs_are_refused() {
        let escapes =
            ["../out", "a/../../out", "..\\out", "/out"].map(|name| with_files(&[name], 1));
        let others = [
            with_files(&["a/b", "a\\b"], 1),
            with_files(&["a", "b"], 600_000),
            with_files(&["a", "b", "c", "d", "e", "f"], 1),
            unpack(|zip| zip.add_symlink("link", "..", SimpleFileOptions::default()).unwrap()),
        ];
        for (outcome, outer) in escapes.into_iter().chain(others) {
            assert_eq!(outcome.unwrap_err().code.as_str(), "invalid_archive");
            assert_eq!(outer.path().read_dir().unwrap().count(), 1);
        }
    }
}
