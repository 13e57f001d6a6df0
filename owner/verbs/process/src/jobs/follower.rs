//! Handing every byte of a job's output to those who wait for a pattern in it.
//!
//! A follower that falls behind holds the job up, as a slow terminal would, and so misses nothing.

use std::sync::Arc;
use std::time::Duration;

use adom_daemon::{Cx, Spool};
use adom_protocol::Result;
use tokio::sync::mpsc;
use tokio::time::{Instant, timeout_at};

use super::Job;
use super::archive::Archive;

/// How many reads of the job's output a follower may be behind.
const QUEUE_LENGTH: usize = 32;
/// Output is gathered into pieces of about this size, or for this long, since each piece costs a search.
const PIECE_BYTES: usize = 1 << 20;
const GATHER_FOR: Duration = Duration::from_millis(10);

/// Where a job's output goes besides memory.
#[derive(Default)]
pub struct Followers {
    archive: Archive,
    queues: Vec<mpsc::Sender<Arc<[u8]>>>,
}

/// A job's output from some cursor on: what is on the disk, then what is in memory, and then what is to come.
pub struct Follower {
    /// The cursor of the next byte.
    pub cursor: u64,
    archive: Archive,
    /// The cursor at which `kept` starts.
    kept_start: u64,
    kept: Vec<u8>,
    queue: mpsc::Receiver<Arc<[u8]>>,
}

impl Job {
    /// Takes in new output. It blocks while a follower is behind.
    pub(super) fn publish(&self, spool: &Spool, bytes: &[u8]) {
        let mut followers = self.followers.lock();
        let cursor = self.state.borrow().output.end();
        followers.archive.add(spool, cursor, bytes);
        self.state.send_modify(|state| state.output.add(bytes));
        followers.queues.retain(|queue| !queue.is_closed());
        let queues = followers.queues.clone();
        drop(followers);

        let shared: Arc<[u8]> = bytes.into();
        for queue in queues {
            // This fails only when the follower has left.
            let _ = queue.blocking_send(shared.clone());
        }
    }

    /// Whether a follower is keeping the job's output from being read.
    pub(super) fn is_held_up(&self) -> bool {
        self.followers
            .lock()
            .queues
            .iter()
            .any(|queue| !queue.is_closed() && queue.capacity() == 0)
    }

    /// Records the job's end, after which its followers get nothing new.
    pub(super) fn finish(&self, exit_code: i32) {
        let mut followers = self.followers.lock();
        self.state.send_modify(|state| state.exit_code = Some(exit_code));
        followers.queues.clear();
    }

    /// Follows the output from `cursor`, or from the oldest byte that is kept if that is later.
    pub(super) fn follow(&self, cursor: u64) -> Follower {
        let mut followers = self.followers.lock();
        let state = self.state.borrow();
        let (sender, queue) = mpsc::channel(QUEUE_LENGTH);
        if state.exit_code.is_none() {
            followers.queues.retain(|queue| !queue.is_closed());
            followers.queues.push(sender);
        }
        let kept = state.output.exactly_after(cursor);
        let kept_start = state.output.end() - kept.len() as u64;
        let archived_from = followers
            .archive
            .start()
            .map_or(kept_start, |start| start.max(cursor));
        Follower {
            cursor: archived_from.min(kept_start),
            archive: followers.archive.clone(),
            kept_start,
            kept,
            queue,
        }
    }
}

impl Follower {
    /// Whether there is output that [`Self::next`] has yet to give, now or within `wait`.
    pub async fn has_more_within(&mut self, wait: Duration) -> bool {
        if self.cursor < self.kept_start || !self.kept.is_empty() {
            return true;
        }
        if let Ok(Some(bytes)) = tokio::time::timeout(wait, self.queue.recv()).await {
            self.kept.extend_from_slice(&bytes);
        }
        !self.kept.is_empty()
    }

    /// The next piece of output, or `None` once the job has ended and all of it has been given.
    pub async fn next(&mut self, cx: &Cx) -> Result<Option<Vec<u8>>> {
        let piece = if self.cursor < self.kept_start {
            self.archived(cx).await?
        } else {
            self.gather().await
        };
        self.cursor += piece.len() as u64;
        Ok(if piece.is_empty() { None } else { Some(piece) })
    }

    async fn archived(&self, cx: &Cx) -> Result<Vec<u8>> {
        let archive = self.archive.clone();
        let cursor = self.cursor;
        let limit = (self.kept_start - cursor).min(PIECE_BYTES as u64);
        cx.blocking(move |_| Ok(archive.read(cursor, limit)?)).await
    }

    async fn gather(&mut self) -> Vec<u8> {
        let mut piece = std::mem::take(&mut self.kept);
        if piece.is_empty() {
            let Some(first) = self.queue.recv().await else { return piece };
            piece.extend_from_slice(&first);
        }
        let deadline = Instant::now() + GATHER_FOR;
        while piece.len() < PIECE_BYTES {
            let Ok(Some(bytes)) = timeout_at(deadline, self.queue.recv()).await else { break };
            piece.extend_from_slice(&bytes);
        }
        piece
    }
}
