//! The file to which an editor writes each change before it makes it.
//!
//! The first line is a header, which belongs to the log's owner. Each further line is a status of fixed width, and
//! then an [`Entry`] as JSON. The status is `?` while the change is in doubt and `+` once it is made, followed by the
//! identity of what the change left. It is rewritten in place, which needs no room on the disk.
//!
//! A line costs one small write. A transaction of the daemon's journal would cost more than making a small file does.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use adom_os::path_text;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::{Kept, Numbered};

const FORMAT: u32 = 1;
const STATUS_WIDTH: usize = 64;
const IN_DOUBT: char = '?';
const SETTLED: char = '+';

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Entry {
    Changed(Numbered),
    /// The changes that follow are those of an undo.
    Undoing,
    /// The change with this number has been taken back.
    Undid(i64),
    /// Something unfinished may be at this path, and is to be removed after a crash.
    Temporary(#[serde(with = "path_text")] PathBuf),
    /// Another program is about to write this file.
    Watching(Watched),
}

/// A file as it was before another program had it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Watched {
    #[serde(with = "path_text")]
    pub(crate) path: PathBuf,
    /// It is `None` if there was no such file.
    pub(crate) identity: Option<String>,
    pub(crate) kept: Option<Kept>,
}

/// One line of a log, as it was read.
#[derive(Clone, Debug)]
pub struct Record {
    pub entry: Entry,
    /// The [`crate::place::identity`] of what a change left at its path.
    pub identity: Option<String>,
    pub(crate) is_in_doubt: bool,
    pub(crate) offset: u64,
}

#[derive(Serialize, Deserialize)]
struct Header<T> {
    version: u32,
    #[serde(flatten)]
    content: T,
}

/// A log. Its file is made when the first entry is written.
pub struct Log {
    path: PathBuf,
    header: Vec<u8>,
    file: Option<File>,
    /// Where the next line goes.
    end: u64,
}

impl Log {
    /// Prepares a log at `path`, which is inside the state folder.
    pub fn new(path: PathBuf, header: &impl Serialize) -> io::Result<Self> {
        let mut header = serde_json::to_vec(&Header { version: FORMAT, content: header })?;
        header.push(b'\n');
        Ok(Self { path, end: header.len() as u64, header, file: None })
    }

    /// Opens a log that was written earlier. It is `None` if a crash came before its header was whole.
    pub fn open(path: PathBuf) -> io::Result<Option<Self>> {
        let file = File::options().read(true).write(true).open(&path)?;
        let mut reader = BufReader::new(&file);
        let mut header = Vec::new();
        reader.read_until(b'\n', &mut header)?;
        if !header.ends_with(b"\n") {
            return Ok(None);
        }
        let Header::<serde_json::Value> { version, .. } = serde_json::from_slice(&header)?;
        if version > FORMAT {
            return Err(io::Error::other(format!("{} is from a newer release", path.display())));
        }

        let mut end = header.len() as u64;
        let mut line = Vec::new();
        loop {
            line.clear();
            reader.read_until(b'\n', &mut line)?;
            // A line that was cut short is of a change that was never begun.
            if !line.ends_with(b"\n") {
                break;
            }
            end += line.len() as u64;
        }
        Ok(Some(Self { path, header, file: Some(file), end }))
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    pub fn header<T: DeserializeOwned>(&self) -> io::Result<T> {
        let header: Header<T> = serde_json::from_slice(&self.header)?;
        Ok(header.content)
    }

    pub fn is_empty(&self) -> bool {
        self.end == self.header.len() as u64
    }

    /// Reads every line, oldest first.
    pub fn records(&self) -> io::Result<impl Iterator<Item = io::Result<Record>> + use<>> {
        self.records_from(self.header.len() as u64)
    }

    /// Deletes the log's file, if it has one.
    pub fn remove(&mut self) -> io::Result<()> {
        let Some(file) = self.file.take() else { return Ok(()) };
        drop(file);
        self.end = self.header.len() as u64;
        std::fs::remove_file(&self.path)
    }

    pub(crate) fn end(&self) -> u64 {
        self.end
    }

    pub(crate) fn records_from(
        &self,
        mut offset: u64,
    ) -> io::Result<impl Iterator<Item = io::Result<Record>> + use<>> {
        let end = self.end;
        let mut reader = None;
        if offset < end {
            let mut file = File::open(&self.path)?;
            file.seek(SeekFrom::Start(offset))?;
            reader = Some(BufReader::new(file));
        }
        Ok(std::iter::from_fn(move || {
            if offset >= end {
                return None;
            }
            let start = offset;
            let mut line = String::new();
            let read = reader.as_mut()?.read_line(&mut line);
            offset = match read {
                Ok(length @ 1..) => offset + length as u64,
                _ => end,
            };
            Some(read.and_then(|_| parse(&line, start)))
        }))
    }

    /// Adds a change that is about to be made, and gives the offset of its line.
    pub(crate) fn begin(&mut self, entry: &Entry) -> io::Result<u64> {
        self.add(&status(IN_DOUBT, None), entry)
    }

    /// Adds an entry that is never in doubt.
    pub(crate) fn note(&mut self, entry: &Entry, identity: Option<&str>) -> io::Result<()> {
        self.add(&status(SETTLED, identity), entry).map(drop)
    }

    /// Says that the change at `offset` stands.
    pub(crate) fn settle(&mut self, offset: u64, identity: Option<&str>) -> io::Result<()> {
        self.write_at(offset, status(SETTLED, identity).as_bytes())
    }

    /// Puts the change at `offset` in doubt again, before it is rolled back.
    pub(crate) fn unsettle(&mut self, offset: u64) -> io::Result<()> {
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

    fn add(&mut self, status: &str, entry: &Entry) -> io::Result<u64> {
        let mut line = status.as_bytes().to_vec();
        serde_json::to_writer(&mut line, entry)?;
        line.push(b'\n');
        let offset = self.end;
        // A part of a line has no line feed, so readers pass over it and the next line overwrites it.
        self.write_at(offset, &line)?;
        self.end += line.len() as u64;
        Ok(offset)
    }

    fn write_at(&mut self, offset: u64, bytes: &[u8]) -> io::Result<()> {
        let file = self.file()?;
        file.seek(SeekFrom::Start(offset))?;
        file.write_all(bytes)
    }

    fn file(&mut self) -> io::Result<&mut File> {
        let file = match self.file.take() {
            Some(file) => file,
            None => self.create()?,
        };
        Ok(self.file.insert(file))
    }

    fn create(&self) -> io::Result<File> {
        std::fs::create_dir_all(self.path.parent().unwrap_or(&self.path))?;
        let mut file = File::create_new(&self.path)?;
        if let Err(cause) = file.write_all(&self.header) {
            drop(file);
            std::fs::remove_file(&self.path)?;
            return Err(cause);
        }
        Ok(file)
    }
}

fn status(mark: char, identity: Option<&str>) -> String {
    let mut status = format!("{mark}{}{}", identity.unwrap_or_default(), " ".repeat(STATUS_WIDTH));
    status.truncate(STATUS_WIDTH);
    status
}

fn parse(line: &str, offset: u64) -> io::Result<Record> {
    let (status, json) = line
        .split_at_checked(STATUS_WIDTH)
        .ok_or(io::ErrorKind::InvalidData)?;
    let identity = status.trim_start_matches([IN_DOUBT, SETTLED]).trim_end();
    Ok(Record {
        entry: serde_json::from_str(json)?,
        identity: if identity.is_empty() {
            None
        } else {
            Some(identity.to_owned())
        },
        is_in_doubt: status.starts_with(IN_DOUBT),
        offset,
    })
}
