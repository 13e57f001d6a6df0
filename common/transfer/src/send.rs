//! The sending end of the file stream.

use std::io::{self, Read, Seek, Write};

use adom_protocol::{Code, Error, Result};
use cap_std::fs::{Dir, File, Metadata};
use serde::Serialize;

use crate::checksum::Hasher;
use crate::walk::{Entry, Next, Walk};
use crate::wire::{Header, Trailer, write_block, write_json_block};
use crate::{Attributes, Checksum, EntryState, Report};

const BLOCK_BYTES: usize = 256 << 10;
/// How much is read of a file that claims to be empty, as those in `/proc` do.
const MAX_UNSIZED_BYTES: u64 = 1 << 30;

/// An item as it was sent. It may have changed since its folder was listed.
#[derive(Clone, Debug)]
pub struct Sent {
    /// The item's state when it was read.
    pub state: EntryState,
    /// The hash of a file's content. A folder or a link has none.
    pub sha256: Option<String>,
}

impl Sent {
    /// Describes a file that was sent.
    pub fn file(attributes: Attributes, checksum: &Checksum) -> Self {
        let state = EntryState::of_file(checksum.size, attributes);
        Self { state, sha256: Some(checksum.sha256.clone()) }
    }

    /// Describes a folder or a link that was sent.
    pub fn without_content(state: EntryState) -> Self {
        Self { state, sha256: None }
    }
}

/// A writer of the file stream.
///
/// An `io::Error` from a method means that the stream itself broke. Trouble with one file only goes
/// into the report.
pub struct Sender<W> {
    output: W,
    buffer: Vec<u8>,
    /// What has been sent so far, and what could not be.
    pub report: Report,
}

impl<W: Write> Sender<W> {
    /// Starts a stream, which [`Self::finish`] must end.
    pub fn new(output: W) -> Self {
        Self { output, buffer: vec![0; BLOCK_BYTES], report: Report::default() }
    }

    /// Sends bytes from memory as a file that has no mode or time.
    pub fn bytes(&mut self, name: &str, content: &[u8]) -> io::Result<()> {
        let attributes = Attributes::default();
        self.write_header(&Header::File { name: name.to_owned(), attributes })?;
        let read_result = self.write_content(content)?;
        self.write_trailer(name, &read_result)
    }

    /// Sends an open file as it is at this moment. What is appended to it meanwhile is left out,
    /// and any other change makes it fail.
    ///
    /// Returns what was sent, or `None` if the file failed and is listed in the report.
    pub fn file(&mut self, name: &str, file: &File) -> io::Result<Option<Sent>> {
        let before = file.metadata()?;
        let attributes = Attributes::of(&before);
        self.write_header(&Header::File { name: name.to_owned(), attributes })?;

        let max_bytes = if before.len() == 0 {
            MAX_UNSIZED_BYTES
        } else {
            before.len()
        };
        let mut read_result = self.write_content(file.take(max_bytes))?;
        if let Ok(checksum) = &read_result {
            let unchanged = check_unchanged(file, &before, checksum);
            if let Err(error) = unchanged {
                read_result = Err(error);
            }
        }
        self.write_trailer(name, &read_result)?;

        let Ok(checksum) = read_result else { return Ok(None) };
        Ok(Some(Sent::file(attributes, &checksum)))
    }

    /// Sends a folder without what is in it.
    pub fn folder(&mut self, name: &str, mode: Option<u32>) -> io::Result<()> {
        self.report.count_folder(name);
        self.write_header(&Header::Folder { name: name.to_owned(), mode })
    }

    /// Sends a symbolic link as the text that it holds.
    pub fn link(&mut self, name: &str, target: &str) -> io::Result<()> {
        self.report.count_link(name);
        self.write_header(&Header::Link { name: name.to_owned(), target: target.to_owned() })
    }

