//! The diagnostic log, which says what the product did and what went wrong on the way.
//!
//! Code writes to it with the macros of `tracing`, and with [`LogError`] for an error that it does
//! not return. An owner attaches the log to bug reports, so **it never holds a secret, typed text,
//! the content of a file, or a call's arguments or result**. Log names, ids, counts and error
//! codes. Log an error's message only when its type cannot quote any of those things.

mod dropped;
mod file;

use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

pub use dropped::LogError;
pub use file::{MAX_FILE_BYTES, previous_path};
use parking_lot::Mutex;
use tracing::level_filters::LevelFilter;
use tracing_subscriber::filter::Targets;
use tracing_subscriber::fmt::MakeWriter;
use tracing_subscriber::layer::SubscriberExt;

/// The environment variable that sets the level: `off`, `error`, `warn`, `info` or `debug`.
pub const LEVEL_VARIABLE: &str = "ADOM_LOG";

/// Only this project's crates are logged, since a library may log the data that it handles.
const OWN_CRATES_PREFIX: &str = "adom";

/// Sends this process's log to the file at `path`, from the level `info` up by default.
///
/// A file that reaches [`MAX_FILE_BYTES`] moves to [`previous_path`], replacing any file there.
pub fn to_file(path: &Path) {
    let bounded = file::BoundedFile::new(PathBuf::from(path));
    let shared = Arc::new(SharedFile(Mutex::new(bounded)));
    install(shared, chosen_level().unwrap_or(LevelFilter::INFO));
    log_panics();
}

/// Logs where each panic happens. A panic's message may quote data, so the message goes only to
/// standard error.
fn log_panics() {
    let print_panic = std::panic::take_hook();
    std::panic::set_hook(Box::new(move |panic| {
        if let Some(at) = panic.location() {
            tracing::error!(%at, "a thread panicked");
        }
        print_panic(panic);
    }));
}

/// Sends this process's log to its standard error, from the level `info` up by default.
pub fn to_stderr() {
    install(io::stderr, chosen_level().unwrap_or(LevelFilter::INFO));
}

/// Sends the log to standard error only if [`LEVEL_VARIABLE`] is set, as suits a short command.
pub fn to_stderr_on_request() {
    if let Some(level) = chosen_level() {
        install(io::stderr, level);
    }
}

fn chosen_level() -> Option<LevelFilter> {
    let name = std::env::var(LEVEL_VARIABLE).ok()?;
    name.parse().ok()
}

fn install(writer: impl for<'a> MakeWriter<'a> + Send + Sync + 'static, level: LevelFilter) {
    let subscriber = tracing_subscriber::fmt()
        .with_writer(writer)
        .with_max_level(level)
        // A full disk would otherwise fill standard error with complaints about the log.
        .log_internal_errors(false)
        .finish()
        .with(Targets::new().with_target(OWN_CRATES_PREFIX, level));
    tracing::subscriber::set_global_default(subscriber).or_warn("the log was set up twice");
}

/// The log file, which every thread writes to.
struct SharedFile(Mutex<file::BoundedFile>);

impl io::Write for &SharedFile {
    fn write(&mut self, line: &[u8]) -> io::Result<usize> {
        self.0.lock().append(line)?;
        Ok(line.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
