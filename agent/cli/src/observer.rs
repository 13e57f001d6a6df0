//! Following a call from outside, as `watch` and the MCP server do.

use std::io::{self, BufRead, Read, Write};
use std::path::PathBuf;
use std::sync::Arc;

use adom_protocol::conversation::Note;
use adom_protocol::{CallId, Fields};
use serde::Serialize;

pub enum News {
    /// A call has gone to a desktop. One of the CLI's own verbs may send several.
    Sent {
        target: Option<String>,
        id: CallId,
    },
    Progress(Progress),
    /// The safe copy of a screenshot has been saved here.
    Shot(PathBuf),
}

#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(tag = "phase", rename_all = "snake_case", rename_all_fields = "camelCase")]
pub enum Progress {
    AwaitingApproval {
        prompt_id: String,
    },
    Approved,
    Batch {
        step: usize,
    },
    Transfer {
        bytes: u64,
        #[serde(skip_serializing_if = "Option::is_none")]
        total_bytes: Option<u64>,
    },
    /// In the verb's own terms.
    #[serde(untagged)]
    Told(Fields),
}

#[derive(Clone, Default)]
pub struct Observer(Option<Arc<dyn Fn(News) + Send + Sync>>);

impl Observer {
    pub fn new(listen: impl Fn(News) + Send + Sync + 'static) -> Self {
        Self(Some(Arc::new(listen)))
    }

    pub fn tell(&self, news: impl FnOnce() -> News) {
        if let Some(listen) = &self.0 {
            listen(news());
        }
    }

    pub fn hear(&self, note: &Note) {
        let progress = match note {
            Note::Waiting { prompt } => Progress::AwaitingApproval { prompt_id: prompt.clone() },
            Note::Approved => Progress::Approved,
            Note::Step(step) => Progress::Batch { step: *step },
            Note::Progress(fields) => Progress::Told(fields.clone()),
            _ => return,
        };
        self.tell(|| News::Progress(progress));
    }

    /// For a stream of `total` bytes, which is 0 when not known.
    pub fn meter(&self, total: u64) -> Meter<'_> {
        Meter { observer: self, moved: 0, total: (total > 0).then_some(total) }
    }
}

pub struct Meter<'a> {
    observer: &'a Observer,
    moved: u64,
    total: Option<u64>,
}

impl<'a> Meter<'a> {
    pub fn on<T>(self, stream: T) -> Metered<'a, T> {
        Metered { meter: self, stream }
    }

    fn count(&mut self, bytes: usize) {
        self.moved += bytes as u64;
        // The stream's framing would take the count past the files' size.
        let bytes = self.moved.min(self.total.unwrap_or(u64::MAX));
        self.observer
            .tell(|| News::Progress(Progress::Transfer { bytes, total_bytes: self.total }));
    }
}

pub struct Metered<'a, T> {
    meter: Meter<'a>,
    stream: T,
}

impl<T: Read> Read for Metered<'_, T> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.stream.read(buffer).inspect(|count| self.meter.count(*count))
    }
}

impl<T: BufRead> BufRead for Metered<'_, T> {
    fn fill_buf(&mut self) -> io::Result<&[u8]> {
        self.stream.fill_buf()
    }

    fn consume(&mut self, count: usize) {
        self.stream.consume(count);
        self.meter.count(count);
    }
}

impl<T: Write> Write for Metered<'_, T> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.stream.write(bytes).inspect(|count| self.meter.count(*count))
    }

    fn flush(&mut self) -> io::Result<()> {
        self.stream.flush()
    }
}
