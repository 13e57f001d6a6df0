//! What a bridge prints, kept within a size. A cursor counts every byte, dropped ones too.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::path::PathBuf;
use std::time::Duration;

use adom_os::{Home, store};
use parking_lot::Mutex;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

const FOLDER: &str = "bridge-logs";
/// Past this, the older half goes.
const MAX_BYTES: u64 = 2 << 20;
/// A bridge that prints faster waits for its own pipe.
const BYTES_PER_SECOND: f64 = 2e6;

pub struct Log {
    home: Home,
    path: PathBuf,
    /// Bytes that this run of the daemon has dropped from the file's start.
    dropped: Mutex<u64>,
}

#[derive(Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Excerpt {
    pub text: String,
    /// For the next call's sinceOffset.
    pub next_offset: u64,
    /// Some of what came before the text is not in it.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub truncated: bool,
    /// There is more after it.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub more: bool,
}

impl Log {
    pub fn at(home: Home, name: &str) -> Self {
        Self {
            path: home.join(FOLDER).join(format!("{name}.log")),
            home,
            dropped: Mutex::new(0),
        }
    }

    /// A line of the daemon's own.
    pub fn note(&self, words: &str) {
        let _ = self.home.folder(FOLDER).and_then(|_| {
            self.add(format!("[{:.0}] {words}\n", jiff::Timestamp::now()).as_bytes())
        });
    }

    /// Until the pipe closes. It blocks.
    pub fn take_from(&self, mut pipe: impl Read, grew: impl Fn()) {
        let mut buffer = vec![0; 64 << 10];
        while let Ok(count @ 1..) = pipe.read(&mut buffer) {
            // A full disk must not stop the bridge.
            let _ = self.add(&buffer[..count]);
            grew();
            std::thread::sleep(
                Duration::from_secs_f64(count as f64 / BYTES_PER_SECOND)
                    .max(Duration::from_millis(5)),
            );
        }
    }

    fn add(&self, bytes: &[u8]) -> io::Result<()> {
        let mut dropped = self.dropped.lock();
        let mut file = File::options().create(true).append(true).open(&self.path)?;
        file.write_all(bytes)?;
        if file.metadata()?.len() > MAX_BYTES {
            drop(file);
            let whole = std::fs::read(&self.path)?;
            store::write(&self.path, &whole[whole.len() / 2..])?;
            *dropped += whole.len() as u64 / 2;
        }
        Ok(())
    }

    pub fn end(&self) -> u64 {
        *self.dropped.lock() + self.path.metadata().map_or(0, |file| file.len())
    }

    /// From a cursor, or without one the last of it.
    pub fn read(&self, since: Option<u64>, most_bytes: usize) -> io::Result<Excerpt> {
        let dropped = self.dropped.lock();
        let mut file = match File::open(&self.path) {
            Err(cause) if cause.kind() == io::ErrorKind::NotFound => return Ok(Excerpt::default()),
            opened => opened?,
        };
        let end = *dropped + file.metadata()?.len();
        // A cursor past the end is from an earlier run of the daemon.
        let start = since
            .filter(|since| *since <= end)
            .unwrap_or(end.saturating_sub(most_bytes as u64))
            .max(*dropped);
        file.seek(SeekFrom::Start(start - *dropped))?;
        let mut bytes = Vec::new();
        file.take(most_bytes as u64).read_to_end(&mut bytes)?;
        // A character that is cut in two is left for the next read.
        let unfinished = bytes
            .utf8_chunks()
            .last()
            .map(|chunk| chunk.invalid())
            .filter(|rest| str::from_utf8(rest).is_err_and(|cause| cause.error_len().is_none()));
        let whole = bytes.len() - unfinished.map_or(0, <[u8]>::len);
        Ok(Excerpt {
            text: String::from_utf8_lossy(&bytes[..whole]).into_owned(),
            next_offset: start + whole as u64,
            truncated: start != since.unwrap_or(0),
            more: start + (bytes.len() as u64) < end,
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_cursor_misses_nothing_until_the_log_drops_it_and_then_says_so() {
        let folder = tempfile::tempdir().unwrap();
        let log = Log::at(Home::at(folder.path().into()), "b");
        log.note("start");
        let mut cursor = log.end();
        log.add("aé中".repeat(9).as_bytes()).unwrap();
        let mut text = String::new();
        while cursor < log.end() {
            let excerpt = log.read(Some(cursor), 4).unwrap();
            assert!(!excerpt.truncated);
            (text, cursor) = (text + &excerpt.text, excerpt.next_offset);
        }
        assert_eq!(text, "aé中".repeat(9));

        (0..5).for_each(|_| log.add(&[b'x'; 1 << 20]).unwrap());
        assert_eq!(log.end(), cursor + (5 << 20));
        assert!(
            log.path.metadata().unwrap().len() <= MAX_BYTES
                && log.read(Some(cursor), 4).unwrap().truncated
        );
    }
}