    /// Sends a folder under `name`, with everything in it that `walk` visits.
    pub fn tree(&mut self, name: &str, folder: &Dir, walk: Walk<'_>) -> io::Result<()> {
        let mode = adom_os::mode_of(&folder.dir_metadata()?);
        self.folder(name, mode)?;

        let mut left_out = walk.with_links().run(folder, &mut |entry| {
            self.send_entry(&format!("{name}/{}", entry.name), entry)?;
            Ok(Next::Continue)
        })?;
        left_out.count_concealed_as_skipped();
        self.report.errors.extend(left_out.errors.under(name));
        self.report.skipped.extend(left_out.skipped.under(name));
        Ok(())
    }

    /// Sends a whole stream that holds one JSON document.
    pub fn document(mut self, document: &impl Serialize) -> io::Result<()> {
        self.bytes("document", &serde_json::to_vec(document)?)?;
        self.finish()?;
        Ok(())
    }

    /// Ends the stream, and returns the report.
    pub fn finish(mut self) -> io::Result<Report> {
        self.write_header(&Header::End)?;
        self.output.flush()?;
        Ok(self.report)
    }

    fn send_entry(&mut self, name: &str, entry: &Entry<'_>) -> io::Result<()> {
        if entry.metadata.is_dir() {
            return self.folder(name, adom_os::mode_of(entry.metadata));
        }
        if entry.metadata.is_symlink() {
            match entry.link_target() {
                Ok(target) => self.link(name, &target)?,
                Err(cause) => self.report.errors.add(name, cause.into()),
            }
            return Ok(());
        }
        match entry.open() {
            Ok(file) => {
                self.file(name, &file)?;
            }
            Err(error) => self.report.errors.add(name, error),
        }
        Ok(())
    }

    fn write_header(&mut self, header: &Header) -> io::Result<()> {
        write_json_block(&mut self.output, header)
    }

    /// Writes a file's blocks. The outer error is the stream's, and the inner one is the file's.
    fn write_content(&mut self, mut content: impl Read) -> io::Result<Result<Checksum>> {
        let mut hasher = Hasher::new();
        let read_result = loop {
            match content.read(&mut self.buffer) {
                Ok(0) => break Ok(hasher.finish()),
                Ok(count) => {
                    let block = &self.buffer[..count];
                    hasher.update(block);
                    write_block(&mut self.output, block)?;
                }
                Err(cause) if cause.kind() == io::ErrorKind::Interrupted => {}
                Err(cause) => break Err(cause.into()),
            }
        };
        // An empty block ends the content.
        write_block(&mut self.output, &[])?;
        Ok(read_result)
    }

    /// Ends a file, and enters it in the report.
    fn write_trailer(&mut self, name: &str, read_result: &Result<Checksum>) -> io::Result<()> {
        let trailer = match read_result {
            Ok(checksum) => {
                self.report.count_file(name, checksum);
                Trailer::Sha256(checksum.sha256.clone())
            }
            Err(error) => {
                self.report.errors.add(name, error.clone());
                Trailer::Abandoned(error.clone())
            }
        };
        write_json_block(&mut self.output, &trailer)
    }
}

/// Fails if the file has changed since `before` in any way other than growing at its end.
fn check_unchanged(mut file: &File, before: &Metadata, sent: &Checksum) -> Result<()> {
    let after = file.metadata()?;
    let has_same_time = Attributes::of(&after).modified == Attributes::of(before).modified;
    if has_same_time && after.len() == before.len() {
        return Ok(());
    }

    let has_grown = after.len() > before.len();
    let was_read_whole = sent.size >= before.len();
    if has_grown && was_read_whole {
        // The file may have been rewritten as well as extended, so the sent part is hashed again.
        file.rewind()?;
        let current_start = Checksum::of(file.take(sent.size))?;
        if current_start == *sent {
            return Ok(());
        }
    }
    Err(Error::new(Code::FILE_CHANGED, "It changed while it was being read; try again"))
}
