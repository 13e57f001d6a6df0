//! Reading a bounded part of a log file.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};
use std::path::Path;

use adom_bridge_sdk::{Error, Result};

/// The most that one read returns.
const MAX_BYTES: u64 = 256 << 10;
const BYTE_ORDER_MARK: char = '\u{feff}';

/// Consecutive bytes of a log.
pub struct LogPart {
    bytes: Vec<u8>,
    /// The offset of the first byte in the file.
    pub start: u64,
    pub file_size: u64,
}

impl LogPart {
    /// Reads the end of a log.
    pub fn read_end(path: &Path) -> Result<Self> {
        Self::read(path, None).map_err(|cause| Error::io(path.display(), cause))
    }

    /// Reads a log from `offset` on.
    pub fn read_from(path: &Path, offset: u64) -> Result<Self> {
        Self::read(path, Some(offset)).map_err(|cause| Error::io(path.display(), cause))
    }

    fn read(path: &Path, offset: Option<u64>) -> io::Result<Self> {
        let mut file = File::open(path)?;
        let file_size = file.metadata()?.len();
        let start = match offset {
            Some(offset) => offset.min(file_size),
            None => file_size.saturating_sub(MAX_BYTES),
        };

        let mut bytes = Vec::new();
        file.seek(SeekFrom::Start(start))?;
        let length = MAX_BYTES.min(file_size - start);
        file.take(length).read_to_end(&mut bytes)?;
        Ok(Self { bytes, start, file_size })
    }

    /// Returns the offset after the last byte.
    pub fn end(&self) -> u64 {
        self.start + self.bytes.len() as u64
    }

    /// Says whether the read stopped at its limit, and so perhaps inside a line.
    pub fn is_at_limit(&self) -> bool {
        self.bytes.len() as u64 == MAX_BYTES
    }

    /// Leaves an unfinished last line for a later read. A line that fills a whole read is kept,
    /// because a later read would get no more of it.
    pub fn drop_unfinished_line(&mut self) {
        match self.bytes.iter().rposition(|byte| *byte == b'\n') {
            Some(last_line_feed) => self.bytes.truncate(last_line_feed + 1),
            None if self.is_at_limit() => {}
            None => self.bytes.clear(),
        }
    }

    /// Returns the part as lines of text.
    pub fn lines(&self) -> Vec<String> {
        let text = String::from_utf8_lossy(&self.bytes);
        text.trim_start_matches(BYTE_ORDER_MARK)
            .lines()
            .map(str::to_owned)
            .collect()
    }
}

/// Returns up to `count` lines from the end of a log.
pub fn last_lines(path: &Path, count: usize) -> Result<Vec<String>> {
    let mut lines = LogPart::read_end(path)?.lines();
    let first_wanted = lines.len().saturating_sub(count);
    Ok(lines.split_off(first_wanted))
}
