//! The sending end of the file stream.

use std::io::{self, Read, Seek, Write};

use adom_protocol::{Code, Error, Result};
use cap_std::fs::{Dir, File, Metadata};
use serde::Serialize;

use crate::manifest::Stamp;
use crate::record::{Checker, Header, Trailer};
use crate::walk::{Entry, Next, Walk};
use crate::{Attributes, Checked, Report};

const BLOCK: usize = 256 << 10;
/// Files that the kernel makes up, as in `/proc`, claim to be empty. This much of such a file is read.
const MAX_UNSIZED_BYTES: u64 = 1 << 30;

/// One thing as it travelled, which may be newer than the manifest that listed it.
#[derive(Clone, Debug)]
pub struct Sent {
    pub stamp: Stamp,
    /// A file's hash.
    pub sha256: Option<String>,
}

impl Sent {
    pub fn file(attributes: Attributes, content: &Checked) -> Self {
        Self {
            stamp: Stamp::of_file(content.size, attributes),
            sha256: Some(content.sha256.clone()),
        }
    }

    pub fn without_content(stamp: Stamp) -> Self {
        Self { stamp, sha256: None }
    }
}

/// Writes the stream. An `io::Error` means that the stream itself broke; trouble with one file is only reported.
pub struct Sender<W> {
    out: W,
    buffer: Vec<u8>,
    pub report: Report,
}

impl<W: Write> Sender<W> {
    pub fn new(out: W) -> Self {
        Self { out, buffer: vec![0; BLOCK], report: Report::default() }
    }

    pub fn bytes(&mut self, name: &str, content: &[u8]) -> io::Result<()> {
        self.json(&Header::File { name: name.to_owned(), attributes: Attributes::default() })?;
        let sent = self.content(content)?;
        self.trailer(name, &sent)
    }

    /// Sends an open file as it stands now. What is appended to it meanwhile is left for the next time, and any other
    /// change makes it fail.
    pub fn file(&mut self, name: &str, file: &File) -> io::Result<()> {
        self.file_as_sent(name, file).map(drop)
    }

    /// Does what [`Self::file`] does, and says what went. `None` means that the report has an error for it.
    pub fn file_as_sent(&mut self, name: &str, file: &File) -> io::Result<Option<Sent>> {
        let before = file.metadata()?;
        let attributes = Attributes::of(&before);
        self.json(&Header::File { name: name.to_owned(), attributes })?;
        let length = if before.len() == 0 {
            MAX_UNSIZED_BYTES
        } else {
            before.len()
        };
        let read = self.content(file.take(length))?;
        let sent = read.and_then(|content| check_still_whole(file, &before, content));
        self.trailer(name, &sent)?;
        Ok(sent.ok().map(|content| Sent::file(attributes, &content)))
    }

    pub fn folder(&mut self, name: &str, mode: Option<u32>) -> io::Result<()> {
        self.report.count_folder(name);
        self.json(&Header::Folder { name: name.to_owned(), mode })
    }

    /// Sends a symbolic link as the text that it holds.
    pub fn link(&mut self, name: &str, target: &str) -> io::Result<()> {
        self.report.count_link(name);
        self.json(&Header::Link { name: name.to_owned(), target: target.to_owned() })
    }

    /// Sends a folder, under `name`, with all in it that `walk` admits.
    pub fn tree(&mut self, name: &str, folder: &Dir, walk: Walk<'_>) -> io::Result<()> {
        self.folder(name, adom_os::mode_of(&folder.dir_metadata()?))?;
        let left_out = walk.with_links().run(folder, &mut |entry| {
            self.entry(&format!("{name}/{}", entry.name), entry)?;
            Ok(Next::Continue)
        })?;
        self.report.errors.extend(left_out.errors.under(name));
        self.report.skipped.extend(left_out.skipped.under(name));
        Ok(())
    }

    /// Sends a whole stream that holds one JSON document.
    pub fn document(mut self, document: &impl Serialize) -> io::Result<()> {
        self.bytes("document", &serde_json::to_vec(document)?)?;
        self.finish().map(drop)
    }

    pub fn finish(mut self) -> io::Result<Report> {
        self.json(&Header::End)?;
        self.out.flush()?;
        Ok(self.report)
    }

    fn entry(&mut self, name: &str, entry: &Entry<'_>) -> io::Result<()> {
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
            Ok(file) => self.file(name, &file)?,
            Err(error) => self.report.errors.add(name, error),
        }
        Ok(())
    }

    /// Sends a file's blocks. The inner error is from reading it.
    fn content(&mut self, mut content: impl Read) -> io::Result<Result<Checked>> {
        let mut checker = Checker::new();
        let read = loop {
            match content.read(&mut self.buffer) {
                Ok(0) => break Ok(checker.finish()),
                Ok(count) => {
                    checker.add(&self.buffer[..count]);
                    block(&mut self.out, &self.buffer[..count])?;
                }
                Err(cause) if cause.kind() == io::ErrorKind::Interrupted => {}
                Err(cause) => break Err(cause.into()),
            }
        };
        block(&mut self.out, &[])?;
        Ok(read)
    }

    fn trailer(&mut self, name: &str, sent: &Result<Checked>) -> io::Result<()> {
        match sent {
            Ok(content) => {
                self.report.count_file(name, content);
                self.json(&Trailer::Sha256(content.sha256.clone()))
            }
            Err(error) => {
                self.report.errors.add(name, error.clone());
                self.json(&Trailer::Abandoned(error.clone()))
            }
        }
    }

    fn json(&mut self, value: &impl Serialize) -> io::Result<()> {
        block(&mut self.out, &serde_json::to_vec(value)?)
    }
}

/// Passes `sent` if the file has not changed since `before`, or has only had more added at its end.
fn check_still_whole(mut file: &File, before: &Metadata, sent: Checked) -> Result<Checked> {
    let now = file.metadata()?;
    if now.len() == before.len() && Attributes::of(&now).modified == Attributes::of(before).modified
    {
        return Ok(sent);
    }
    if now.len() > before.len() && sent.size >= before.len() {
        file.rewind()?;
        let start_now = Checked::copy(file.take(sent.size), io::sink())?;
        if start_now == sent {
            return Ok(sent);
        }
    }
    Err(Error::new(Code::FILE_CHANGED, "It changed while it was being read; try again"))
}

fn block(out: &mut impl Write, bytes: &[u8]) -> io::Result<()> {
    out.write_all(&(bytes.len() as u32).to_be_bytes())?;
    out.write_all(bytes)
}
