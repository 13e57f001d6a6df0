//! Handing every byte of a job's output to the calls that wait for a pattern in it.
//!
//! Each such call has a *follower*. A follower that falls behind makes the job wait, as a slow
//! terminal would. So a follower misses nothing.
//!
//! A *cursor* is a position in a job's output: the number of bytes that came before it. The
//! *archive* is the job's recent output on the disk.

use std::sync::Arc;
use std::time::Duration;

use adom_daemon::{Cx, Spool};
use adom_protocol::Result;
use tokio::sync::mpsc;
use tokio::time::{Instant, timeout, timeout_at};

use super::archive::Archive;
use super::output::Output;

/// How many reads of the job's output a follower may be behind.
const QUEUE_LENGTH: usize = 32;
/// Each chunk costs a search, so output is gathered until it has this size or `GATHER_TIME` passes.
const CHUNK_BYTES: usize = 1 << 20;
const GATHER_TIME: Duration = Duration::from_millis(10);

/// The sending end of one follower's queue.
pub type Queue = mpsc::Sender<Arc<[u8]>>;

/// The places where a job's output goes besides memory: the archive, and the followers' queues.
#[derive(Default)]
pub struct Followers {
    archive: Archive,
    queues: Vec<Queue>,
    has_job_ended: bool,
}

impl Followers {
    /// Stores the output that starts at `cursor` for followers that come later.
    pub fn archive(&mut self, spool: &Spool, cursor: u64, bytes: &[u8]) {
        self.archive.push(spool, cursor, bytes);
    }

    /// Returns the queues of the followers that are still listening.
    pub fn open_queues(&mut self) -> Vec<Queue> {
        self.forget_closed_queues();
        self.queues.clone()
    }

    /// Says whether a follower is so far behind that the job's output is not being read.
    pub fn is_any_queue_full(&self) -> bool {
        self.queues
            .iter()
            .any(|queue| !queue.is_closed() && queue.capacity() == 0)
    }

    /// Tells the followers, and any that come later, that there will be no more output.
    pub fn close(&mut self) {
        self.has_job_ended = true;
        self.queues.clear();
    }

    /// Adds a follower that starts at `cursor`, or at the oldest kept byte if that is later.
    pub fn add(&mut self, output: &Output, cursor: u64) -> Follower {
        let (sender, queue) = mpsc::channel(QUEUE_LENGTH);
        // If the job has ended, `sender` is dropped. That tells the follower that no more will
        // come.
        if !self.has_job_ended {
            self.forget_closed_queues();
            self.queues.push(sender);
        }

        // `buffered` is the part that is still in memory. The follower starts before that part only
        // if `cursor` is earlier and the archive reaches further back.
        let buffered = output.bytes_from(cursor);
        let buffered_start = output.end() - buffered.len() as u64;
        let start = match self.archive.start() {
            Some(archive_start) => {
                let start_in_archive = cursor.max(archive_start);
                start_in_archive.min(buffered_start)
            }
            None => buffered_start,
        };
        Follower {
            cursor: start,
            archive: self.archive.clone(),
            buffered_start,
            buffered,
            queue,
        }
    }

    fn forget_closed_queues(&mut self) {
        self.queues.retain(|queue| !queue.is_closed());
    }
}

/// A reader of a job's output: first from the disk, then from memory, and then as it arrives.
pub struct Follower {
    /// The cursor of the next byte to return.
    pub cursor: u64,
    archive: Archive,
    /// The cursor at which reading moves from `archive` to `buffered`.
    buffered_start: u64,
    buffered: Vec<u8>,
    queue: mpsc::Receiver<Arc<[u8]>>,
}

impl Follower {
    /// Says whether [`Self::next_chunk`] has more to return, now or within `wait`.
    pub async fn has_more_within(&mut self, wait: Duration) -> bool {
        if self.is_in_archive() || !self.buffered.is_empty() {
            return true;
        }
        let received = timeout(wait, self.queue.recv()).await;
        if let Ok(Some(bytes)) = received {
            self.buffered.extend_from_slice(&bytes);
        }
        !self.buffered.is_empty()
    }

    /// Returns the next output, or `None` once the job has ended and all of it has been returned.
    pub async fn next_chunk(&mut self, cx: &Cx) -> Result<Option<Vec<u8>>> {
        let chunk = if self.is_in_archive() {
            self.read_archive(cx).await?
        } else {
            self.gather().await
        };
        if chunk.is_empty() {
            return Ok(None);
        }
        self.cursor += chunk.len() as u64;
        Ok(Some(chunk))
    }

    fn is_in_archive(&self) -> bool {
        self.cursor < self.buffered_start
    }

    async fn read_archive(&self, cx: &Cx) -> Result<Vec<u8>> {
        let archive = self.archive.clone();
        let cursor = self.cursor;
        let max_bytes = (self.buffered_start - cursor).min(CHUNK_BYTES as u64);
        cx.blocking(move |_| Ok(archive.read(cursor, max_bytes)?)).await
    }

    /// Waits for some output, and then briefly for more. The result is empty if the job has ended.
    async fn gather(&mut self) -> Vec<u8> {
        let mut chunk = std::mem::take(&mut self.buffered);
        if chunk.is_empty() {
            let Some(first) = self.queue.recv().await else { return chunk };
            chunk.extend_from_slice(&first);
        }

        let deadline = Instant::now() + GATHER_TIME;
        while chunk.len() < CHUNK_BYTES {
            let Ok(Some(bytes)) = timeout_at(deadline, self.queue.recv()).await else { break };
            chunk.extend_from_slice(&bytes);
        }
        chunk
    }
}
