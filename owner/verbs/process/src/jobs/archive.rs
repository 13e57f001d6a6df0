//! A job's recent output on the disk, so that a call that starts waiting late can still search
//! output that is no longer in memory.
//!
//! A *job* is a process that outlives the call that started it. A *cursor* is a position in a job's
//! output: the number of bytes that came before it.

use std::collections::VecDeque;
use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::sync::Arc;

use adom_daemon::Spool;
use parking_lot::Mutex;

const SEGMENT_BYTES: u64 = 8 << 20;
/// This counts the segment that is being written, so at least the last 32 MiB are kept.
const MAX_SEGMENTS: usize = 5;

/// The archived output. A clone can be read while the original goes on growing.
#[derive(Clone, Default)]
pub struct Archive {
    /// Consecutive parts of the output, oldest first.
    segments: VecDeque<Segment>,
}

#[derive(Clone)]
struct Segment {
    /// The cursor of the first byte.
    start: u64,
    length: u64,
    /// The file has no name, so the system removes it when its last holder drops it.
    file: Arc<Mutex<File>>,
}

impl Segment {
    fn contains(&self, cursor: u64) -> bool {
        (self.start..self.start + self.length).contains(&cursor)
    }
}

impl Archive {
    /// Adds the bytes that start at `cursor`. If the disk refuses them, empties the archive.
    pub fn push(&mut self, spool: &Spool, cursor: u64, bytes: &[u8]) {
        let Err(error) = self.try_push(spool, cursor, bytes) else {
            return;
        };
        // On a full disk the write fails for every new piece of output. So the failure is logged
        // only when archived output is lost.
        let loses_output = self.segments.iter().any(|segment| segment.length > 0);
        if loses_output {
            tracing::warn!(kind = %error.kind(), "dropped a job's archived output");
        }
        self.segments.clear();
    }

    fn try_push(&mut self, spool: &Spool, cursor: u64, bytes: &[u8]) -> io::Result<()> {
        let has_room = self.segments.back().is_some_and(|last| last.length < SEGMENT_BYTES);
        if !has_room {
            let file = Arc::new(Mutex::new(spool.create_unnamed()?));
            self.segments.push_back(Segment { start: cursor, length: 0, file });
        }
        if self.segments.len() > MAX_SEGMENTS {
            self.segments.pop_front();
        }

        if let Some(last) = self.segments.back_mut() {
            let mut file = last.file.lock();
            file.seek(SeekFrom::End(0))?;
            file.write_all(bytes)?;
            last.length += bytes.len() as u64;
        }
        Ok(())
    }

    /// Returns the cursor of the oldest archived byte.
    pub fn start(&self) -> Option<u64> {
        self.segments.front().map(|first| first.start)
    }

    /// Reads up to `max_bytes` from `cursor`, which must be within the archive.
    pub fn read(&self, cursor: u64, max_bytes: u64) -> io::Result<Vec<u8>> {
        let segment = self
            .segments
            .iter()
            .find(|segment| segment.contains(cursor))
            .ok_or(io::ErrorKind::UnexpectedEof)?;
        let offset = cursor - segment.start;
        let length = max_bytes.min(segment.length - offset);

        let mut bytes = vec![0; length as usize];
        let mut file = segment.file.lock();
        file.seek(SeekFrom::Start(offset))?;
        file.read_exact(&mut bytes)?;
        Ok(bytes)
    }
}
