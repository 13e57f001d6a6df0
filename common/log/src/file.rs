//! A log file that never outgrows a fixed size.

use std::fs::File;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

/// The size at which a log file is moved to [`previous_path`]. Together, the two files take up to
/// twice this size.
pub const MAX_FILE_BYTES: u64 = 1 << 20;

/// A longer line is cut, so that one event cannot push the others out.
const MAX_LINE_BYTES: usize = 2000;
const CUT_MARK: &[u8] = b" [cut]\n";

/// Gives the path that holds the older lines of the log at `path`.
pub fn previous_path(path: &Path) -> PathBuf {
    path.with_added_extension("1")
}

pub struct BoundedFile {
    path: PathBuf,
}

impl BoundedFile {
    pub fn new(path: PathBuf) -> Self {
        Self { path }
    }

    /// Adds a line. The file is opened each time, so logging recovers after the disk was full or
    /// the file was deleted.
    pub fn append(&mut self, line: &[u8]) -> io::Result<()> {
        let line = shortened(line);
        let size = self.path.metadata().map_or(0, |metadata| metadata.len());
        if size + line.len() as u64 > MAX_FILE_BYTES {
            std::fs::rename(&self.path, previous_path(&self.path))?;
        }
        let mut file = File::options().create(true).append(true).open(&self.path)?;
        file.write_all(&line)
    }
}

fn shortened(line: &[u8]) -> Vec<u8> {
    if line.len() <= MAX_LINE_BYTES {
        return line.to_vec();
    }
    let start = String::from_utf8_lossy(&line[..MAX_LINE_BYTES]);
    [start.as_bytes(), CUT_MARK].concat()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_newest_lines_are_kept_within_two_files() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("daemon.log");
        let mut log = BoundedFile::new(path.clone());

        // This writes about 5 MB, which is enough to fill both files twice.
        let line_count = 5000;
        for number in 0..line_count {
            log.append(format!("{number} {}\n", "x".repeat(1000)).as_bytes())
                .unwrap();
        }

        let older = std::fs::read_to_string(previous_path(&path)).unwrap();
        let newer = std::fs::read_to_string(&path).unwrap();
        assert!(older.len().max(newer.len()) as u64 <= MAX_FILE_BYTES);
        assert_eq!(std::fs::read_dir(folder.path()).unwrap().count(), 2);
        let numbers: Vec<usize> = (older + &newer)
            .lines()
            .map(|line| line.split(' ').next().unwrap().parse().unwrap())
            .collect();
        let oldest_kept = numbers[0];
        let without_gaps: Vec<usize> = (oldest_kept..line_count).collect();
        assert_eq!(numbers, without_gaps);
    }

    #[test]
    fn a_huge_line_is_cut_and_says_so() {
        let line = shortened("é".repeat(1 << 20).as_bytes());

        assert!(line.len() < 2 * MAX_LINE_BYTES);
        assert!(String::from_utf8(line).unwrap().ends_with("é [cut]\n"));
    }
}
