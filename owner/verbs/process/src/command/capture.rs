//! Capturing one output stream of a command in bounded memory.
//!
//! The reply gets the head and tail. When those are not the exact output, the whole output is also
//! written to a file in the spool folder.
//!
//! The *spool* is the daemon's folder for output that is too long for a reply.

use std::path::PathBuf;
use std::sync::atomic::{AtomicU64, Ordering};

use adom_daemon::{Spool, SpoolFile};
use adom_log::LogError;
use adom_protocol::{Error, Result};
use tokio::fs::File;
use tokio::io::{AsyncWriteExt, BufWriter};

use super::excerpt::Excerpt;

const MAX_FILE_BYTES: u64 = 1 << 30;
/// The limit on all files that are being written at one time. It is needed because the spool prunes
/// only finished files.
const MAX_UNFINISHED_BYTES: u64 = 2 << 30;
const WRITE_BUFFER_BYTES: usize = 256 << 10;

static UNFINISHED_BYTES: AtomicU64 = AtomicU64::new(0);

/// One file's part of [`MAX_UNFINISHED_BYTES`], which is given back when this is dropped.
#[derive(Default)]
struct DiskReservation {
    bytes: u64,
}

impl DiskReservation {
    /// Reserves `bytes` more, and says whether the limits allow them to be written.
    fn grow(&mut self, bytes: u64) -> bool {
        self.bytes += bytes;
        let unfinished_before = UNFINISHED_BYTES.fetch_add(bytes, Ordering::Relaxed);
        unfinished_before < MAX_UNFINISHED_BYTES && self.bytes <= MAX_FILE_BYTES
    }
}

impl Drop for DiskReservation {
    fn drop(&mut self) {
        UNFINISHED_BYTES.fetch_sub(self.bytes, Ordering::Relaxed);
    }
}

/// The state of the file that holds the whole output.
enum OutputFile {
    NotNeeded,
    Writing {
        file: BufWriter<File>,
        path: PathBuf,
    },
    /// A size limit or the disk stopped the writing, so the file holds only the start.
    CutShort {
        path: PathBuf,
    },
    NotCreated,
}

/// An output stream that is being captured.
pub struct Capture {
    excerpt: Excerpt,
    spool: Spool,
    file_suffix: &'static str,
    file: OutputFile,
    reservation: DiskReservation,
}

/// An output stream whose capture has finished.
pub struct Captured {
    pub text: String,
    /// Whether the middle of the output is missing from the text.
    pub is_truncated: bool,
    /// Whether some bytes were not Unicode.
    pub is_lossy: bool,
    /// The path of the file that holds the exact bytes, when the text does not.
    pub file: Option<String>,
    /// Whether such a file was needed and could not be written in full.
    pub is_file_incomplete: bool,
}

impl Capture {
    /// Starts a capture that keeps `max_bytes` in memory. Its file's name ends with `file_suffix`.
    pub fn new(max_bytes: usize, spool: Spool, file_suffix: &'static str) -> Self {
        Self {
            excerpt: Excerpt::new(max_bytes),
            spool,
            file_suffix,
            file: OutputFile::NotNeeded,
            reservation: DiskReservation::default(),
        }
    }

    /// Takes in the next bytes of the stream.
    pub async fn push(&mut self, bytes: &[u8]) {
        // The file starts as a copy of the excerpt, so it is made before any byte is dropped.
        if self.excerpt.would_truncate(bytes) {
            self.start_file().await;
        }
        self.append_to_file(bytes).await;
        self.excerpt.push(bytes);
    }

    /// Ends the capture, and returns the output.
    pub async fn finish(mut self) -> Captured {
        let decoded = self.excerpt.decode();
        // The text does not give the exact bytes, so even a short output needs its file.
        if decoded.is_lossy {
            self.start_file().await;
        }

        let (path, is_file_incomplete) = match self.file {
            OutputFile::NotNeeded => (None, false),
            OutputFile::Writing { mut file, path } => {
                let flushed = file.flush().await.or_warn("cannot finish a command's output file");
                (Some(path), flushed.is_none())
            }
            OutputFile::CutShort { path } => (Some(path), true),
            OutputFile::NotCreated => (None, true),
        };
        Captured {
            text: decoded.text,
            is_truncated: self.excerpt.is_truncated(),
            is_lossy: decoded.is_lossy,
            file: path.map(|path| path.display().to_string()),
            is_file_incomplete,
        }
    }

    async fn append_to_file(&mut self, bytes: &[u8]) {
        let OutputFile::Writing { file, path } = &mut self.file else {
            return;
        };
        let has_room = self.reservation.grow(bytes.len() as u64);
        if has_room {
            let written = file.write_all(bytes).await;
            if written.or_warn("cannot write a command's output file").is_some() {
                return;
            }
        }
        // There was no room or the write failed, so the file ends here.
        file.flush()
            .await
            .or_debug("cannot flush an output file that was cut short");
        self.file = OutputFile::CutShort { path: path.clone() };
    }

    /// Creates the file with the output so far, unless that has been tried already.
    async fn start_file(&mut self) {
        if !matches!(self.file, OutputFile::NotNeeded) {
            return;
        }
        let created = self
            .create_file()
            .await
            .or_warn("cannot create a command's output file");
        self.file = created.unwrap_or(OutputFile::NotCreated);
    }

    async fn create_file(&self) -> Result<OutputFile> {
        let spool = self.spool.clone();
        let suffix = self.file_suffix;
        let creation = tokio::task::spawn_blocking(move || spool.create(suffix));
        let SpoolFile { file, path } = creation.await.map_err(Error::internal)??;

        let mut file = BufWriter::with_capacity(WRITE_BUFFER_BYTES, File::from_std(file));
        file.write_all(&self.excerpt.kept_bytes()).await?;
        Ok(OutputFile::Writing { file, path })
    }
}
