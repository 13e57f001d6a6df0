//! A job's recent output on the disk, so that a wait that starts late can still search what memory has dropped.

use std::collections::VecDeque;
use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::sync::Arc;

use adom_daemon::Spool;
use parking_lot::Mutex;

const SEGMENT_BYTES: u64 = 8 << 20;
/// With the one being written, this keeps at least the last 32 MiB.
const MAX_SEGMENTS: usize = 5;

/// Consecutive stretches of the output, oldest first. A clone can be read while the original goes on growing.
#[derive(Clone, Default)]
pub struct Archive(VecDeque<Segment>);

#[derive(Clone)]
struct Segment {
    /// The cursor of its first byte.
    start: u64,
    length: u64,
    /// It has no name, so it goes when the last holder does.
    file: Arc<Mutex<File>>,
}

impl Archive {
    /// Adds the bytes that start at `cursor`. If the disk refuses, it gives back all that it had taken.
    pub fn add(&mut self, spool: &Spool, cursor: u64, bytes: &[u8]) {
        if self.try_add(spool, cursor, bytes).is_err() {
            self.0.clear();
        }
    }

    fn try_add(&mut self, spool: &Spool, cursor: u64, bytes: &[u8]) -> io::Result<()> {
        if self.0.back().is_none_or(|last| last.length >= SEGMENT_BYTES) {
            let file = Arc::new(Mutex::new(spool.create_unnamed()?));
            self.0.push_back(Segment { start: cursor, length: 0, file });
        }
        if self.0.len() > MAX_SEGMENTS {
            self.0.pop_front();
        }
        if let Some(last) = self.0.back_mut() {
            let mut file = last.file.lock();
            file.seek(SeekFrom::End(0))?;
            file.write_all(bytes)?;
            last.length += bytes.len() as u64;
        }
        Ok(())
    }

    /// The cursor of the oldest byte that it has.
    pub fn start(&self) -> Option<u64> {
        self.0.front().map(|first| first.start)
    }

    /// Reads up to `limit` bytes from `cursor`, which must be within the archive.
    pub fn read(&self, cursor: u64, limit: u64) -> io::Result<Vec<u8>> {
        let holds_it =
            |segment: &&Segment| (segment.start..segment.start + segment.length).contains(&cursor);
        let segment = self.0.iter().find(holds_it).ok_or(io::ErrorKind::UnexpectedEof)?;
        let offset = cursor - segment.start;
        let mut bytes = vec![0; limit.min(segment.length - offset) as usize];
        let mut file = segment.file.lock();
        file.seek(SeekFrom::Start(offset))?;
        file.read_exact(&mut bytes)?;
        Ok(bytes)
    }
}
