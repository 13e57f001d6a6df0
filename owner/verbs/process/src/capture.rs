//! One output stream of a command, in bounded memory: its head and tail are kept, and all of it goes to a file.

use std::collections::VecDeque;
use std::path::PathBuf;
use std::sync::atomic::{AtomicU64, Ordering};

use adom_daemon::Spool;
use adom_os::output::Encoding;
use adom_protocol::Error;
use tokio::io::{AsyncWriteExt, BufWriter};

const MAX_FILE_BYTES: u64 = 1 << 30;
/// For all the files being written at one time. The spool prunes only those that are finished.
const MAX_UNFINISHED_BYTES: u64 = 2 << 30;

static UNFINISHED_BYTES: AtomicU64 = AtomicU64::new(0);

/// One file's share of [`MAX_UNFINISHED_BYTES`].
#[derive(Default)]
struct Share(u64);

impl Share {
    fn grow(&mut self, bytes: u64) -> bool {
        self.0 += bytes;
        UNFINISHED_BYTES.fetch_add(bytes, Ordering::Relaxed) < MAX_UNFINISHED_BYTES
            && self.0 <= MAX_FILE_BYTES
    }
}

impl Drop for Share {
    fn drop(&mut self) {
        UNFINISHED_BYTES.fetch_sub(self.0, Ordering::Relaxed);
    }
}

/// The first and last bytes of a stream, `limit` in all.
struct Ends {
    limit: usize,
    head: Vec<u8>,
    tail: VecDeque<u8>,
    total: u64,
}

impl Ends {
    fn new(limit: usize) -> Self {
        Self { limit, head: Vec::new(), tail: VecDeque::new(), total: 0 }
    }

    fn add(&mut self, bytes: &[u8]) {
        self.total += bytes.len() as u64;
        let (head, rest) = bytes.split_at(bytes.len().min(self.limit / 2 - self.head.len()));
        self.head.extend_from_slice(head);
        let room = self.limit - self.limit / 2;
        self.tail.extend(&rest[rest.len().saturating_sub(room)..]);
        self.tail.drain(..self.tail.len().saturating_sub(room));
    }

    fn is_cut(&self) -> bool {
        self.total > self.limit as u64
    }

    fn kept(&self) -> Vec<u8> {
        self.head.iter().chain(&self.tail).copied().collect()
    }

    /// As text, and whether any bytes were not UTF-8. A character that a cut splits is counted as cut.
    fn text(&self) -> (String, bool) {
        let mut bytes = self.kept();
        if let Some(encoding) = Encoding::of(if self.is_cut() { &self.head } else { &bytes }) {
            return self.foreign_text(encoding);
        }
        if self.is_cut() {
            let is_continuation = |byte: &&u8| **byte & 0xc0 == 0x80;
            let split_start = self
                .head
                .utf8_chunks()
                .last()
                .map_or(0, |chunk| chunk.invalid().len());
            let split_end = self.tail.iter().take(3).take_while(is_continuation).count();
            let omitted = self.total - (bytes.len() - split_start - split_end) as u64;

            bytes.splice(
                self.head.len() - split_start..self.head.len() + split_end,
                omission(omitted).bytes(),
            );
        }
        (String::from_utf8_lossy(&bytes).into_owned(), str::from_utf8(&bytes).is_err())
    }

    fn foreign_text(&self, encoding: Encoding) -> (String, bool) {
        let bytes = self.kept();
        if !self.is_cut() {
            return encoding.decode(&bytes);
        }
        // Both ends keep whole 16-bit units.
        let (head, tail) =
            (&bytes[..self.head.len() / 2 * 2], &bytes[bytes.len() - self.tail.len() / 2 * 2..]);
        let omitted = self.total - (head.len() + tail.len()) as u64;
        let [(head, is_lossy), (tail, _)] = [head, tail].map(|end| encoding.decode(end));
        (format!("{head}{}{tail}", omission(omitted)), is_lossy)
    }
}

fn omission(bytes: u64) -> String {
    format!("\n[… {bytes} bytes omitted …]\n")
}

