//! The write-ahead log: the file to which an editor writes each change before it makes it.
//!
//! The first line is a header, whose content is up to the program that keeps the log. Each further
//! line is a status of fixed width, and then an [`Entry`] as JSON. The status is `?` while a change
//! is *in doubt*, which means that it may or may not have been made. Once the change is made, the
//! status is `+` and the *identity* of what the change left: a text from [`crate::paths::identity`]
//! that names one version of one file. The status is rewritten in place, which works on a full
//! disk.
//!
//! A line costs one small write, whereas a transaction in the daemon's journal would cost more than
//! making a small file does.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use adom_os::{OwnerAndAttributes, path_text};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::{KeptFile, NumberedChange};

const FORMAT_VERSION: u32 = 1;
/// The length of each line's status, in bytes.
const STATUS_WIDTH: usize = 64;
const IN_DOUBT: char = '?';
const DONE: char = '+';
const NO_IDENTITY: Option<&str> = None;

/// What one line of a log says.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Entry {
    /// A change has been made, or is about to be.
    Changed(NumberedChange),
    /// The changes that follow are those of an undo.
    Undoing,
    /// The change with this number has been taken back.
    Undid(i64),
    /// A temporary file or folder may be at this path, and is to be removed after a crash.
    Temporary(#[serde(with = "path_text")] PathBuf),
    /// Another program is about to write this file.
    Watching(WatchedFile),
}

/// A file as it was before another program wrote it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct WatchedFile {
    #[serde(with = "path_text")]
    pub(crate) path: PathBuf,
    /// The file's identity, or `None` if there was no such file.
    pub(crate) identity: Option<String>,
    /// The copy of the file in the store, if one was made.
    pub(crate) kept: Option<KeptFile>,
    /// What was there in place of a file, if anything.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) not_a_file: Option<NotAFile>,
    /// Whether it is known to have gone, whatever the path leads to now.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub(crate) is_gone: bool,
    /// Whether a folder or a link that appears at the path is recorded too. A bridge's is not,
    /// because the call that fills such a folder records it.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub(crate) covers_every_kind: bool,
}

/// A folder or a link as it was before another program changed it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) enum NotAFile {
    Folder {
        mode: Option<u32>,
        extras: Option<OwnerAndAttributes>,
    },
    Link {
        #[serde(with = "path_text")]
        target: PathBuf,
    },
}

/// One line of a log, as it was read.
#[derive(Clone, Debug)]
pub struct Record {
    /// What the line says.
    pub entry: Entry,
    /// The [`crate::paths::identity`] of what a change left at its path.
    pub identity: Option<String>,
    pub(crate) is_in_doubt: bool,
    /// Where the line starts in the file.
    pub(crate) offset: u64,
}

#[derive(Serialize, Deserialize)]
struct Header<T> {
    version: u32,
    #[serde(flatten)]
    content: T,
}

/// One call's log. Its file is made when the first entry is written.
pub struct Log {
    path: PathBuf,
    /// The first line, with its line feed.
    header: Vec<u8>,
    file: Option<File>,
    /// Where the next line goes.
    end: u64,
}

impl Log {
    /// Prepares a log at `path`, which is inside the state folder.
    pub fn new(path: PathBuf, header: &impl Serialize) -> io::Result<Self> {
        let mut header = serde_json::to_vec(&Header { version: FORMAT_VERSION, content: header })?;
        header.push(b'\n');
        Ok(Self { path, end: header.len() as u64, header, file: None })
    }

    /// Opens an earlier log. It returns `None` if a crash came before the header was whole.
    pub fn open(path: PathBuf) -> io::Result<Option<Self>> {
        let file = File::options().read(true).write(true).open(&path)?;
        let mut reader = BufReader::new(&file);
        let mut header = Vec::new();
        reader.read_until(b'\n', &mut header)?;
        if !header.ends_with(b"\n") {
            return Ok(None);
        }

        let parsed: Header<serde_json::Value> = serde_json::from_slice(&header)?;
        if parsed.version > FORMAT_VERSION {
            return Err(io::Error::other(format!("{} is from a newer release", path.display())));
        }
        let end = header.len() as u64 + length_of_whole_lines(reader)?;
        Ok(Some(Self { path, header, file: Some(file), end }))
    }

    /// Returns the path of the log's file, which may not exist yet.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Parses the header that was given to [`Self::new`].
    pub fn header<T: DeserializeOwned>(&self) -> io::Result<T> {
        let header: Header<T> = serde_json::from_slice(&self.header)?;
        Ok(header.content)
    }

    /// Says whether the log has no entries.
    pub fn is_empty(&self) -> bool {
        self.end == self.start()
    }

    /// Reads every entry, oldest first.
    pub fn records(&self) -> io::Result<impl Iterator<Item = io::Result<Record>> + use<>> {
        self.records_from(self.start())
    }

    /// Deletes the log's file, if it has one.
    pub fn remove(&mut self) -> io::Result<()> {
        let Some(file) = self.file.take() else { return Ok(()) };
        drop(file);
        self.end = self.start();
        std::fs::remove_file(&self.path)
    }

    /// Returns the offset of the first entry.
    fn start(&self) -> u64 {
        self.header.len() as u64
    }

    /// Returns the offset at which the next entry will go.
    pub(crate) fn end(&self) -> u64 {
        self.end
    }

