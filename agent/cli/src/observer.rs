//! Following a call while it runs, as `watch` and the MCP server do.

use std::io::{self, BufRead, Read, Write};
use std::path::PathBuf;
use std::sync::Arc;

use adom_protocol::conversation::Note;
use adom_protocol::{CallId, Fields};
use serde::Serialize;

/// Something that has happened while a request was being answered.
pub enum CallEvent {
    /// A call has gone to a desktop. One of the CLI's own verbs may send several.
    Sent(SentCall),
    Progress(Progress),
    /// The copy of a screenshot that is sized for a model has been saved at this path.
    ScreenshotSaved(PathBuf),
}

/// What is needed to cancel a call that has gone to a desktop.
#[derive(Clone)]
pub struct SentCall {
    pub target: Option<String>,
    pub id: CallId,
}

/// How far a call has got.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(tag = "phase", rename_all = "snake_case", rename_all_fields = "camelCase")]
pub enum Progress {
    /// The owner has been asked for permission.
    AwaitingApproval { prompt_id: String },
    /// The owner has given permission.
    Approved,
    /// A batch has reached the step with this index.
    Batch { step: usize },
    /// Files are being sent or received.
    Transfer {
        bytes: u64,
        #[serde(skip_serializing_if = "Option::is_none")]
        total_bytes: Option<u64>,
    },
    /// The verb has reported its progress, in fields of its own choosing.
    #[serde(untagged)]
    FromVerb(Fields),
}

type Listener = dyn Fn(CallEvent) + Send + Sync;

/// The receiver of a request's events. The default one ignores them.
#[derive(Clone, Default)]
pub struct Observer {
    listener: Option<Arc<Listener>>,
}

impl Observer {
    pub fn new(listener: impl Fn(CallEvent) + Send + Sync + 'static) -> Self {
        Self { listener: Some(Arc::new(listener)) }
    }

    /// Reports an event, which is only made if something is listening.
    pub fn report(&self, make_event: impl FnOnce() -> CallEvent) {
        if let Some(listener) = &self.listener {
            listener(make_event());
        }
    }

    /// Reports a note from the desktop, if it is one that tells of progress.
    pub fn report_note(&self, note: &Note) {
        let progress = match note {
            Note::Waiting { prompt } => Progress::AwaitingApproval { prompt_id: prompt.clone() },
            Note::Approved => Progress::Approved,
            Note::Step(step) => Progress::Batch { step: *step },
            Note::Progress(fields) => Progress::FromVerb(fields.clone()),
            _ => return,
        };
        self.report(|| CallEvent::Progress(progress));
    }

    /// Wraps a file stream, so that the bytes that pass through it are reported.
    pub fn meter<T>(&self, stream: T, total_bytes: Option<u64>) -> Metered<'_, T> {
        Metered { observer: self, stream, moved_bytes: 0, total_bytes }
    }
}

/// A reader or a writer that reports its progress to an [`Observer`].
pub struct Metered<'a, T> {
    observer: &'a Observer,
    stream: T,
    moved_bytes: u64,
    total_bytes: Option<u64>,
}

impl<T> Metered<'_, T> {
    fn report_moved(&mut self, new_bytes: usize) {
        self.moved_bytes += new_bytes as u64;
        let total_bytes = self.total_bytes;
        // The stream's framing would otherwise take the count past the size of the files.
        let bytes = self.moved_bytes.min(total_bytes.unwrap_or(u64::MAX));
        self.observer
            .report(|| CallEvent::Progress(Progress::Transfer { bytes, total_bytes }));
    }
}

impl<T: Read> Read for Metered<'_, T> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.stream.read(buffer)?;
        self.report_moved(count);
        Ok(count)
    }
}

impl<T: BufRead> BufRead for Metered<'_, T> {
    fn fill_buf(&mut self) -> io::Result<&[u8]> {
        self.stream.fill_buf()
    }

    fn consume(&mut self, count: usize) {
        self.stream.consume(count);
        self.report_moved(count);
    }
}

impl<T: Write> Write for Metered<'_, T> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let count = self.stream.write(bytes)?;
        self.report_moved(count);
        Ok(count)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.stream.flush()
    }
}
