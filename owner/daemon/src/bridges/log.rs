//! What a bridge prints, kept in a file of bounded size.
//!
//! An *offset* counts every byte that the log has had in this run of the daemon, including the
//! bytes that have been dropped from the start of the file.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::path::PathBuf;
use std::time::Duration;

use adom_log::LogError;
use adom_os::{Home, store};
use adom_owner_api::LogExcerpt;
use parking_lot::Mutex;

use crate::support::signals::ChangeSignal;

const FOLDER: &str = "bridge-logs";
/// When the file grows past this size, its older half is dropped.
const MAX_BYTES: u64 = 2 << 20;
const READ_BUFFER_BYTES: usize = 64 << 10;
/// The output is read no faster than this, so a bridge that prints more has to wait.
const MAX_BYTES_PER_SECOND: f64 = 2e6;
/// This wait between two reads lets many short lines be handled together.
const MIN_READ_INTERVAL: Duration = Duration::from_millis(5);

/// The log of one bridge, which all of its versions share. Its operations block.
pub struct BridgeLog {
    home: Home,
    path: PathBuf,
    /// How many bytes this run has dropped from the file's start. The lock also guards the file.
    dropped_bytes: Mutex<u64>,
}

impl BridgeLog {
    /// Returns the log of the bridge with this name. Its file is made when the first line is
    /// written.
    pub fn new(home: Home, name: &str) -> Self {
        let path = home.join(FOLDER).join(format!("{name}.log"));
        Self { home, path, dropped_bytes: Mutex::new(0) }
    }

    /// Adds a line of the daemon's own, with the time.
    pub fn note(&self, text: &str) {
        self.try_note(text).or_warn("cannot write to a bridge's log");
    }

    fn try_note(&self, text: &str) -> io::Result<()> {
        self.home.create_folder(FOLDER)?;
        let line = format!("[{:.0}] {text}\n", jiff::Timestamp::now());
        self.append(line.as_bytes())
    }

    /// Copies a process's output into the log until its pipe closes, announcing each addition.
    pub fn copy_from(&self, mut pipe: impl Read, changes: &ChangeSignal) {
        let mut buffer = vec![0; READ_BUFFER_BYTES];
        loop {
            let count = pipe.read(&mut buffer).or_warn("cannot read a bridge's output");
            // A read of 0 bytes means that the pipe has closed.
            let Some(count @ 1..) = count else { return };
            // A full disk must not stop the bridge, so the pipe is drained regardless.
            self.append(&buffer[..count])
                .or_debug("cannot keep a bridge's output");
            changes.notify();

            let time_at_max_rate = Duration::from_secs_f64(count as f64 / MAX_BYTES_PER_SECOND);
            std::thread::sleep(time_at_max_rate.max(MIN_READ_INTERVAL));
        }
    }

    fn append(&self, bytes: &[u8]) -> io::Result<()> {
        let mut dropped_bytes = self.dropped_bytes.lock();
        let mut file = File::options().create(true).append(true).open(&self.path)?;
        file.write_all(bytes)?;
        if file.metadata()?.len() <= MAX_BYTES {
            return Ok(());
        }

        // Windows cannot replace a file that is open.
        drop(file);
        let content = std::fs::read(&self.path)?;
        let half = content.len() / 2;
        store::write(&self.path, &content[half..])?;
        *dropped_bytes += half as u64;
        Ok(())
    }

    /// Returns the offset of the log's end.
    pub fn end_offset(&self) -> u64 {
        let dropped_bytes = self.dropped_bytes.lock();
        match self.path.metadata() {
            Ok(file) => *dropped_bytes + file.len(),
            Err(_) => *dropped_bytes,
        }
    }

    /// Reads up to `max_bytes` from the offset `since`. Without `since`, it reads the last
    /// `max_bytes` of the log.
    pub fn read(&self, since: Option<u64>, max_bytes: usize) -> io::Result<LogExcerpt> {
        let dropped_bytes = self.dropped_bytes.lock();
        let mut file = match File::open(&self.path) {
            Ok(file) => file,
            Err(cause) if cause.kind() == io::ErrorKind::NotFound => {
                return Ok(LogExcerpt::default());
            }
            Err(cause) => return Err(cause),
        };

        let end = *dropped_bytes + file.metadata()?.len();
        let wanted_start = match since {
            Some(offset) if offset <= end => offset,
            // An offset past the end is from an earlier run of the daemon, and is ignored.
            _ => end.saturating_sub(max_bytes as u64),
        };
        let start = wanted_start.max(*dropped_bytes);

        let mut bytes = Vec::new();
        file.seek(SeekFrom::Start(start - *dropped_bytes))?;
        file.take(max_bytes as u64).read_to_end(&mut bytes)?;

        // A character that is cut in two is left for the next read.
        let text_length = bytes.len() - cut_character_length(&bytes);
        // A caller that gives no offset is told whether the log has anything before the text.
        let untruncated_start = since.unwrap_or(0);
        let read_end = start + bytes.len() as u64;
        Ok(LogExcerpt {
            text: String::from_utf8_lossy(&bytes[..text_length]).into_owned(),
            next_offset: start + text_length as u64,
            truncated: start != untruncated_start,
            more: read_end < end,
        })
    }
}

/// Returns how many bytes at the end are the start of a UTF-8 character whose rest is missing.
fn cut_character_length(bytes: &[u8]) -> usize {
    let Some(last_chunk) = bytes.utf8_chunks().last() else { return 0 };
    let tail = last_chunk.invalid();
    match str::from_utf8(tail) {
        // An error with no length means that the input ended in the middle of a character.
        Err(error) if error.error_len().is_none() => tail.len(),
        _ => 0,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn started_log(folder: &tempfile::TempDir) -> BridgeLog {
        let log = BridgeLog::new(Home::at(folder.path().into()), "hello");
        log.note("start");
        log
    }

    #[test]
    fn reading_in_small_pieces_misses_nothing_and_cuts_no_character() {
        let folder = tempfile::tempdir().unwrap();
        let log = started_log(&folder);
        let mut offset = log.end_offset();
        // These characters have 1, 2 and 3 bytes, so reads of 4 bytes end inside some of them.
        let printed = "aé中".repeat(9);
        log.append(printed.as_bytes()).unwrap();

        let mut text = String::new();
        while offset < log.end_offset() {
            let excerpt = log.read(Some(offset), 4).unwrap();
            assert!(!excerpt.truncated);
            text.push_str(&excerpt.text);
            offset = excerpt.next_offset;
        }

        assert_eq!(text, printed);
    }

    #[test]
    fn the_file_stays_bounded_and_a_read_of_what_was_dropped_says_so() {
        let folder = tempfile::tempdir().unwrap();
        let log = started_log(&folder);
        let offset = log.end_offset();

        // This is 5 MiB in all, which is more than twice `MAX_BYTES`.
        for _ in 0..5 {
            log.append(&vec![b'x'; 1 << 20]).unwrap();
        }

        assert_eq!(log.end_offset(), offset + (5 << 20));
        assert!(log.path.metadata().unwrap().len() <= MAX_BYTES);
        assert!(log.read(Some(offset), 4).unwrap().truncated);
    }
}