    pub(crate) fn records_from(&self, offset: u64) -> io::Result<Records> {
        let mut records = Records { reader: None, offset, end: self.end };
        if offset < self.end {
            let mut file = File::open(&self.path)?;
            file.seek(SeekFrom::Start(offset))?;
            records.reader = Some(BufReader::new(file));
        }
        Ok(records)
    }

    /// Adds a change that is about to be made, and returns the offset of its line.
    pub(crate) fn add_in_doubt(&mut self, entry: &Entry) -> io::Result<u64> {
        let offset = self.end;
        self.add_line(&status(IN_DOUBT, NO_IDENTITY), entry)?;
        Ok(offset)
    }

    /// Adds an entry that is not a change, and so is never in doubt.
    pub(crate) fn add(&mut self, entry: &Entry) -> io::Result<()> {
        self.add_line(&status(DONE, NO_IDENTITY), entry)
    }

    /// Adds a change that has been made already, with the identity of what it left.
    pub(crate) fn add_done(&mut self, entry: &Entry, identity: Option<&str>) -> io::Result<()> {
        self.add_line(&status(DONE, identity), entry)
    }

    /// Marks the change at `offset` as made.
    pub(crate) fn mark_done(&mut self, offset: u64, identity: Option<&str>) -> io::Result<()> {
        self.write_at(offset, status(DONE, identity).as_bytes())
    }

    /// Puts the change at `offset` in doubt again, before it is rolled back.
    pub(crate) fn mark_in_doubt(&mut self, offset: u64) -> io::Result<()> {
        self.write_at(offset, &[IN_DOUBT as u8])
    }

    /// Drops the line at `offset` and all after it.
    pub(crate) fn truncate(&mut self, offset: u64) -> io::Result<()> {
        self.end = offset;
        self.file()?.set_len(offset)
    }

    /// Makes what has been written survive a power cut.
    pub(crate) fn sync(&mut self) -> io::Result<()> {
        self.file()?.sync_data()
    }

    pub(crate) fn last_written(&self) -> io::Result<SystemTime> {
        self.path.metadata()?.modified()
    }

    fn add_line(&mut self, status: &str, entry: &Entry) -> io::Result<()> {
        let mut line = status.as_bytes().to_vec();
        serde_json::to_writer(&mut line, entry)?;
        line.push(b'\n');
        // A partial line has no line feed, so readers skip it and the next line overwrites it.
        self.write_at(self.end, &line)?;
        self.end += line.len() as u64;
        Ok(())
    }

    fn write_at(&mut self, offset: u64, bytes: &[u8]) -> io::Result<()> {
        let file = self.file()?;
        file.seek(SeekFrom::Start(offset))?;
        file.write_all(bytes)
    }

    /// Returns the open file, and first makes it if this is the first write.
    fn file(&mut self) -> io::Result<&mut File> {
        let file = match self.file.take() {
            Some(file) => file,
            None => self.create_file()?,
        };
        Ok(self.file.insert(file))
    }

    fn create_file(&self) -> io::Result<File> {
        let folder = self.path.parent().unwrap_or(&self.path);
        std::fs::create_dir_all(folder)?;
        let mut file = File::create_new(&self.path)?;
        if let Err(cause) = file.write_all(&self.header) {
            drop(file);
            std::fs::remove_file(&self.path)?;
            return Err(cause);
        }
        Ok(file)
    }
}

/// A reader of the lines between two offsets. It ends after a failed read.
pub(crate) struct Records {
    /// The log's file, which is not opened if there is nothing to read.
    reader: Option<BufReader<File>>,
    offset: u64,
    end: u64,
}

impl Iterator for Records {
    type Item = io::Result<Record>;

    fn next(&mut self) -> Option<Self::Item> {
        if self.offset >= self.end {
            return None;
        }
        let start = self.offset;
        let mut line = String::new();
        let read_result = self.reader.as_mut()?.read_line(&mut line);
        let length = match read_result {
            Ok(length) => length as u64,
            Err(cause) => {
                self.offset = self.end;
                return Some(Err(cause));
            }
        };

        let file_ended_early = length == 0;
        self.offset = if file_ended_early { self.end } else { start + length };
        Some(parse_line(&line, start))
    }
}

/// Adds up the bytes of the remaining lines. A last line that was cut short does not count, since
/// its change was never begun.
fn length_of_whole_lines(mut reader: impl BufRead) -> io::Result<u64> {
    let mut length = 0;
    let mut line = Vec::new();
    loop {
        line.clear();
        reader.read_until(b'\n', &mut line)?;
        if !line.ends_with(b"\n") {
            return Ok(length);
        }
        length += line.len() as u64;
    }
}

/// Returns the start of a line, padded or cut to exactly [`STATUS_WIDTH`].
fn status(mark: char, identity: Option<&str>) -> String {
    let identity = identity.unwrap_or_default();
    let padding = " ".repeat(STATUS_WIDTH);
    let mut status = format!("{mark}{identity}{padding}");
    status.truncate(STATUS_WIDTH);
    status
}

fn parse_line(line: &str, offset: u64) -> io::Result<Record> {
    let Some((status, json)) = line.split_at_checked(STATUS_WIDTH) else {
        return Err(io::ErrorKind::InvalidData.into());
    };
    let identity = match status.trim_start_matches([IN_DOUBT, DONE]).trim_end() {
        "" => None,
        identity => Some(identity.to_owned()),
    };
    let entry = serde_json::from_str(json)?;
    Ok(Record { entry, identity, is_in_doubt: status.starts_with(IN_DOUBT), offset })
}