enum Spill {
    NotNeeded,
    Writing(BufWriter<tokio::fs::File>, PathBuf),
    /// The disk or the size limit stopped it, after this much if anything.
    Stopped(Option<PathBuf>),
}

pub struct Capture {
    ends: Ends,
    spool: Spool,
    ending: &'static str,
    spill: Spill,
    share: Share,
}

#[derive(Default)]
pub struct Captured {
    pub text: String,
    pub is_cut: bool,
    pub is_lossy: bool,
    /// Holds the exact bytes, when the text does not.
    pub file: Option<String>,
    pub file_is_short: bool,
}

impl Capture {
    pub fn new(limit: usize, spool: Spool, ending: &'static str) -> Self {
        Self {
            ends: Ends::new(limit),
            spool,
            ending,
            spill: Spill::NotNeeded,
            share: Share::default(),
        }
    }

    pub async fn add(&mut self, bytes: &[u8]) {
        let total = self.ends.total + bytes.len() as u64;
        if total > self.ends.limit as u64 {
            self.start_spilling().await;
        }
        if let Spill::Writing(file, path) = &mut self.spill
            && (!self.share.grow(bytes.len() as u64) || file.write_all(bytes).await.is_err())
        {
            let _ = file.flush().await;
            self.spill = Spill::Stopped(Some(path.clone()));
        }
        self.ends.add(bytes);
    }

    pub async fn finish(mut self) -> Captured {
        let (text, is_lossy) = self.ends.text();
        if is_lossy {
            self.start_spilling().await;
        }
        let (file, file_is_short) = match self.spill {
            Spill::NotNeeded => (None, false),
            Spill::Writing(mut file, path) => (Some(path), file.flush().await.is_err()),
            Spill::Stopped(path) => (path, true),
        };
        let file = file.map(|path| path.display().to_string());
        Captured { text, is_cut: self.ends.is_cut(), is_lossy, file, file_is_short }
    }

    async fn start_spilling(&mut self) {
        if !matches!(self.spill, Spill::NotNeeded) {
            return;
        }
        let (spool, ending, so_far) = (self.spool.clone(), self.ending, self.ends.kept());
        let start = async {
            let (file, path) = tokio::task::spawn_blocking(move || spool.create(ending))
                .await
                .map_err(Error::internal)??;
            let mut file = BufWriter::with_capacity(256 << 10, tokio::fs::File::from_std(file));
            file.write_all(&so_far).await?;
            Ok::<_, Error>(Spill::Writing(file, path))
        };
        self.spill = start.await.unwrap_or(Spill::Stopped(None));
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::{Config, RngSeed};

    use super::*;

    #[test]
    fn utf16_is_cut_between_its_units() {
        let mut ends = Ends::new(10);
        ends.add(
            &"abcdéfgh"
                .encode_utf16()
                .flat_map(u16::to_le_bytes)
                .collect::<Vec<_>>(),
        );
        assert_eq!(ends.foreign_text(Encoding::Utf16), (format!("ab{}gh", omission(8)), false));
    }

    proptest! {
        #![proptest_config(Config { rng_seed: RngSeed::Fixed(8), failure_persistence: None, ..Config::default() })]

        #[test]
        fn text_is_whole_or_its_cut_is_counted_exactly(text in "[aé中😀]{0,60}", limit in 8..100usize, step in 1..40usize) {
            let mut ends = Ends::new(limit);
            text.as_bytes().chunks(step).for_each(|chunk| ends.add(chunk));
            let (shown, is_lossy) = ends.text();
            prop_assert!(!is_lossy && ends.kept().len() <= limit);
            if text.len() <= limit {
                prop_assert_eq!(shown, text);
            } else {
                let [head, notice, tail] = shown.split('\n').collect::<Vec<_>>()[..] else { panic!("{shown}") };
                prop_assert!(text.starts_with(head) && text.ends_with(tail));
                prop_assert_eq!(notice, format!("[… {} bytes omitted …]", text.len() - head.len() - tail.len()));
            }
        }
    }
}
